"""Working out the values of a test's variables, as promptfoo does before it fills in a prompt."""

import re
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from benchsite.conversion.promptfoo import nunjucks
from benchsite.conversion.promptfoo.cases import Case
from benchsite.conversion.promptfoo.source import CODE_SUFFIXES, FILE_PREFIX, Node
from benchsite.conversion.result import Unsupported
from benchsite.files.values import PlainScalar

_MAX_COMBINATIONS = 100_000
_MAX_REFERENCE_ROUNDS = 5
_MEDIA_SUFFIX = re.compile(
    r"(?i)\.(pdf|png|jpe?g|gif|bmp|webp|svg|tiff?|avif|heic|mp[34]|wav|ogg|flac|m4a|aac|webm|mov)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d?:\d\d:\d\d.*)?")


@dataclass(frozen=True)
class _Choice:
    """One of the values that a variable takes."""

    value: Any
    label: str
    """This stands for the value in an item's id. For a file's text, it is the file's name."""


@dataclass(frozen=True)
class Combination:
    """One value for each variable of a test. It becomes one item."""

    values: dict[str, Any]
    labels: dict[str, str]
    varying: list[str]
    """These are the names of the variables that have other values in other combinations."""


def combinations_of(case: Case) -> list[Combination]:
    """Return the combinations of a test's variables. A list of texts gives one for each text."""
    expands_lists = not case.option("disableVarExpansion").value
    choices = {
        name: _choices_of(name, node, expands_lists) for name, node in case.variables.items()
    }
    if prod(len(values) for values in choices.values()) > _MAX_COMBINATIONS:
        raise Unsupported(f"Its lists make over {_MAX_COMBINATIONS:,} combinations.")

    varying = [name for name, values in choices.items() if len(values) > 1]
    combinations = []
    for chosen in product(*choices.values()):
        values = {name: choice.value for name, choice in zip(choices, chosen, strict=True)}
        labels = {name: choice.label for name, choice in zip(choices, chosen, strict=True)}
        values = _with_references_filled_in(values, case.node.source.env)
        combinations.append(Combination(values, labels, varying))
    return combinations


def typed_variables(cases: list[Case]) -> set[str]:
    """Return the names of the variables that are, in some test, anything other than text."""
    names = set()
    for case in cases:
        for name, node in case.variables.items():
            if isinstance(node.raw, dict | list) or not isinstance(node.value, str):
                names.add(name)
    return names


def _choices_of(name: str, node: Node, expands_lists: bool) -> list[_Choice]:
    entries = [node]
    if expands_lists and isinstance(node.raw, list):
        listed = node.entries()
        if listed and isinstance(listed[0].value, str):
            entries = listed

    choices = []
    for entry in entries:
        if entry.names_a_file:
            choices += _choices_in_files(name, entry)
            continue
        if isinstance(entry.raw, str) and entry.raw.startswith("package:"):
            raise Unsupported(f"Its variable `{name}` comes from JavaScript, which is not run.")
        if isinstance(entry.raw, PlainScalar) and _DATE.fullmatch(entry.raw):
            reason = "It is sent as it was typed. promptfoo may send it as a JavaScript date."
            node.source.notes.change(f"variable `{name}`", entry.where, reason)
        value = entry.value
        is_collection = isinstance(value, dict | list)
        choices.append(_Choice(value, "" if is_collection else nunjucks.to_text(value)))
    return choices


def _choices_in_files(name: str, node: Node) -> list[_Choice]:
    """Return the content of each file that a variable names."""
    source = node.source
    reference = nunjucks.render(node.text.removeprefix(FILE_PREFIX), {}, source.env)
    choices = []
    for path in source.find_files(reference):
        if path.suffix in CODE_SUFFIXES:
            raise Unsupported(f"Its variable `{name}` comes from a program, which is not run.")
        if _MEDIA_SUFFIX.fullmatch(path.suffix):
            raise Unsupported(f"Its variable `{name}` is the file {path.name}, which is not text.")
        if path.suffix in (".yaml", ".yml"):
            text = nunjucks.to_json(source.read_data(path).value)
        else:
            text = source.read_text(path).strip()
            source.secrets.find_in_text(name, text, node.where)
        choices.append(_Choice(text, path.stem))
    return choices


def _with_references_filled_in(values: dict[str, Any], env: dict[str, str]) -> dict[str, Any]:
    """Return the variables, with one that mentions another, as in `{{ name }}`, filled in."""
    values = dict(values)
    texts = [name for name, value in values.items() if isinstance(value, str)]
    for name in texts:
        values[name] = values[name].removesuffix("\n")

    for _ in range(_MAX_REFERENCE_ROUNDS):
        for name in texts:
            reference = nunjucks.PLAIN_VARIABLE.search(values[name])
            if reference and reference[1] in values:
                replacement = nunjucks.to_text(values[reference[1]])
                values[name] = values[name].replace(reference[0], replacement, 1)

    for name in texts:
        if _is_complete_template(values[name], values):
            values[name] = nunjucks.render(values[name], values, env)
    return values


def _is_complete_template(text: str, values: dict[str, Any]) -> bool:
    """Return whether `text` is a template whose variables are all defined. Others stay as text."""
    if not nunjucks.has_tags(text) or nunjucks.is_sent_as_it_is(text):
        return False
    if any(name not in values for name in nunjucks.PLAIN_VARIABLE.findall(text)):
        return False
    return nunjucks.variables_in(text) <= values.keys()
