"""Drops old prompts and answers. Scores, history and verdicts do not need them."""

from dataclasses import dataclass, field
from pathlib import Path

from benchsite.project.current_runs import present_runs
from benchsite.project.project import Project
from benchsite.records.run import Key
from benchsite.store.bundle import INPUTS, OUTPUTS, Bundle
from benchsite.store.committer import ResultCommitter


@dataclass
class Pruning:
    files: list[Path] = field(default_factory=list)
    """In the work tree."""
    on_branch: list[Path] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    size: int = 0
    spared: list[str] = field(default_factory=list)
    """Old runs whose files git does not hold, so that they would be gone for good."""


def plan_pruning(project: Project, keep: int, *, force: bool) -> Pruning:
    """Keeps the newest `keep` runs of each suite and model, and the one on the leaderboard."""
    stored, safe = project.results.stored().bundles_or_raise(), project.results.committed_files()
    ranked = {
        b.run.key: b
        for b in present_runs(project, stored)
        if b.run.is_full_run and not project.is_retired(b.run.key)
    }
    by_key: dict[Key, list[Bundle]] = {}
    for bundle in stored:
        by_key.setdefault(bundle.run.key, []).append(bundle)
    pruning = Pruning()
    for bundle in (
        bundle for runs in by_key.values() for bundle in runs[: max(0, len(runs) - keep)]
    ):
        found = (
            (project.root / bundle.path / name, bundle.read(name)) for name in (INPUTS, OUTPUTS)
        )
        sizes = {path: len(content) for path, content in found if content is not None}
        if not sizes or bundle is ranked.get(bundle.run.key):
            continue
        if not (bundle.blobs or force or safe.issuperset(path.resolve() for path in sizes)):
            pruning.spared.append(bundle.run.id)
            continue
        (pruning.on_branch if bundle.blobs else pruning.files).extend(sizes)
        pruning.runs.append(bundle.run.id)
        pruning.size += sum(sizes.values())
    return pruning


def prune(project: Project, pruning: Pruning, *, commit: bool) -> None:
    """On a results branch, the only way to remove a file is a commit."""
    results = project.results
    committer = ResultCommitter(results) if commit or pruning.on_branch else None
    tracked = results.committed_files()
    for path in pruning.files:
        path.unlink()
    if committer and results.repo:
        message = f"Prune the prompts and answers of {len(pruning.runs)} of the runs"
        removals = dict.fromkeys(str(results.repo.inside(path)) for path in pruning.on_branch)
        committer.commit(
            [path for path in pruning.files if path.resolve() in tracked], message, removals
        )
