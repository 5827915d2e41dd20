"""Tests for a small change in every suite and model, which no single comparison can show.

Suites weigh equally. A suite's models answer the same items, so their changes are not independent.
An item's changes are therefore summed over the models, and the sign-flip test is made on the sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum
from statistics import fmean

from benchsite.analysis.comparison_result import Comparison, Verdict
from benchsite.analysis.intervals import Differences, Interval, mean_difference_interval
from benchsite.analysis.pairing import FLOAT_TOLERANCE, Paired
from benchsite.analysis.slices import one_sided_verdict
from benchsite.records.false_alarms import OVERALL_SHARE


@dataclass(frozen=True, kw_only=True)
class Overall:
    """This is the change in the mean score of several suites."""

    delta: float
    interval: Interval
    p: float
    """This is one-sided, in the direction that the score went."""
    verdict: Verdict
    comparisons: Sequence[Comparison]
    """These are the comparisons that the test covered."""


def overall_change(comparisons: Sequence[Comparison]) -> Overall | None:
    """Return the change over a diff's comparisons, or None if fewer than two can take part."""
    tested = []
    for comparison in comparisons:
        if comparison.is_tested and comparison.gates.overall:
            tested.append(comparison)
    if len(tested) < 2:
        return None
    return measure_overall(tested)


def measure_overall(comparisons: Sequence[Comparison]) -> Overall:
    """Return the change over one or more comparisons, each of which has paired items."""
    comparisons_by_suite: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        comparisons_by_suite.setdefault(comparison.suite, []).append(comparison)
    suites = [_SuiteChanges.of(members) for members in comparisons_by_suite.values()]

    # Each suite is scaled to the smallest one. Suites of one size then keep their simple
    # fractions, for which the test is exact.
    smallest_size = min(suite.pairs for suite in suites)
    scaled_changes = {}
    for index, suite in enumerate(suites):
        for item_id, change in suite.change_by_item.items():
            scaled_changes[f"{index}:{item_id}"] = change * (smallest_size / suite.pairs)
    pooled = Paired(pairs=smallest_size * len(suites), score_changes=scaled_changes)

    alpha = min(comparison.gates.alpha for comparison in comparisons)
    min_drop = fmean(members[0].gates.min_drop for members in comparisons_by_suite.values())
    return Overall(
        delta=pooled.delta,
        interval=mean_difference_interval([suite.differences for suite in suites]),
        p=pooled.one_sided_p,
        verdict=one_sided_verdict(pooled, alpha * OVERALL_SHARE, min_drop),
        comparisons=comparisons,
    )


@dataclass(frozen=True)
class _SuiteChanges:
    """These are one suite's changes in score, on all of its models together."""

    change_by_item: dict[str, float]
    """Each item's changes are summed over the models. A sum of 0 is left out."""
    pairs: int
    """This counts each item once for each model on which it is paired."""
    items: int

    @classmethod
    def of(cls, comparisons: Sequence[Comparison]) -> "_SuiteChanges":
        """Return the changes in the comparisons of one suite."""
        changes_by_item: dict[str, list[float]] = {}
        for comparison in comparisons:
            for item_id, change in comparison.paired.score_changes.items():
                changes_by_item.setdefault(item_id, []).append(change)
        sums = {}
        for item_id, changes in changes_by_item.items():
            if abs(fsum(changes)) > FLOAT_TOLERANCE:
                sums[item_id] = fsum(changes)

        pair_counts = [comparison.paired.pairs for comparison in comparisons]
        # If the models answer different items, more may have changed than any one of them has.
        item_count = max(*pair_counts, len(changes_by_item))
        return cls(sums, sum(pair_counts), item_count)

    @property
    def differences(self) -> Differences:
        """Return the totals of the items' mean changes over the models."""
        models_per_item = self.pairs / self.items
        means = [change / models_per_item for change in self.change_by_item.values()]
        return Differences.of(means, self.items)
