"""The trial of an item that fell, which settles whether it really broke.

`benchsite confirm` asks the item again in *rounds*: once as it was before the change (the *base*),
and once as it is after it (the *head*). The attempts that made it a candidate were picked because
they differ, so only these fresh ones are tested, with Fisher's one-sided exact test.

The number of rounds is fixed before the first. A trial ends early only when its remaining rounds
could not change the result, so the test stays exact.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import comb
from typing import Literal

from benchsite.records.false_alarms import CONFIRM_SHARE
from benchsite.records.run import Addresses

_MIN_ROUNDS = 8
_ROUNDING_ERROR = 1e-9
# A cleared item is a close call if its attempts, taken alone, would have been this unlikely.
_CLOSE_CALL_P = 0.05

SideName = Literal["base", "head"]

TrialResult = Literal["confirmed", "cleared", "unconfirmed"]
"""This says whether an item really broke, fell by chance, or could not be settled."""

_NEITHER_SIDE_PASSED = (
    "the base no longer passes either. Its earlier pass was luck, or something has changed that a "
    "checkout does not undo, such as a server or an installed package"
)
_ROUNDS_LEFT = "the rounds were not finished. Run `benchsite confirm` again"


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialSide:
    """This is one side of a trial: the run that it stands for, and its attempts at the item."""

    run: str
    setup: str
    """This and `model` are the run's fingerprints."""
    model: str
    addresses: Addresses = field(default_factory=Addresses)
    earlier_scores: list[float]
    """These are the scores of the run's own attempts. They are shown, but never tested."""
    crashed: bool = False
    """This is True if the program crashed on the item in the run itself."""
    scores: list[float] = field(default_factory=list)
    """These are the scores of the fresh attempts, in order. An error is not an attempt."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """This holds the design of one item's trial, and the attempts that have been made so far."""

    suite: str
    model: str
    item: str
    fingerprint: str
    """This is the item's fingerprint, which is the same on both sides."""
    code_fingerprint: str | None = None
    """This is the item's `code_fingerprint`, if a check of the item runs a file of the user's."""
    revisions: dict[str, int] | None = None
    """These are the revisions of the checks that judged the item in the head's run."""
    base: TrialSide
    head: TrialSide
    pass_at: float
    """An attempt passes from this score up. It is halfway between the two runs' scores."""
    rounds: int
    level: float
    """The item is confirmed as broken if the test's p-value is no more than this."""
    only_these_runs: bool = False
    """If this is True, the fingerprints may not show what changed, so a rerun gets a new trial."""
    calls: int = 0
    """This counts the calls to the model under test, on both sides."""
    spent: float | None = 0.0
    """This is what the trial has cost in dollars, with judges, or None if that is unknown."""
    problem: str | None = None
    """This says why the trial could not go on, if it could not."""

    @property
    def rounds_done(self) -> int:
        """Return the number of rounds in which both sides have been scored."""
        return min(len(self.base.scores), len(self.head.scores))

    @property
    def next_side(self) -> SideName:
        """Return the side to ask next.

        The sides take turns to go first. Otherwise a server that alternates between two backends
        would give one of them to each side.
        """
        if len(self.base.scores) != len(self.head.scores):
            return "base" if len(self.base.scores) < len(self.head.scores) else "head"
        return "base" if self.rounds_done % 2 == 0 else "head"

    def with_score(self, side: SideName, score: float) -> "Trial":
        """Return the trial with one more fresh attempt on a side."""
        if side == "base":
            return replace(self, base=replace(self.base, scores=[*self.base.scores, score]))
        return replace(self, head=replace(self.head, scores=[*self.head.scores, score]))

    @property
    def attempts_made(self) -> int:
        """Return the number of fresh attempts on both sides."""
        return len(self.base.scores) + len(self.head.scores)

    def count_passes(self, scores: list[float]) -> int:
        """Return how many of these scores count as a pass."""
        return sum(score >= self.pass_at - _ROUNDING_ERROR for score in scores)

    @property
    def result(self) -> TrialResult:
        """Return what the rounds so far show, however the remaining ones turn out."""
        done = self.rounds_done
        left = self.rounds - done
        base_passes = self.count_passes(self.base.scores[:done])
        head_passes = self.count_passes(self.head.scores[:done])
        if fisher_p(base_passes, head_passes + left, self.rounds) <= self.level:
            return "confirmed"
        if fisher_p(base_passes + left, head_passes, self.rounds) <= self.level:
            return "unconfirmed"
        # If nothing passes, the item may be broken and the base not recreated. That is not noise.
        return "cleared" if base_passes or head_passes else "unconfirmed"

    @property
    def is_close_call(self) -> bool:
        """Return whether the item was cleared, although the head did much worse on it."""
        done = self.rounds_done
        base_passes = self.count_passes(self.base.scores[:done])
        head_passes = self.count_passes(self.head.scores[:done])
        return self.result == "cleared" and fisher_p(base_passes, head_passes, done) < _CLOSE_CALL_P

    @property
    def is_over(self) -> bool:
        """Return whether nothing more is to be asked."""
        return self.result != "unconfirmed" or self.rounds_done >= self.rounds

    @property
    def why_unconfirmed(self) -> str:
        """Return why the result is "unconfirmed", as a clause that can follow "because"."""
        if self.is_over:
            return _NEITHER_SIDE_PASSED
        return self.problem or _ROUNDS_LEFT


def design_trials(alpha: float, candidates: int) -> tuple[int, float]:
    """Return the rounds and the level of each trial, when a diff has this many candidates.

    There are enough rounds that one stray attempt still allows a finding.
    """
    level = alpha * CONFIRM_SHARE / candidates
    rounds = _MIN_ROUNDS
    while fisher_p(rounds, 1, rounds) > level:
        rounds += 1
    return rounds, level


@lru_cache(maxsize=4096)
def fisher_p(base_passes: int, head_passes: int, rounds: int) -> float:
    """Return the chance that the base would get at least this many of the passes by luck alone."""
    all_passes = base_passes + head_passes
    ways = 0
    for passes in range(base_passes, min(all_passes, rounds) + 1):
        ways += comb(rounds, passes) * comb(rounds, all_passes - passes)
    return ways / comb(2 * rounds, all_passes)
