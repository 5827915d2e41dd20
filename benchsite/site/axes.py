"""Chooses the range and the ticks of a chart's axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_ROUNDING_TOLERANCE = 1e-9
_ROUND_STEP_FACTORS = (1, 2, 5, 10)
_SCORE_STEPS = 8
_QUANTITY_STEPS = 4
_MIN_LOGARITHMIC_RATIO = 30
"""An axis is logarithmic if its largest value is at least this many times its smallest."""
_MAX_LOGARITHMIC_TICKS = 5
_LOGARITHMIC_MARGIN = 1.5
"""A logarithmic axis runs this factor past its smallest and its largest value."""
_HEADROOM = 1.02
"""A linear axis runs a little past its largest value, to keep that point off the edge."""


@dataclass(frozen=True)
class Axis:
    """The range of values along one side of a chart."""

    start: float
    end: float
    ticks: Sequence[float]
    is_logarithmic: bool = False
    start_means_zero: bool = False
    """A logarithmic axis cannot reach 0. If this is set, its first tick stands for 0."""

    def position(self, value: float) -> float:
        """Return where a value lies, as a fraction from 0 at the start to 1 at the end."""
        if self.is_logarithmic:
            return math.log(max(value, self.start) / self.start) / math.log(self.end / self.start)
        return (value - self.start) / (self.end - self.start)

    def labelled_ticks(self, format_value: Callable[[float], str]) -> list[tuple[float, str]]:
        """Return the position and the label of each tick."""
        labelled = []
        for tick in self.ticks:
            is_zero = self.start_means_zero and tick == self.start
            labelled.append((self.position(tick), format_value(0 if is_zero else tick)))
        return labelled


def score_axis(intervals: Sequence[tuple[float, float]]) -> Axis:
    """Return an axis for scores that has room for all of their confidence intervals."""
    lowest = min(low for low, _ in intervals)
    highest = max(high for _, high in intervals)
    return _linear_axis(lowest, highest, _SCORE_STEPS)


def quantity_axis(values: Sequence[float]) -> Axis:
    """Return an axis for costs or times: linear from 0, or logarithmic if they differ widely."""
    nonzero_values = [value for value in values if value]
    smallest = min(nonzero_values, default=0)
    largest = max(values)
    if not smallest or largest / smallest < _MIN_LOGARITHMIC_RATIO:
        return _linear_axis(0, largest * _HEADROOM, _QUANTITY_STEPS)

    has_zero = 0 in values
    start = smallest / _LOGARITHMIC_MARGIN
    end = largest * _LOGARITHMIC_MARGIN
    if has_zero:
        start = 10.0 ** (math.floor(math.log10(smallest)) - 1)
    ticks = _logarithmic_ticks(start, end)
    return Axis(start, end, ticks, is_logarithmic=True, start_means_zero=has_zero)


def _logarithmic_ticks(start: float, end: float) -> list[float]:
    """Return a few round values in a range: the powers of ten and, if there is room, their 3s."""
    powers_of_ten = []
    with_threes = []
    for power in range(math.floor(math.log10(start)), math.ceil(math.log10(end)) + 1):
        power_of_ten = 10.0**power
        if start <= power_of_ten <= end:
            powers_of_ten.append(power_of_ten)
        with_threes += [tick for tick in (power_of_ten, 3 * power_of_ten) if start <= tick <= end]
    if len(with_threes) <= _MAX_LOGARITHMIC_TICKS:
        return with_threes
    return powers_of_ten[:: math.ceil(len(powers_of_ten) / _MAX_LOGARITHMIC_TICKS)]


def _linear_axis(low: float, high: float, target_steps: int) -> Axis:
    """Return an axis that covers a range in about `target_steps` steps, with round ticks."""
    exact_step = (high - low) / target_steps
    if exact_step == 0:
        exact_step = 1
    magnitude = 10.0 ** math.floor(math.log10(exact_step))
    round_steps = [magnitude * factor for factor in _ROUND_STEP_FACTORS]
    step = min(candidate for candidate in round_steps if candidate >= exact_step)

    first_multiple = math.floor(low / step + _ROUNDING_TOLERANCE)
    last_multiple = math.ceil(high / step - _ROUNDING_TOLERANCE)
    last_multiple = max(last_multiple, first_multiple + 1)
    ticks = [multiple * step for multiple in range(first_multiple, last_multiple + 1)]
    return Axis(ticks[0], ticks[-1], ticks)
