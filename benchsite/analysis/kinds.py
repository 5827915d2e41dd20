"""What differs between the kinds of run when they are compared, gated, ranked and shown.

Reporting code calls `kind_of(run)` and asks the result, instead of testing for a kind itself.

- In a *standard* run, a model answered a suite's items, or another tool's results were imported.
- A *probe* tests which features an endpoint supports. It has findings instead of a score.
- In an *arms* run, a command such as a coding agent carried out tasks. Each such command is an
  *arm*. The *held* settings, such as a time limit, must be equal for two arms to be compared.
- In a *harness* run, an outside evaluation harness ran, and benchsite stored its report.

The *base* is the earlier of two runs, and the *head* is the one being judged. If their kinds
differ, the head's kind decides how they are compared.
"""

from collections.abc import Sequence

from benchsite.analysis.capability_shifts import capability_shifts
from benchsite.analysis.changes import run_changes
from benchsite.analysis.comparison_result import Comparison, Judgement, Match
from benchsite.analysis.gate_messages import describe_drop, make_failure
from benchsite.analysis.score_comparison import judge_scores, measure_scores
from benchsite.records.capability import PROBE_SUITE_ID
from benchsite.records.run import Run, RunKind
from benchsite.records.waiver import Failure


class ReportingKind:
    """How a standard run is reported. Each other kind is a subclass that overrides what differs."""

    has_score = True
    """True if reports show a score for the run, and pages list its items."""
    has_findings = False
    """True if reports show which capabilities the run found to be supported."""
    has_failure_review = False
    """True if reports count the run's tasks by how they ended."""
    is_on_leaderboards = True
    """True if the run's suite has a leaderboard, and so a page on the site."""
    is_anchored = True
    """True if the run is also compared with the revision that `gates.anchor` names."""
    counts_as_rerun = True
    """True if a diff warns when the run was repeated with the same settings."""
    is_compared_across_models = True
    """True if `benchsite compare` includes the run's suite when the user names no suite."""

    def headline_score(self, run: Run) -> float | None:
        """Return the score that reports show and `min_score` checks, or None if there is none."""
        return run.summary.score if self.has_score else None

    def takes_items_from_report(self, run: Run) -> bool:
        """Return whether the run's items came from another tool's report, not from a suite file."""
        return bool(run.provenance.imported)

    def settings_conflict(self, first: Run, second: Run) -> str | None:
        """Return why this kind forbids comparing the two runs, or None if it does not."""
        return None

    def measure(self, match: Match) -> Comparison:
        """Return the differences between two runs, as a comparison that has no verdict yet."""
        comparison = measure_scores(match)
        if match.base is not None:
            conflict = settings_conflict(match.base.run, match.head.run)
            comparison.settings_conflict = conflict is not None
        return comparison

    def judge(self, comparison: Comparison, other_p_values: Sequence[float]) -> Judgement:
        """Return the verdict on a comparison whose adjusted p-value has been set.

        `other_p_values` belong to the comparisons that are corrected together with this one.
        """
        return judge_scores(comparison, other_p_values)

    def regression_failures(self, comparison: Comparison) -> list[Failure]:
        """Return the gate's failures for a comparison whose verdict is "regressed"."""
        problem = f"regressed {describe_drop(comparison)}"
        return [make_failure(comparison.head, "regressed", problem)]


class ProbeKind(ReportingKind):
    """A probe is compared by its findings, with no statistical test."""

    has_score = False
    has_findings = True
    is_on_leaderboards = False
    is_anchored = False
    counts_as_rerun = False
    is_compared_across_models = False

    def measure(self, match: Match) -> Comparison:
        """Return the capabilities and the settings that changed between two probes."""
        comparison = Comparison(base=match.base, head=match.head, gates=match.gates)
        if match.base is not None:
            comparison.shifts = capability_shifts(match.base.run, match.head.run)
            comparison.changes = run_changes(match.base.run, match.head.run)
        return comparison

    def judge(self, comparison: Comparison, other_p_values: Sequence[float]) -> Judgement:
        """Return the verdict that the worst change in any capability calls for."""
        if comparison.base is None:
            # A first probe is "new" or "incomplete", like any other first run.
            return super().judge(comparison, other_p_values)
        if any(shift.lost for shift in comparison.shifts):
            return "regressed", None
        if any(shift.unconfirmed for shift in comparison.shifts):
            return "incomplete", "unconfirmed"
        if any(shift.gained for shift in comparison.shifts):
            return "improved", None
        return "unchanged", None

    def regression_failures(self, comparison: Comparison) -> list[Failure]:
        """Return one failure for each capability that was lost."""
        failures = []
        for shift in comparison.shifts:
            if shift.lost:
                problem = f"{shift.capability} was supported, and is now {shift.head.status}"
                failure = make_failure(
                    comparison.head, "capability_lost", problem, item=shift.capability
                )
                failures.append(failure)
        return failures


class ArmsKind(ReportingKind):
    """Two arms are compared by score, but only if their held settings are stated and equal."""

    has_failure_review = True

    def settings_conflict(self, first: Run, second: Run) -> str | None:
        """Return which held settings are missing or differ, or None if they all agree."""
        if first.model == second.model:
            # Between two runs of one arm, a different setting is the change being tested.
            return None
        first_values = first.settings.setup.held
        second_values = second.settings.setup.held

        unstated = []
        differing = []
        for name in first_values | second_values:
            if first_values.get(name) is None or second_values.get(name) is None:
                unstated.append(name)
            elif first_values[name] != second_values[name]:
                differing.append(name)
        if unstated:
            return f"held settings are not stated: {', '.join(unstated)}"
        if differing:
            return f"held settings differ: {', '.join(differing)}"
        return None


class HarnessKind(ReportingKind):
    """A harness run is reported like a standard run, but its harness chose and scored the items."""

    def takes_items_from_report(self, run: Run) -> bool:
        """Return True, because a harness's items are known only from the report that it writes."""
        return True


_KINDS: dict[RunKind, ReportingKind] = {
    "standard": ReportingKind(),
    "probe": ProbeKind(),
    "arms": ArmsKind(),
    "harness": HarnessKind(),
}


def kind_of(run: Run) -> ReportingKind:
    """Return the object that says how runs of this run's kind are reported."""
    return _KINDS[run.kind]


def kind_of_suite(suite_id: str) -> ReportingKind:
    """Return the kind that a suite's id implies, for callers that have no run.

    Only probes have a fixed suite id. Every other id gives the standard kind.
    """
    if suite_id == PROBE_SUITE_ID:
        return _KINDS["probe"]
    return _KINDS["standard"]


def headline_score(run: Run) -> float | None:
    """Return the score that reports show for the run. A probe has none."""
    return kind_of(run).headline_score(run)


def settings_conflict(first: Run, second: Run) -> str | None:
    """Return why the settings of two runs rule out comparing them, or None if they do not.

    The kind of either run can object. For example, a plain model states no held settings, so it
    cannot be compared with an arm.
    """
    first_objection = kind_of(first).settings_conflict(first, second)
    return first_objection or kind_of(second).settings_conflict(first, second)
