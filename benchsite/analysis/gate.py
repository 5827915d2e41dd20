"""The gate: the check that decides whether `--gate` exits with status 1.

This module collects every failure of a diff, and then sets aside those that a waiver covers. A
*waiver* is a file, written by `benchsite accept`, in which the team accepts known failures. The
*base* is the earlier side of the diff, and the *head* is the side being judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchsite.analysis import gate_rules
from benchsite.analysis.comparison import Comparison
from benchsite.analysis.freshness import Freshness
from benchsite.analysis.gate_messages import make_failure, sentence_about
from benchsite.analysis.spending import exceeded_limits, unchecked_limits
from benchsite.records.run import Gates, StoredRun
from benchsite.records.waiver import Failure, Waiver

# These kinds of failure do not depend on which run the head is compared with.
_KINDS_INDEPENDENT_OF_BASE = {"min_score", "must_pass_missed", "stale", "dropped"}
# These kinds of failure get worse as the score falls.
_KINDS_ABOUT_SCORE = {"regressed", "min_score", "anchor", "pass_rate"}


@dataclass(frozen=True)
class Gate:
    """The result of applying the gate to a diff."""

    failures: list[Failure] = field(default_factory=list)
    """These are the failures that no waiver covers."""
    accepted: list[tuple[Failure, Waiver]] = field(default_factory=list)
    """These are the other failures, each with the waiver that covers it."""
    warnings: list[str] = field(default_factory=list)
    compared: int = 0
    """This is the number of comparisons that had a base run."""

    @property
    def passed(self) -> bool:
        return not self.failures


def apply_gate(
    comparisons: Sequence[Comparison],
    *,
    anchored: Sequence[Comparison] = (),
    freshness: Sequence[Freshness] = (),
    uncompared: Sequence[tuple[StoredRun, Gates]] = (),
    dropped: Sequence[StoredRun] = (),
    orphaned: Sequence[StoredRun] = (),
    waivers: Sequence[Waiver] = (),
) -> Gate:
    """Return the failures and the warnings of a diff.

    Args:
        comparisons: The comparisons of the head's runs with the base's.
        anchored: The comparisons of the head's runs with the revision that `gates.anchor` names.
        freshness: Whether the head's results still match the project's files.
        uncompared: The head's runs that are in no comparison, each with its thresholds.
        dropped: The base's runs for whose suite and model the head has no results.
        orphaned: The head's runs whose suite or model was removed from the project's files.
        waivers: The failures that the team has accepted.
    """
    compared = sum(comparison.base is not None for comparison in (*comparisons, *anchored))
    gate = Gate(compared=compared)

    def record(failures: Sequence[Failure], base: StoredRun | None = None) -> None:
        """Add each failure to the gate's result, as accepted if a waiver covers it."""
        for failure in failures:
            waiver = _find_waiver(waivers, failure, base)
            if waiver is None:
                gate.failures.append(failure)
            else:
                gate.accepted.append((failure, waiver))

    for comparison in comparisons:
        record(gate_rules.comparison_failures(comparison), comparison.base)
    record(gate_rules.stale_failures(freshness))
    record(gate_rules.dropped_failures(dropped, orphaned))
    for stored, gates in uncompared:
        record(gate_rules.min_score_failures(stored, gates))
    for comparison in anchored:
        record(gate_rules.anchor_failures(comparison))
    for comparison in comparisons:
        spending_failures, spending_warnings = _check_spending(comparison)
        record(spending_failures, comparison.base)
        gate.warnings.extend(spending_warnings)
    return gate


def _check_spending(comparison: Comparison) -> tuple[list[Failure], list[str]]:
    """Return the failures and the warnings about a comparison's latency, throughput and cost.

    Exceeding a limit is a failure if `gates.fail_on` lists it, and otherwise a warning.
    """
    base = comparison.base
    head = comparison.head
    gates = comparison.gates
    if base is None or not comparison.paired.pairs:
        return [], []
    if comparison.verdict in ("incomplete", "not_comparable"):
        return [], []

    failures = []
    warnings = []
    for problem in unchecked_limits(base, head, gates):
        warnings.append(sentence_about(head, problem))
    for limit, problem in exceeded_limits(base, head, gates):
        if limit in gates.fail_on:
            failures.append(make_failure(head, limit, problem))
        else:
            warnings.append(sentence_about(head, problem))
    return failures, warnings


def _find_waiver(
    waivers: Sequence[Waiver], failure: Failure, base: StoredRun | None
) -> Waiver | None:
    """Return the first waiver that covers the failure, which was found against `base`, if any."""
    for waiver in waivers:
        if any(_covers(accepted, failure, base) for accepted in waiver.failures):
            return waiver
    return None


def _covers(accepted: Failure, failure: Failure, base: StoredRun | None) -> bool:
    """Return whether a failure that the team accepted also covers this failure.

    It covers the same failure in the same run, and in a rerun that does no worse.
    """
    is_same_problem = (
        accepted.kind == failure.kind
        and accepted.suite == failure.suite
        and accepted.model == failure.model
        and accepted.item == failure.item
        and accepted.fingerprints == failure.fingerprints
    )
    if not is_same_problem:
        return False
    if failure.run == accepted.run:
        return True

    # Each outage leaves different items unscored, so each has to be accepted separately.
    if failure.kind == "incomplete":
        return False
    # `floor` is the low end of the accepted run's confidence interval.
    if failure.kind in _KINDS_ABOUT_SCORE and (failure.score or 0) < (accepted.floor or 0):
        return False
    if failure.kind in _KINDS_INDEPENDENT_OF_BASE or base is None:
        return True
    # Ids sort by time. Against the accepted run itself, or a later one, a further drop is new.
    return base.run.original_id < accepted.run
