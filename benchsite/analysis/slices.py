"""Tests each slice of a diff for a change of its own, which the whole score may hide.

A *slice* is a group of items, a class of a `label` check, or a named score, within one comparison.
Each gets the one-sided sign-flip test, corrected over all the diff's slices by Tarone's rule.
"""

from collections.abc import Sequence

from benchsite.analysis.comparison_result import Comparison, Slice, SliceKind, Verdict
from benchsite.analysis.pairing import FLOAT_TOLERANCE, Paired, scores_by_item
from benchsite.analysis.slice_pairing import pair_classes, pair_named_scores
from benchsite.records.false_alarms import SLICES_SHARE


def add_slices(comparisons: Sequence[Comparison]) -> None:
    """Give each comparison of a diff its slices, with their verdicts."""
    untested = []
    for comparison in comparisons:
        if comparison.is_tested and comparison.gates.slices:
            for kind, paired_by_name in _pair_slices(comparison).items():
                for name, paired in paired_by_name.items():
                    untested.append((comparison, kind, name, paired))

    largest_divisors = []
    for comparison, _kind, _name, paired in untested:
        share = comparison.gates.alpha * SLICES_SHARE
        largest_divisors.append(_largest_divisor(share, len(paired.score_changes), len(untested)))
    divisor = tarone_divisor(largest_divisors)

    for comparison in comparisons:
        comparison.slice_level = comparison.gates.alpha * SLICES_SHARE / divisor
    for comparison, kind, name, paired in untested:
        verdict = one_sided_verdict(paired, comparison.slice_level, comparison.gates.min_drop)
        comparison.slices.append(Slice(kind, name, paired, verdict))


def _pair_slices(comparison: Comparison) -> dict[SliceKind, dict[str, Paired]]:
    """Return the totals of each slice of a comparison, by kind and by name."""
    assert comparison.base is not None
    slices: dict[SliceKind, dict[str, Paired]] = {"group": comparison.groups}
    base_summary = comparison.base.run.summary
    base_items = scores_by_item(comparison.base)
    if base_summary.classes:
        slices["class"] = pair_classes(base_items, comparison.counted_items)
    if base_summary.scores:
        slices["score"] = pair_named_scores(base_items, comparison.counted_items)
    return slices


def _largest_divisor(share: float, moved_items: int, limit: int) -> int:
    """Return the largest k, up to `limit`, for which a slice could reach a p-value of share / k.

    At best, all the items that moved went the same way, which has a chance of one in 2**moved.
    """
    smallest_p = 0.5**moved_items
    if smallest_p * limit <= share:
        return limit
    return int(share / smallest_p)


def tarone_divisor(largest_divisors: Sequence[int]) -> int:
    """Return the smallest k for which at most k slices could reach their share divided by k.

    Slices that are too small to be significant then cost the others nothing.
    """
    divisor = 1
    while sum(largest >= divisor for largest in largest_divisors) > divisor:
        divisor += 1
    return divisor


def one_sided_verdict(paired: Paired, level: float, min_drop: float) -> Verdict:
    """Return the verdict of the one-sided test, in whichever direction the score went."""
    if not paired.score_changes:
        return "unchanged"
    is_large_enough = abs(paired.delta) >= min_drop - FLOAT_TOLERANCE
    if paired.one_sided_p > level or not is_large_enough:
        return "no_clear_change"
    return "regressed" if paired.delta < 0 else "improved"
