"""The gate: the check that decides whether `--gate` exits with status 1.

This module collects every failure of a diff, and then sets aside those that a waiver covers. A
*waiver* is a file, written by `benchsite accept`, in which the team accepts known failures. The
*base* is the earlier side of the diff, and the *head* is the side being judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchsite.analysis import gate_rules
from benchsite.analysis.comparison import Comparison
from benchsite.analysis.floors import floor_failures, unknown_floor_failures
from benchsite.analysis.gate_messages import against_base, make_failure, sentence_about
from benchsite.analysis.overall import Overall, measure_overall
from benchsite.analysis.spending import exceeded_limits, unchecked_limits
from benchsite.analysis.unmeasured_slices import check_unmeasured_slices
from benchsite.analysis.waiving import find_waiver, without_accepted_drops
from benchsite.records.run import Gates, StoredRun
from benchsite.records.waiver import Failure, Waiver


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
    overall: Overall | None = None,
    anchored: Sequence[Comparison] = (),
    file_failures: Sequence[Failure] = (),
    file_warnings: Sequence[str] = (),
    uncompared: Sequence[tuple[StoredRun, Gates]] = (),
    waivers: Sequence[Waiver] = (),
    has_every_run: bool = False,
) -> Gate:
    """Return the failures and the warnings of a diff.

    Args:
        comparisons: The comparisons of the head's runs with the base's.
        overall: The change over those comparisons together.
        anchored: The comparisons of the head's runs with the revision that `gates.anchor` names.
        file_failures: The ways in which the results do not stand for the two sides' files.
        file_warnings: The doubts about that which do not fail the gate.
        uncompared: The head's runs that are in no comparison, each with its thresholds.
        waivers: The failures that the team has accepted.
        has_every_run: Whether `comparisons` and `uncompared` hold all of the project's results.
    """
    compared = sum(comparison.base is not None for comparison in (*comparisons, *anchored))
    gate = Gate(warnings=list(file_warnings), compared=compared)

    def record(failures: Sequence[Failure], comparison: Comparison | None = None) -> None:
        """Add each failure to the gate's result, as accepted if a waiver covers it."""
        for failure in failures:
            if comparison is not None:
                failure = against_base(failure, comparison)
            waiver = find_waiver(waivers, failure, comparison)
            if waiver is None:
                gate.failures.append(failure)
            else:
                gate.accepted.append((failure, waiver))

    for comparison in comparisons:
        record(gate_rules.comparison_failures(comparison), comparison)
    if overall and overall.verdict == "regressed":
        _record_overall_drop(gate, overall, waivers)
    record(file_failures)
    for stored, gates in uncompared:
        record(floor_failures(stored, gates))
    if has_every_run:
        compared_runs = [(comparison.head, comparison.gates) for comparison in comparisons]
        record(unknown_floor_failures([*compared_runs, *uncompared]))
    for comparison in anchored:
        record(gate_rules.anchor_failures(comparison))
    for comparison in comparisons:
        for check in (check_unmeasured_slices, _check_spending):
            failures, warnings = check(comparison)
            record(failures, comparison)
            gate.warnings.extend(warnings)
    return gate


def _record_overall_drop(gate: Gate, overall: Overall, waivers: Sequence[Waiver]) -> None:
    """Add a failure for an overall drop, unless drops that are reported or accepted explain it."""
    unexplained, used_waivers = without_accepted_drops(overall.comparisons, waivers)
    # A comparison that has regressed has a failure of its own.
    unexplained = [comparison for comparison in unexplained if not comparison.score_regressed]
    remainder = measure_overall(unexplained) if unexplained else None
    if remainder and remainder.verdict == "regressed":
        has_fewer_comparisons = len(remainder.comparisons) < len(overall.comparisons)
        is_remainder = has_fewer_comparisons or remainder.delta != overall.delta
        gate.failures.append(gate_rules.overall_failure(remainder, is_remainder=is_remainder))
    elif used_waivers:
        failure = gate_rules.overall_failure(overall, is_remainder=False)
        gate.accepted.append((failure, used_waivers[0]))


def _check_spending(comparison: Comparison) -> tuple[list[Failure], list[str]]:
    """Return the failures and the warnings about a comparison's latency, throughput and cost.

    Exceeding a limit is a failure if `gates.fail_on` lists it, and otherwise a warning.
    """
    base = comparison.base
    head = comparison.head
    gates = comparison.gates
    if base is None or not comparison.paired.pairs:
        return [], []
    if head.run.partial:
        return [], []  # What a few items cost says nothing about the whole suite.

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
