"""The paired sign-flip test, and Holm's correction."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import erfc, exp, fsum, gcd, lcm, lgamma, log, sqrt

_FINEST_GRID = 1000
_MOST_STEPS = 3_000_000
_MOST_TO_ENUMERATE = 28
_EXACT_IN_INTEGERS = 1000


def sign_flip_p(differences: Sequence[float]) -> float:
    """Two-sided: the chance of a total as far from 0, were each difference as likely to have either sign.

    With differences of +1 and -1 this is McNemar's exact test. It is exact for differences on a small
    grid, and for up to 28 of any size. Otherwise it is the normal limit.
    """
    moves = Counter(difference for difference in differences if difference)
    if not moves:
        return 1.0
    if len({abs(move) for move in moves}) == 1:
        return sign_test_p(sum(count for move, count in moves.items() if move > 0), moves.total())
    if (steps := _on_grid(moves)) and (p := _by_convolution(steps)) is not None:
        return p
    if moves.total() <= _MOST_TO_ENUMERATE:
        return _by_enumeration(list(moves.elements()))
    total = fsum(moves.elements())
    return erfc(abs(total) / sqrt(2 * fsum(move * move for move in moves.elements())))


@lru_cache(maxsize=65_536)
def sign_test_p(ups: int, moved: int) -> float:
    """The two-sided exact binomial test against a half."""
    fewer = min(ups, moved - ups)
    if moved > _EXACT_IN_INTEGERS:
        return min(1.0, 2 * fsum(binomial_mass(k, moved, 0.5) for k in range(fewer + 1)))
    ways = term = 1
    for k in range(fewer):
        term = term * (moved - k) // (k + 1)
        ways += term
    return min(1.0, 2 * ways / (1 << moved))


def binomial_mass(successes: int, trials: int, chance: float) -> float:
    if chance in (0, 1):
        return float(successes == trials * chance)
    ways = lgamma(trials + 1) - lgamma(successes + 1) - lgamma(trials - successes + 1)
    return exp(ways + successes * log(chance) + (trials - successes) * log(1 - chance))


def _on_grid(moves: Counter[float]) -> Counter[int] | None:
    """The differences as whole numbers of one step, if there is such a step."""
    fractions, denominator = {}, 1
    for move in moves:
        fraction = fractions[move] = Fraction(move).limit_denominator(_FINEST_GRID)
        denominator = lcm(denominator, fraction.denominator)
        if not fraction or abs(fraction - move) > 1e-12 or denominator > _FINEST_GRID:
            return None
    unit = gcd(*(int(fraction * denominator) for fraction in fractions.values()))
    steps: Counter[int] = Counter()
    for move, count in moves.items():
        steps[int(fractions[move] * denominator) // unit] += count
    return steps


def _by_convolution(steps: Counter[int]) -> float | None:
    """Builds the lower tail of the sum of the steps that come up positive. None if that would be slow."""
    lesser = min(
        sum(s * n for s, n in steps.items() if s > 0),
        sum(-s * n for s, n in steps.items() if s < 0),
    )
    if (lesser + 1) * steps.total() > _MOST_STEPS:
        return None
    mass = [1.0] + [0.0] * lesser
    for step in map(abs, steps.elements()):
        shifted = [0.0] * min(step, len(mass)) + mass
        mass = [(stay + move) / 2 for stay, move in zip(mass, shifted, strict=False)]
    return min(1.0, 2 * fsum(mass))


def _by_enumeration(moves: list[float]) -> float:
    """Lists the totals of each half, and counts the pairs of them that reach the one observed."""

    def totals(part: list[float]) -> list[float]:
        found = [0.0]
        for move in part:
            found = [total + move for total in found] + [total - move for total in found]
        return found

    left, right = totals(moves[::2]), sorted(totals(moves[1::2]))
    reach = abs(fsum(moves)) - 1e-11
    extreme = sum(len(right) - bisect_left(right, reach - total) for total in left)
    return min(1.0, 2 * extreme / (1 << len(moves)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjusted p-values, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for position, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - position) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted
