"""Checks on the tool calls of all turns together."""

from dataclasses import replace
from typing import Any, Self

from pydantic import Field, model_validator

from benchsite.checks.base import Check, Services, decide, quoted
from benchsite.checks.jsondata import same_json, schema_error, written
from benchsite.checks.patterns import Pattern, search
from benchsite.files.schema import Json
from benchsite.files.values import as_text
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Outcome, Verdict


def schemas(item: Item, outcome: Outcome) -> dict[str, dict[str, Any]]:
    """Of each tool that was on offer, by name."""
    return {
        tool["function"]["name"]: tool["function"].get("parameters") or {}
        for tool in item.tools + outcome.tools
    }


def _decide(passed: bool, detail: str) -> Verdict:
    return decide(passed, detail, reason="wrong_call")


class _OnCalls(Check):
    tool: str | None = None

    def calls(self, outcome: Outcome) -> list[Call]:
        return [call for call in outcome.calls if self.tool in (None, call.name)]

    def complete(self, outcome: Outcome) -> list[dict[str, Any]]:
        return [arguments for call in self.calls(outcome) if (arguments := call.parsed) is not None]

    @property
    def none(self) -> Verdict:
        return Verdict("fail", "no complete call" + f" of {self.tool}" * bool(self.tool), "no_call")


class Calls(_OnCalls):
    """The number of complete calls is `count`, or lies from `min` to `max`."""

    count: int | None = Field(None, ge=0)
    min: int | None = Field(None, ge=0)
    max: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.count is self.min is self.max is None:
            raise ValueError(
                'there is no "count", "min" or "max", so the check would say nothing. Give one.'
            )
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        made = len(self.complete(outcome))
        bounds = {"": self.count, "at least ": self.min, "at most ": self.max}
        fits = self.count in (None, made) and (self.min or 0) <= made <= (
            made if self.max is None else self.max
        )
        wanted = " and ".join(
            f"{words}{bound}" for words, bound in bounds.items() if bound is not None
        )
        return decide(
            fits, f"expected {wanted}, got {made}", reason="wrong_call" if made else "no_call"
        )


class NoTools(_OnCalls):
    """There is no call, and some text."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if calls := self.calls(outcome):
            return Verdict("fail", f"called {calls[0].name}", "needless_call")
        return decide(bool(outcome.answer.strip()), "there is no text", reason="no_answer")


class SchemaValid(_OnCalls):
    """There is a call, and each names a known tool with arguments that fit its schema."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        known, problems, undeclared = schemas(item, outcome), [], 0
        for call in self.calls(outcome):
            if call.name not in known:
                problems.append(f"there is no tool {quoted(call.name)}")
            elif (arguments := call.parsed) is None:
                problems.append(f"{call.name}: the arguments are not a JSON object")
            else:
                undeclared += len(arguments.keys() - known[call.name].get("properties", {}).keys())
                problems += (
                    [f"{call.name}: {problem}"]
                    if (problem := schema_error(known[call.name], arguments))
                    else []
                )
        verdict = decide(not problems, "; ".join(problems[:3]), reason="schema_mismatch")
        return (
            replace(verdict, metrics={"undeclared_arguments": undeclared})
            if self.calls(outcome)
            else self.none
        )


class NoEmptyArgs(_OnCalls):
    """No call has empty arguments."""

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        empty = [call.name for call in self.calls(outcome) if not call.arguments.strip()]
        return decide(
            not empty, f"empty arguments for {', '.join(empty)}", reason="empty_arguments"
        )


class FinishReason(Check):
    """Some turn ended with `value`."""

    value: str

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        reasons = [str(turn.finish_reason) for turn in outcome.replies]
        # Some servers say "stop" after a call.
        implied = [
            "tool_calls"
            for turn in outcome.replies
            if turn.calls and turn.finish_reason in ("stop", None)
        ]
        return _decide(
            self.value in reasons + implied, f"the turns ended with {', '.join(reasons)}"
        )


class CallPaths(_OnCalls):
    """The calls' `filePath`s are exactly `value`, in any order."""

    value: list[str]

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        paths = sorted(
            as_text(arguments["filePath"])
            for arguments in self.complete(outcome)
            if "filePath" in arguments
        )
        return _decide(paths == sorted(self.value), f"the paths were {written(paths)}")


class ArgEquals(_OnCalls):
    """Some call has `value` for `key`, of the same JSON type."""

    key: str
    value: Json

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if not (calls := self.complete(outcome)):
            return self.none
        values = [arguments[self.key] for arguments in calls if self.key in arguments]
        got = ", ".join(map(written, values[:3])) or "none"
        return _decide(
            any(same_json(v, self.value) for v in values),
            f"expected {written(self.value)}, got {got}",
        )


class ArgRegex(_OnCalls):
    """Some call's `key` matches `pattern`; with `absent`, none does. There has to be a call either way."""

    key: str
    pattern: Pattern
    absent: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if not (calls := self.complete(outcome)):
            return self.none
        values = [as_text(arguments[self.key]) for arguments in calls if self.key in arguments]
        found = any(search(self.pattern, value, "S") is not None for value in values)
        return _decide(
            found != self.absent,
            f"{'a' if found else 'no'} {self.key} matches {quoted(self.pattern)}",
        )
