"""What differs between the kinds of run when they are shown.

Views call `view_for(run)` and ask the result, instead of testing for a kind themselves.

- In a *standard* run, a model answered a suite's items, or another tool's results were imported.
- A *probe* tests which capabilities an endpoint supports. It has findings instead of a score.
- In an *arms* run, a command such as a coding agent carried out tasks. Each command is one *arm* of
  an experiment. Besides its score, the run has a *failure review*, which counts its tasks by how
  they ended.
- In a *harness* run, an outside evaluation harness ran. It is shown like a standard run.

A `Run` is a run's settings and totals. A `StoredRun` holds a `Run`, and can also load its items. A
`Detail` says how much a report shows.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.failures import failure_review
from benchsite.records.codec import to_data
from benchsite.records.run import Run, RunKind, StoredRun
from benchsite.render.blocks import Block, Code, Facts, Inline, Table
from benchsite.render.detail import Detail
from benchsite.render.views.capabilities import findings_view, shifts_table
from benchsite.render.views.commands import import_command, run_command
from benchsite.render.views.failures import arms_table, review_view, task_endings
from benchsite.render.views.scores import commit_with_subject, scores_view
from benchsite.render.views.sentences import describe_capabilities, describe_scores

NamedRun = tuple[str, StoredRun]
"""This is a pair of a label, for a row of a table, and a run."""


class KindView:
    """Shows a standard run. Each other kind is a subclass that overrides what differs."""

    def summary(self, stored: StoredRun, detail: Detail) -> Iterator[Block]:
        """Yield the part of a run's report that goes between its title and its settings."""
        yield from scores_view(stored)

    def rerun_command(self, run: Run) -> str:
        """Return the command line that would make the run again."""
        # `benchsite import` uses no suite file. A harness run also imports a report, but it has a
        # suite file as its source, so it is repeated by running that suite.
        if run.provenance.imported and not run.settings.source:
            return import_command(run)
        return run_command(run)

    def verdict_sentence(self, comparison: Comparison) -> Inline:
        """Return what happened between an earlier run and a run of this kind."""
        return describe_scores(comparison)

    def comparison_tables(self, comparison: Comparison) -> list[Table]:
        """Return any extra tables for the comparison of two runs of this kind."""
        return []

    def totals_tables(self, named_runs: Sequence[NamedRun]) -> list[Table]:
        """Return any extra tables of totals, with a row for each of these runs of one suite."""
        return []

    def json_fields(self, stored: StoredRun) -> dict[str, Any]:
        """Return any extra fields for the JSON of a run of this kind."""
        return {}


class ProbeView(KindView):
    """Shows a probe by its findings, in place of a score."""

    def summary(self, stored: StoredRun, detail: Detail) -> Iterator[Block]:
        """Yield the probe's id and commit, and a card for each capability."""
        run = stored.run
        yield Facts([("Run", Code(run.id)), ("Commit", commit_with_subject(run))])
        yield from findings_view(run, detail)

    def rerun_command(self, run: Run) -> str:
        """Return the command line that tests every capability again."""
        return shlex.join(["benchsite", "probe", "--force", "--model", run.model])

    def verdict_sentence(self, comparison: Comparison) -> Inline:
        """Return which capabilities were lost and gained, or why that is not known."""
        if comparison.verdict == "incomplete":
            return super().verdict_sentence(comparison)
        return describe_capabilities(comparison)

    def comparison_tables(self, comparison: Comparison) -> list[Table]:
        """Return a table of the capabilities whose status changed, if any did."""
        if not comparison.shifts:
            return []
        return [shifts_table(comparison.shifts)]

    def json_fields(self, stored: StoredRun) -> dict[str, Any]:
        """Return the finding for each capability, under "capabilities"."""
        findings = stored.run.findings
        return {"capabilities": {name: to_data(finding) for name, finding in findings.items()}}


class ArmsView(KindView):
    """Shows an arms run like a standard one, and adds its failure review."""

    def summary(self, stored: StoredRun, detail: Detail) -> Iterator[Block]:
        """Yield the usual summary, and then the failure review."""
        yield from super().summary(stored, detail)
        yield from review_view(stored)

    def totals_tables(self, named_runs: Sequence[NamedRun]) -> list[Table]:
        """Return a table of how many tasks each arm solved, and at what cost."""
        return [arms_table(named_runs)]

    def json_fields(self, stored: StoredRun) -> dict[str, Any]:
        """Return the failure review, with how each task ended, under "review"."""
        review = to_data(failure_review(stored))
        review["tasks"] = [asdict(ending) for ending in task_endings(stored)]
        return {"review": review}


_VIEW_BY_KIND: dict[RunKind, KindView] = {
    "standard": KindView(),
    "probe": ProbeView(),
    "arms": ArmsView(),
    "harness": KindView(),
}


def view_for(run: Run) -> KindView:
    """Return the object that shows runs of this run's kind."""
    return _VIEW_BY_KIND[run.kind]


def kind_totals_tables(
    runs: Sequence[StoredRun], names: Sequence[str] | None = None
) -> Iterator[Table]:
    """Group one suite's runs by kind, and yield each kind's extra tables of totals.

    `names` labels the runs in those tables. The default is each run's model.
    """
    if names is None:
        names = [stored.run.model for stored in runs]
    runs_by_view: dict[KindView, list[NamedRun]] = {}
    for name, stored in zip(names, runs, strict=True):
        runs_by_view.setdefault(view_for(stored.run), []).append((name, stored))
    for view, named_runs in runs_by_view.items():
        yield from view.totals_tables(named_runs)
