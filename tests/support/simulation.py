"""Plays random pull requests through the whole gate, with `confirm`, in memory."""

import os
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from benchsite.analysis.comparison import Match
from benchsite.analysis.examination import examine
from benchsite.analysis.gate import apply_gate
from benchsite.project.trial_planning import unfinished_trials
from benchsite.records.run import Gates
from tests.support.runs import InMemoryRun, item_result

DRAWS = int(os.environ.get("BENCHSITE_TEST_DRAWS", "100"))
"""The figures in the manual come from 1,000 draws."""

JUDGES_SCALE = 5


class SimulatedRun(InMemoryRun):
    """These runs share their equal item results, since a simulation would make millions of them."""

    _item_result = staticmethod(cache(item_result))


def pass_chances(rng, items, flaky=0.2):
    """Return each item's chance of passing. A flaky item's is anywhere between 0 and 1.

    The flaky items come last. Of the others, the first four fifths always pass, and the rest never.
    """
    flaky_count = round(items * flaky)
    passing_count = round((items - flaky_count) * 0.8)
    chances = np.zeros(items)
    chances[:passing_count] = 1
    chances[items - flaky_count :] = rng.random(flaky_count)
    return chances


@dataclass
class Truth:
    """This is how likely each item of one suite is to pass on one model, on both sides."""

    base: np.ndarray
    head: np.ndarray
    suite: str = "s"
    model: str = "m"
    groups: list | None = None


@dataclass
class Review:
    """This is what the gate made of one pull request."""

    by_score: bool
    """This is True if a comparison's own test found a regression."""
    failed: bool
    """This is True if any test did."""
    calls: int
    confirmed: list = field(default_factory=list)


def review(rng, truths, *, confirm, repeats=1, graded=False):
    """Draw both sides' runs, confirm the items that fell if asked to, and apply the gate."""

    def draw(chances, attempts):
        """Return scores. A grade is a mark out of five, whose mean is the item's chance."""
        scale = JUDGES_SCALE if graded else 1
        return rng.binomial(scale, chances[:, None], (len(chances), attempts)) / scale

    matches = []
    for truth in truths:
        names = {"suite": truth.suite, "model": truth.model, "groups": truth.groups}
        base = SimulatedRun(draw(truth.base, repeats).tolist(), **names)
        head = SimulatedRun(draw(truth.head, repeats).tolist(), **names)
        matches.append(Match(base, head, Gates()))
    comparisons, overall = examine(matches)

    calls = 0
    confirmed = []
    candidate_count = sum(len(comparison.candidates) for comparison in comparisons)
    for truth, comparison in zip(truths, comparisons, strict=True):
        for trial in unfinished_trials(comparison, candidate_count) if confirm else []:
            index = int(trial.item.removeprefix("q"))
            chances = np.array([truth.base[index], truth.head[index]])
            base_scores, head_scores = draw(chances, trial.rounds).tolist()
            scores = {"base": base_scores, "head": head_scores}
            comparison.trials[trial.item] = carry_out(trial, scores)
            calls += comparison.trials[trial.item].attempts_made
        confirmed += comparison.items_found("confirmed")

    by_score = any(comparison.verdict == "regressed" for comparison in comparisons)
    gate = apply_gate(comparisons, overall=overall)
    return Review(by_score, not gate.passed, calls, confirmed)


def carry_out(trial, scores_by_side):
    """Give a trial the scores that it asks for, and return it once it is over."""
    while not trial.is_over:
        side = trial.next_side
        trial = trial.with_score(side, scores_by_side[side][trial.rounds_done])
    return trial
