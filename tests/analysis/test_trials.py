"""The rule that settles whether an item that fell has really broken."""

from itertools import product

import pytest
from scipy.stats import fisher_exact

from benchsite.records.trial import Trial, TrialSide, design_trials, fisher_p
from tests.support.simulation import carry_out


def new_trial(candidates=1, **fields):
    rounds, level = design_trials(0.05, candidates)
    side = TrialSide(run="r", setup="s", model="m", earlier_scores=[])
    design = {"pass_at": 0.5, "rounds": rounds, "level": level} | fields
    return Trial(suite="s", model="m", item="q", fingerprint="f", base=side, head=side, **design)


def finished(base, head, **fields):
    return carry_out(new_trial(**fields), {"base": base, "head": head})


def test_fishers_test_agrees_with_scipy():
    for base_passes, head_passes in product(range(9), repeat=2):
        table = [[base_passes, 8 - base_passes], [head_passes, 8 - head_passes]]
        expected = fisher_exact(table, alternative="greater").pvalue
        assert fisher_p(base_passes, head_passes, 8) == pytest.approx(expected)


@pytest.mark.parametrize(("candidates", "rounds"), [(1, 8), (7, 8), (8, 9), (100, 11), (5000, 14)])
def test_there_are_just_enough_rounds_to_allow_one_stray_attempt(candidates, rounds):
    assert design_trials(0.05, candidates) == (rounds, pytest.approx(0.005 / candidates))
    one_stray_pass = [1] + [0] * (rounds - 1)
    assert finished([1] * rounds, one_stray_pass, candidates=candidates).result == "confirmed"


def test_stopping_early_never_changes_the_result():
    design = {"rounds": 5, "level": 0.03}
    for base, head in product(product((0, 1), repeat=5), repeat=2):
        is_significant = fisher_p(sum(base), sum(head), 5) <= 0.03
        expected = "confirmed" if is_significant else "cleared"
        if not any(base + head):
            expected = "unconfirmed"
        assert finished(base, head, **design).result == expected


def test_an_item_that_passes_on_both_sides_is_cleared_after_a_few_calls():
    trial = finished([1] * 8, [1] * 8, candidates=4)
    assert (trial.result, trial.attempts_made) == ("cleared", 4)


def test_a_trial_with_rounds_left_is_neither_cleared_nor_over():
    trial = new_trial().with_score("base", 1).with_score("head", 0)
    assert (trial.result, trial.is_over) == ("unconfirmed", False)
    assert "not finished" in trial.why_unconfirmed


def test_an_item_is_not_called_noise_until_some_fresh_attempt_has_passed():
    never_passes = finished([0] * 8, [0] * 8)
    assert (never_passes.result, never_passes.is_over) == ("unconfirmed", True)
    passes_late = finished([0, 0, 0, 0, 1, 0, 0, 0], [0] * 8)
    assert (passes_late.result, passes_late.rounds_done) == ("cleared", 5)


def test_grades_pass_from_the_halfway_mark():
    assert finished([0.9] * 8, [0.6] * 8, pass_at=0.75).result == "confirmed"
    assert finished([0.9] * 8, [0.8] * 8, pass_at=0.75).result == "cleared"
    assert finished([0.6] * 8, [0.4] * 8, pass_at=(0.8 + 0.4) / 2).result == "confirmed"


def test_an_item_that_nearly_broke_is_a_close_call():
    assert finished([1, 1, 1, 1, 1, 0, 0, 0], [0] * 8, candidates=4).is_close_call
    assert not finished([1, 0] * 4, [0] * 8, candidates=4).is_close_call
