"""Reading the cells that hold more than text: a row's conversation, and its own checks.

Such a cell is a list in a JSON or Parquet file, and the same list as JSON text in any other.
"""

import re
from contextlib import suppress
from typing import Any

from benchsite.files.json_lines import parse_json
from benchsite.files.values import NumberText, PlainScalar, TemplateText, as_text, is_number
from benchsite.records.item import Message
from benchsite.suites.native_spec import validate_message

CHECKS_COLUMN = "checks"
CHECKS_EXAMPLE = '[{"type": "equals", "value": "4"}]'

_TYPE_KEY = re.compile(r"\btype\W?:")


def conversation_in(text: str) -> list[Message]:
    """Return the messages that a template printed as JSON. Raise `ValueError` for other text."""
    if not text.strip():
        return []
    entries = _objects_in(text)
    if entries is None:
        raise ValueError(
            '"messages" needs a list such as [{"role": "user", "content": "Hello"}]. '
            "For a column of plain text, use `prompt:`."
        )
    messages = []
    for entry in entries:
        # Parquet gives every message the keys of all the others, with nulls.
        message = {key: value for key, value in entry.items() if value is not None}
        try:
            messages.append(validate_message(message))
        except ValueError as error:
            raise ValueError(f"the row's conversation {error}") from None
    return messages


def is_conversation(text: str) -> bool:
    """Return whether `text` is a list of chat messages in JSON."""
    entries = _objects_in(text)
    if not entries:
        return False
    return all("role" in entry and "content" in entry for entry in entries)


def checks_in(cell: Any) -> list[dict[str, Any]]:
    """Return the checks in a row's `checks` cell, which are none if it holds other data.

    Raise `ValueError` if it is meant to hold checks, and does not.
    """
    text = as_text(cell).strip()
    if not text.startswith(("[", "{")) or not _TYPE_KEY.search(text):
        return []
    entries = _objects_in(cell)
    if entries is None:
        raise ValueError(f'"{CHECKS_COLUMN}" must be a list such as {CHECKS_EXAMPLE}. Correct it.')
    return [_as_in_suite(entry) for entry in entries]


def _objects_in(value: Any) -> list[dict[str, Any]] | None:
    """Return the objects in a list of them, or in a single one, which may be JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            value = parse_json(value)
    entries = value if isinstance(value, list) else [value]
    return entries if all(isinstance(entry, dict) for entry in entries) else None


def _as_in_suite(check: dict[str, Any]) -> dict[str, Any]:
    """Return a row's check as it would be read from a suite's file."""
    # Parquet gives every check the keys of all the others, with nulls.
    converted = {key: _as_yaml(value) for key, value in check.items() if value is not None}
    # The suite's `decimal:` applies to a number that comes from a row.
    if check.get("type") == "number" and "value" in converted:
        converted["value"] = _as_filled_in(check["value"])
    return converted


def _as_filled_in(value: Any) -> TemplateText:
    """Return a row's value as a template that names only that value would give it."""
    if is_number(value):
        return NumberText(as_text(value))
    return TemplateText(as_text(value), value if isinstance(value, list) else None)


def _as_yaml(value: Any) -> Any:
    """Return JSON data with its numbers and booleans as text, until a field asks for a type."""
    if isinstance(value, dict):
        return {key: _as_yaml(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_yaml(child) for child in value]
    if isinstance(value, int | float):
        return PlainScalar(as_text(value))
    return value
