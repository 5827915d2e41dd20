"""Computes 95% confidence intervals for a score, and for the difference between two scores.

The sample size is always the number of items. Repeated attempts at an item do not add to it.
"""

from collections.abc import Sequence
from math import fsum, sqrt
from statistics import NormalDist

from benchsite.records.summary import Summary

Interval = tuple[float, float]
"""The low end and the high end of a confidence interval."""

# 95% of a normal distribution lies within this many standard deviations of its mean.
_Z_95 = NormalDist().inv_cdf(0.975)
_Z_95_ROUNDED = 1.96


def wilson(score: float, items: int) -> Interval:
    """Return Wilson's score interval for a mean score between 0 and 1 over some number of items.

    Unlike the normal approximation, it keeps a sensible width near 0 and 1. It assumes that each
    item passes or fails. Graded or repeated items vary less, so for them it is wider than needed.
    """
    z_squared_per_item = _Z_95**2 / items
    center = (score + z_squared_per_item / 2) / (1 + z_squared_per_item)
    variance = score * (1 - score) / items + z_squared_per_item / (4 * items)
    half_width = _Z_95 * sqrt(variance) / (1 + z_squared_per_item)
    # At a score of 0 or 1, rounding error could otherwise leave the score outside its interval.
    low = 0.0 if score == 0 else max(0.0, center - half_width)
    high = 1.0 if score == 1 else min(1.0, center + half_width)
    return low, high


def score_interval(summary: Summary) -> Interval | None:
    """Return Wilson's interval for a run's score, or None if the run scored no item."""
    if summary.score is None or not summary.scored_items:
        return None
    return wilson(summary.score, summary.scored_items)


def difference_interval(differences: Sequence[float], pairs: int) -> Interval:
    """Return an interval for the mean difference in score over `pairs` items that two runs share.

    `differences` need not include those that are 0. The method is the normal interval, after adding
    two imaginary items that differ by +1 and -1, which keeps it from being too narrow when few
    items changed. With one pass-or-fail attempt for each item, it is Bonett and Price's interval.
    """
    # The imaginary items add 2 to the count, 0 to the sum, and 2 to the sum of squares.
    count = pairs + 2
    mean = fsum(differences) / count
    sum_of_squares = fsum(difference * difference for difference in differences) + 2
    variance = sum_of_squares / count - mean * mean
    half_width = _Z_95_ROUNDED * sqrt(variance / count)
    return max(-1.0, mean - half_width), min(1.0, mean + half_width)
