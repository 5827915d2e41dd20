"""Decides whether a waiver covers a failure of the gate.

A *waiver* is a file, written by `benchsite accept`, in which the team accepts known failures. It
covers the same failure in the same run, and in a rerun that does no worse. Several tests can find
one drop, so a drop that was accepted is covered whichever of them finds it.

The *base* is the earlier side of a diff, and the *head* is the side being judged.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.gate_messages import overall_part
from benchsite.analysis.gate_rules import finer_failures
from benchsite.records.run import StoredRun
from benchsite.records.waiver import FIRST_RULES, Failure, Waiver

# These kinds of failure do not depend on which run the head is compared with.
_KINDS_INDEPENDENT_OF_BASE = {"min_score", "must_pass_missed", "dropped"}
# These kinds of failure are about a change of files, and not about what a run scored.
_KINDS_ABOUT_FILES = {"stale", "unmeasured_base"}
# Each failure of these kinds has to be accepted separately, as each outage loses other items.
_KINDS_ABOUT_ONE_RUN = {"incomplete", "damaged_base"}
# These kinds of failure get worse as the score falls.
_KINDS_ABOUT_SCORE = {"regressed", "slice", "overall", "margin", "min_score", "anchor", "pass_rate"}
# These kinds of failure find a drop that the test of the whole comparison may miss.
_KINDS_OF_FINER_TESTS = {"slice", "overall", "broken", "margin"}
# Accepting one of these accepts the drop, whichever of those tests finds it too.
_KINDS_ABOUT_WHOLE_DROP = {"regressed", "overall"}
# Before those tests existed, accepting one of these was the way to accept a drop.
_FIRST_KINDS_ABOUT_A_DROP = {"regressed", "not_comparable", "min_score", "anchor", "pass_rate"}


def find_waiver(
    waivers: Sequence[Waiver], failure: Failure, comparison: Comparison | None = None
) -> Waiver | None:
    """Return the first waiver that covers a failure. Pass the comparison that found it, if any."""
    base = comparison.base if comparison else None
    for accepted, waiver in _accepted_failures(waivers, failure, base):
        if _is_same_problem(accepted, failure) and _still_holds(accepted, failure, base):
            return waiver
        if _covered_drop_in_first_rules(accepted, waiver, failure):
            return waiver
    if comparison is None or failure.kind not in _KINDS_OF_FINER_TESTS:
        return None
    waiver_of_whole_drop = _waiver_of_whole_drop(waivers, failure, comparison)
    return waiver_of_whole_drop or _waiver_of_items(waivers, failure, comparison)


def also_waived(failure: Failure, comparisons: Sequence[Comparison]) -> list[Failure]:
    """Return what accepting a failure lets pass besides, which the gate does not list by itself.

    A drop in a whole score stands for the slices and the items that fell with it.
    """
    if failure.kind not in _KINDS_ABOUT_WHOLE_DROP:
        return []
    covered = list(failure.parts)
    run_ids = {part.run for part in failure.parts or [failure]}
    for comparison in comparisons:
        if comparison.head.run.id in run_ids:
            covered += finer_failures(comparison)
    return covered


def without_accepted_drops(
    comparisons: Sequence[Comparison], waivers: Sequence[Waiver]
) -> tuple[list[Comparison], list[Waiver]]:
    """Return the comparisons with their accepted drops taken out, and the waivers that did it."""
    remaining = []
    used_waivers = []
    for comparison in comparisons:
        part = overall_part(comparison)
        waiver = find_waiver(waivers, part, comparison)
        if waiver:
            used_waivers.append(waiver)
        else:
            waiver_by_item = _accepted_items(waivers, part, comparison)
            used_waivers.extend(waiver_by_item.values())
            remaining.append(_without_changes_in(comparison, waiver_by_item))

    # Version 0.1.0 had no overall test, so its waivers could not list the small drops beside the
    # one that they name. Such a waiver therefore covers every run that existed when it was written.
    for waiver in used_waivers:
        if waiver.rules == FIRST_RULES:
            remaining = [comparison for comparison in remaining if _is_newer(comparison, waiver)]
    return remaining, used_waivers


def _is_newer(comparison: Comparison, waiver: Waiver) -> bool:
    """Return whether a comparison's head was measured after a waiver was written."""
    return comparison.head.run.provenance.finished > waiver.accepted


def _without_changes_in(comparison: Comparison, item_ids: Container[str]) -> Comparison:
    """Return the comparison as it would be if these items had kept their scores."""
    changes = {}
    for item_id, change in comparison.paired.score_changes.items():
        if item_id not in item_ids:
            changes[item_id] = change
    return replace(comparison, paired=replace(comparison.paired, score_changes=changes))


def _accepted_items(
    waivers: Sequence[Waiver], failure: Failure, comparison: Comparison
) -> dict[str, Waiver]:
    """Return the items of the failure's run whose fall was accepted, each with its waiver."""
    waiver_by_item: dict[str, Waiver] = {}
    for accepted, waiver in _accepted_failures(waivers, failure, comparison.base):
        if not _predates(comparison.base, accepted):
            continue
        item_ids = accepted.items
        if accepted.kind == "must_pass_missed" and accepted.item is not None:
            item_ids = [accepted.item]
        for item_id in item_ids:
            waiver_by_item.setdefault(item_id, waiver)
    return waiver_by_item


def _accepted_failures(
    waivers: Sequence[Waiver], failure: Failure, base: StoredRun | None
) -> Iterator[tuple[Failure, Waiver]]:
    """Yield what was accepted about runs that measured what this failure's run did."""
    identity = (failure.suite, failure.model, failure.fingerprints)
    for waiver in waivers:
        for listed in waiver.failures:
            # An overall failure stands for its parts, one for each run that fell.
            for accepted in listed.parts or [listed]:
                if (accepted.suite, accepted.model, accepted.fingerprints) != identity:
                    continue
                if accepted.addresses.differing(failure.addresses):
                    continue
                if not _is_from_later_base(failure, base, accepted, waiver):
                    yield accepted, waiver


def _is_from_later_base(
    failure: Failure, base: StoredRun | None, accepted: Failure, waiver: Waiver
) -> bool:
    """Return whether the base has changed since a waiver, as when an accepted drop was mended.

    Undoing that mend is a new drop, although it brings back the very run that was accepted.
    """
    if accepted.base in (None, failure.base) or failure.kind in _KINDS_INDEPENDENT_OF_BASE:
        return False
    return base is None or base.run.provenance.finished > waiver.accepted


def _covered_drop_in_first_rules(accepted: Failure, waiver: Waiver, failure: Failure) -> bool:
    """Return whether this is a drop that version 0.1.0 did not look for in an accepted run."""
    if waiver.rules != FIRST_RULES or failure.kind != "regressed" or failure.run != accepted.run:
        return False
    return accepted.kind in ("not_comparable", "incomplete")


def _is_same_problem(accepted: Failure, failure: Failure) -> bool:
    """Return whether two failures of one suite and model are about the same thing."""
    if failure.kind == "broken":
        return False  # These are matched item by item.
    accepted_subject = (accepted.kind, accepted.item, accepted.slice)
    return accepted_subject == (failure.kind, failure.item, failure.slice)


def _still_holds(accepted: Failure, failure: Failure, base: StoredRun | None) -> bool:
    """Return whether the failure is in the run that was accepted, or in one that did no worse."""
    if failure.run == accepted.run:
        return True
    if failure.kind in _KINDS_ABOUT_ONE_RUN:
        return False
    if failure.kind in _KINDS_ABOUT_FILES:
        return True
    if failure.kind in _KINDS_ABOUT_SCORE and _is_below_floor(failure.score, accepted):
        return False
    return failure.kind in _KINDS_INDEPENDENT_OF_BASE or _predates(base, accepted)


def _is_below_floor(score: float | None, accepted: Failure) -> bool:
    """Return whether a score is below the low end of the accepted run's confidence interval."""
    return (score or 0) < (accepted.floor or 0)


def _predates(base: StoredRun | None, accepted: Failure) -> bool:
    """Return whether the base is older than the accepted run. Otherwise a drop from it is new."""
    # Ids sort by time.
    return base is None or base.run.original_id < accepted.run


def _waiver_of_whole_drop(
    waivers: Sequence[Waiver], failure: Failure, comparison: Comparison
) -> Waiver | None:
    """Return the first waiver that accepted the drop in the run's whole score."""
    score = comparison.head.run.summary.score
    for accepted, waiver in _accepted_failures(waivers, failure, comparison.base):
        if not _accepts_whole_drop(accepted, waiver):
            continue
        if failure.run == accepted.run:
            return waiver
        if _predates(comparison.base, accepted) and not _is_below_floor(score, accepted):
            return waiver
    return None


def _accepts_whole_drop(accepted: Failure, waiver: Waiver) -> bool:
    """Return whether accepting this failure meant accepting that the run's score is lower."""
    if waiver.rules == FIRST_RULES:
        return accepted.kind in _FIRST_KINDS_ABOUT_A_DROP
    return accepted.kind in _KINDS_ABOUT_WHOLE_DROP


def _waiver_of_items(
    waivers: Sequence[Waiver], failure: Failure, comparison: Comparison
) -> Waiver | None:
    """Return a waiver if the failure would be gone without the items that were accepted."""
    waiver_by_item = _accepted_items(waivers, failure, comparison)
    covered_ids = [item_id for item_id in failure.items if item_id in waiver_by_item]
    allowed_count = comparison.gates.max_broken if failure.kind == "broken" else 0
    if covered_ids and len(failure.items) - len(covered_ids) <= allowed_count:
        return waiver_by_item[covered_ids[0]]
    return None
