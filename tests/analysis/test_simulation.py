"""The false-alarm rates and the coverage of the whole comparison, on seeded draws. `-s` prints them."""

import numpy as np
import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.intervals import score_interval
from benchsite.records.run import Gates
from tests.support.runs import Made


def drawn(rng, chances, repeats=1):
    return Made((rng.random((len(chances), repeats)) < chances[:, None]).astype(int).tolist())


def abilities(rng, items):
    """Most items are nearly always passed or failed, and some are a toss-up."""
    return rng.beta(0.6, 0.3, items)


def report(what, hits):
    print(f"\n{what}: {np.mean(hits):.1%} of {len(hits):,}")
    return np.mean(hits)


def test_twelve_noisy_comparisons_in_which_nothing_changed():
    rng = np.random.default_rng(1)
    suites = [abilities(rng, 200) for _ in range(12)]
    pools = [
        [drawn(rng, chances) for _ in range(60)] for chances in suites
    ]  # making runs is what takes the time

    def alarm():
        matches = [
            Match(*(pool[at] for at in rng.choice(60, 2, replace=False)), Gates()) for pool in pools
        ]
        return any(comparison.verdict == "regressed" for comparison in compare(matches))

    assert 0 < report("alarms", [alarm() for _ in range(1000)]) <= 0.025


def test_equally_able_models_with_their_own_strengths_and_ten_repeats():
    rng = np.random.default_rng(2)

    def differ():
        (comparison,) = compare(
            [Match(*(drawn(rng, abilities(rng, 50), 10) for _ in "ab"), Gates())]
        )
        return comparison.verdict in ("regressed", "improved")

    assert (
        0.03 <= report("called different", [differ() for _ in range(1000)]) <= 0.064
    )  # 5%, and two standard errors


@pytest.mark.parametrize("items", [30, 200])
def test_the_intervals_hold_a_small_true_drop_and_the_true_score(items):
    rng, drop, score = np.random.default_rng(items), [], []
    for _ in range(1000):
        before = (rng.random(items) < 0.8).astype(int)
        base, head = Made(before.tolist()), Made((before * (rng.random(items) >= 0.04)).tolist())
        low, high = compare([Match(base, head, Gates())])[0].paired.interval
        drop.append(low <= -0.8 * 0.04 <= high)
        low, high = score_interval(base.run.summary)
        score.append(low <= 0.8 <= high)
    assert report(f"{items} items, the drop", drop) >= 0.945
    assert report(f"{items} items, the score", score) >= 0.936
