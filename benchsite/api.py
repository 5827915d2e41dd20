"""The public Python API. It loads a project's runs and compares two of them.

It also exports `Item` and `Outcome`, which a `python` check can ask for as arguments, and
`UserError`, which is raised for a wrong path, revision or file.
"""

from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any

from benchsite.analysis import comparison
from benchsite.analysis.examination import examine
from benchsite.analysis.intervals import score_interval
from benchsite.config import find_config
from benchsite.errors import UserError
from benchsite.project.gates import gates_for
from benchsite.project.project import Project
from benchsite.project.sides import open_side
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome
from benchsite.records.run import StoredRun
from benchsite.render.data import comparison_data, show_data

__all__ = ["Comparison", "Item", "Outcome", "Run", "UserError", "compare", "load_runs"]


class Run:
    """The results of one suite on one model. Get runs from `load_runs`.

    Attributes:
        id: The run's id. Ids sort by the time at which the runs were made.
        suite: The suite's id.
        model: The model's name.
        score: The mean score of the scored items, from 0 to 1, or None if none was scored.
        interval: The 95% confidence interval of the score, or None if no item was scored.
        complete: Whether enough of the attempts were scored to reach `min_coverage`.
        partial: Whether the run asked only some of the suite's items. It can still be `complete`.
    """

    def __init__(self, stored: StoredRun, project: Project) -> None:
        self._stored = stored
        self._project = project
        run = stored.run
        self.id = run.id
        self.suite = run.suite
        self.model = run.model
        self.score = run.summary.score
        self.interval = score_interval(stored)
        self.complete = run.complete
        self.partial = run.partial

    def details(self) -> dict[str, Any]:
        """Return the data that `benchsite show --json` prints, including every item."""
        return show_data(self._stored, self._stored.items())

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.suite} on {self.model}>"


@dataclass(frozen=True)
class Comparison:
    """How one run, the head, differs from another, the base.

    The fields have the same names and values as in a comparison from `benchsite diff --json`.

    Attributes:
        verdict: One of "regressed", "improved", "no_clear_change", "unchanged", "incomplete" and
            "not_comparable".
        pairs: The number of paired items, which are identical and scored in both runs.
        delta: The head's mean score minus the base's, over the paired items.
        interval: The 95% confidence interval of `delta`.
        p: The two-sided p-value of the paired sign-flip test.
        fixed: The ids of the paired items whose score rose.
        broken: The ids of the paired items whose score fell.
        added: The ids of the items that are only in the head.
        removed: The ids of the items that are only in the base.
        edited: The ids of the items whose content differs between the runs.
        unmeasured: The ids of the items that have no score in one run or both.
        changes: The settings that differ, each with the keys "setting", "base" and "head".
        slices: The groups, classes and named scores, each with the keys "kind", "name", "pairs",
            "delta", "p" and "verdict".
    """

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
    slices: list[dict[str, Any]] = field(default_factory=list)


def load_runs(folder: str | PathLike[str] = ".", at: str | None = None) -> list[Run]:
    """Return the runs of the project in `folder`, oldest first.

    By default they are the work tree's. `at` can be anything that `benchsite diff` takes as a side:
    a git revision, `at:REV`, a run's id or the path of a run's folder.

    Raises:
        UserError: If the folder or `at` does not exist, or if a project file is invalid.
    """
    path = Path(folder)
    if not path.is_dir():
        raise UserError(f"{folder}: no such folder. Pass the project's folder.")
    project = Project(find_config(path.resolve()))
    side = open_side(project, at)
    return [Run(stored, project) for stored in side.without_stand_ins()]


def compare(base: Run, head: Run) -> Comparison:
    """Compare two runs item by item, using the `gates` settings of the head's project and suite.

    This is a single test. The p-value is not corrected for any other comparisons that you make.
    """
    gates = gates_for(head._project, head._stored.run)
    match = comparison.Match(base._stored, head._stored, gates)
    (result,), _overall = examine([match])
    data = comparison_data(result)
    public_values = {entry.name: data[entry.name] for entry in fields(Comparison)}
    return Comparison(**public_values)
