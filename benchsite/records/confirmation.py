"""What `benchsite confirm` stores, and which stored trials belong to a pair of runs.

A *trial* asks one item again on both sides of a diff: the *base*, from before the change, and the
*head*. It belongs to the two sides' fingerprints, so a rerun does not get a second chance.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchsite.records.outcome import Output
from benchsite.records.run import PLAIN_FORMAT_VERSION, Run
from benchsite.records.trial import SideName, Trial, TrialSide

FindTrials = Callable[[Run], Iterable[Trial]]
"""This takes the head's run, and returns the stored trials that may be its own, oldest first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Confirmation:
    """This holds the trials of one comparison that one use of `benchsite confirm` worked on."""

    format: int = PLAIN_FORMAT_VERSION
    benchsite: str
    """This is the version of benchsite that made it."""
    trials: list[Trial]
    """A trial that was continued has its earlier attempts too."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialAnswer:
    """This is one answer that was given in a trial. It is stored for people to read."""

    side: SideName
    score: float | None
    output: Output


def trials_between(base: Run, head: Run, find_trials: FindTrials) -> list[Trial]:
    """Return the trials whose sides are these two runs, the most decisive first.

    That is the earliest trial that is over, or else the latest of those that got furthest.
    """
    trials = []
    for trial in find_trials(head):
        if (trial.suite, trial.model) != head.key:
            continue
        if stands_for(trial, trial.base, base) and stands_for(trial, trial.head, head):
            trials.append(trial)
    return most_decisive_first(trials)


def most_decisive_first(trials: Sequence[Trial]) -> list[Trial]:
    """Return trials, which must be given oldest first, in the order of `trials_between`."""
    finished = [trial for trial in trials if trial.is_over]
    unfinished = [trial for trial in trials if not trial.is_over]
    unfinished.sort(key=lambda trial: trial.attempts_made)
    return finished + unfinished[::-1]


def stands_for(trial: Trial, side: TrialSide, run: Run) -> bool:
    """Return whether one side of a trial was asked in the way that this run was."""
    # A trial that ended with no result says nothing about a rerun, which gets its own.
    has_no_result = trial.is_over and trial.result == "unconfirmed"
    if (trial.only_these_runs or has_no_result) and side.run != run.original_id:
        return False
    if side.addresses.differing(run.settings.addresses):
        return False
    return side.setup == run.fingerprints.setup and side.model == run.fingerprints.model
