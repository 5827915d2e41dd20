"""Measures what the whole gate catches, and what it falsely flags, on seeded random runs.

These are the figures in docs/statistics.md. Run pytest with `-s` to print them, and set
BENCHSITE_TEST_DRAWS to 1000 to get the manual's.
"""

import numpy as np
import pytest

from tests.support.simulation import DRAWS, Truth, pass_chances, review

pytestmark = pytest.mark.slow

ALPHA = 0.05


def report(description, reviews):
    """Print and return how often the score's own test failed a change, and how often any did."""
    by_score = np.mean([one.by_score for one in reviews])
    failed = np.mean([one.failed for one in reviews])
    # Where the score's own test has found the drop, nothing needs confirming.
    calls = np.mean([one.calls for one in reviews if not one.by_score])
    print(f"\n{description}: by score {by_score:.1%}, in all {failed:.1%}, {calls:.0f} more calls")
    return by_score, failed, calls


@pytest.mark.parametrize(
    ("broken", "items", "chance_now", "most_by_score", "least_caught", "call_range"),
    [
        (1, 100, 0, 0.08, 0.995, (25, 40)),
        (4, 100, 0, 0.2, 1, (70, 95)),
        (10, 300, 0, 0.5, 1, (200, 260)),
        (4, 100, 0.2, 0.15, 0.75, (50, 95)),
    ],
)
def test_confirm_catches_a_few_broken_items(
    broken, items, chance_now, most_by_score, least_caught, call_range
):
    rng = np.random.default_rng([broken, items])
    reviews = []
    for _ in range(DRAWS):
        before = pass_chances(rng, items)
        after = before.copy()
        after[:broken] = chance_now
        reviews.append(review(rng, [Truth(before, after)], confirm=True))

    by_score, failed, calls = report(f"{broken} of {items} fall to {chance_now}", reviews)
    assert by_score <= most_by_score
    assert failed >= least_caught
    assert call_range[0] <= calls <= call_range[1]
    really_broken = {f"q{index}" for index in range(broken)}
    wrongly_named = [one for one in reviews if set(one.confirmed) - really_broken]
    assert len(wrongly_named) <= 0.01 * DRAWS


def twelve_comparisons(rng, suites, flaky=0.2, drop=0.0, group_count=0):
    """Return twelve comparisons of 150 items, in each of which the mean score falls by `drop`.

    Items break at random, and the same ones break on all the models of a suite.
    """
    truths = []
    groups = [f"g{index % group_count}" for index in range(150)] if group_count else None
    for suite in range(suites):
        before = pass_chances(rng, 150, flaky)
        breaks = rng.random(150) < drop / before.mean()
        after = np.where(breaks, 0, before)
        for model in range(12 // suites):
            truths.append(Truth(before, after, f"s{suite}", f"m{model}", groups))
    return truths


@pytest.mark.parametrize("suites", [12, 3])
@pytest.mark.parametrize(
    ("drop", "most_by_score", "least_caught"), [(0.03, 0.4, 0.6), (0.05, 0.85, 0.92)]
)
def test_the_overall_test_catches_a_small_drop_everywhere(
    suites, drop, most_by_score, least_caught
):
    rng = np.random.default_rng([suites, round(drop * 100)])
    reviews = []
    for _ in range(DRAWS):
        reviews.append(review(rng, twelve_comparisons(rng, suites, drop=drop), confirm=False))
    by_score, failed, _calls = report(f"{suites} suites drop by {drop}", reviews)
    assert by_score <= most_by_score
    assert failed >= least_caught


def test_the_slices_catch_a_small_group_that_collapses():
    rng = np.random.default_rng(600)
    groups = [f"g{index // 10}" for index in range(600)]
    reviews = []
    for _ in range(DRAWS):
        before = pass_chances(rng, 600)
        before[10:] = rng.permutation(before[10:])
        after = before.copy()
        after[:10] = 0
        reviews.append(review(rng, [Truth(before, after, groups=groups)], confirm=False))
    by_score, failed, _calls = report("a group of 10 in 600 collapses", reviews)
    assert by_score <= 0.35
    assert failed == 1


@pytest.mark.parametrize(
    "scoring", [{}, {"graded": True}, {"repeats": 3}], ids=["pass-or-fail", "graded", "repeated"]
)
def test_all_four_tests_together_stay_under_alpha_when_nothing_changed(scoring):
    alarm_rates = []
    for flaky in (0.2, 0.6):
        rng = np.random.default_rng([len(str(scoring)), round(flaky * 10)])
        reviews = []
        for _ in range(DRAWS):
            truths = twelve_comparisons(rng, suites=4, flaky=flaky, group_count=5)
            reviews.append(review(rng, truths, confirm=True, **scoring))
        _by_score, failed, _calls = report(f"nothing changed, {flaky} flaky, {scoring}", reviews)
        alarm_rates.append(failed)
    assert np.mean(alarm_rates) <= ALPHA
