"""Telling when a check with `optional: true` is left out, because its value is blank.

The checks here are as the user typed them. They cannot be validated first, since most kinds of
check refuse a blank value.
"""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from benchsite.files.values import TemplateText, as_text

_BOOLEAN = TypeAdapter(bool)


def is_optional(raw_check: dict[str, Any]) -> bool:
    """Return whether a check has `optional: true`, in any spelling that validation accepts."""
    if "optional" not in raw_check:
        return False
    try:
        return _BOOLEAN.validate_python(raw_check["optional"])
    except ValidationError:
        return False  # Validating the check reports this.


def has_blank_optional_value(raw_check: dict[str, Any]) -> bool:
    """Return whether a check is optional, and has a `value` that is blank."""
    return is_optional(raw_check) and "value" in raw_check and is_blank(raw_check["value"])


def is_blank(value: Any) -> bool:
    """Return whether a value is null, only white space, or a list with nothing else in it."""
    if isinstance(value, TemplateText) and value.entries is not None:
        value = value.entries
    if isinstance(value, list):
        return all(is_blank(entry) for entry in value)
    return not as_text(value).strip()
