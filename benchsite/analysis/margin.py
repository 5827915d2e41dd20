"""Checks `gates.margin`, under which "no clear change" is not enough to pass.

A comparison passes only if the low end of its confidence interval is above minus the margin.
"""

from bisect import bisect_left
from math import ceil

from benchsite.analysis.comparison_result import Comparison
from benchsite.analysis.gate_messages import make_failure
from benchsite.analysis.intervals import Differences, mean_difference_interval
from benchsite.analysis.pairing import Paired
from benchsite.records.waiver import Failure

_MAX_ITEMS = 10_000_000
_SIGNIFICANT_DIGITS = 2


def margin_failures(comparison: Comparison) -> list[Failure]:
    """Return a failure if the comparison cannot rule out a drop of the size of its margin."""
    margin = comparison.gates.margin
    if margin is None or not comparison.is_tested:
        return []
    paired = comparison.paired
    low, _high = paired.interval
    if low > -margin:
        return []

    problem = (
        f"it may have dropped by as much as {-low * 100:.1f} points, "
        f"and `gates.margin` allows {margin * 100:g}. "
    )
    more_items = items_needed(paired, margin)
    if more_items is None:
        problem += f"More items would not help, as it fell by {-paired.delta * 100:.1f} points"
    elif more_items == 1:
        problem += "About 1 more item would rule that out"
    else:
        problem += f"About {more_items:,} more items would rule that out"
    return [make_failure(comparison.head, "margin", problem)]


def items_needed(paired: Paired, margin: float) -> int | None:
    """Return about how many more items would rule out the drop, or None if no number would.

    It assumes that they would change as these did.
    """
    differences = Differences.of(list(paired.score_changes.values()), paired.pairs)

    def is_enough(more_items: int) -> bool:
        low, _high = mean_difference_interval([differences.scaled_to(paired.pairs + more_items)])
        return low > -margin

    # This is a binary search for the first number of items that is enough.
    needed = bisect_left(range(_MAX_ITEMS), True, key=is_enough)
    if needed == _MAX_ITEMS:
        return None
    return _round_up(needed)


def _round_up(number: int) -> int:
    """Return a whole number rounded up to two significant digits, so that 1,234 becomes 1,300."""
    digits_to_drop = max(0, len(str(number)) - _SIGNIFICANT_DIGITS)
    step: int = 10**digits_to_drop
    return ceil(number / step) * step
