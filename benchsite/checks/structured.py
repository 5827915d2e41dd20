"""The `json` check, for answers that must be JSON."""

import json
import re
from typing import Any

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Services, pass_or_fail, quoted
from benchsite.checks.json_schema import check_schema, schema_error
from benchsite.checks.jsondata import parse_strict_json, same_json
from benchsite.files.schema import Json as JsonValue
from benchsite.files.schema import JsonObject
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_FENCED_BLOCK = re.compile(
    r"""
    ``` (?:json)? [ \t]* \n?
    (?P<content> (?: (?!```) . )* )    # anything but another fence
    ```
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def parse_json_answer(answer: str) -> Any:
    """Return the value of an answer that is bare JSON, or one Markdown code block of JSON.

    Raise ValueError for anything else, including JSON with prose around it.
    """
    text = answer.strip()
    fenced_block = _FENCED_BLOCK.fullmatch(text)
    if fenced_block:
        text = fenced_block["content"]
    return parse_strict_json(text)


class Json(Check):
    """Passes if the answer is JSON, either bare or as one Markdown code block.

    With `schema`, it must also be valid against that JSON Schema. With `value`, it must also equal
    that value, where 5 equals 5.0 but true does not equal 1.
    """

    # The field has another name here because pydantic's models already have a `schema` method.
    json_schema: JsonObject | None = Field(None, alias="schema")
    value: JsonValue = None

    @field_validator("json_schema")
    @classmethod
    def _require_a_valid_schema(cls, schema: dict[str, Any] | None) -> dict[str, Any] | None:
        if schema:
            check_schema(schema)
        return schema

    @field_validator("value")
    @classmethod
    def _parse_json_text(cls, value: Any) -> Any:
        """Parse a `value` that is an object or array written as text, as a template produces."""
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            try:
                return parse_strict_json(value)
            except ValueError as error:
                raise ValueError(f"is not valid JSON: {error}.") from None
        return value

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        try:
            data = parse_json_answer(outcome.answer)
        except ValueError as error:
            return Verdict("fail", f"not JSON: {error}", "invalid_json")

        if self.json_schema is not None:
            problem = schema_error(self.json_schema, data)
            if problem:
                return Verdict("fail", problem, "schema_mismatch")

        passed = self.value is None or same_json(data, self.value)
        expected_text = json.dumps(self.value, ensure_ascii=False)
        return pass_or_fail(passed, f"expected {quoted(expected_text)}")
