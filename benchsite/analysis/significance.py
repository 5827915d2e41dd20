"""The paired sign-flip test, and Holm's correction for making several tests at once.

The test takes each item's difference in score between two runs. If nothing really changed, each
difference is as likely to be negative as positive. The p-value is the chance that random signs
would give a total at least as far from 0 as the real total.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import erfc, exp, fsum, gcd, lcm, lgamma, log, sqrt

# Differences count as fractions only if they have a common denominator up to this size.
_MAX_DENOMINATOR = 1000
_FRACTION_TOLERANCE = 1e-12
# Two totals that are this close count as equal.
_TOTAL_TOLERANCE = 1e-11

# These limits keep each exact method fast.
MAX_CONVOLUTION_OPERATIONS = 3_000_000
_MAX_DIFFERENCES_TO_ENUMERATE = 28
_MAX_FLIPS_FOR_INTEGER_ARITHMETIC = 1000


def sign_flip_p(differences: Sequence[float]) -> float:
    """Return the two-sided p-value of the sign-flip test, by the first method that applies.

    1. If all differences are the same size, it is the sign test. For pass-or-fail scores, that is
       McNemar's exact test.
    2. If they are all multiples of a simple fraction, it is computed exactly by convolution.
    3. If there are at most 28, every assignment of signs is counted.
    4. Otherwise it comes from the normal approximation.
    """
    # A difference of 0 is the same with either sign, so it carries no information.
    return sign_flip_p_of_counts(Counter(difference for difference in differences if difference))


def sign_flip_p_of_counts(
    counts: Counter[float], max_operations: int = MAX_CONVOLUTION_OPERATIONS
) -> float:
    """Return `sign_flip_p` for differences that are counted, and of which none is 0.

    A convolution that would take more than `max_operations` is passed over.
    """
    if not counts:
        return 1.0

    sizes = {abs(difference) for difference in counts}
    if len(sizes) == 1:
        ups = sum(count for difference, count in counts.items() if difference > 0)
        return sign_test_p(ups, counts.total())

    step_counts = _as_integer_steps(counts)
    if step_counts is not None:
        p_value = _p_by_convolution(step_counts, max_operations)
        if p_value is not None:
            return p_value

    nonzero_differences = list(counts.elements())
    if len(nonzero_differences) <= _MAX_DIFFERENCES_TO_ENUMERATE:
        return _p_by_enumeration(nonzero_differences)
    return _p_by_normal_approximation(nonzero_differences)


@lru_cache(maxsize=65_536)
def sign_test_p(ups: int, flips: int) -> float:
    """Return the two-sided p-value of the exact binomial test for `ups` heads in `flips` tosses."""
    minority = min(ups, flips - ups)
    if flips > _MAX_FLIPS_FOR_INTEGER_ARITHMETIC:
        tail = fsum(binomial_mass(count, flips, 0.5) for count in range(minority + 1))
        return min(1.0, 2 * tail)

    # Sum the binomial coefficients C(flips, 0) to C(flips, minority), each from the one before.
    coefficient = 1
    outcomes_in_tail = 1
    for count in range(minority):
        coefficient = coefficient * (flips - count) // (count + 1)
        outcomes_in_tail += coefficient
    all_outcomes: int = 2**flips
    return min(1.0, 2 * outcomes_in_tail / all_outcomes)


def binomial_mass(successes: int, trials: int, chance: float) -> float:
    """Return the probability of exactly this many successes in `trials` independent trials.

    It is computed with logarithms, because the factorials would overflow a float.
    """
    if chance in (0, 1):
        return 1.0 if successes == trials * chance else 0.0
    failures = trials - successes
    log_coefficient = lgamma(trials + 1) - lgamma(successes + 1) - lgamma(failures + 1)
    return exp(log_coefficient + successes * log(chance) + failures * log(1 - chance))


def _as_integer_steps(counts: Counter[float]) -> Counter[int] | None:
    """Return the counted differences as multiples of one step, or None if no simple step fits.

    For example, the differences 1/3, -2/3 and 1 become 1, -2 and 3.
    """
    fractions = {}
    common_denominator = 1
    for difference in counts:
        fraction = Fraction(difference).limit_denominator(_MAX_DENOMINATOR)
        if fraction == 0 or abs(fraction - difference) > _FRACTION_TOLERANCE:
            return None
        common_denominator = lcm(common_denominator, fraction.denominator)
        if common_denominator > _MAX_DENOMINATOR:
            return None
        fractions[difference] = fraction

    numerators = {}
    for difference, fraction in fractions.items():
        numerators[difference] = int(fraction * common_denominator)
    step_size = gcd(*numerators.values())

    step_counts: Counter[int] = Counter()
    for difference, count in counts.items():
        step_counts[numerators[difference] // step_size] += count
    return step_counts


def _p_by_convolution(step_counts: Counter[int], max_operations: int) -> float | None:
    """Return the exact p-value for integer differences, or None if computing it would be slow.

    With random signs, let S be the sum of the differences that come out positive. The p-value is
    twice the chance that S is no more than the smaller of the real gains and the real losses. The
    distribution of S is built up one difference at a time, and only as far as that bound.
    """
    gains = sum(steps * count for steps, count in step_counts.items() if steps > 0)
    losses = sum(-steps * count for steps, count in step_counts.items() if steps < 0)
    bound = min(gains, losses)
    if (bound + 1) * step_counts.total() > max_operations:
        return None

    # `chances[total]` is the probability that S equals `total`.
    chances = [1.0] + [0.0] * bound
    for steps in step_counts.elements():
        # Half of the time this difference is negative and S stays. Otherwise S rises by its size.
        shift = min(abs(steps), len(chances))
        shifted = [0.0] * shift + chances
        chances = [(stay + rise) / 2 for stay, rise in zip(chances, shifted, strict=False)]
    return min(1.0, 2 * fsum(chances))


def _p_by_enumeration(differences: list[float]) -> float:
    """Return the exact p-value by counting the assignments of signs whose total is as extreme.

    It meets in the middle: it lists the totals of each half of the differences, and then counts
    the pairs that add up to enough. That takes about 2**(n/2) steps instead of 2**n.
    """
    first_totals = _all_signed_totals(differences[::2])
    second_totals = sorted(_all_signed_totals(differences[1::2]))
    threshold = abs(fsum(differences)) - _TOTAL_TOLERANCE

    extreme_count = 0
    for first_total in first_totals:
        too_low_count = bisect_left(second_totals, threshold - first_total)
        extreme_count += len(second_totals) - too_low_count
    all_assignments: int = 2 ** len(differences)
    return min(1.0, 2 * extreme_count / all_assignments)


def _all_signed_totals(differences: list[float]) -> list[float]:
    """Return the total of the differences under every possible assignment of signs."""
    totals = [0.0]
    for difference in differences:
        with_plus = [total + difference for total in totals]
        with_minus = [total - difference for total in totals]
        totals = with_plus + with_minus
    return totals


def _p_by_normal_approximation(differences: list[float]) -> float:
    """Return the p-value, treating the total as normal with the sum of squares as its variance."""
    variance = fsum(difference * difference for difference in differences)
    return erfc(abs(fsum(differences)) / sqrt(2 * variance))


def sign_flip_p_bound(counts: Counter[float]) -> float:
    """Return a number that the p-value of these counted differences cannot exceed (Hoeffding)."""
    total = fsum(difference * count for difference, count in counts.items())
    variance = fsum(difference * difference * count for difference, count in counts.items())
    if not variance:
        return 1.0
    return min(1.0, 2 * exp(-total * total / (2 * variance)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's step-down method, in their original order.

    Of n p-values, the smallest is multiplied by n, the next by n - 1, and so on. None may end up
    below a smaller one's. If only those below alpha are acted on, the chance of any false alarm
    among all the tests is at most alpha.
    """
    adjusted = [1.0] * len(p_values)
    indexes_smallest_first = sorted(range(len(p_values)), key=p_values.__getitem__)
    highest_so_far = 0.0
    for rank, index in enumerate(indexes_smallest_first):
        multiplier = len(p_values) - rank
        highest_so_far = max(highest_so_far, multiplier * p_values[index])
        adjusted[index] = min(1.0, highest_so_far)
    return adjusted
