import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.records.run import Gates
from tests.support.runs import InMemoryRun

PERFECT = [1] * 200


def scores(*, wrong=0, errors=0, size=200):
    return [0] * wrong + [None] * errors + [1] * (size - wrong - errors)


def compare_scores(base, head, **gates):
    """Compare two lists of scores. The base may be None, and the head may already be a run."""
    base_run = InMemoryRun(base) if base else None
    head_run = head if isinstance(head, InMemoryRun) else InMemoryRun(head)
    (comparison,) = compare([Match(base_run, head_run, Gates(**gates))])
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
        (PERFECT, InMemoryRun(PERFECT, edited=range(11)), {}, "not_comparable"),
        (PERFECT, [1] * 200 + [0] * 500, {}, "unchanged"),
        ([[0.1, 0.2, 0.3]] * 20, [[0.3, 0.2, 0.1]] * 20, {}, "unchanged"),
    ],
)
def test_verdict(base, head, gates, verdict):
    assert compare_scores(base, head, **gates).verdict == verdict


def test_each_item_lands_in_one_list():
    comparison = compare_scores([1, 0, 1, 1, None, 1], InMemoryRun([0, 1, 0, None, 1], edited={2}))
    assert comparison.paired.broken == ["q0"]
    assert comparison.paired.fixed == ["q1"]
    assert comparison.paired.pairs == 2
    assert vars(comparison.unpaired) == {
        "added": [],
        "removed": ["q5"],
        "edited": ["q2"],
        "unmeasured": ["q3", "q4"],
        "rejudged": [],
    }


def test_holm_is_over_every_comparison_that_has_pairs():
    def compare_drop_beside(unchanged_count):
        drop = Match(InMemoryRun(PERFECT), InMemoryRun(scores(wrong=7)), Gates())
        unchanged = Match(InMemoryRun(PERFECT), InMemoryRun(PERFECT), Gates())
        without_base = Match(None, InMemoryRun([1]), Gates())
        return compare([drop] + [unchanged] * unchanged_count + [without_base])

    of_three = compare_drop_beside(2)
    of_four = compare_drop_beside(3)
    assert (of_three[0].p_adjusted, of_three[0].verdict) == (3 / 64, "regressed")
    assert (of_four[0].p_adjusted, of_four[0].verdict) == (4 / 64, "no_clear_change")
    assert of_four[-1].p_adjusted is None
    assert of_four[0].interval_disagrees
    assert of_four[0].sensitivity > of_three[0].sensitivity


def test_repeats_are_averaged_within_an_item_and_add_no_evidence():
    comparison = compare_scores([[1] * 10] * 20, [[0] * 10] * 3 + [[1] * 10] * 17)
    assert (comparison.paired.p, comparison.verdict) == (0.25, "no_clear_change")
