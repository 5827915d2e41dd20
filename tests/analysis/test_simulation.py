"""Measures false-alarm rates and interval coverage on seeded random runs.

Run pytest with `-s` to print the rates.
"""

import numpy as np
import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.intervals import score_interval
from benchsite.records.run import Gates
from tests.support.runs import InMemoryRun

pytestmark = pytest.mark.slow


def random_run(rng, pass_chances, repeats=1):
    """Return a run in which each attempt at an item passes with that item's chance."""
    passed = rng.random((len(pass_chances), repeats)) < pass_chances[:, None]
    return InMemoryRun(passed.astype(int).tolist())


def random_pass_chances(rng, items):
    """Return a pass chance for each item. Most are near 0 or 1, and some are in between."""
    return rng.beta(0.6, 0.3, items)


def print_rate(description, outcomes):
    """Print and return the share of the outcomes that are true."""
    rate = np.mean(outcomes)
    print(f"\n{description}: {rate:.1%} of {len(outcomes):,}")
    return rate


def test_twelve_noisy_comparisons_in_which_nothing_changed():
    rng = np.random.default_rng(1)
    suites = [random_pass_chances(rng, 200) for _ in range(12)]
    # Making runs is slow, so each suite's pairs are drawn from a pool of 60.
    pools = []
    for pass_chances in suites:
        pools.append([random_run(rng, pass_chances) for _ in range(60)])

    def raises_an_alarm():
        matches = []
        for pool in pools:
            base_index, head_index = rng.choice(60, 2, replace=False)
            matches.append(Match(pool[base_index], pool[head_index], Gates()))
        return any(comparison.verdict == "regressed" for comparison in compare(matches))

    assert 0 < print_rate("alarms", [raises_an_alarm() for _ in range(1000)]) <= 0.025


def test_equally_able_models_with_their_own_strengths_and_ten_repeats():
    rng = np.random.default_rng(2)

    def are_called_different():
        base = random_run(rng, random_pass_chances(rng, 50), 10)
        head = random_run(rng, random_pass_chances(rng, 50), 10)
        (comparison,) = compare([Match(base, head, Gates())])
        return comparison.verdict in ("regressed", "improved")

    rate = print_rate("called different", [are_called_different() for _ in range(1000)])
    # The upper bound is 5% plus two standard errors.
    assert 0.03 <= rate <= 0.064


@pytest.mark.parametrize("items", [30, 200])
def test_the_intervals_contain_a_small_true_drop_and_the_true_score(items):
    rng = np.random.default_rng(items)
    contains_drop = []
    contains_score = []
    for _ in range(1000):
        base_scores = (rng.random(items) < 0.8).astype(int)
        # Each item that passed has a 4% chance of failing in the head.
        head_scores = base_scores * (rng.random(items) >= 0.04)
        base = InMemoryRun(base_scores.tolist())
        head = InMemoryRun(head_scores.tolist())
        low, high = compare([Match(base, head, Gates())])[0].paired.interval
        contains_drop.append(low <= -0.8 * 0.04 <= high)
        low, high = score_interval(base)
        contains_score.append(low <= 0.8 <= high)
    assert print_rate(f"{items} items, the drop", contains_drop) >= 0.945
    assert print_rate(f"{items} items, the score", contains_score) >= 0.936
