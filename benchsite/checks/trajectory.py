"""The `trajectory` check, which grades how closely a conversation follows an expected one.

A trajectory is the tool calls that a model made (its "actions"), and its final answer.
"""

import re
from collections import Counter

from pydantic import Field

from benchsite.checks.base import Check, Services
from benchsite.checks.call_differences import call_differences, join_problems
from benchsite.checks.call_matching import (
    CallMatcher,
    ExpectedCall,
    longest_ordered_pairing,
    maximum_pairing,
    schemas_by_tool,
)
from benchsite.files.schema import Spec
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

# A number with its sign and decimals, such as -1.5, or else a run of letters and digits.
_WORD = re.compile(r"-?\d+(?:\.\d+)?|\w+")

# Rounding keeps floating-point error from putting a grade just under `pass_at`.
_GRADE_DECIMALS = 9


class TrajectoryOptions(Spec):
    """The grading options, which a suite that replays recorded conversations sets under `match`.

    With `ordered`, calls match only in the recorded order. The calls make up `actions_weight` of
    the grade, and the final answer the rest. A grade of `pass_at` or more passes.
    """

    ordered: bool = True
    actions_weight: float = Field(0.5, ge=0, le=1)
    pass_at: float = Field(1, gt=0, le=1)


class Trajectory(Check, TrajectoryOptions):
    """Grades the tool calls against `calls`, and the final text against `answer`, from 0 to 1.

    A call matches if it has the expected name and arguments, allowing for the defaults in the
    tool's schema. The calls' grade is the number that match, over the length of the longer list.
    With `ordered`, they must keep their order. The answer's grade is the F1 score of its words. The
    calls make up `actions_weight` of the total, or all of it if there is no `answer`. `pass_at` is
    the lowest total that passes.
    """

    calls: list[ExpectedCall] = Field(default_factory=list)
    answer: str | None = None

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        matcher = CallMatcher(schemas_by_tool(item, outcome))
        matched_count = self._count_matching_calls(matcher, outcome)
        # Dividing by the longer list makes an extra call cost as much as a missing one.
        call_count = max(len(self.calls), len(outcome.calls))
        actions_grade = matched_count / call_count if call_count else 1.0

        grade = actions_grade
        metrics = {"actions_matched": actions_grade}
        detail = f"{matched_count} of {call_count} actions match"
        if self.answer:
            answer_grade = _word_f1(self.answer, outcome.answer)
            answer_weight = 1 - self.actions_weight
            weighted_sum = self.actions_weight * actions_grade + answer_weight * answer_grade
            grade = round(weighted_sum, _GRADE_DECIMALS)
            metrics["answer_matched"] = answer_grade
            detail += f", and the answer's words have an F1 score of {answer_grade:.0%}"

        if grade >= self.pass_at:
            return Verdict("pass", detail, grade=grade, metrics=metrics)
        problems = call_differences(matcher, self.calls, outcome.calls, ordered=self.ordered)
        if problems:
            detail += f"; {join_problems(problems)}"
        return Verdict("fail", detail, "off_trajectory", grade=grade, metrics=metrics)

    def _count_matching_calls(self, matcher: CallMatcher, outcome: Outcome) -> int:
        """Return how many of the expected calls can each be paired with a matching actual call."""
        actual_calls = outcome.calls
        match_table = []
        for expected in self.calls:
            match_table.append([matcher.matches(expected, call) for call in actual_calls])
        if self.ordered:
            return longest_ordered_pairing(match_table)
        return len(maximum_pairing(match_table))


def _word_f1(expected: str, answer: str) -> float:
    """Return the F1 score of the two texts' words, ignoring case, punctuation and order."""
    expected_words = Counter(_WORD.findall(expected.casefold()))
    answer_words = Counter(_WORD.findall(answer.casefold()))
    if not expected_words and not answer_words:
        # F1 is undefined without any words, as for two emoji, so the texts have to be equal.
        return float(expected == answer)
    shared_words = expected_words & answer_words
    return 2 * shared_words.total() / (expected_words.total() + answer_words.total())
