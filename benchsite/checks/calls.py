"""Checks that each test one property of a model's tool calls.

They see the calls of all turns of a conversation together. A call is "complete" if its arguments
parse as a JSON object. Most of these checks take a `tool` option, which limits them to the calls
of that tool.
"""

from dataclasses import replace
from typing import Any, Self

from pydantic import Field, model_validator

from benchsite.checks.base import Check, Services, pass_or_fail, quoted
from benchsite.checks.call_differences import join_problems
from benchsite.checks.call_matching import schemas_by_tool
from benchsite.checks.json_schema import schema_error
from benchsite.checks.jsondata import display_json, same_json
from benchsite.checks.patterns import Pattern, search
from benchsite.files.schema import Json
from benchsite.files.values import as_text
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Outcome, Verdict

_MAX_VALUES_SHOWN = 3


class _CallCheck(Check):
    """A check that can be limited to the calls of one tool."""

    tool: str | None = None
    """If this is set, calls of other tools are ignored."""

    def selected_calls(self, outcome: Outcome) -> list[Call]:
        """Return the calls of `tool`, or all calls if it is not set."""
        if self.tool is None:
            return outcome.calls
        return [call for call in outcome.calls if call.name == self.tool]

    def complete_arguments(self, outcome: Outcome) -> list[dict[str, Any]]:
        """Return the parsed arguments of each selected call that is complete."""
        parsed = [call.parsed for call in self.selected_calls(outcome)]
        return [arguments for arguments in parsed if arguments is not None]

    def no_call_verdict(self, outcome: Outcome) -> Verdict:
        """Return the failing verdict for a response that has no call to check."""
        detail = f"no complete call of {self.tool}" if self.tool else "no complete call"
        return Verdict("fail", detail + self.uncounted_calls(outcome), "no_call")

    def uncounted_calls(self, outcome: Outcome) -> str:
        """Return a remark to end a detail with, on calls that were made but do not count, or ""."""
        selected_calls = self.selected_calls(outcome)
        for call in selected_calls:
            if call.parsed is None:
                arguments = quoted(call.arguments)
                return f"; the arguments of {call.name} are not a JSON object: {arguments}"
        if outcome.calls and not selected_calls:
            names = dict.fromkeys(call.name for call in outcome.calls)
            return f"; it called only {', '.join(names)}"
        return ""


class Calls(_CallCheck):
    """Passes if the number of complete calls is `count`, at least `min`, and at most `max`.

    Give at least one of the three. With `tool`, only calls of that tool are counted.
    """

    count: int | None = Field(None, ge=0)
    min: int | None = Field(None, ge=0)
    max: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _require_a_bound(self) -> Self:
        if self.count is None and self.min is None and self.max is None:
            raise ValueError(
                'there is no "count", "min" or "max", so the check would test nothing. Give one.'
            )
        return self

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        call_count = len(self.complete_arguments(outcome))
        return pass_or_fail(
            self._allows(call_count),
            f"expected {self._describe_bounds()}, got {call_count}{self.uncounted_calls(outcome)}",
            reason="wrong_call" if call_count else "no_call",
        )

    def _allows(self, call_count: int) -> bool:
        """Return whether this number of calls meets every bound that is set."""
        if self.count is not None and call_count != self.count:
            return False
        if self.min is not None and call_count < self.min:
            return False
        return self.max is None or call_count <= self.max

    def _describe_bounds(self) -> str:
        """Return the bounds in words, such as "at least 1 and at most 3"."""
        bounds = []
        if self.count is not None:
            bounds.append(str(self.count))
        if self.min is not None:
            bounds.append(f"at least {self.min}")
        if self.max is not None:
            bounds.append(f"at most {self.max}")
        return " and ".join(bounds)


class NoTools(_CallCheck):
    """Passes if the model answered with text and called no tool.

    With `tool`, only a call of that tool fails the check.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        calls = self.selected_calls(outcome)
        if calls:
            return Verdict("fail", f"called {calls[0].name}", "needless_call")
        has_text = bool(outcome.answer.strip())
        return pass_or_fail(has_text, "the answer has no text", reason="no_answer")


class SchemaValid(_CallCheck):
    """Passes if there is a call, and each call's arguments match the schema of an offered tool.

    Arguments that the schema does not declare fail only if the schema forbids them. They are
    counted in the metric `undeclared_arguments`. With `tool`, only that tool's calls are checked.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        schemas = schemas_by_tool(item, outcome)
        calls = self.selected_calls(outcome)
        if not calls:
            return self.no_call_verdict(outcome)

        problems = []
        undeclared_count = 0
        for call in calls:
            if call.name not in schemas:
                problems.append(f"there is no tool {quoted(call.name)}")
                continue
            arguments = call.parsed
            if arguments is None:
                problems.append(f"{call.name}: the arguments are not a JSON object")
                continue
            schema = schemas[call.name]
            declared_names = schema.get("properties", {}).keys()
            undeclared_count += len(arguments.keys() - declared_names)
            problem = schema_error(schema, arguments)
            if problem:
                problems.append(f"{call.name}: {problem}")

        detail = join_problems(problems)
        verdict = pass_or_fail(not problems, detail, reason="schema_mismatch")
        return replace(verdict, metrics={"undeclared_arguments": undeclared_count})


class NoEmptyArgs(_CallCheck):
    """Passes unless a call has a blank string for its arguments. An empty object, `{}`, passes.

    With `tool`, only that tool's calls are checked.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        calls = self.selected_calls(outcome)
        offending_tools = [call.name for call in calls if not call.arguments.strip()]
        detail = f"empty arguments for {', '.join(offending_tools)}"
        return pass_or_fail(not offending_tools, detail, reason="empty_arguments")


class FinishReason(Check):
    """Passes if any of the model's turns has `value` as its finish reason.

    A turn with tool calls also counts as `tool_calls` if the server reported `stop` or nothing.
    """

    value: str

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        reported = [str(turn.finish_reason) for turn in outcome.replies]
        accepted = set(reported)
        for turn in outcome.replies:
            # Some servers report "stop" after a call, which is not the model's mistake.
            if turn.calls and turn.finish_reason in ("stop", None):
                accepted.add("tool_calls")
        detail = f"the turns ended with {', '.join(reported)}"
        return pass_or_fail(self.value in accepted, detail, reason="wrong_call")


class CallPaths(_CallCheck):
    """Passes if the calls' `filePath` arguments are exactly the list `value`, in any order.

    With `tool`, only that tool's calls are checked.
    """

    value: list[str]

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        file_paths = _values_of("filePath", self.complete_arguments(outcome))
        paths = sorted(as_text(path) for path in file_paths)
        detail = f"the paths were {display_json(paths)}{self.uncounted_calls(outcome)}"
        return pass_or_fail(paths == sorted(self.value), detail, reason="wrong_call")


class ArgEquals(_CallCheck):
    """Passes if, in some call, the argument `key` equals `value` and has the same JSON type.

    With `tool`, only that tool's calls are checked.
    """

    key: str
    value: Json

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        all_arguments = self.complete_arguments(outcome)
        if not all_arguments:
            return self.no_call_verdict(outcome)
        values = _values_of(self.key, all_arguments)
        passed = any(same_json(value, self.value) for value in values)
        detail = f"expected {display_json(self.value)}, {_describe_values(self.key, values)}"
        detail += self.uncounted_calls(outcome)
        return pass_or_fail(passed, detail, reason="wrong_call")


class ArgRegex(_CallCheck):
    """Passes if, in some call, the argument `key` matches the regular expression `pattern`.

    With `absent`, it passes if none matches. Either way there must be a complete call. In the
    pattern, `.` also matches a line break. With `tool`, only that tool's calls are checked.
    """

    key: str
    pattern: Pattern
    absent: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        all_arguments = self.complete_arguments(outcome)
        if not all_arguments:
            return self.no_call_verdict(outcome)
        values = _values_of(self.key, all_arguments)
        for value in values:
            if search(self.pattern, as_text(value), dot_all=True) is not None:
                detail = f"a {self.key} matches {quoted(self.pattern)}: {display_json(value)}"
                return pass_or_fail(not self.absent, detail, reason="wrong_call")
        detail = f"no {self.key} matches {quoted(self.pattern)}, "
        detail += _describe_values(self.key, values) + self.uncounted_calls(outcome)
        return pass_or_fail(self.absent, detail, reason="wrong_call")


def _describe_values(name: str, values: list[Any]) -> str:
    """Return the first few values that an argument had, or that no call has the argument."""
    if not values:
        return f"got no argument named {name}"
    examples = ", ".join(display_json(value) for value in values[:_MAX_VALUES_SHOWN])
    return f"got {examples}"


def _values_of(name: str, all_arguments: list[dict[str, Any]]) -> list[Any]:
    """Return the value of the argument `name` from each call that has it."""
    return [arguments[name] for arguments in all_arguments if name in arguments]
