"""Parsing YAML into lists and mappings that record the line of each entry.

The data is built from PyYAML's stream of events rather than by one of its loaders. A loader would
guess the type of each unquoted value, let a repeated key silently win, and expand aliases without
limit. Here an unquoted value stays text, as a `PlainScalar`, and the other two are errors.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from benchsite.errors import Problems, UserError
from benchsite.files.values import PlainScalar

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 2_000_000

# The parser written in C is much faster, but PyYAML can be installed without it.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING_TAG = "tag:yaml.org,2002:str"
_MERGE_KEY = "<<"

# The keys are phrases in PyYAML's error messages.
_ADVICE_BY_PHRASE = {
    "mapping values are not allowed": (
        'Put quotes around text that contains ": ", and check the indentation.'
    ),
    "cannot start any token": (
        "Indent with spaces, not tabs, and quote text that starts with @, ` or %."
    ),
    "tab character": "Indent with spaces, not tabs.",
    "unknown escape": "Use single quotes around text that contains a backslash.",
    "end of stream": "Close the quote or bracket that opens here.",
}
_GENERAL_ADVICE = "Check the indentation, quotes and brackets here and just above."

# PyYAML's context has one of these phrases when an error is inside brackets, quotes or a key.
_UNCLOSED_CONTEXTS = ("flow", "quoted", "simple key")

# Matches a no-break space in a line's indentation or after its key, as pasted from a web page.
_NO_BREAK_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0", re.MULTILINE)


class MappingWithLines(dict[str, Any]):
    """A dictionary whose `lines` gives the line number of each key."""

    __slots__ = ("lines",)
    lines: dict[str, int]


class ListWithLines(list[Any]):
    """A list whose `lines` gives the line number of the entry at each index."""

    __slots__ = ("lines",)
    lines: dict[int, int]


def parse_yaml(text: str, name: str) -> Any:
    """Return the data in `text`. Raise `UserError`, with `name` and a line, if it is invalid."""
    try:
        events = yaml.parse(text, Loader=_LOADER)
        return _EventReader(name, events).read_document()
    except yaml.MarkedYAMLError as error:
        raise UserError(_describe_syntax_error(text, name, error)) from None
    except yaml.YAMLError:
        # The only error that PyYAML gives without a line is a forbidden character.
        line = _line_of_control_character(text)
        raise UserError(
            f"{name}:{line}: YAML does not allow this control character. Remove it."
        ) from None


def _line_of_control_character(text: str) -> int:
    """Return the line of the first character that is neither printable nor whitespace."""
    for offset, character in enumerate(text):
        if not character.isprintable() and not character.isspace():
            return text.count("\n", 0, offset) + 1
    return 1


def _describe_syntax_error(text: str, name: str, error: yaml.MarkedYAMLError) -> str:
    """Return a message with the line of a syntax error, what is wrong, and the likely fix."""
    no_break_space = _NO_BREAK_SPACE.search(text)
    if no_break_space:
        line = text.count("\n", 0, no_break_space.start()) + 1
        return (
            f"{name}:{line}: not valid YAML: this line has a no-break space. "
            "Type an ordinary space in its place."
        )

    # An unclosed quote or bracket is noticed much later, so point to where it opens.
    context = error.context or ""
    mark = error.problem_mark
    if error.context_mark and any(phrase in context for phrase in _UNCLOSED_CONTEXTS):
        mark = error.context_mark
    line = mark.line + 1 if mark else 1
    problem = error.problem or "not valid YAML"
    return f"{name}:{line}: not valid YAML: {problem}. {_advice_for(problem)}"


def _advice_for(problem: str) -> str:
    for phrase, advice in _ADVICE_BY_PHRASE.items():
        if phrase in problem:
            return advice
    return _GENERAL_ADVICE


def _line_of(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


class _EventReader:
    """Builds one file's data from the parser's events.

    An anchor (`&name`) labels a value, and an alias (`*name`) repeats it. Values are counted as if
    every alias were expanded, because a few lines of nested aliases can stand for billions.
    """

    def __init__(self, name: str, events: Iterator[yaml.Event]) -> None:
        self._name = name
        self._events = events
        # Each anchor has its value, and the number of values that it expands to.
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._value_count = 0
        self._aliased_value_count = 0
        self._problems = Problems()

    def read_document(self) -> Any:
        """Return the file's one document, or None if it has none. Empty documents are ignored."""
        document = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = self._read_value(event, depth=0)
            if value is None:
                continue
            if document is not None:
                raise self._error(event, "a second document starts here. Remove the --- above it.")
            document = value
        self._problems.raise_any()
        return document

    def _error(self, event: yaml.Event, message: str) -> UserError:
        """Return an error for `message` at the event's line, after any problems noted so far."""
        return UserError(*self._problems.messages, f"{self._name}:{_line_of(event)}: {message}")

    def _read_value(self, event: yaml.Event, depth: int) -> Any:
        """Return the value that starts with `event`, consuming the rest of its events."""
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return self._read_alias(event)
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        if event.tag and event.tag != _STRING_TAG:
            raise self._error(event, "YAML reads a leading ! as a tag. Put quotes around the text.")

        count_before = self._value_count
        self._value_count += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar_value(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._read_list(depth + 1)
        else:
            value = self._read_mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._value_count - count_before)
        return value

    def _read_alias(self, event: yaml.AliasEvent) -> Any:
        """Return the anchored value that an alias repeats, and count it towards the limit."""
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"no anchor &{event.anchor} above. If this is text, put it in quotes."
            )
        value, expanded_count = self._anchors[event.anchor]
        self._value_count += expanded_count
        self._aliased_value_count += expanded_count
        if self._aliased_value_count > MAX_ALIASED_VALUES:
            raise self._error(
                event, f"aliases expand to over {MAX_ALIASED_VALUES:,} values. Use a data set."
            )
        return value

    def _read_list(self, depth: int) -> ListWithLines:
        """Read entries up to the end of the current list."""
        entries = ListWithLines()
        entries.lines = {}
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            entries.lines[len(entries)] = _line_of(event)
            entries.append(self._read_value(event, depth))
        return entries

    def _read_mapping(self, depth: int) -> MappingWithLines:
        """Read keys and values up to the end of the current mapping."""
        mapping = MappingWithLines()
        mapping.lines = {}
        merged_mappings: list[MappingWithLines] = []
        for event in self._events:
            if isinstance(event, yaml.MappingEndEvent):
                break
            key = self._read_value(event, depth)
            if not isinstance(key, str):
                # An unquoted {{ column }} is, to YAML, a mapping whose key is a mapping.
                raise self._error(
                    event, 'a key must be text. Put a template in quotes: "{{ column }}".'
                )
            value = self._read_value(next(self._events), depth)

            if key == _MERGE_KEY and isinstance(key, PlainScalar):
                merged_mappings += self._mappings_to_merge(event, value)
            elif key in mapping:
                self._problems.add(
                    f'{self._name}:{_line_of(event)}: the key "{key}" is already on line '
                    f"{mapping.lines[key]}. Remove one, or start a new list entry with a dash."
                )
            else:
                key = str(key)  # A key is always text, so it need not stay a PlainScalar.
                mapping[key] = value
                mapping.lines[key] = _line_of(event)

        for merged_mapping in merged_mappings:
            _add_missing_keys(mapping, merged_mapping)
        return mapping

    def _mappings_to_merge(self, event: yaml.Event, value: Any) -> list[MappingWithLines]:
        """Return the value of a `<<` key, which is one mapping or several, as a list."""
        mappings = value if isinstance(value, list) else [value]
        if not all(isinstance(mapping, MappingWithLines) for mapping in mappings):
            raise self._error(event, "<< merges mappings only. Give it the alias of a mapping.")
        return mappings


def _scalar_value(event: yaml.ScalarEvent) -> str | None:
    """Return quoted text as it is, unquoted text as a `PlainScalar`, and no text as None."""
    if event.style or event.tag:
        return event.value
    if event.value:
        return PlainScalar(event.value)
    return None


def _add_missing_keys(mapping: MappingWithLines, source: MappingWithLines) -> None:
    """Copy into `mapping`, with their lines, the keys of `source` that it does not have."""
    for key, value in source.items():
        if key not in mapping:
            mapping[key] = value
            mapping.lines[key] = source.lines[key]
