"""Compares the tool calls that a model made with the calls that a suite expects.

An expected call has a tool's name and its arguments. Any value in those arguments, at any depth,
can be written as a set of alternatives: `{any_of: [1, 2], optional: true}` accepts 1 or 2, or the
argument being left out.
"""

import re
from enum import IntEnum
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from benchsite.checks.jsondata import children_of, display_json, same_json
from benchsite.files.schema import JsonObject, Spec
from benchsite.records.item import Item
from benchsite.records.outcome import Call, Outcome

# White space, and the punctuation that a loose comparison ignores.
_IGNORED_WHEN_LOOSE = re.compile(r"[\s,./_*^-]")
_NON_STRING_TYPES = ("integer", "number", "boolean", "array", "object")


class ExpectedCall(Spec):
    """A call of the tool `name` with `arguments`.

    A value at any depth can be `{any_of: [...]}` to accept several values. Add `optional: true` to
    let the model leave it out.
    """

    name: str
    arguments: JsonObject = Field(default_factory=dict)

    @field_validator("arguments")
    @classmethod
    def _validate_arguments(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        _reject_malformed_alternatives(arguments)
        return arguments


class Stage(IntEnum):
    """How close a call is to the expected one. Each stage includes those before it."""

    NOTHING_RIGHT = 0
    NAME_RIGHT = 1
    ARGUMENTS_PARSED = 2
    REQUIRED_PRESENT = 3
    VALUES_RIGHT = 4


class CallComparison(NamedTuple):
    """The result of comparing one call with one expected call."""

    stage: Stage
    """This is the last stage that the call reached."""
    problem: str
    """This says why it got no further. It is empty if the call is right."""


class CallMatcher:
    """Compares calls with expected calls, taking the tools' JSON Schemas into account.

    With `loose`, strings are compared without regard to case, spaces and most punctuation, and ""
    among an optional argument's alternatives stands for the empty value of the argument's type.
    """

    def __init__(self, schemas: dict[str, dict[str, Any]], *, loose: bool = False) -> None:
        self._schemas = schemas
        self._loose = loose

    def matches(self, expected: ExpectedCall, call: Call) -> bool:
        """Return whether `call` is right in every respect."""
        return self.compare(expected, call).stage is Stage.VALUES_RIGHT

    def compare(self, expected: ExpectedCall, call: Call) -> CallComparison:
        """Return how close `call` is to `expected`, and the first thing that is wrong with it."""
        if call.name != expected.name:
            return CallComparison(Stage.NOTHING_RIGHT, f"expected {expected.name}, got {call.name}")

        # A call of a tool that takes no arguments may come with a blank string for them.
        arguments = call.parsed if call.arguments.strip() else {}
        if arguments is None:
            problem = f"{call.name}: the arguments are not a JSON object"
            return CallComparison(Stage.NAME_RIGHT, problem)

        schema = self._schemas.get(call.name, {})
        defaults = _default_values(schema)
        for name in self._required_names(expected, schema, defaults):
            if name not in arguments:
                return CallComparison(Stage.ARGUMENTS_PARSED, f"{call.name}: {name} is missing")

        for name, value in arguments.items():
            value_problem = self._value_problem(expected, name, value, schema, defaults)
            if value_problem:
                return CallComparison(Stage.REQUIRED_PRESENT, f"{call.name}: {value_problem}")
        return CallComparison(Stage.VALUES_RIGHT, "")

    def count_right_arguments(self, expected: ExpectedCall, call: Call) -> int:
        """Return how many of the expected arguments have an allowed value in `call`."""
        right_count = 0
        for name, value in (call.parsed or {}).items():
            if name in expected.arguments and self._accepts(expected.arguments[name], value):
                right_count += 1
        return right_count

    def _required_names(
        self, expected: ExpectedCall, schema: dict[str, Any], defaults: dict[str, Any]
    ) -> list[str]:
        """Return the names of the arguments that a call must not leave out."""
        names = list(schema.get("required", ()))
        for name, expected_value in expected.arguments.items():
            if _is_optional(expected_value):
                continue
            # Leaving an argument out is the same as passing its default.
            if name in defaults and self._accepts(expected_value, defaults[name]):
                continue
            names.append(name)
        return names

    def _value_problem(
        self,
        expected: ExpectedCall,
        name: str,
        value: Any,
        schema: dict[str, Any],
        defaults: dict[str, Any],
    ) -> str | None:
        """Return what is wrong with passing `value` as the argument `name`, or None."""
        if name not in expected.arguments:
            # Spelling out the schema's default changes nothing, so it is allowed.
            if name in defaults and same_json(defaults[name], value):
                return None
            return f"{name} was not expected"

        expected_value = expected.arguments[name]
        if self._loose and _is_optional(expected_value):
            expected_value = _with_typed_blank(expected_value, _declared_type(schema, name))
        if self._accepts(expected_value, value):
            return None
        return self._describe_mismatch(name, expected_value, value)

    def _describe_mismatch(self, path: str, expected: Any, value: Any) -> str:
        """Return the first place in which `value` is wrong, such as `legs[1].day is 3, not 4`.

        Two long values may differ only in a part that would be cut off if both were quoted.
        """
        if _is_alternatives(expected):
            if len(expected["any_of"]) == 1:
                return self._describe_mismatch(path, expected["any_of"][0], value)
        elif isinstance(expected, dict) and isinstance(value, dict):
            for key, expected_value in expected.items():
                if key not in value:
                    if not _is_optional(expected_value):
                        return f"{path}.{key} is missing"
                elif not self._accepts(expected_value, value[key]):
                    return self._describe_mismatch(f"{path}.{key}", expected_value, value[key])
            for key in value:
                if key not in expected:
                    return f"{path}.{key} was not expected"
        elif isinstance(expected, list) and isinstance(value, list):
            if len(expected) != len(value):
                lengths = f"{path} has a length of {len(value)}, not {len(expected)}"
                return f"{lengths}: it is {display_json(value)}, not {display_json(expected)}"
            for index, element in enumerate(value):
                if not self._accepts(expected[index], element):
                    return self._describe_mismatch(f"{path}[{index}]", expected[index], element)
        return f"{path} is {display_json(value)}, not {_describe_expected(expected)}"

    def _accepts(self, expected: Any, value: Any) -> bool:
        """Return whether the JSON `value` is one that `expected` allows."""
        if _is_alternatives(expected):
            return any(self._accepts(option, value) for option in expected["any_of"])
        if isinstance(expected, dict) and isinstance(value, dict):
            return self._accepts_object(expected, value)
        if isinstance(expected, list) and isinstance(value, list):
            return len(expected) == len(value) and all(map(self._accepts, expected, value))
        if self._loose and isinstance(expected, str) and isinstance(value, str):
            return _normalize_loosely(expected) == _normalize_loosely(value)
        return same_json(expected, value)

    def _accepts_object(self, expected: dict[str, Any], value: dict[str, Any]) -> bool:
        """Return whether `value` has only expected keys, all required ones, and allowed values."""
        if value.keys() - expected.keys():
            return False
        for key, expected_value in expected.items():
            if key in value:
                if not self._accepts(expected_value, value[key]):
                    return False
            elif not _is_optional(expected_value):
                return False
        return True


def schemas_by_tool(item: Item, outcome: Outcome) -> dict[str, dict[str, Any]]:
    """Return the JSON Schema of each offered tool's arguments, by the tool's name.

    The item lists its own tools. The outcome lists those of an MCP server that the model called.
    """
    schemas = {}
    for tool in item.tools + outcome.tools:
        function = tool["function"]
        schemas[function["name"]] = function.get("parameters") or {}
    return schemas


def maximum_pairing(match_table: list[list[bool]]) -> dict[int, int]:
    """Pair as many expected calls as possible with different actual calls, in any order.

    `match_table[e][a]` says whether actual call `a` matches expected call `e`. The result maps the
    index of each paired actual call to the index of its expected call.

    Taking the first match for each is not enough, because it may be the only match for another.
    This is Kuhn's algorithm for maximum bipartite matching, by augmenting paths.
    """
    pairs: dict[int, int] = {}

    def find_partner(expected_index: int, visited: set[int]) -> bool:
        for call_index, is_match in enumerate(match_table[expected_index]):
            if not is_match or call_index in visited:
                continue
            visited.add(call_index)
            # Take this call if it is free, or if its present partner can move to another.
            if call_index not in pairs or find_partner(pairs[call_index], visited):
                pairs[call_index] = expected_index
                return True
        return False

    for expected_index in range(len(match_table)):
        find_partner(expected_index, set())
    return pairs


def longest_ordered_pairing(match_table: list[list[bool]]) -> int:
    """Return the largest number of calls that can be paired while both lists keep their order.

    `match_table[e][a]` says whether actual call `a` matches expected call `e`. This is the usual
    dynamic programme, which needs only the previous row of its table.
    """
    if not match_table:
        return 0
    previous_row = [0] * (len(match_table[0]) + 1)
    for matches in match_table:
        row = [0]
        for column, is_match in enumerate(matches):
            if is_match:
                row.append(previous_row[column] + 1)
            else:
                row.append(max(previous_row[column + 1], row[column]))
        previous_row = row
    return previous_row[-1]


def _is_alternatives(expected: Any) -> bool:
    """Return whether `expected` is an `{any_of: [...]}` entry, rather than a literal value."""
    return isinstance(expected, dict) and "any_of" in expected


def _is_optional(expected: Any) -> bool:
    """Return whether the model may leave out the value that `expected` describes."""
    return _is_alternatives(expected) and bool(expected.get("optional"))


def _with_typed_blank(alternatives: dict[str, Any], json_type: Any) -> dict[str, Any]:
    """Return an optional argument's alternatives, with "" made to suit the argument's type.

    BFCL lists "" to say that an argument may be left out. Its checker also accepts an empty string
    for a string and an empty list for a list, but never a string for any other type.
    """
    if json_type not in _NON_STRING_TYPES or "" not in alternatives["any_of"]:
        return alternatives
    options = [option for option in alternatives["any_of"] if option != ""]
    if json_type == "array" and [] not in options:
        options.append([])
    return alternatives | {"any_of": options}


def _declared_type(schema: dict[str, Any], name: str) -> Any:
    """Return the `type` that a tool's schema gives to an argument, or None if it gives none."""
    definition = schema.get("properties", {}).get(name)
    return definition.get("type") if isinstance(definition, dict) else None


def _reject_malformed_alternatives(value: Any) -> None:
    """Raise ValueError if an `any_of` entry at any depth has unknown keys or is not a list."""
    if _is_alternatives(value):
        unknown_keys = value.keys() - {"any_of", "optional"}
        if unknown_keys or not isinstance(value["any_of"], list):
            raise ValueError(
                "has an `any_of` that is not a list, or that has other keys beside it. "
                "Write it as `{any_of: [...], optional: true}`."
            )
    for child in children_of(value):
        _reject_malformed_alternatives(child)


def _default_values(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the default of each argument that has one in a tool's schema."""
    defaults = {}
    for name, definition in schema.get("properties", {}).items():
        if isinstance(definition, dict) and "default" in definition:
            defaults[name] = definition["default"]
    return defaults


def _describe_expected(expected: Any) -> str:
    """Return the values that `expected` allows in words, such as `1 or 2`."""
    if not _is_alternatives(expected):
        return display_json(expected)
    if not expected["any_of"]:
        return "left out"
    return " or ".join(display_json(option) for option in expected["any_of"])


def _normalize_loosely(text: str) -> str:
    """Return `text` without case, spaces or most punctuation, and with one kind of quote."""
    return _IGNORED_WHEN_LOOSE.sub("", text).casefold().replace("'", '"')
