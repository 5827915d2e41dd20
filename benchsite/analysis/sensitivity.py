"""Finds the smallest drop in score that a suite has an 80% chance of detecting.

This is a power analysis of the sign test. Each item can *flip*, from pass to fail or back. A
*drop* is the share of items that really go from pass to fail. *Noise* is further flips that happen
by chance, each as likely to go up as down. A test's *power* is its chance of detecting the drop.
"""

from functools import lru_cache
from math import sqrt
from statistics import NormalDist

from benchsite.analysis.significance import binomial_mass, sign_test_p

TARGET_POWER = 0.8

# With more chance flips than this, the normal approximation is close enough, and far faster.
_MAX_NOISE_FOR_EXACT_POWER = 30
# The search starts from a drop of this many items, which is a little too small to be detected.
_FIRST_GUESS_ITEMS = 4
# The search stops when it knows the answer to within one part in this many.
_SEARCH_PRECISION = 250
# The exact sum leaves out numbers of flips that are this many standard deviations from the mean.
_TAIL_CUTOFF_DEVIATIONS = 4
_MIN_VARIANCE = 1e-9


@lru_cache(maxsize=4096)
def detectable_drop(pairs: int, noise: float, alpha: float) -> float | None:
    """Return the smallest drop that a test of `pairs` items at level `alpha` has 80% power for.

    `noise` is the expected number of chance flips. Callers estimate it as the sum of the squared
    score differences between two runs. The result is None if even a drop of 100% is not enough.
    """
    power_of = _exact_power if noise <= _MAX_NOISE_FOR_EXACT_POWER else _normal_power

    def is_detectable(drop: float) -> bool:
        # An item that is part of the drop cannot also flip by chance.
        noise_rate = min(noise / pairs, 1 - drop)
        return power_of(pairs, drop, noise_rate, alpha) >= TARGET_POWER

    # Double the drop until it is detectable, and then bisect.
    too_small = 0.0
    large_enough = min(1.0, _FIRST_GUESS_ITEMS / pairs)
    while not is_detectable(large_enough):
        if large_enough == 1:
            return None
        too_small = large_enough
        large_enough = min(1.0, large_enough * 2)
    while large_enough - too_small > large_enough / _SEARCH_PRECISION:
        middle = (too_small + large_enough) / 2
        if is_detectable(middle):
            large_enough = middle
        else:
            too_small = middle
    return large_enough


def _exact_power(pairs: int, drop: float, noise_rate: float, alpha: float) -> float:
    """Return the sign test's power, as a sum over the likely numbers of flips.

    The number of flips is binomial. Given that number, so is the number of them that go up.
    """
    flip_chance = min(1.0, drop + noise_rate)
    up_chance = noise_rate / 2 / flip_chance
    mean_flips = pairs * flip_chance
    # The 2 extra flips cover the skewed tail that a small mean has.
    margin = _TAIL_CUTOFF_DEVIATIONS * sqrt(mean_flips * (1 - flip_chance)) + 2
    fewest_flips = max(1, int(mean_flips - margin))
    most_flips = min(pairs, int(mean_flips + margin))

    power = 0.0
    for flips in range(fewest_flips, most_flips + 1):
        chance_significant = 0.0
        # Each binomial probability is derived from the one before, starting with no upward flip.
        chance_of_ups = (1 - up_chance) ** flips
        for ups in range(_max_significant_ups(flips, alpha) + 1):
            chance_significant += chance_of_ups
            chance_of_ups *= (flips - ups) / (ups + 1) * up_chance / (1 - up_chance)
        power += chance_significant * binomial_mass(flips, pairs, flip_chance)
    return power


@lru_cache(maxsize=4096)
def _max_significant_ups(flips: int, alpha: float) -> int:
    """Return how many of the flips can go up while the drop is still significant.

    The result is -1 if the drop is not significant even when every flip goes down.
    """
    ups = 0
    while 2 * ups < flips and sign_test_p(ups, flips) < alpha:
        ups += 1
    return ups - 1


def _normal_power(pairs: int, drop: float, noise_rate: float, alpha: float) -> float:
    """Return the sign test's power, by the normal approximation to downward minus upward flips."""
    normal = NormalDist()
    critical_z = -normal.inv_cdf(alpha / 2)
    # The 1 is a continuity correction: for a given number of flips, the net drop moves in twos.
    net_drop_needed = critical_z * sqrt(pairs * (drop + noise_rate)) + 1
    variance = pairs * (drop + noise_rate - drop * drop)
    deviation = sqrt(max(variance, _MIN_VARIANCE))
    return normal.cdf((pairs * drop - net_drop_needed) / deviation)
