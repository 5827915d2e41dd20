"""The `trajectory` check: how nearly a conversation follows a recorded one."""

import re
from collections import Counter

from pydantic import Field

from benchsite.checks.base import Check, Services
from benchsite.checks.calls import schemas
from benchsite.checks.expected import CallMatcher, ExpectedCall, matching
from benchsite.files.schema import Spec
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class TrajectoryOptions(Spec):
    ordered: bool = True
    actions_weight: float = Field(0.5, ge=0, le=1)
    pass_at: float = Field(1, gt=0, le=1)
    """The grade from which an attempt counts as a pass."""


class Trajectory(Check, TrajectoryOptions):
    """It grades the calls against `calls`, and the last text against `answer`."""

    calls: list[ExpectedCall] = Field(default_factory=list)
    answer: str | None = None

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        made, matcher = outcome.calls, CallMatcher(schemas(item, outcome))
        table = [[matcher.is_right(expected, call) for call in made] for expected in self.calls]
        matched = (
            _in_order(table)
            if self.ordered
            else len(matching(len(table), len(made), lambda a, b: table[a][b]))
        )
        # Over the longer list, so that a needless call costs as much as a missing one.
        most = max(len(table), len(made))
        grade = actions = matched / most if most else 1.0
        metrics, detail = {"actions_matched": actions}, f"{matched} of {most} actions match"
        if self.answer:
            answer = metrics["answer_matched"] = _overlap(self.answer, outcome.answer)
            grade = round(self.actions_weight * actions + (1 - self.actions_weight) * answer, 9)
            detail += f", and {answer:.0%} of the answer's words"
        if grade >= self.pass_at:
            return Verdict("pass", detail, grade=grade, metrics=metrics)
        return Verdict("fail", detail, "off_trajectory", grade=grade, metrics=metrics)


def _in_order(table: list[list[bool]]) -> int:
    """The length of the longest common subsequence."""
    above = [0] * (len(table[0]) + 1 if table else 1)
    for row in table:
        current = [0]
        for at, same in enumerate(row):
            current.append(above[at] + 1 if same else max(above[at + 1], current[at]))
        above = current
    return above[-1]


def _overlap(expected: str, answer: str) -> float:
    """The F1 of their words, without case or punctuation."""
    old, new = (
        Counter(re.findall(r"-?\d+(?:\.\d+)?|\w+", text.casefold())) for text in (expected, answer)
    )
    return (
        2 * (old & new).total() / (old.total() + new.total())
        if old or new
        else float(expected == answer)
    )


Matching = TrajectoryOptions  # RENAMED
