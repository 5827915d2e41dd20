"""Drops old prompts and answers from the work tree. Scores, history and verdicts do not need them."""

from dataclasses import dataclass, field
from pathlib import Path

from benchsite.project.project import Project
from benchsite.store.bundle import INPUTS, OUTPUTS
from benchsite.store.sides import work_tree


@dataclass
class Pruning:
    files: list[Path] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    size: int = 0
    spared: list[str] = field(default_factory=list)
    """Old runs whose files git does not hold, so that they would be gone for good."""


def plan_pruning(project: Project, keep: int, *, force: bool) -> Pruning:
    """Keeps the newest `keep` runs of each suite and model, and the one on the leaderboard."""
    results = project.results
    side, safe = work_tree(results), results.committed_files()
    snapshot, pruning = side.snapshot(), Pruning()
    for key, runs in side.by_key().items():
        for stored in runs[: max(0, len(runs) - keep)]:
            files = [path for name in (INPUTS, OUTPUTS) if (path := project.root / stored.path / name).exists()]
            if not files or (stored is snapshot.get(key) and not project.is_retired(key)):
                continue
            if not force and not safe.issuperset(path.resolve() for path in files):
                pruning.spared.append(stored.run.id)
                continue
            pruning.files += files
            pruning.runs.append(stored.run.id)
            pruning.size += sum(path.stat().st_size for path in files)
    return pruning
