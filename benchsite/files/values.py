"""Values that remember how the user typed them.

A YAML loader turns `no` into false, `010` into 8 and `1.10` into 1.1 before anyone knows what type
the field needs. Here an unquoted value (a "plain scalar" in YAML's terms) stays text, marked as a
`PlainScalar`, until its field asks for another type.
"""

import json
import math
import re
from datetime import date, datetime, time, timedelta
from typing import Any, Self

# Neither pattern allows leading zeros, so `010` stays text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
# Matches `1.5`, `1.` and `.5`, each with an optional exponent.
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_KEYWORDS = {"true": True, "false": False, "null": None, "~": None}

# Python converts very long integers slowly, and refuses the longest.
_INTEGER_LENGTH_LIMIT = 100


class PlainScalar(str):
    """A YAML value that was written without quotes, so it may be text or something else."""

    __slots__ = ()

    def resolve(self) -> Any:
        """Return the boolean, None or number that the text spells, or else the text itself."""
        if self.lower() in _KEYWORDS:
            return _KEYWORDS[self.lower()]
        if len(self) < _INTEGER_LENGTH_LIMIT and _INTEGER.fullmatch(self):
            return int(self)
        if _DECIMAL.fullmatch(self) and math.isfinite(float(self)):
            return float(self)
        return str(self)


class VerbatimFloat(float):
    """A JSON number that computes as a float but prints as it was written, such as `1.10`."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


class TemplateText(str):
    """Text that a template made from a row. A check may read it as the data that it stands for."""

    entries: list[Any] | None
    """If the template was one expression, such as `{{ answers }}`, and gave a list, this is it."""

    def __new__(cls, text: str, entries: list[Any] | None = None) -> Self:
        template_text = super().__new__(cls, text)
        template_text.entries = entries
        return template_text


class NumberText(TemplateText):
    """The text of something that is known to be a number, so a point in it is a decimal point."""


def is_number(value: Any) -> bool:
    """Return whether `value` is a number, or is text that is known to stand for one."""
    return isinstance(value, NumberText | int | float) and not isinstance(value, bool)


def resolve_scalars(value: Any) -> Any:
    """Return `value` as ordinary JSON data, with every `PlainScalar` in it resolved."""
    if isinstance(value, PlainScalar):
        return value.resolve()
    if isinstance(value, dict):
        return {str(key): resolve_scalars(child) for key, child in value.items()}
    if isinstance(value, list):
        return [resolve_scalars(child) for child in value]
    return value


def as_text(value: Any) -> str:
    """Return `value` as the text that a spreadsheet cell would hold.

    None becomes empty text. Booleans, lists and mappings become JSON. The CSV and JSON forms of one
    table therefore give the same text.
    """
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def time_as_text(value: date | time | timedelta) -> str:
    """Return a date or a time as ISO text, and a length of time as hours, minutes and seconds."""
    if isinstance(value, timedelta):
        sign = "-" if value < timedelta() else ""
        hours, rest = divmod(abs(value), timedelta(hours=1))
        _zero_hours, _, minutes_and_seconds = str(rest).partition(":")
        return f"{sign}{hours}:{minutes_and_seconds}"
    # A spreadsheet stores a date as its midnight.
    if isinstance(value, datetime) and value.timetz() == time():
        return value.date().isoformat()
    return value.isoformat()


def is_template(text: str) -> bool:
    """Return whether `text` has a Jinja expression or statement."""
    return "{{" in text or "{%" in text
