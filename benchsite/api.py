"""The public Python API. It runs a suite, applies the gate, and loads and compares stored runs.

It also exports `Request`, which a model's function receives, and `Item` and `Outcome`, which a
`python` check can ask for. `UserError` is raised for a wrong path, revision or file.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from benchsite.analysis import comparison
from benchsite.analysis.diff import Diff
from benchsite.analysis.examination import examine
from benchsite.analysis.intervals import score_interval
from benchsite.config.fields import check_params
from benchsite.config.loading import ConfigFile, find_config
from benchsite.errors import UserError
from benchsite.processes.function_calling import Request
from benchsite.project.gates import gates_for
from benchsite.project.privacy import with_privacy
from benchsite.project.project import Project
from benchsite.project.sides import open_side
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome
from benchsite.records.reply_warnings import all_warnings
from benchsite.records.run import StoredRun
from benchsite.render.data import comparison_data, diff_data, show_data
from benchsite.render.exports import attempt_rows

__all__ = [
    "Comparison",
    "Gate",
    "Item",
    "Outcome",
    "Request",
    "Run",
    "RunStopped",
    "UserError",
    "compare",
    "diff",
    "load_runs",
    "run",
]


class RunStopped(UserError):
    """A run ended early and has no result, as when the model's server cannot be reached."""


class Run:
    """The results of one suite on one model. Get runs from `run` or `load_runs`.

    Attributes:
        id: The run's id. Ids sort by the time at which the runs were made.
        suite: The suite's id.
        model: The model's name.
        score: The mean score of the scored items, from 0 to 1, or None if none was scored.
        interval: The 95% confidence interval of the score, or None if no item was scored.
        complete: Whether enough of the attempts were scored to reach `min_coverage`.
        partial: Whether the run asked only some of the suite's items. It can still be `complete`.
        private: Whether the suite was private, so that the run has no prompts or answers.
        scores: The mean of each named score, such as "retrieved".
        warnings: The warnings of the run and, if `run` made it, those about its suite's files.
    """

    def __init__(
        self, stored: StoredRun, project: Project, suite_warnings: Sequence[str] = ()
    ) -> None:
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
        self.private = run.private
        self.scores = {name: totals.score for name, totals in run.summary.scores.items()}
        self.warnings = [*suite_warnings, *all_warnings(run)]

    def rows(self) -> list[dict[str, Any]]:
        """Return a flat dictionary for each attempt, as `pandas.DataFrame` takes them.

        In a private run, the prompt, the output and the context are None.
        """
        return attempt_rows(self._stored, self._stored.items())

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
        suite: The head's suite.
        model: The head's model.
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
    suite: str = ""
    model: str = ""


class Gate:
    """Whether the results pass the gate, as `benchsite diff --gate` decides. It is true if they do.

    Attributes:
        passed: Whether the gate passed.
        reasons: A sentence for each failure.
        warnings: A sentence for each doubt that does not fail the gate.
        compared: The number of comparisons that had a run of the base.
        verdict: The verdict that most needs attention among the comparisons.
        comparisons: A `Comparison` for each suite and model that has a new run.
    """

    def __init__(self, result: Diff) -> None:
        self._result = result
        self.passed = result.gate.passed
        self.reasons = [failure.message for failure in result.gate.failures]
        self.warnings = list(result.gate.warnings)
        self.compared = result.gate.compared
        self.verdict: str = result.verdict
        self.comparisons = [_public_comparison(entry) for entry in result.comparisons]

    def details(self) -> dict[str, Any]:
        """Return the data that `benchsite diff --json` prints."""
        return diff_data(self._result)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if self.passed:
            return f"<Gate passed, with {self.compared} compared>"
        return f"<Gate failed: {' '.join(self.reasons)}>"


def run(
    suite: str | PathLike[str],
    model: str | Callable[[Request], Any] | None = None,
    name: str | None = None,
    store: bool = True,
    *,
    folder: str | PathLike[str] = ".",
    params: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    reuse: bool = False,
    max_cost: float | None = None,
    verbose: bool = False,
) -> Run:
    """Run one suite on one model, and return the run. This works inside an event loop too.

    Args:
        suite: The id of a suite in suites/, the name of a built-in suite, or the path of a file.
        model: The name of a model in benchsite.yaml, or a plain or async callable that takes a
            `Request`. It can be left out if the project has only one model.
        name: The model's name in the results. The default is the model's or the callable's own.
        store: Whether to write the run to the project's results, where `diff` finds it.
        folder: The project's folder, or a folder inside it.
        params: Sampling settings, as `--param` gives them.
        concurrency: The most requests at once, in place of the model's setting.
        reuse: Whether to use stored answers to the same requests. A callable's never are.
        max_cost: The most US dollars to spend.
        verbose: Whether to print progress and warnings to standard error.

    Raises:
        UserError: If an argument or a project file is invalid.
        RunStopped: If the run could not be finished.
    """
    # Reading results does not need these, and they take a while to import.
    from benchsite.project import single_run
    from benchsite.project.planning import RunRequest
    from benchsite.runner.events import RunFinished
    from benchsite.runner.session import SessionOptions

    try:
        checked_params = check_params(dict(params or {}))
    except ValueError as error:
        raise UserError(f"run(): `params` {error}") from None
    config_file, model_name = single_run.with_model(_config_around(folder), model, name)
    project = Project(config_file)
    request = RunRequest(
        suites=[fspath(suite)],
        models=[model_name],
        model_overrides={} if concurrency is None else {"concurrency": concurrency},
        params=checked_params,
    )
    plan = single_run.plan_single_run(project, request)

    with ExitStack() as stack:
        reporter = single_run.Reporter()
        if verbose:
            from benchsite.cli.output import print_message
            from benchsite.cli.progress import showing_progress

            for warning in plan.suite.warnings:
                print_message(f"warning: {warning}")
            subscriber = stack.enter_context(showing_progress(None, append=False))
            reporter = single_run.Reporter(subscriber, print_message, shows_prints=True)
        options = SessionOptions(reuse=reuse, max_cost=max_cost)
        event = single_run.make_single_run(project, plan, options, reporter, store=store)
    if not isinstance(event, RunFinished):
        raise RunStopped(event.message)
    return Run(event.bundle, project, plan.suite.warnings)


def diff(
    base: str | None = None, head: str | None = None, *, folder: str | PathLike[str] = "."
) -> Gate:
    """Compare the results of `head`, by default the work tree, with `base`, and return the gate.

    Both can be anything that `benchsite diff` takes, and they have the same defaults. No model is
    called, so make the runs first.

    Raises:
        UserError: If the folder or a side does not exist, or if a project file is invalid.
    """
    from benchsite.project.diffs import diff_sides

    return Gate(diff_sides(Project(_config_around(folder)), base, head))


def load_runs(folder: str | PathLike[str] = ".", at: str | None = None) -> list[Run]:
    """Return the runs of the project in `folder`, oldest first.

    By default they are the work tree's. `at` can be anything that `benchsite diff` takes as a side:
    a git revision, `at:REV`, a run's id or the path of a run's folder.

    Raises:
        UserError: If the folder or `at` does not exist, or if a project file is invalid.
    """
    project = Project(_config_around(folder))
    side = open_side(project, at)
    return [Run(stored, project) for stored in side.without_stand_ins()]


def compare(base: Run, head: Run) -> Comparison:
    """Compare two runs item by item, using the `gates` settings of the head's project and suite.

    This is a single test. The p-value is not corrected for any other comparisons that you make.
    """
    gates = gates_for(head._project, head._stored.run)
    match = comparison.Match(base._stored, head._stored, gates)
    (result,), _overall = examine(with_privacy(head._project, [match]))
    return _public_comparison(result)


def _config_around(folder: str | PathLike[str]) -> ConfigFile:
    """Return the settings of the project that a folder is in. Raise UserError if it is missing."""
    path = Path(folder)
    if not path.is_dir():
        raise UserError(f"{folder}: no such folder. Pass the project's folder.")
    return find_config(path.resolve())


def _public_comparison(result: comparison.Comparison) -> Comparison:
    """Return the public fields of a comparison."""
    data = comparison_data(result)
    public_values = {entry.name: data[entry.name] for entry in fields(Comparison)}
    return Comparison(**public_values)
