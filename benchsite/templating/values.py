"""How a row's values behave inside a template, and how they are printed."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from jinja2 import Undefined
from jinja2.runtime import LoopContext

from benchsite.files.json_lines import parse_json
from benchsite.files.values import as_text

_PARSING_ADVICE = "If it holds JSON, read it with `| fromjson` first"
# Matches a list as Python prints one, which is how pandas saves a list in a CSV file.
_PYTHON_LIST = re.compile(r"""\s*\[(?:'.*['"]|".*'|(?:True|False|None)\b.*)\]\s*""", re.DOTALL)


class Null(str):
    """A row's null. It works as empty text, but a template can still test it with `is none`."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return other is None or other == ""

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash("")


def for_template(value: Any) -> Any:
    """Return JSON data with a `Null` in place of each None."""
    if value is None:
        return Null()
    if isinstance(value, list):
        return [for_template(child) for child in value]
    if isinstance(value, dict):
        return {key: for_template(child) for key, child in value.items()}
    return value


def as_data(value: Any) -> Any:
    """Return the result of an expression as JSON data. Raise `ValueError` if it is not data."""
    if value is None or isinstance(value, Null):
        return None
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Undefined):
        return str(value)  # This raises the error that names what is missing.
    if isinstance(value, Mapping):
        return {key: as_data(child) for key, child in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes | set | LoopContext):
        return [as_data(child) for child in value]
    raise ValueError(f"it would print a Python object ({type(value).__name__}), which is not data")


def printed(value: Any) -> str:
    """Return what a template prints for `value`: JSON's `true`, say, and not Python's `True`."""
    if isinstance(value, str) and not isinstance(value, Null):
        return value
    return as_text(as_data(value))


def printed_for_url(value: Any) -> str:
    """Return `value` printed and escaped, so that it stays one step of a path or one parameter."""
    escaped = quote(printed(value), safe="")
    if escaped in (".", ".."):
        return escaped.replace(".", "%2E")
    return escaped


def as_string(value: Any) -> str:
    """Return `value` as the filter `string` gives it, which is the one way to ask for `True`."""
    return str(value) if isinstance(value, bool) else printed(value)


def printed_unless_number(value: Any) -> Any:
    """Return `value` as it is printed, but leave a number for a format such as `%.2f`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return printed(value)


def from_json(value: Any) -> Any:
    """Return the data in JSON text. This is the filter `fromjson`.

    Any other value is data already, so one template serves a table's CSV and JSON forms alike.
    """
    if not isinstance(value, str):
        return for_template(as_data(value))
    if not value.strip():
        return Null()
    try:
        return for_template(parse_json(value))
    except ValueError as error:
        raise ValueError(
            f'`fromjson` needs JSON, such as ["a", "b"] with double quotes: {error}'
        ) from None


def refuse_text(value: Any) -> Any:
    """Return `value`, which is about to be looped over. Raise `ValueError` if it is text."""
    if isinstance(value, str) and value:
        raise ValueError(
            f"it loops over text, which would give one character at a time. {_PARSING_ADVICE}. "
            "Otherwise split it, as with `.split(',')`, or ask for its characters with `| list`"
        )
    return value


def refuse_text_unless_word(value: Any) -> Any:
    """Do as `refuse_text` does, but allow a single word, whose letters may well be meant."""
    if isinstance(value, str) and value.isalnum():
        return value
    return refuse_text(value)


def refuse_unparsed_list(value: Any) -> Any:
    """Return `value`, which may be a list or text. Raise `ValueError` if it is a list in text."""
    if isinstance(value, str) and looks_like_list(value):
        raise unparsed_error("a list")
    return value


def looks_like_list(text: str) -> bool:
    """Return whether `text` is a list, as JSON or Python writes one."""
    return holds_json(text, "[") or _PYTHON_LIST.fullmatch(text) is not None


def holds_json(text: str, opening_bracket: str) -> bool:
    """Return whether `text` is a JSON value that starts with `opening_bracket`."""
    if not text.lstrip().startswith(opening_bracket):
        return False
    try:
        parse_json(text)
    except ValueError:
        return False
    return True


def unparsed_error(kind: str) -> ValueError:
    """Return the error for text that is used as if it were `kind`, such as "a list"."""
    return ValueError(f"it uses text as if it were {kind}. {_PARSING_ADVICE}")
