"""The one budget for false alarms that all of the gate's tests share.

`alpha` is the chance that a change which did nothing is failed by any test. Each test gets a share
of it, for a false alarm in the direction that fails the gate. The comparisons have half: their test
is two-sided at `alpha`. These are the other shares.
"""

OVERALL_SHARE = 1 / 5
SLICES_SHARE = 1 / 5
CONFIRM_SHARE = 1 / 10
