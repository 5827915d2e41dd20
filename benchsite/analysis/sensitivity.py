"""The smallest drop that a suite would catch four times in five."""

from functools import lru_cache
from math import sqrt
from statistics import NormalDist

from benchsite.analysis.significance import binomial_mass, sign_test_p

POWER = 0.8

_MOST_FOR_EXACT = 30


@lru_cache(maxsize=4096)
def detectable_drop(pairs: int, noise: float, alpha: float) -> float | None:
    """None if even the loss of every item would not be caught.

    A drop is a share of items that go from pass to fail. It comes on top of noise like that seen:
    `noise` is the sum of the squared differences, taken as that many flips, each as likely up as down.
    The sign test's power is summed exactly while flips are few, and is otherwise its normal limit.
    """
    power = _exact_power if noise <= _MOST_FOR_EXACT else _normal_power

    def caught(drop: float) -> bool:
        # The items that are lost are no longer there to be noisy.
        return power(pairs, drop, min(noise / pairs, 1 - drop), alpha) >= POWER

    low, high = 0.0, min(1.0, 4 / pairs)
    while not caught(high):
        if high == 1:
            return None
        low, high = high, min(1.0, high * 2)
    while high - low > high / 250:
        middle = (low + high) / 2
        low, high = (low, middle) if caught(middle) else (middle, high)
    return high


def _exact_power(pairs: int, drop: float, flips: float, alpha: float) -> float:
    moving = min(1.0, drop + flips)
    up = flips / 2 / moving
    mean = pairs * moving
    reach = 4 * sqrt(mean * (1 - moving)) + 2
    power = 0.0
    for moved in range(max(1, int(mean - reach)), min(pairs, int(mean + reach)) + 1):
        term, chance = (1 - up) ** moved, 0.0
        for ups in range(_most_ups(moved, alpha) + 1):
            chance += term
            term *= (moved - ups) / (ups + 1) * up / (1 - up)
        power += chance * binomial_mass(moved, pairs, moving)
    return power


@lru_cache(maxsize=4096)
def _most_ups(moved: int, alpha: float) -> int:
    """The most upward flips among `moved` that still make a significant drop, or -1."""
    ups = -1
    while 2 * (ups + 1) < moved and sign_test_p(ups + 1, moved) < alpha:
        ups += 1
    return ups


def _normal_power(pairs: int, drop: float, flips: float, alpha: float) -> float:
    normal = NormalDist()
    needed = -normal.inv_cdf(alpha / 2) * sqrt(pairs * (drop + flips)) + 1
    spread = sqrt(max(pairs * (drop + flips - drop * drop), 1e-9))
    return normal.cdf((pairs * drop - needed) / spread)
