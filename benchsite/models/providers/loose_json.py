"""Takes values out of a server's JSON, in which any field may be absent or have the wrong type."""

import math
from typing import Any

JsonObject = dict[str, Any]

# A larger count than this is nonsense, and could not be stored or added up exactly.
_MAX_COUNT = 2**53


def object_in(parent: JsonObject, key: str) -> JsonObject:
    """Return the object under `key`, or an empty one."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(parent: JsonObject, key: str) -> list[JsonObject]:
    """Return the objects in the list under `key`."""
    value = parent.get(key)
    if not isinstance(value, list):
        return []
    return [entry for entry in value if isinstance(entry, dict)]


def text_in(parent: JsonObject, key: str) -> str:
    """Return the text under `key`, or empty text."""
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def count_in(parent: JsonObject, *keys: str) -> int | None:
    """Return the first value under one of `keys` that can be a count, or None if none can."""
    for key in keys:
        value = parent.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float):
            continue
        if 0 <= value < _MAX_COUNT:
            return math.floor(value)
    return None
