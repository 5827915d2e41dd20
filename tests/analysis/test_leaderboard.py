from benchsite.analysis.leaderboard import build_leaderboard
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


def test_a_run_that_shares_too_few_items_is_not_ranked():
    result = ranks(
        passing(99, "old", edited=range(11)),
        passing(70, "near", edited=range(10)),
        passing(50, "new"),
    )
    assert result == {"near": (1, (1, 1)), "new": (2, (2, 2)), "old": (None, None)}


def test_an_incomplete_run_is_shown_and_not_ranked():
    (row,) = build_leaderboard(
        [InMemoryRun([1] * 50 + [None] * 50, "down"), passing(50, "up")], 0.05
    ).unranked
    assert (row.model, row.rank, row.unranked) == (
        "down",
        None,
        "incomplete: 50.0% of attempts were scored",
    )
