"""YAML with a line number for everything in it.

The document is built from the parser's events rather than by a YAML loader, which would guess at
scalars, let a repeated key win in silence, and expand aliases without limit.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchsite.errors import Problems, UserError
from benchsite.files.table import json_values
from benchsite.files.text import display_path, read_text
from benchsite.files.values import Plain

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 2_000_000

Location = Sequence[str | int]

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ADVICE = {
    "mapping values are not allowed": 'Put quotes around text that holds ": ", and check the indentation.',
    "cannot start any token": "Indent with spaces, not tabs, and quote text that starts with @, ` or %.",
    "tab character": "Indent with spaces, not tabs.",
    "unknown escape": "Use single quotes around text that holds a backslash.",
    "end of stream": "Close the quote or bracket that opens here.",
}


class _Map(dict[str, Any]):
    __slots__ = ("lines",)
    lines: dict[str, int]


class _List(list[Any]):
    __slots__ = ("lines",)
    lines: dict[int, int]


@dataclass(frozen=True)
class Document:
    name: str
    data: Any

    def where(self, location: Location = ()) -> str:
        """`file:line` of the value at `location`, or of the nearest thing that holds it."""
        line, node = 1, self.data
        for step in location:
            if step not in getattr(node, "lines", ()):
                break
            line, node = node.lines[step], node[step]
        return f"{self.name}:{line}"

    def inside(self, *base: str | int) -> Callable[[Location], str]:
        """`where`, for places within the value at `base`."""
        return lambda location: self.where((*base, *location))

    def over(self, defaults: dict[str, Any]) -> "Document":
        """For a mapping: with `defaults` for the keys that it lacks."""
        merged = _Map(defaults | self.data)
        merged.lines = getattr(self.data, "lines", {})
        return Document(self.name, merged)


def read_document(path: Path) -> Document:
    """JSON is read as YAML, of which it is nearly a part. JSON Lines becomes a list."""
    if path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        rows = _List()
        rows.lines = {}
        for line, value in json_values(read_text(path), display_path(path), lists=True):
            rows.lines[len(rows)] = line
            rows.append(value)
        return Document(display_path(path), rows)
    text = read_text(path)
    if path.suffix.lower() == ".json":
        with suppress(
            ValueError, RecursionError
        ):  # YAML allows neither JSON's tabs nor its surrogate pairs
            json.loads(text)
            text = re.sub(r"\t|(?<!\\)((?:\\\\)*)(\\u[dD][89abAB]..\\u....)", _as_yaml, text)
    return parse_document(text, display_path(path))


def _as_yaml(match: re.Match[str]) -> str:
    return " " if match[2] is None else match[1] + str(json.loads(f'"{match[2]}"'))


def parse_document(text: str, name: str) -> Document:
    try:
        return Document(name, _Builder(name, yaml.parse(text, Loader=_PARSER)).document())
    except yaml.MarkedYAMLError as error:
        raise UserError(_syntax_problem(text, name, error)) from None
    except yaml.YAMLError:
        control = next(
            (at for at, c in enumerate(text) if not c.isprintable() and not c.isspace()), 0
        )
        line = text.count("\n", 0, control) + 1
        raise UserError(
            f"{name}:{line}: YAML does not allow this control character. Remove it."
        ) from None


def _syntax_problem(text: str, name: str, error: yaml.MarkedYAMLError) -> str:
    if pasted := re.search(r"(?m)^[ -]*(\w+:)?\xa0", text):
        line = text.count("\n", 0, pasted.start()) + 1
        return f"{name}:{line}: not valid YAML: this line has a no-break space. Type an ordinary space in its place."
    problem = error.problem or "not valid YAML"
    inside_brackets_or_quotes = any(
        word in (error.context or "") for word in ("flow", "quoted", "simple key")
    )
    mark = (error.context_mark if inside_brackets_or_quotes else None) or error.problem_mark
    advice = next(
        (advice for sign, advice in _ADVICE.items() if sign in problem),
        "Check the indentation, quotes and brackets here and just above.",
    )
    return f"{name}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}. {advice}"


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


class _Builder:
    def __init__(self, name: str, events: Iterator[yaml.Event]) -> None:
        self._name = name
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0
        self._problems = Problems()

    def document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if data is not None:
                    raise self._error(
                        event, "a second document starts here. Remove the --- above it."
                    )
                data = value
        self._problems.raise_any()
        return data

    def _error(self, event: yaml.Event, message: str) -> UserError:
        return UserError(*self._problems.found, f"{self._name}:{_line(event)}: {message}")

    def _value(self, event: yaml.Event, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise self._error(event, "YAML reads a leading ! as a tag. Put quotes around the text.")
        before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            quoted = event.style or event.tag
            value = event.value if quoted else Plain(event.value) if event.value else None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(depth + 1)
        else:
            value = self._map(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _alias(self, event: yaml.AliasEvent) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"no anchor &{event.anchor} above. If this is text, put it in quotes."
            )
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(
                event, f"aliases expand to over {MAX_ALIASED_VALUES:,} values. Use a data set."
            )
        return value

    def _list(self, depth: int) -> _List:
        result = _List()
        result.lines = {}
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            result.lines[len(result)] = _line(event)
            result.append(self._value(event, depth))
        return result

    def _map(self, depth: int) -> _Map:
        result = _Map()
        result.lines = {}
        inherited: list[Any] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, depth)
            if not isinstance(key, str):
                raise self._error(
                    event, 'a key must be text. Put a template in quotes: "{{ column }}".'
                )
            value = self._value(next(self._events), depth)
            if key == "<<" and isinstance(key, Plain):
                inherited += value if isinstance(value, list) else [value]
                if not all(isinstance(parent, _Map) for parent in inherited):
                    raise self._error(
                        event, "<< merges mappings only. Give it the alias of a mapping."
                    )
            elif key in result:
                self._problems.add(
                    f'{self._name}:{_line(event)}: the key "{key}" is already on line {result.lines[key]}. '
                    "Remove one, or start a new list entry with a dash."
                )
            else:
                result[str(key)], result.lines[str(key)] = value, _line(event)
        for parent in inherited:
            for key in parent:
                if key not in result:
                    result[key], result.lines[key] = parent[key], parent.lines[key]
        return result
