import random

import pytest

from benchsite.analysis.leaderboard import build_leaderboard
from benchsite.analysis.pairing import pair, scores_by_item
from benchsite.analysis.shared_items import most_common_items
from benchsite.records.summary import summarise
from tests.support.runs import InMemoryRun


def passing(count, model, size=100, **options):
    return InMemoryRun([1] * count + [0] * (size - count), model, **options)


def ranks(*runs):
    return {row.model: (row.rank, row.rank_range) for row in build_leaderboard(runs, 0.05).rows}


def test_a_rank_ranges_over_the_models_that_it_cannot_be_told_from():
    result = ranks(passing(48, "c"), passing(90, "a"), passing(50, "b"), passing(10, "d"))
    assert result == {"a": (1, (1, 1)), "b": (2, (2, 3)), "c": (3, (2, 3)), "d": (4, (4, 4))}


def test_the_tests_are_corrected_over_the_board():
    assert ranks(passing(56, "a"), passing(50, "b"))["a"] == (1, (1, 1))
    assert ranks(passing(56, "a"), passing(50, "b"), passing(53, "c"))["a"] == (1, (1, 3))


def test_equal_scores_share_a_rank():
    assert ranks(passing(50, "a"), passing(50, "b")) == {"a": (1, (1, 2)), "b": (1, (1, 2))}


def test_new_items_neither_empty_the_board_nor_decide_it():
    result = build_leaderboard(
        [passing(60, "old"), InMemoryRun([1] * 58 + [0] * 42 + [1] * 10, "new")], 0.05
    )
    assert [(row.model, row.score) for row in result.ranked] == [("old", 0.6), ("new", 0.58)]
    assert (len(result.shared), result.items) == (100, 110)


def file_with(size=100, **options):
    """Return the items of a suite's file."""
    return most_common_items([passing(0, "any", size, **options)])


def test_a_run_that_shares_too_few_of_the_files_items_is_not_ranked():
    runs = [
        passing(99, "old", edited=range(11)),
        passing(70, "near", edited=range(10)),
        passing(50, "new"),
    ]
    board = build_leaderboard(runs, 0.05, file_with())
    assert [(row.model, row.rank) for row in board.rows] == [("near", 1), ("new", 2), ("old", None)]
    assert board.unranked[0].unranked == ("measured on other items: it has 89 of the suite's 100")


def test_the_file_outvotes_any_number_of_runs_of_other_items():
    runs = [passing(50, "real"), *(passing(3, name, size=3) for name in "abc")]
    assert [row.model for row in build_leaderboard(runs, 0.05, file_with()).ranked] == ["real"]


@pytest.mark.parametrize("size", [3, 300])
def test_without_a_file_the_most_runs_decide_and_not_the_newest(size):
    stray = passing(size, "stray", size=size, edited=range(size))
    result = ranks(passing(60, "a"), passing(50, "b"), stray)
    assert [model for model, (rank, _) in result.items() if rank] == ["a", "b"]


def test_a_newcomer_that_nearly_matches_takes_no_rank_from_another():
    old = passing(60, "old", edited=range(8))
    newcomer = passing(90, "new", edited=range(95, 100))
    board = build_leaderboard([old, newcomer], 0.05, file_with())
    assert [(row.model, row.rank) for row in board.rows] == [("old", 1), ("new", None)]


def test_a_newcomer_cannot_choose_the_items_that_others_are_scored_on():
    earlier = [passing(95, "a"), InMemoryRun([0] * 8 + [1] * 92, "b")]
    edited_the_hard_ones = InMemoryRun([0] * 8 + [1] * 92, "c", edited=range(8))
    skipped_the_hard_ones = skipping("d", [None] * 8 + [1] * 91 + [0])
    runs = [*earlier, edited_the_hard_ones, skipped_the_hard_ones]
    board = build_leaderboard(runs, 0.05, file_with())
    assert [(row.model, row.rank) for row in board.rows] == [
        ("a", 1),
        ("b", 2),
        ("d", 3),
        ("c", None),
    ]
    assert [row.score for row in board.ranked[:2]] == [0.95, 0.92]


def test_items_that_most_runs_skip_are_not_part_of_the_board():
    text_only = [skipping(name, [1] * 70 + [0] * 10 + [None] * 20) for name in "ab"]
    board = build_leaderboard([*text_only, passing(60, "sees-images")], 0.05, file_with())
    assert (len(board.shared), [row.score for row in board.ranked]) == (80, [0.875, 0.875, 0.75])


def skipping(model, scores):
    """Return a run in which None is an attempt that was skipped, and not an error."""
    run = InMemoryRun(scores, model)
    for item in run.items():
        if item.score is None:
            item.attempts[0].status = "skipped"
    return run.with_fields(summary=summarise(run.items()), complete=True)


@pytest.mark.parametrize("make_run", [skipping, lambda model, scores: InMemoryRun(scores, model)])
def test_unscored_attempts_cannot_lift_a_rank(make_run):
    honest = InMemoryRun([0] * 2 + [1] * 198, "honest")
    dodger = make_run("dodger", [1] * 190 + [None] * 10)
    first, second = build_leaderboard([honest, dodger], 0.05).ranked
    assert (first.model, first.rank, first.place.is_held_back) == ("honest", 1, False)
    assert (second.model, second.rank, second.rank_range) == ("dodger", 2, (1, 2))
    assert (second.score, second.place.strict_score, second.place.is_held_back) == (1, 0.95, True)


def test_an_outage_that_cannot_change_a_rank_leaves_no_mark():
    leader = InMemoryRun([1] * 96 + [None] * 4, "leader")
    first, _ = build_leaderboard([leader, passing(50, "other")], 0.05).ranked
    assert (first.score, first.rank_range, first.place.is_held_back) == (1, (1, 1), False)


@pytest.mark.parametrize("seed", range(30))
def test_the_boards_paired_test_is_that_of_a_diff(seed):
    generator = random.Random(seed)
    grades = generator.choice([[0, 1], [0, 0.5, 1], [0, 0.13, 0.71, 1]])

    def run(model):
        repeats = generator.choice([1, 1, 3])
        scores = [generator.choices(grades, k=repeats) for _ in range(60)]
        scores[generator.randrange(60)][0] = None
        return InMemoryRun(scores, model)

    first, second = run("a"), run("b")
    difference = build_leaderboard([first, second], 0.05).test_between("b", "a").difference
    paired = pair(scores_by_item(first), scores_by_item(second))
    assert difference.pairs == paired.pairs
    assert (difference.delta, difference.p) == pytest.approx((paired.delta, paired.p))
    assert difference.interval == pytest.approx(paired.interval)


def test_an_incomplete_run_is_shown_and_not_ranked():
    (row,) = build_leaderboard(
        [InMemoryRun([1] * 50 + [None] * 50, "down"), passing(50, "up")], 0.05
    ).unranked
    assert (row.model, row.rank, row.unranked) == (
        "down",
        None,
        "incomplete: 50.0% of attempts were scored",
    )
