import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.records.run import Gates
from tests.support.runs import Made

PERFECT = [1] * 200


def scores(*, wrong=0, errors=0, size=200):
    return [0] * wrong + [None] * errors + [1] * (size - wrong - errors)


def one(base, head, **gates):
    (comparison,) = compare(
        [Match(base and Made(base), head if isinstance(head, Made) else Made(head), Gates(**gates))]
    )
    return comparison


@pytest.mark.parametrize(
    ("base", "head", "gates", "verdict"),
    [
        (PERFECT, PERFECT, {}, "unchanged"),
        (PERFECT, scores(wrong=5), {}, "no_clear_change"),
        (PERFECT, scores(wrong=6), {}, "regressed"),
        (scores(wrong=6), PERFECT, {}, "improved"),
        (PERFECT, scores(wrong=6), {"alpha": 0.01}, "no_clear_change"),
        (PERFECT, scores(wrong=6), {"min_drop": 0.03}, "regressed"),
        (PERFECT, scores(wrong=6), {"min_drop": 0.031}, "no_clear_change"),
        (None, PERFECT, {}, "new"),
        (None, scores(errors=11), {}, "incomplete"),
        (PERFECT, scores(errors=11), {}, "incomplete"),
        (PERFECT, scores(errors=200), {"min_coverage": 0}, "incomplete"),
        (PERFECT, scores(errors=1), {"min_coverage": 1}, "incomplete"),
        (PERFECT, scores(errors=5), {}, "unchanged"),
        (PERFECT, scores(errors=6), {}, "incomplete"),
        (PERFECT, scores(wrong=3, errors=3), {}, "incomplete"),
        (PERFECT, scores(wrong=6, errors=3), {}, "regressed"),
        (scores(wrong=6), scores(errors=6), {}, "unchanged"),
        (PERFECT, [1] * 190, {}, "unchanged"),
        (PERFECT, [1] * 189, {}, "not_comparable"),
        (PERFECT, Made(PERFECT, edited=range(11)), {}, "not_comparable"),
        (PERFECT, [1] * 200 + [0] * 500, {}, "unchanged"),
        ([[0.1, 0.2, 0.3]] * 20, [[0.3, 0.2, 0.1]] * 20, {}, "unchanged"),
    ],
)
def test_verdict(base, head, gates, verdict):
    assert one(base, head, **gates).verdict == verdict


def test_each_item_lands_in_one_list():
    comparison = one([1, 0, 1, 1, None, 1], Made([0, 1, 0, None, 1], edited={2}))
    assert (comparison.paired.broken, comparison.paired.fixed, comparison.paired.pairs) == (
        ["q0"],
        ["q1"],
        2,
    )
    assert vars(comparison.unpaired) == {
        "added": [],
        "removed": ["q5"],
        "edited": ["q2"],
        "unmeasured": ["q3", "q4"],
    }


def test_holm_is_over_every_comparison_that_has_pairs():
    def family(others):
        drop = Match(Made(PERFECT), Made(scores(wrong=7)), Gates())
        return compare(
            [
                drop,
                *[Match(Made(PERFECT), Made(PERFECT), Gates())] * others,
                Match(None, Made([1]), Gates()),
            ]
        )

    of_three, of_four = family(2), family(3)
    assert (of_three[0].p_adjusted, of_three[0].verdict) == (3 / 64, "regressed")
    assert (of_four[0].p_adjusted, of_four[0].verdict) == (4 / 64, "no_clear_change")
    assert of_four[-1].p_adjusted is None
    assert of_four[0].interval_disagrees
    assert of_four[0].sensitivity > of_three[0].sensitivity


def test_repeats_are_averaged_within_an_item_and_add_no_evidence():
    comparison = one([[1] * 10] * 20, [[0] * 10] * 3 + [[1] * 10] * 17)
    assert (comparison.paired.p, comparison.verdict) == (0.25, "no_clear_change")
