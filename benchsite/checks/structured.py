"""The `json` check."""

import json
import re
from typing import Any

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Services, decide, quoted
from benchsite.checks.jsondata import check_schema, parse, same_json, schema_error
from benchsite.files import schema
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_FENCED = re.compile(r"```(?:json)?[ \t]*\n?((?:(?!```).)*)```", re.DOTALL | re.IGNORECASE)


def parse_answer(answer: str) -> Any:
    """JSON that is bare, or one fenced block. Raises ValueError."""
    fenced = _FENCED.fullmatch(answer.strip())
    return parse(fenced[1] if fenced else answer.strip())


class Json(Check):
    """The answer is JSON, bare or as one fenced block. It fits `schema` and equals `value`, if given."""

    json_schema: schema.JsonObject | None = Field(None, alias="schema")
    value: schema.Json = None

    @field_validator("json_schema")
    @classmethod
    def _is_a_schema(cls, document: dict[str, Any] | None) -> dict[str, Any] | None:
        return document and check_schema(document)

    @field_validator("value")
    @classmethod
    def _read_json_text(cls, value: Any) -> Any:
        """A template can only give text, so an object or a list may be written as JSON."""
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            try:
                return parse(value)
            except ValueError as error:
                raise ValueError(f"is not valid JSON: {error}.") from None
        return value

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        try:
            data = parse_answer(outcome.answer)
        except ValueError as error:
            return Verdict("fail", f"not JSON: {error}", "invalid_json")
        if self.json_schema is not None and (problem := schema_error(self.json_schema, data)):
            return Verdict("fail", problem, "schema_mismatch")
        matches = self.value is None or same_json(data, self.value)
        return decide(matches, f"expected {quoted(json.dumps(self.value, ensure_ascii=False))}")
