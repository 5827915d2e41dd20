"""The table of the assertions that have a counterpart, and the check that each one becomes.

Where no check of benchsite's gives promptfoo's verdicts, the check is a function in
`adapters/checks.py` instead.
"""

import csv
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchsite.checks.json_schema import check_schema
from benchsite.checks.patterns import reject_bad_pattern
from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.attachments import Attachments
from benchsite.conversion.promptfoo.graders import Graders
from benchsite.conversion.promptfoo.patterns import python_pattern
from benchsite.conversion.promptfoo.secret_fields import holds_a_key
from benchsite.conversion.promptfoo.source import Node, require_file, split_reference
from benchsite.conversion.promptfoo.traits import Traits
from benchsite.conversion.result import Unsupported
from benchsite.errors import UserError
from benchsite.files.document import parse_document

RawCheck = dict[str, Any]

_DEFAULT_EDIT_DISTANCE = 5
_JUDGE_SCALE = 10
_G_EVAL_THRESHOLD = 0.7
_FACTUALITY_RUBRIC = (
    "The reply does not disagree with the reference answer on any fact. It may say more, or less."
)
# promptfoo's validator acts on these keywords of a schema, and the adapter's does not.
_UNSHARED_SCHEMA_KEYWORD = re.compile(r'"(format)": "|"(nullable)": true|"(dependencies)": \{')
_UNAVAILABLE_CONTEXT = re.compile(r"""["'](providerResponse|logProbs|trace|provider|test)["']""")


@dataclass(frozen=True)
class Assertion:
    """One assertion of one item, with what is needed to convert it."""

    node: Node
    variables: Mapping[str, Any]
    grader: Node
    """This is the provider that grades the assertion, if the project names one."""
    attachments: Attachments
    graders: Graders
    answers: Traits

    @property
    def is_negated(self) -> bool:
        """Return whether the type starts with `not-`."""
        return self.node["type"].text.startswith("not-")

    @property
    def threshold(self) -> float | None:
        """Return the assertion's threshold, if it has one."""
        return self.node["threshold"].number

    @property
    def value(self) -> Any:
        """Return the value, read from its file or filled in from the variables."""
        node = self.node["value"]
        if isinstance(node.raw, list):
            return [self._filled_in(entry) for entry in node.entries()]
        return self._filled_in(node)

    @property
    def text(self) -> str:
        """Return the value as text. Raise `Unsupported` unless it is text or a number."""
        value = self.value
        if value is None or value == "" or isinstance(value, dict | list):
            raise Unsupported("Its value is not a text.")
        return nunjucks.to_text(value)

    def _filled_in(self, node: Node) -> Any:
        if isinstance(node.raw, str) and node.raw.startswith("package:"):
            raise Unsupported("Its value comes from JavaScript, which is not run.")
        value = node.loaded().value
        if not isinstance(value, str):
            return value
        if node.names_a_file:
            return value.strip()
        if nunjucks.variables_in(value):
            self.note_change(
                "Its value was filled in from the test's variables. Editing them does not edit it."
            )
        return nunjucks.render(value, self.variables, node.source.env)

    def adapter(self, function: str, value: str | None = None) -> RawCheck:
        """Return a check that calls one of the functions in `adapters/checks.py`."""
        check = {"type": "python", "function": self.attachments.function("checks", function)}
        return check if value is None else check | {"value": value}

    def note_change(self, reason: str) -> None:
        """Note that the check's verdicts may not be the assertion's."""
        name = f"{self.node['type'].text} assertion"
        self.node.source.notes.change(name, self.node.where, reason)


def _equals(assertion: Assertion) -> RawCheck:
    value = assertion.value
    if isinstance(value, dict | list):
        return assertion.adapter("equals_json", nunjucks.to_json(value))
    if not assertion.text.strip():
        return assertion.adapter("equals", assertion.text)  # benchsite's own check refuses it.
    return {"type": "equals", "value": assertion.text, "trim": False}


def _contains(assertion: Assertion, *, ignore_case: bool = False, needs: str = "one") -> RawCheck:
    """`needs` is "one" for a single value, and "any" or "all" for a list."""
    check: RawCheck = {"type": "contains"}
    if needs == "one" and not assertion.text.strip():
        return assertion.adapter("contains", assertion.text)  # benchsite's own check refuses it.
    check["value"] = assertion.text if needs == "one" else _listed_texts(assertion.value)
    if needs == "all":
        check["all"] = True
    if ignore_case:
        check["ignore_case"] = True
    return check


def _listed_texts(value: Any) -> list[str]:
    """Return the texts in a list, or in one text that has commas between them."""
    if isinstance(value, str):
        if "\n" in value or '\\"' in value:
            raise Unsupported("Its values cannot be told apart. Write them as a list.")
        cells = next(csv.reader([value], skipinitialspace=True), [])
        return [cell if f'"{cell}"' in value else cell.strip() for cell in cells if cell.strip()]
    if not isinstance(value, list):
        raise Unsupported("Its value is not a list.")
    return [nunjucks.to_text(entry) for entry in value]


def _regex(assertion: Assertion) -> RawCheck:
    pattern = python_pattern(assertion.text)
    try:
        reject_bad_pattern(pattern)
    except ValueError as error:
        raise Unsupported(f"Its value {error}") from None
    return {"type": "regex", "value": pattern, "trim": False}


def _json(assertion: Assertion, *, function: str) -> RawCheck:
    schema = assertion.value
    if not schema and function == "is_json":
        return {"type": "json", "bare": True}
    if not schema:
        return assertion.adapter(function)
    try:
        if isinstance(schema, str):
            schema = assertion.node.holding(parse_document(schema, "it").data).value
        if not isinstance(schema, dict):
            raise ValueError("is not a JSON Schema.")
        check_schema({"$schema": "http://json-schema.org/draft-07/schema#"} | schema)
    except UserError:
        raise Unsupported("Its value is not valid YAML or JSON.") from None
    except ValueError as error:
        raise Unsupported(f"Its value {error}") from None

    schema_text = json.dumps(schema, ensure_ascii=False)
    keyword = _UNSHARED_SCHEMA_KEYWORD.search(schema_text)
    if keyword:
        name = keyword[keyword.lastindex or 0]
        raise Unsupported(f"Its schema has `{name}`, which would not be judged in the same way.")
    return assertion.adapter(function, schema_text)


def _levenshtein(assertion: Assertion) -> RawCheck:
    most_edits = _DEFAULT_EDIT_DISTANCE if assertion.threshold is None else assertion.threshold
    value = json.dumps({"text": assertion.text, "most_edits": most_edits}, ensure_ascii=False)
    return assertion.adapter("is_near", value)


def _word_count(assertion: Assertion) -> RawCheck:
    value = assertion.value
    limits = value if isinstance(value, dict) else {"min": value, "max": value}
    numbers = {}
    for name in ("min", "max"):
        if limits.get(name) is not None:
            if not str(limits[name]).isdecimal():
                raise Unsupported("Its value is not a whole number.")
            numbers[name] = int(limits[name])
    if not numbers:
        raise Unsupported("It has no `min` and no `max`.")
    return assertion.adapter("word_count", json.dumps(numbers))


def _cost(assertion: Assertion) -> RawCheck:
    if not assertion.answers.have_costs:
        raise Unsupported(
            "benchsite has no list of prices. Give each model a `price`, and add a `cost` check."
        )
    return {"type": "cost", "max_usd": assertion.threshold}


def _refusal(assertion: Assertion) -> RawCheck:
    assertion.note_change("It is a `refusal` check, which knows other phrases than promptfoo does.")
    return {"type": "refusal"}


def _similar(assertion: Assertion) -> RawCheck:
    check: RawCheck = {"type": "similar", "value": assertion.value}
    if assertion.threshold is not None:
        check["pass_at"] = assertion.threshold
    return check | {"model": assertion.graders.name_of("embedder", assertion.grader)}


def _rubric(assertion: Assertion, *, default_threshold: float | None = None) -> RawCheck:
    value = assertion.value
    if isinstance(value, list):
        rubric = "\n".join(nunjucks.to_text(entry) for entry in value)
    else:
        rubric = nunjucks.to_json(value) if isinstance(value, dict) else assertion.text
    check: RawCheck = {"type": "judge", "rubric": rubric}
    threshold = assertion.threshold or default_threshold
    if threshold:
        check |= {"scale": _JUDGE_SCALE, "pass_at": threshold}
    return _with_judge(check, assertion)


def _factuality(assertion: Assertion) -> RawCheck:
    check = {"type": "judge", "rubric": _FACTUALITY_RUBRIC, "reference": assertion.text}
    return _with_judge(check, assertion)


def _with_judge(check: RawCheck, assertion: Assertion) -> RawCheck:
    assertion.note_change(
        "It is a `judge` check. The judge gets benchsite's instructions, so it may grade otherwise."
    )
    return check | {"model": assertion.graders.name_of("judge", assertion.grader)}


def _python(assertion: Assertion) -> RawCheck:
    """Return a check that runs the assertion's code through `adapters/assertions.py`."""
    node = assertion.node
    settings: dict[str, Any] = {}
    if node["value"].names_a_file:
        path = node.source.path_of(node["value"].text)
        require_file(path)
        code = node.source.read_text(path)
        node.source.copied_files.discard(path)
        assertion.attachments.note_if_outside(path, node.where)
        settings["file"] = assertion.attachments.watch(path)
        settings["function"] = split_reference(node["value"].text)[1] or "get_assert"
    else:
        code = settings["code"] = assertion.text

    unavailable = _UNAVAILABLE_CONTEXT.search(code)
    if unavailable and re.search(rf"(context|ctx)(\[|\.get\(){unavailable[0]}", code):
        raise Unsupported(f"It reads `{unavailable[1]}` from its context, which is not there.")
    if assertion.answers.all_are_parsed:
        settings["parse"] = True
    elif assertion.answers.some_are_parsed:
        raise Unsupported("It gets text from some providers, and parsed JSON from others.")
    if holds_a_key(node, "config", node["config"].value):
        raise Unsupported("Its `config` has a key, which is not copied. Use `os.environ` for it.")
    if node["config"].is_set:
        settings["config"] = node["config"].value
    if assertion.threshold is not None:
        settings["threshold"] = assertion.threshold
    if assertion.is_negated:
        settings["not"] = True

    assertion.note_change(
        "It passes or fails as before, but the scores that it gives are not kept."
    )
    if list(settings) == ["code"]:
        function = assertion.attachments.function("assertions", "run_code")
        return {"type": "python", "function": function, "value": code}
    function = assertion.attachments.function("assertions", "run")
    return {
        "type": "python",
        "function": function,
        "value": json.dumps(settings, ensure_ascii=False),
    }


CONVERTERS: dict[str, Callable[[Assertion], RawCheck]] = {
    "equals": _equals,
    "contains": _contains,
    "contains-any": partial(_contains, needs="any"),
    "contains-all": partial(_contains, needs="all"),
    "icontains": partial(_contains, ignore_case=True),
    "icontains-any": partial(_contains, ignore_case=True, needs="any"),
    "icontains-all": partial(_contains, ignore_case=True, needs="all"),
    "starts-with": lambda assertion: assertion.adapter("starts_with", assertion.text),
    "regex": _regex,
    "is-json": partial(_json, function="is_json"),
    "contains-json": partial(_json, function="contains_json"),
    "levenshtein": _levenshtein,
    "word-count": _word_count,
    "latency": lambda assertion: {"type": "latency", "max_ms": assertion.threshold},
    "finish-reason": lambda assertion: {"type": "finish_reason", "value": assertion.text.lower()},
    "cost": _cost,
    "is-refusal": _refusal,
    "similar": _similar,
    "similar:cosine": _similar,
    "llm-rubric": _rubric,
    "model-graded-closedqa": _rubric,
    "g-eval": partial(_rubric, default_threshold=_G_EVAL_THRESHOLD),
    "factuality": _factuality,
    "model-graded-factuality": _factuality,
    "python": _python,
}
"""This has a converter for each type, which also serves that type with `not-` before it."""
