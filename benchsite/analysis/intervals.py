"""95% intervals. The unit is always the item."""

from collections.abc import Sequence
from math import fsum, sqrt
from statistics import NormalDist

from benchsite.records.summary import Summary

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)


def wilson(score: float, items: int) -> Interval:
    """Wilson's score interval. For graded or repeated items, whose variance is smaller, it is cautious."""
    spread = _Z**2 / items
    middle = (score + spread / 2) / (1 + spread)
    half = _Z * sqrt(score * (1 - score) / items + spread / (4 * items)) / (1 + spread)
    return (0.0 if score == 0 else max(0.0, middle - half)), (
        1.0 if score == 1 else min(1.0, middle + half)
    )


def score_interval(summary: Summary) -> Interval | None:
    if summary.score is None or not summary.scored_items:
        return None
    return wilson(summary.score, summary.scored_items)


def difference_interval(moves: Sequence[float], pairs: int) -> Interval:
    """For the mean of `pairs` differences, of which `moves` are those that are not 0.

    Two made-up items at +1 and -1 are added before the normal interval is taken. With one
    pass-or-fail attempt for each item, this is Bonett and Price's interval.
    """
    count = pairs + 2
    mean = fsum(moves) / count
    variance = (fsum(move * move for move in moves) + 2) / count - mean * mean
    half = 1.96 * sqrt(variance / count)
    return max(-1.0, mean - half), min(1.0, mean + half)
