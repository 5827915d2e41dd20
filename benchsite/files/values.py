"""Values as they were typed.

YAML would turn `no` into false, `010` into 8 and `1.10` into 1.1 before anyone knew what the field
wanted. So an unquoted scalar stays text, marked as `Plain`, until its field asks for something else.
"""

import json
import math
import re
from typing import Any, Self

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
_FRACTION = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None}


class Plain(str):
    """An unquoted scalar."""

    __slots__ = ()

    def resolve(self) -> Any:
        """Its value where any JSON would do: true, false, null, a decimal number, or else the text."""
        if self.lower() in _WORDS:
            return _WORDS[self.lower()]
        if len(self) < 100 and _INTEGER.fullmatch(self):
            return int(self)
        if _FRACTION.fullmatch(self) and math.isfinite(float(self)):
            return float(self)
        return str(self)


class Written(float):
    """A JSON fraction that computes as a number, and prints as it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


def resolve(value: Any) -> Any:
    """`value` as ordinary JSON data."""
    if isinstance(value, Plain):
        return value.resolve()
    if isinstance(value, dict):
        return {str(key): resolve(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [resolve(inner) for inner in value]
    return value


def as_text(value: Any) -> str:
    """A cell as a spreadsheet would hold it, so that CSV and JSON forms of one table read alike."""
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)
