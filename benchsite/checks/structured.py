"""The `json` check."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NoReturn

from pydantic import Field, field_validator

from benchsite.checks.base import Check, Services, decide, quoted
from benchsite.files import schema
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_FENCED = re.compile(r"```(?:json)?[ \t]*\n?((?:(?!```).)*)```", re.DOTALL | re.IGNORECASE)


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def same_json(left: Any, right: Any) -> bool:
    """5 equals 5.0, but true does not equal 1, as it does in Python."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(inner)


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> Any:
    import jsonschema
    import referencing
    import referencing.exceptions
    import referencing.jsonschema

    document = json.loads(schema_text)
    kind = jsonschema.validators.validator_for(document, default=jsonschema.Draft202012Validator)
    try:
        kind.check_schema(document)
    except jsonschema.SchemaError as error:
        hint = ' Write the type null in quotes: "null".' if "None" in error.message else ""
        raise ValueError(f"is not a JSON Schema: at {error.json_path}, {error.message}.{hint}") from None
    registry: referencing.Registry[Any] = referencing.Registry()  # empty, so nothing is ever fetched
    resolver = registry.resolver_with_root(referencing.jsonschema.DRAFT202012.create_resource(document))
    for reference in _references(document):
        try:
            resolver.lookup(reference)
        except referencing.exceptions.Unresolvable:
            raise ValueError(f'refers to "{reference}", which is not inside it. Put that under $defs.') from None
    return kind(document, registry=registry)


class Json(Check):
    """The answer is JSON, bare or as one fenced block. It fits `schema` and equals `value`, if given."""

    json_schema: schema.JsonObject | None = Field(None, alias="schema")
    value: schema.Json = None

    @field_validator("json_schema")
    @classmethod
    def _is_a_schema(cls, document: dict[str, Any] | None) -> dict[str, Any] | None:
        if document is not None:
            _validator(json.dumps(document))
        return document

    @field_validator("value")
    @classmethod
    def _read_json_text(cls, value: Any) -> Any:
        """A template can only give text, so an object or a list may be written as JSON."""
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            try:
                return json.loads(value, parse_constant=_refuse_constant)
            except ValueError as error:
                raise ValueError(f"is not valid JSON: {error}.") from None
        return value

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        text = outcome.answer.strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        try:
            data = json.loads(text, parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            return Verdict("fail", f"not JSON: {error}", "invalid_json")
        if self.json_schema is not None:
            from jsonschema.exceptions import best_match

            if problem := best_match(_validator(json.dumps(self.json_schema)).iter_errors(data)):
                return Verdict("fail", f"at {problem.json_path}: {problem.message[:200]}", "schema_mismatch")
        matches = self.value is None or same_json(data, self.value)
        return decide(matches, f"expected {quoted(json.dumps(self.value, ensure_ascii=False))}")
