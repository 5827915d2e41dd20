import random
from math import sqrt
from statistics import fmean, pvariance

import numpy as np
import pytest

from benchsite.analysis.board_settings import BoardSettings, SuiteSettings
from benchsite.analysis.estimates import fitted_scores
from benchsite.analysis.intervals import weighted_mean_interval
from benchsite.analysis.standings import build_standings
from benchsite.records.run import Gates
from benchsite.records.run_set import RunSet
from benchsite.records.summary import ScoreTotals
from tests.support.runs import InMemoryRun


def passing(count, model, suite, size=100):
    return InMemoryRun([1] * count + [0] * (size - count), model, suite)


def overall(*runs, **settings):
    suites = {stored.run.suite: SuiteSettings(gates=Gates()) for stored in runs}
    side = RunSet(label="", runs=runs)
    return build_standings(side, BoardSettings(suites=suites, **settings)).overall


def places(standing):
    return [(row.model, row.rank, row.rank_range) for row in standing.rows]


def test_suites_weigh_equally_whatever_their_sizes():
    standing = overall(
        passing(900, "a", "large", 1000),
        passing(1, "a", "small", 10),
        passing(600, "b", "large", 1000),
        passing(6, "b", "small", 10),
    )
    assert [(row.model, row.score) for row in standing.rows] == [("b", 0.6), ("a", 0.5)]
    # Five items of ten could be chance, however sure the large suite is.
    assert places(standing) == [("b", 1, (1, 2)), ("a", 2, (1, 2))]


def test_weights_choose_and_weigh_the_suites():
    runs = [passing(90, "a", "x"), passing(10, "a", "y"), passing(0, "a", "ignored")]
    runs += [passing(60, "b", "x"), passing(60, "b", "y")]
    standing = overall(*runs, weights={"x": 3, "y": 1})
    assert [row.score for row in standing.rows] == pytest.approx([0.7, 0.6])
    assert places(standing) == [("a", 1, (1, 1)), ("b", 2, (2, 2))]


def test_small_leads_on_several_suites_add_up_to_a_sure_one():
    runs = []
    for suite in "wxyz":
        runs += [passing(53, "a", suite), passing(50, "b", suite)]
    assert places(overall(*runs[:2])) == [("a", 1, (1, 2)), ("b", 2, (1, 2))]
    assert places(overall(*runs)) == [("a", 1, (1, 1)), ("b", 2, (2, 2))]


def test_the_interval_adds_the_variances_of_suites_that_share_the_made_up_items():
    (row,) = overall(passing(80, "a", "x"), passing(3, "a", "y", size=10)).rows
    padded_suites = [[1] * 81 + [0] * 21, [1] * 4 + [0] * 8]
    center = fmean(fmean(scores) for scores in padded_suites)
    half_width = 1.96 * sqrt(sum(pvariance(scores) / len(scores) for scores in padded_suites)) / 2
    assert row.interval == pytest.approx((center - half_width, center + half_width))


@pytest.mark.parametrize(
    "suites",
    [
        [(200, 0.7, 1 / 8)] * 8,
        [(10, 0.95, 0.5), (10, 0.5, 0.5)],
        [(50, 0.97, 0.93), *[(50, 0.5, 0.01)] * 7],
    ],
    ids=["eight suites", "tiny suites", "one heavy suite"],
)
def test_the_interval_covers_the_true_mean(suites):
    generator = np.random.default_rng(0)
    truth = sum(chance * share for _size, chance, share in suites)
    covered = 0
    for _ in range(2000):
        drawn = []
        for size, chance, share in suites:
            score = generator.binomial(size, chance) / size
            drawn.append((ScoreTotals(score, size, score * (1 - score)), share))
        low, high = weighted_mean_interval(drawn)
        covered += low <= truth <= high
    assert 0.935 <= covered / 2000 <= 0.995


def test_a_model_that_lacks_a_suite_stands_where_its_estimate_puts_it():
    runs = [passing(80, "a", "easy"), passing(40, "a", "hard")]
    runs += [passing(60, "b", "easy"), passing(20, "b", "hard")]
    standing = overall(*runs, passing(70, "only-easy", "easy"), passing(45, "only-hard", "hard"))
    assert [(row.model, row.rank, row.is_estimate) for row in standing.rows] == [
        ("only-hard", None, True),
        ("a", 1, False),
        ("only-easy", None, True),
        ("b", 2, False),
    ]
    assert [row.score for row in standing.rows] == pytest.approx([0.65, 0.6, 0.5, 0.4])


def test_without_a_shared_suite_there_is_no_estimate():
    standing = overall(passing(80, "a", "x"), passing(40, "b", "y"))
    assert [(row.score, row.rank) for row in standing.rows] == [(None, None), (None, None)]


@pytest.mark.parametrize("seed", range(10))
def test_the_estimates_are_those_of_least_squares(seed):
    generator = random.Random(seed)
    suites = list("abcde")
    known = {"whole": {suite: generator.random() for suite in suites}}
    for number in range(6):
        own_suites = generator.sample(suites, generator.randint(1, 4))
        known[f"m{number}"] = {suite: generator.random() for suite in own_suites}

    def design_row(model, suite):
        return [float(name in (model, suite)) for name in [*known, *suites]]

    cells = [(model, suite) for model in known for suite in known[model]]
    design = np.array([design_row(*cell) for cell in cells])
    effects, *_ = np.linalg.lstsq(design, [known[model][suite] for model, suite in cells])
    for model, scores in fitted_scores(known).items():
        expected = fmean(np.dot(design_row(model, suite), effects) for suite in suites)
        assert fmean(scores.values()) == pytest.approx(expected)


@pytest.mark.parametrize(("models", "has_file"), [("ab", True), ("abc", False)])
def test_results_under_a_new_name_take_no_overall_rank(models, has_file):
    runs = [passing(50, model, "x") for model in models] + [passing(3, "a", "stray", size=3)]
    suites = {
        "x": SuiteSettings(gates=Gates(), has_file=has_file),
        "stray": SuiteSettings(gates=Gates()),
    }
    standing = build_standings(RunSet(label="", runs=runs), BoardSettings(suites=suites)).overall
    assert [row.rank for row in standing.rows] == [1] * len(models)
    assert list(standing.left_out) == ["stray"]


def test_unscored_attempts_cannot_lift_an_estimate():
    runs = [passing(98, "a", "x"), passing(50, "a", "y")]
    standing = overall(*runs, InMemoryRun([1] * 96 + [None] * 4, "dodger", "x"))
    assert [row.score for row in standing.rows] == pytest.approx([0.74, 0.72])


def test_unscored_attempts_cannot_lift_an_overall_rank():
    runs = [passing(98, "honest", "x"), passing(50, "honest", "y"), passing(50, "dodger", "y")]
    standing = overall(*runs, InMemoryRun([1] * 96 + [None] * 4, "dodger", "x"))
    assert places(standing) == [("honest", 1, (1, 2)), ("dodger", 2, (1, 2))]
    assert [row.score for row in standing.rows] == pytest.approx([0.74, 0.75])
