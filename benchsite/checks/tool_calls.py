"""The `tool_calls` check, which requires the model to make exactly the expected calls.

Each expected call is paired with one actual call, and the pair is graded in stages: the right tool,
arguments that parse, all required arguments, and the right values. The stage at which the worst
pair stopped gives the reason for a failure.
"""

from collections.abc import Sequence
from typing import ClassVar

from benchsite.checks.base import Check, Services
from benchsite.checks.call_matching import (
    CallComparison,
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
        comparisons = self._compare_calls(matcher, actual_calls)
        metrics = _stage_metrics(comparisons, len(actual_calls))

        worst = min(comparisons)
        if worst.stage is not Stage.VALUES_RIGHT:
            reason = _FAILURE_REASONS[worst.stage] if actual_calls else "no_call"
            return Verdict("fail", worst.problem, reason, metrics=metrics)
        if len(actual_calls) > len(self.calls):
            detail = f"made {len(actual_calls)} calls, not {len(self.calls)}"
            return Verdict("fail", detail, "needless_call", metrics=metrics)
        return Verdict("pass", metrics=metrics)

    def _compare_calls(
        self, matcher: CallMatcher, actual_calls: Sequence[Call]
    ) -> list[CallComparison]:
        """Return, for each expected call, its comparison with the actual call paired with it."""
        if self.ordered:
            partners = dict(enumerate(actual_calls))
        else:
            partners = self._pair_in_any_order(matcher, actual_calls)

        comparisons = []
        for index, expected in enumerate(self.calls):
            if index in partners:
                comparison = matcher.compare(expected, partners[index])
            else:
                comparison = CallComparison(Stage.NOTHING_RIGHT, f"no call of {expected.name}")
            comparisons.append(comparison)
        return comparisons

    def _pair_in_any_order(
        self, matcher: CallMatcher, actual_calls: Sequence[Call]
    ) -> dict[int, Call]:
        """Return the actual call that is paired with each expected call, by the latter's index.

        Exact matches are paired first. The remaining calls are paired closest first, so that a
        failure describes the near miss rather than an unrelated call.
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


def _stage_metrics(comparisons: list[CallComparison], actual_count: int) -> dict[str, float]:
    """Return the fraction of the expected calls that were made, and that reached each stage."""
    expected_count = len(comparisons)
    metrics = {"call_made": min(actual_count, expected_count) / expected_count}
    for stage, name in _METRIC_NAMES.items():
        reached_count = sum(comparison.stage >= stage for comparison in comparisons)
        metrics[name] = reached_count / expected_count
    return metrics
