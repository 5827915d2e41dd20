"""The public Python API: load runs, compare two, and the types that a `python` check may be given."""

from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

from benchsite.analysis import comparison
from benchsite.analysis.intervals import score_interval
from benchsite.config import find_config
from benchsite.errors import UserError
from benchsite.project.comparisons import gates_for, open_side
from benchsite.project.project import Project
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome
from benchsite.records.run import StoredRun
from benchsite.render.data import comparison_data, show_data

__all__ = ["Comparison", "Item", "Outcome", "Run", "UserError", "compare", "load_runs"]


class Run:
    """One suite on one model, from `load_runs`."""

    def __init__(self, stored: StoredRun, project: Project) -> None:
        self._stored, self._project = stored, project
        run = stored.run
        self.id, self.suite, self.model = run.id, run.suite, run.model
        self.score, self.interval = run.summary.score, score_interval(run.summary)
        self.complete, self.partial = run.complete, run.partial

    def details(self) -> dict[str, Any]:
        """What `benchsite show --json` gives, with every item."""
        return show_data(self._stored, self._stored.items())

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.suite} on {self.model}>"


@dataclass(frozen=True)
class Comparison:
    """Its fields are those of a comparison in `benchsite diff --json`."""

    verdict: str
    pairs: int
    delta: float | None
    interval: tuple[float, float] | None
    p: float | None
    fixed: list[str]
    broken: list[str]
    added: list[str]
    removed: list[str]
    edited: list[str]
    unmeasured: list[str]
    changes: list[dict[str, Any]]


def load_runs(folder: str | PathLike[str] = ".", at: str | None = None) -> list[Run]:
    """A project's runs, oldest first. `at` is anything that a side of `diff` can be. Raises UserError."""
    if not Path(folder).is_dir():
        raise UserError(f"{folder}: no such folder. Name the project's.")
    project = Project(find_config(Path(folder).resolve()))
    return [Run(stored, project) for stored in open_side(project, at).runs]


def compare(base: Run, head: Run) -> Comparison:
    """Under the head's gates. It is one test: p is not corrected for any others that you make."""
    gates = gates_for(head._project, head._stored.run)
    data = comparison_data(
        comparison.compare([comparison.Match(base._stored, head._stored, gates)])[0]
    )
    return Comparison(**{field.name: data[field.name] for field in fields(Comparison)})
