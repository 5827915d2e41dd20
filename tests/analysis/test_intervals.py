"""The interval of a score: which formula applies, and how often it holds the true score.

Run pytest with `-s` to print the rates.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchsite.analysis.intervals import mean_interval, score_interval
from tests.support.runs import InMemoryRun


def padded_normal_interval(scores):
    padded = np.array([*scores, 0, 0, 1, 1])
    half_width = 1.96 * np.sqrt(padded.var() / len(padded))
    return max(0, padded.mean() - half_width), min(1, padded.mean() + half_width)


@pytest.mark.parametrize(("passes", "items"), [(0, 10), (7, 10), (10, 10), (1, 1), (333, 1000)])
def test_one_pass_or_fail_attempt_at_each_item_gets_wilsons_interval(passes, items):
    run = InMemoryRun([1] * passes + [0] * (items - passes) + [None])
    expected = stats.binomtest(passes, items).proportion_ci(method="wilson")
    assert score_interval(run) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("attempts", "item_scores"),
    [
        ([0.8] * 10, [0.8] * 10),
        ([0.5], [0.5]),
        ([1, 0, 1, 0.5, None], [1, 0, 1, 0.5]),
        ([1] * 99 + [0.999], [1] * 99 + [0.999]),
        ([[1, 0], [1, 1], [0, None]], [0.5, 1, 0]),
        ([[1, 1]] * 10, [1] * 10),
        ([[0, 0]] * 10, [0] * 10),
    ],
)
def test_grades_and_repeats_get_four_made_up_items(attempts, item_scores):
    interval = score_interval(InMemoryRun(attempts))
    assert interval == pytest.approx(padded_normal_interval(item_scores))


def test_a_worked_example():
    # With the made-up items, there are 14 with a mean of 10/14 and a variance of 0.0898.
    assert score_interval(InMemoryRun([0.8] * 10)) == pytest.approx((0.5573, 0.8713), abs=1e-4)


@pytest.mark.parametrize("attempts", [[1, 0, 1], [1, 0.5, 0.25], [[1, 0], [1, 1]]])
def test_a_run_that_stored_no_variance_gets_the_same_interval(attempts):
    stored = InMemoryRun(attempts)
    interval = score_interval(stored)
    stored.with_fields(summary=replace(stored.run.summary, score_variance=None))
    assert score_interval(stored) == pytest.approx(interval)


def test_a_run_that_scored_nothing_has_no_interval():
    assert score_interval(InMemoryRun([None, None])) is None


def judge_grades(rng, shape):
    return rng.choice([0.2, 0.4, 0.6, 0.8, 1], shape, p=[0.05, 0.1, 0.15, 0.3, 0.4])


def high_grades_with_rare_zeros(rng, shape):
    return rng.uniform(0.9, 1, shape) * (rng.random(shape) >= 0.05)


def five_repeats(rng, shape):
    return rng.binomial(5, rng.beta(0.6, 0.3, shape)) / 5


def three_repeats_that_nearly_always_pass(rng, shape):
    return rng.binomial(3, rng.beta(9.5, 0.5, shape)) / 3


@pytest.mark.slow
@pytest.mark.parametrize("items", [10, 30, 100])
@pytest.mark.parametrize(
    ("draw_scores", "true_score", "has_repeats"),
    [
        (judge_grades, 0.78, False),
        (high_grades_with_rare_zeros, 0.95 * 0.95, False),
        (five_repeats, 2 / 3, True),
        (three_repeats_that_nearly_always_pass, 0.95, True),
    ],
)
def test_the_interval_holds_the_true_score(draw_scores, true_score, has_repeats, items):
    runs = draw_scores(np.random.default_rng(items), (10_000, items))
    hits = []
    for scores in runs.tolist():
        low, high = mean_interval(scores, has_repeats=has_repeats)
        hits.append(low <= true_score <= high)
    print(f"\n{draw_scores.__name__}, {items} items: {np.mean(hits):.1%}")
    # The bound is 95% less two standard errors of the simulation.
    assert np.mean(hits) >= 0.9456
