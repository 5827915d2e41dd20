"""Validates values against a JSON Schema that the user wrote.

This wraps the `jsonschema` library with two safeguards. A `$ref` is never fetched, so it must point
inside the schema. A regular expression in the schema has a time limit, so that no answer can hang a
run. The library is slow to import, so it is imported only when a schema is used.
"""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from benchsite.checks.patterns import search

_MAX_MESSAGE_CHARACTERS = 200


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Return `schema`, or raise ValueError if it is not a valid, self-contained JSON Schema."""
    _build_validator(json.dumps(schema))
    return schema


def schema_error(schema: dict[str, Any], value: Any) -> str | None:
    """Return the most relevant way in which `value` breaks `schema`, or None if it is valid."""
    from jsonschema.exceptions import best_match

    validator = _build_validator(json.dumps(schema))
    error = best_match(validator.iter_errors(value))
    if error is None:
        return None
    return f"at {error.json_path}: {error.message[:_MAX_MESSAGE_CHARACTERS]}"


@lru_cache(maxsize=256)
def _build_validator(schema_text: str) -> Any:
    """Return a validator for a schema, or raise ValueError if the schema is not usable.

    The schema is passed as JSON text because a dictionary cannot be the key of a cache.
    """
    import jsonschema
    import referencing

    schema = json.loads(schema_text)
    standard_class = jsonschema.validators.validator_for(
        schema, default=jsonschema.Draft202012Validator
    )
    try:
        standard_class.check_schema(schema)
    except jsonschema.SchemaError as error:
        message = f"is not a JSON Schema: at {error.json_path}, {error.message}."
        if "None" in error.message:
            # YAML reads `type: null` as no value, but the type's name is the string "null".
            message += ' Write the type null in quotes: "null".'
        raise ValueError(message) from None

    # With an empty registry, the library has no way to fetch a reference.
    registry: referencing.Registry[Any] = referencing.Registry()
    _reject_outside_references(schema, registry)

    standard_additional_properties = standard_class.VALIDATORS["additionalProperties"]
    time_limited_keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": partial(_additional_properties, standard_additional_properties),
    }
    extend: Any = jsonschema.validators.extend  # The library gives this function no types.
    validator_class = extend(standard_class, time_limited_keywords)
    return validator_class(schema, registry=registry)


def _reject_outside_references(schema: dict[str, Any], registry: Any) -> None:
    """Raise ValueError if a `$ref` in `schema` does not point to a part of `schema` itself."""
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    resolver = registry.resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _find_references(schema):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(
                f'refers to "{reference}", which is not inside it. '
                "References are never fetched, so copy that schema under $defs."
            ) from None


def _find_references(node: Any) -> Iterator[str]:
    """Yield the target of every `$ref` in a schema, at any depth."""
    if isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield node["$ref"]
        for child in node.values():
            yield from _find_references(child)
    elif isinstance(node, list):
        for child in node:
            yield from _find_references(child)


# The functions below replace the three keywords that run a regular expression. The library calls
# each with the validator, the keyword's setting, the value to validate and the enclosing schema.
# Each yields a ValidationError for every problem.


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
    """Yield an error if `value` is a string that does not match `pattern`."""
    from jsonschema import ValidationError

    if isinstance(value, str) and search(pattern, value) is None:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, schemas_by_pattern: dict[str, Any], value: Any, schema: Any
) -> Iterator[Exception]:
    """Validate each property whose name matches a pattern against that pattern's schema."""
    if not isinstance(value, dict):
        return
    for pattern, property_schema in schemas_by_pattern.items():
        for name in value:
            if search(pattern, name) is not None:
                yield from validator.descend(value[name], property_schema, path=name)


def _additional_properties(
    standard_keyword: Callable[..., Iterator[Exception]],
    validator: Any,
    allowed: Any,
    value: Any,
    schema: Any,
) -> Iterator[Exception]:
    """Validate the properties that neither `properties` nor `patternProperties` covers.

    The library's `standard_keyword` would run the patterns with no time limit. So the properties
    that match one are removed here, and it is given a schema without patterns.
    """
    patterns = schema.get("patternProperties")
    if isinstance(value, dict) and patterns:
        unmatched_properties = {}
        for name in value:
            if all(search(pattern, name) is None for pattern in patterns):
                unmatched_properties[name] = value[name]
        value = unmatched_properties
        schema = {"properties": schema.get("properties", {})}
    yield from standard_keyword(validator, allowed, value, schema)
