"""The `tool_calls` check, which requires the model to make exactly the expected calls.

Each expected call is paired with one actual call, and the pair is graded in stages: the right tool,
arguments that parse, all required arguments, and the right values. The stage at which the worst
pair stopped gives the reason for a failure.
"""

from collections.abc import Sequence
from typing import ClassVar

from benchsite.checks.base import Check, Services
from benchsite.checks.call_differences import call_differences, join_problems
from benchsite.checks.call_matching import (
    CallMatcher,
    ExpectedCall,
    Stage,
    maximum_pairing,
    schemas_by_tool,
)
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Outcome, Verdict

_METRIC_NAMES = {
    Stage.NAME_RIGHT: "call_named_rightly",
    Stage.ARGUMENTS_PARSED: "call_parsed",
    Stage.REQUIRED_PRESENT: "call_had_required",
    Stage.VALUES_RIGHT: "call_values_right",
}
"""Each metric is the fraction of the expected calls that reached that stage."""

_FAILURE_REASONS = {
    Stage.NOTHING_RIGHT: "wrong_call",
    Stage.NAME_RIGHT: "invalid_json",
    Stage.ARGUMENTS_PARSED: "missing_argument",
    Stage.REQUIRED_PRESENT: "wrong_argument",
}
"""These are the reason codes for a call that reached a stage, but not the next one."""


class ToolCalls(Check):
    """Passes if the model made exactly the calls listed in `calls`, and no others.

    The order matters only with `ordered`. With `loose`, strings are compared without regard to
    case, spaces and the characters `, . / _ * ^ -`. An argument that is not listed fails the check,
    unless its value is the default in the tool's schema.
    """

    revision: ClassVar[int] = 2

    calls: list[ExpectedCall]
    ordered: bool = False
    loose: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        actual_calls = outcome.calls
        if not self.calls:
            if actual_calls:
                return Verdict("fail", f"called {actual_calls[0].name}", "needless_call")
            return Verdict("pass")

        matcher = CallMatcher(schemas_by_tool(item, outcome), loose=self.loose)
        stages = self._stages_reached(matcher, actual_calls)
        metrics = _stage_metrics(stages, len(actual_calls))

        worst_stage = min(stages)
        if worst_stage is not Stage.VALUES_RIGHT:
            reason = _FAILURE_REASONS[worst_stage] if actual_calls else "no_call"
        elif len(actual_calls) > len(self.calls):
            reason = "needless_call"
        else:
            return Verdict("pass", metrics=metrics)
        problems = call_differences(matcher, self.calls, actual_calls, ordered=self.ordered)
        return Verdict("fail", join_problems(problems), reason, metrics=metrics)

    def _stages_reached(self, matcher: CallMatcher, actual_calls: Sequence[Call]) -> list[Stage]:
        """Return, for each expected call, the stage that the actual call paired with it reached."""
        if self.ordered:
            partners = dict(enumerate(actual_calls))
        else:
            partners = self._pair_in_any_order(matcher, actual_calls)

        stages = []
        for index, expected in enumerate(self.calls):
            if index in partners:
                stages.append(matcher.compare(expected, partners[index]).stage)
            else:
                stages.append(Stage.NOTHING_RIGHT)
        return stages

    def _pair_in_any_order(
        self, matcher: CallMatcher, actual_calls: Sequence[Call]
    ) -> dict[int, Call]:
        """Return the actual call that is paired with each expected call, by the latter's index.

        Exact matches are paired first. The remaining calls are paired closest first, so that a
        near miss is graded rather than an unrelated call.
        """
        match_table = []
        candidates = []
        for expected_index, expected in enumerate(self.calls):
            stages = [matcher.compare(expected, call).stage for call in actual_calls]
            match_table.append([stage is Stage.VALUES_RIGHT for stage in stages])
            for call_index, stage in enumerate(stages):
                distance = Stage.VALUES_RIGHT - stage
                candidates.append((distance, expected_index, call_index))

        pairs = maximum_pairing(match_table)
        for _, expected_index, call_index in sorted(candidates):
            if call_index not in pairs and expected_index not in pairs.values():
                pairs[call_index] = expected_index

        partners = {}
        for call_index, expected_index in pairs.items():
            partners[expected_index] = actual_calls[call_index]
        return partners


def _stage_metrics(stages: list[Stage], actual_count: int) -> dict[str, float]:
    """Return the fraction of the expected calls that were made, and that reached each stage."""
    expected_count = len(stages)
    metrics = {"call_made": min(actual_count, expected_count) / expected_count}
    for stage, name in _METRIC_NAMES.items():
        reached_count = sum(reached >= stage for reached in stages)
        metrics[name] = reached_count / expected_count
    return metrics
