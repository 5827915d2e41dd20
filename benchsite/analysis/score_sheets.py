"""Holds models' scores in a form in which every two of them can be tested quickly.

A *sheet* is one model's scores on the items of a leaderboard. A leaderboard of 100 models needs
4,950 paired tests, and the next one in a history needs nearly the same ones. So a sheet remembers
its tests, and is itself reused for as long as any leaderboard refers to it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Any, Self
from weakref import WeakKeyDictionary, WeakValueDictionary

from benchsite.analysis.intervals import Differences, Interval, mean_difference_interval
from benchsite.analysis.pairing import FLOAT_TOLERANCE, comparable_means, scores_by_item
from benchsite.analysis.significance import (
    MAX_CONVOLUTION_OPERATIONS,
    sign_flip_p_bound,
    sign_flip_p_of_counts,
)
from benchsite.records.named_scores import item_scores_by_name
from benchsite.records.run import StoredRun
from benchsite.records.summary import ScoreTotals, variance

_NEGLIGIBLE_P = 1e-12
"""A p-value that is known to be below this decides every test alike, and is not worked out."""
_MAX_OPERATIONS_OVER_SUITES = 20_000
"""Past this, so many items differ that the normal approximation serves for several suites."""


@dataclass(frozen=True, slots=True)
class SheetDifference:
    """This is how a second sheet's scores differ from a first one's, on the items both scored."""

    changes: Counter[float]
    """This counts the items by their difference. Those that do not differ are left out."""
    pairs: int
    total: float
    p: float
    """This is the two-sided p-value of the sign-flip test, not corrected for other tests."""

    @property
    def delta(self) -> float:
        """Return the mean difference."""
        return self.total / self.pairs if abs(self.total) > FLOAT_TOLERANCE else 0.0

    @property
    def interval(self) -> Interval:
        """Return the 95% confidence interval of `delta`."""
        sum_of_squares = fsum(change * change * count for change, count in self.changes.items())
        return mean_difference_interval([Differences(self.pairs, self.total, sum_of_squares)])


class Sheet:
    """This is a model's score, with what is needed to test it against another model's."""

    max_operations = MAX_CONVOLUTION_OPERATIONS

    def __init__(self, score: float) -> None:
        self.score = score
        self._differences: WeakKeyDictionary[Any, SheetDifference] = WeakKeyDictionary()

    def difference_to(self, other: Self) -> SheetDifference:
        """Return the other sheet's scores minus this one's. Both must be of the same items."""
        difference = self._differences.get(other)
        if difference is None:
            changes, pairs = self._count_changes(other)
            total = fsum(change * count for change, count in changes.items())
            p_value = sign_flip_p_bound(changes)
            if p_value > _NEGLIGIBLE_P:
                p_value = sign_flip_p_of_counts(changes, self.max_operations)
            difference = SheetDifference(changes, pairs, total, p_value)
            self._differences[other] = difference
        return difference

    def _count_changes(self, other: Self) -> tuple[Counter[float], int]:
        """Return how many items differ by each amount, and how many both sheets scored."""
        raise NotImplementedError


class RunSheet(Sheet):
    """This is one run's scores on some items. Get one from `run_sheet`."""

    def __init__(self, stored: StoredRun, item_ids: frozenset[str], is_strict: bool) -> None:
        self._stored = stored
        self._item_ids = item_ids
        self._attempts: list[tuple[float, ...]] = []
        scores = []
        scores_by_group: dict[str, list[float]] = {}
        # Items with equal scores share one tuple, which saves memory and speeds up counting.
        shared_tuples: dict[tuple[float, ...], tuple[float, ...]] = {}
        items = scores_by_item(stored)
        for item_id in sorted(item_ids):
            item = items[item_id]
            attempts = tuple(item.scores)
            if is_strict:
                attempts += (0.0,) * (item.attempts - len(attempts))
            self._attempts.append(shared_tuples.setdefault(attempts, attempts))
            if not attempts:
                continue
            score = sum(attempts) / len(attempts)
            scores.append(score)
            if item.group is not None:
                scores_by_group.setdefault(item.group, []).append(score)

        super().__init__(_mean(scores) if scores else 0.0)
        self.totals = ScoreTotals(self.score, len(scores), variance(scores) if scores else 0.0)
        self.group_scores = {group: _mean(values) for group, values in scores_by_group.items()}

    @property
    def size(self) -> int:
        """Return the number of items, whether or not they were scored."""
        return len(self._attempts)

    @cached_property
    def named_scores(self) -> dict[str, float]:
        """Return the mean of each of the run's named scores, on this sheet's items."""
        summary = self._stored.run.summary
        if not summary.scores or summary.items == self.size:
            return {name: totals.score for name, totals in summary.scores.items()}
        results = [result for result in self._stored.items() if result.id in self._item_ids]
        return {name: _mean(scores) for name, scores in item_scores_by_name(results).items()}

    def _count_changes(self, other: Self) -> tuple[Counter[float], int]:
        changes: Counter[float] = Counter()
        pairs = 0
        # Few pairs of results are distinct, so they are counted first and then compared once.
        result_counts = Counter(zip(self._attempts, other._attempts, strict=True))
        for (own_attempts, other_attempts), count in result_counts.items():
            if not own_attempts or not other_attempts:
                continue
            pairs += count
            own_score, other_score = comparable_means(own_attempts, other_attempts)
            if abs(other_score - own_score) >= FLOAT_TOLERANCE:
                changes[other_score - own_score] += count
        return changes, pairs


class OverallSheet(Sheet):
    """This is one model's scores on several suites. Get one from `overall_sheet`."""

    max_operations = _MAX_OPERATIONS_OVER_SUITES

    def __init__(self, sheets: Sequence[RunSheet], shares: Sequence[float]) -> None:
        self._sheets = sheets
        weighted_scores = []
        item_weights = []
        for sheet, share in zip(sheets, shares, strict=True):
            weighted_scores.append(sheet.score * share)
            item_weights.append(share / sheet.size)
        super().__init__(fsum(weighted_scores))
        # With the largest scaled to 1, suites of one size keep their simple fractions, for which
        # the test is exact.
        self._scales = [weight / max(item_weights) for weight in item_weights]

    def _count_changes(self, other: Self) -> tuple[Counter[float], int]:
        changes: Counter[float] = Counter()
        pairs = 0
        for own, others, scale in zip(self._sheets, other._sheets, self._scales, strict=True):
            difference = own.difference_to(others)
            pairs += difference.pairs
            for change, count in difference.changes.items():
                changes[change * scale] += count
        return changes, pairs


_run_sheets: WeakValueDictionary[tuple[StoredRun, frozenset[str], bool], RunSheet] = (
    WeakValueDictionary()
)
_overall_sheets: WeakValueDictionary[
    tuple[tuple[RunSheet, ...], tuple[float, ...]], OverallSheet
] = WeakValueDictionary()


def run_sheet(stored: StoredRun, item_ids: frozenset[str], *, is_strict: bool = False) -> RunSheet:
    """Return a run's sheet. A *strict* one counts each attempt that has no score as wrong."""
    counts = stored.run.summary.counts
    if not counts.get("error") and not counts.get("skipped"):
        is_strict = False  # The two sheets would be the same, so they share their tests.
    key = (stored, item_ids, is_strict)
    sheet = _run_sheets.get(key)
    if sheet is None:
        sheet = RunSheet(stored, item_ids, is_strict)
        _run_sheets[key] = sheet
    return sheet


def overall_sheet(sheets: Sequence[RunSheet], shares: Sequence[float]) -> OverallSheet:
    """Return the sheet for one model's sheets of several suites, whose shares add up to 1."""
    key = (tuple(sheets), tuple(shares))
    sheet = _overall_sheets.get(key)
    if sheet is None:
        sheet = OverallSheet(*key)
        _overall_sheets[key] = sheet
    return sheet


def _mean(scores: Sequence[float]) -> float:
    return fsum(scores) / len(scores)
