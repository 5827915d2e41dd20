"""JSON values: reading them strictly, comparing them, and fitting them to a schema."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NoReturn

from benchsite.checks.patterns import search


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
    for inner in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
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
        raise ValueError(
            f"is not a JSON Schema: at {error.json_path}, {error.message}.{hint}"
        ) from None
    registry: referencing.Registry[Any] = (
        referencing.Registry()
    )  # empty, so nothing is ever fetched
    resolver = registry.resolver_with_root(
        referencing.jsonschema.DRAFT202012.create_resource(document)
    )
    for reference in _references(document):
        try:
            resolver.lookup(reference)
        except referencing.exceptions.Unresolvable:
            raise ValueError(
                f'refers to "{reference}", which is not inside it. Put that under $defs.'
            ) from None
    extend: Any = jsonschema.validators.extend
    return extend(kind, _timed(kind.VALIDATORS))(document, registry=registry)


def _timed(usual: dict[str, Any]) -> dict[str, Any]:
    """The keywords that search with a pattern, given a time limit."""
    from jsonschema import ValidationError

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and search(wanted, value) is None:
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def by_pattern(
        validator: Any, schemas: dict[str, Any], value: Any, schema: Any
    ) -> Iterator[ValidationError]:
        for wanted, inner in schemas.items() if isinstance(value, dict) else ():
            for key in (key for key in value if search(wanted, key) is not None):
                yield from validator.descend(value[key], inner, path=key)

    def additional(
        validator: Any, allowed: Any, value: Any, schema: Any
    ) -> Iterator[ValidationError]:
        if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
            value = {
                key: inner
                for key, inner in value.items()
                if all(search(p, key) is None for p in patterns)
            }
            schema = {"properties": schema.get("properties", {})}
        yield from usual["additionalProperties"](validator, allowed, value, schema)

    return {"pattern": pattern, "patternProperties": by_pattern, "additionalProperties": additional}


def parse(text: str) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def written(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:120]}..."


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError."""
    _validator(json.dumps(schema))
    return schema


def schema_error(schema: dict[str, Any], value: Any) -> str | None:
    from jsonschema.exceptions import best_match

    problem = best_match(_validator(json.dumps(schema)).iter_errors(value))
    return f"at {problem.json_path}: {problem.message[:200]}" if problem else None
