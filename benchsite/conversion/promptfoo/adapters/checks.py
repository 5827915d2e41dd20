"""Checks that judge an answer exactly as promptfoo's assertions do, where benchsite's do not."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jsonschema
import referencing
import regex
import yaml

Result = tuple[bool, str]

PATTERN_SECONDS = 5
# A threshold can judge a check that has no other keys than these.
KNOWN_KEYS = {"type", "name", "weight", "not", "value", "all", "ignore_case", "trim", "bare"}
KEYS_OF_PYTHON_CHECK = {"function", "sha256", "code_sha256"}


def equals(answer: str, value: str) -> Result:
    """Pass if the answer is exactly `value`, including any white space."""
    return answer == value, f"expected {value!r}"


def starts_with(answer: str, value: str) -> Result:
    """Pass if the answer starts with `value`, with no white space before it."""
    return answer.startswith(value), f"does not start with {value!r}"


def matches(answer: str, value: str) -> Result:
    """Pass if the regular expression `value` matches in the answer, which is not trimmed."""
    match = regex.search(value, answer, timeout=PATTERN_SECONDS)
    return match is not None, f"does not match {value}"


def contains(answer: str, value: str) -> Result:
    """Pass if the answer contains `value`, which may be only white space."""
    return value in answer, f"does not contain {value!r}"


def word_count(answer: str, value: str) -> Result:
    """Pass if the number of words is within the `min` and the `max` that `value` has as JSON."""
    limits = json.loads(value)
    count = len(answer.split())
    return limits.get("min", count) <= count <= limits.get("max", count), f"it has {count} words"


def is_near(answer: str, value: str) -> Result:
    """Pass if few enough edits turn the answer into a text. `value` has both, as JSON."""
    settings = json.loads(value)
    distances = list(range(len(settings["text"]) + 1))
    for row, letter in enumerate(answer, start=1):
        previous = distances
        distances = [row]
        for column, expected in enumerate(settings["text"]):
            substitution = previous[column] + (0 if letter == expected else 1)
            distances.append(min(substitution, previous[column + 1] + 1, distances[column] + 1))
    return distances[-1] <= settings["most_edits"], f"it takes {distances[-1]} edits"


def equals_json(answer: str, value: str) -> Result:
    """Pass if the answer is JSON that equals `value`."""
    return is_json(answer, f'{{"const": {value}}}')


def is_json(answer: str, value: str | None) -> Result:
    """Pass if the whole answer is JSON, and fits the schema in `value` if there is one."""
    try:
        data = json.loads(answer, parse_constant=_refuse_constant)
    except ValueError as error:
        return False, f"not JSON: {error}"
    problem = _schema_problem(data, value)
    return problem is None, problem or ""


def contains_json(answer: str, value: str | None) -> Result:
    """Pass if the answer has an object in it that fits the schema in `value`, if there is one."""
    problem: str | None = "it has no JSON object"
    for data in _objects_in(answer):
        problem = _schema_problem(data, value)
        if problem is None:
            break
    return problem is None, problem or ""


def reaches_threshold(answer: str, value: str, item: Any) -> Result:
    """Pass if the weighted mean of the item's checks with `weight: 0` reaches a threshold.

    `value` is JSON with the `threshold`, and with `weights` for those checks, in their order.
    """
    settings = json.loads(value)
    weights = settings["weights"]
    checks = [check for check in item.checks if check.get("weight") == 0]
    if len(weights) != len(checks):
        raise ValueError(f"`weights` needs {len(checks)} numbers: one for each check of weight 0")

    passing_weight = 0
    for check, weight in zip(checks, weights, strict=True):
        if weight and _is_met(answer, check) != check.get("not", False):
            passing_weight += weight
    score = passing_weight / sum(weights)
    return score >= settings["threshold"], f"the mean score is {score:.2f}"


def _is_met(answer: str, check: dict[str, Any]) -> bool:
    """Return whether a check passes, apart from its `not`. Raise ValueError for an unknown one."""
    kind = check["type"]
    value: Any = check.get("value")
    has_known_keys = check.keys() <= KNOWN_KEYS | KEYS_OF_PYTHON_CHECK
    if has_known_keys and kind == "contains":
        texts = value if isinstance(value, list) else [value]
        if check.get("ignore_case"):
            answer = answer.lower()
            texts = [text.lower() for text in texts]
        found = [text in answer for text in texts]
        return all(found) if check.get("all") else any(found)

    function = None
    if kind == "python":
        function = globals().get(check["function"].rpartition(":")[2])
    elif kind == "json" and check.get("bare"):
        function = is_json
    elif kind in ("equals", "regex") and check.get("trim") is False:
        function = equals if kind == "equals" else matches
    if function is None or not has_known_keys or check.get("ignore_case"):
        raise ValueError(f"a threshold cannot judge the `{kind}` check as it is now written")
    passed: bool = function(answer, value)[0]
    return passed


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _schema_problem(data: Any, schema: str | None) -> str | None:
    registry: referencing.Registry[Any] = referencing.Registry()  # This one downloads nothing.
    validator = jsonschema.Draft201909Validator(json.loads(schema or "{}"), registry=registry)
    return next((error.message for error in validator.iter_errors(data)), None)


def _objects_in(text: str) -> Iterator[Any]:
    """Yield each outermost object. As in promptfoo, it may lack its quotes or its last braces."""
    start = text.find("{")
    while start >= 0:
        end = start + 1
        try:
            data, end = json.JSONDecoder().raw_decode(text, start)
            yield data
        except ValueError:
            candidate = _up_to_closing_brace(text[start:])
            with suppress(yaml.YAMLError, ValueError):
                yield yaml.safe_load(re.sub(r"(?<=[\s,{])//", " #", candidate))
                end = start + len(candidate)
        start = text.find("{", end)


def _up_to_closing_brace(text: str) -> str:
    depth = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.end()]
    return text + "}" * depth
