"""The `tool_calls` check: the calls that were expected, with the values allowed for each argument."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Services
from benchsite.checks.calls import schemas
from benchsite.checks.jsondata import same_json, written
from benchsite.files.schema import JsonObject, Spec
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Outcome, Verdict

_STEPS = {
    "call_named_rightly": "wrong_call",
    "call_parsed": "invalid_json",
    "call_had_required": "missing_argument",
    "call_values_right": "wrong_argument",
}
"""How far a call got, each with the reason for stopping short of it."""


def _choices(expected: Any) -> dict[str, Any] | None:
    """`{any_of: [...], optional: true}` stands for several values. Anything else is itself."""
    return expected if isinstance(expected, dict) and "any_of" in expected else None


def _is_optional(expected: Any) -> bool:
    return bool((_choices(expected) or {}).get("optional"))


def _check_choices(value: Any) -> None:
    choices = _choices(value)
    if choices and (
        choices.keys() - {"any_of", "optional"} or not isinstance(choices["any_of"], list)
    ):
        raise ValueError(
            "has a choice of values that is not `{any_of: [...], optional: true}`. Write it so."
        )
    for inner in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        _check_choices(inner)


class ExpectedCall(Spec):
    name: str
    arguments: JsonObject = Field(default_factory=dict)

    @field_validator("arguments")
    @classmethod
    def _well_formed(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        _check_choices(arguments)
        return arguments


class CallMatcher:
    def __init__(self, known: dict[str, dict[str, Any]], *, loose: bool = False) -> None:
        self._known = known
        self._loose = loose

    def progress(self, expected: ExpectedCall, call: Call) -> tuple[int, str]:
        """How many of the steps it passed, and what stopped it."""
        if call.name != expected.name:
            return 0, f"expected {expected.name}, got {call.name}"
        if (arguments := call.parsed if call.arguments.strip() else {}) is None:
            return 1, f"{call.name}: the arguments are not a JSON object"
        schema = self._known.get(call.name, {})
        defaults = {
            k: p["default"]
            for k, p in schema.get("properties", {}).items()
            if isinstance(p, dict) and "default" in p
        }
        wanted = [
            key
            for key, value in expected.arguments.items()
            if not _is_optional(value)
            and not (key in defaults and self._fits(value, defaults[key]))
        ]
        if missing := [
            key for key in (*schema.get("required", ()), *wanted) if key not in arguments
        ]:
            return 2, f"{call.name}: {missing[0]} is missing"
        for key, value in arguments.items():
            if key in expected.arguments and not self._fits(expected.arguments[key], value):
                allowed = (_choices(expected.arguments[key]) or {}).get(
                    "any_of", [expected.arguments[key]]
                )
                return (
                    3,
                    f"{call.name}: {key} is {written(value)}, not {' or '.join(map(written, allowed)) or 'left out'}",
                )
            if key not in expected.arguments and not (
                key in defaults and same_json(defaults[key], value)
            ):
                return 3, f"{call.name}: {key} was not expected"
        return len(_STEPS), ""

    def is_right(self, expected: ExpectedCall, call: Call) -> bool:
        return self.progress(expected, call)[0] == len(_STEPS)

    def _fits(self, expected: Any, value: Any) -> bool:
        if choices := _choices(expected):
            return any(self._fits(choice, value) for choice in choices["any_of"])
        if isinstance(expected, dict) and isinstance(value, dict):
            fitting = (
                self._fits(e, value[key]) if key in value else _is_optional(e)
                for key, e in expected.items()
            )
            return value.keys() <= expected.keys() and all(fitting)
        if isinstance(expected, list) and isinstance(value, list):
            return len(expected) == len(value) and all(map(self._fits, expected, value))
        if self._loose and isinstance(expected, str) and isinstance(value, str):
            return _bare(expected) == _bare(value)
        return same_json(expected, value)


def _bare(text: str) -> str:
    return re.sub(r"[\s,./_*^-]", "", text).casefold().replace("'", '"')


def matching(wanted: int, made: int, fits: Callable[[int, int], bool]) -> dict[int, int]:
    """As many pairs as can be, by augmenting paths: the index of a wanted call for that of a made one."""
    table = [[call for call in range(made) if fits(at, call)] for at in range(wanted)]
    taken: dict[int, int] = {}

    def place(at: int, tried: set[int]) -> bool:
        for call in table[at]:
            if call not in tried:
                tried.add(call)
                if call not in taken or place(taken[call], tried):
                    taken[call] = at
                    return True
        return False

    for at in range(wanted):
        place(at, set())
    return taken


class ToolCalls(Check):
    """The calls are exactly `calls`. With `loose`, text is compared without case, spaces and most punctuation."""

    calls: list[ExpectedCall]
    ordered: bool = False
    loose: bool = False

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        made = outcome.calls
        if not self.calls:
            return (
                Verdict("fail", f"called {made[0].name}", "needless_call")
                if made
                else Verdict("pass")
            )
        steps = self._steps(CallMatcher(schemas(item, outcome), loose=self.loose), made)
        metrics = {"call_made": min(len(made), len(steps)) / len(steps)}
        metrics |= {
            name: sum(passed > at for passed, _ in steps) / len(steps)
            for at, name in enumerate(_STEPS)
        }
        passed, detail = min(steps)
        if passed < len(_STEPS):
            return Verdict(
                "fail",
                detail,
                list(_STEPS.values())[passed] if made else "no_call",
                metrics=metrics,
            )
        if len(made) > len(steps):
            return Verdict(
                "fail", f"{len(made)} calls, not {len(steps)}", "needless_call", metrics=metrics
            )
        return Verdict("pass", metrics=metrics)

    def _steps(self, matcher: CallMatcher, made: Sequence[Call]) -> list[tuple[int, str]]:
        """For each expected call, how far the call that is paired with it got."""
        if self.ordered:
            pairs = {at: at for at in range(min(len(made), len(self.calls)))}
        else:
            pairs = matching(
                len(self.calls),
                len(made),
                lambda at, call: matcher.is_right(self.calls[at], made[call]),
            )
            nearest = sorted(
                (-matcher.progress(expected, call)[0], at, index)
                for at, expected in enumerate(self.calls)
                for index, call in enumerate(made)
            )
            for _, at, index in nearest:
                if index not in pairs and at not in pairs.values():
                    pairs[index] = at
        steps = {at: matcher.progress(self.calls[at], made[index]) for index, at in pairs.items()}
        return [
            steps.get(at, (0, f"no call of {expected.name}"))
            for at, expected in enumerate(self.calls)
        ]
