"""Finding a value in JSON data by a *dotted path*: keys and list indexes, as in `data.0.reply`."""

from typing import Any


def value_at(data: Any, path: str) -> Any:
    """Return the value at `path` inside `data`. Raise `KeyError` if there is none."""
    if path in ("", "."):
        return data
    # A key may itself contain dots, so the longest possible key is tried first.
    steps = path.split(".")
    for step_count in range(len(steps), 0, -1):
        key = ".".join(steps[:step_count])
        remaining_path = ".".join(steps[step_count:])
        if isinstance(data, dict) and key in data:
            return value_at(data[key], remaining_path)
        if isinstance(data, list) and _is_index_of(key, data):
            return value_at(data[int(key)], remaining_path)
    raise KeyError(path)


def optional_value_at(data: Any, path: str | None) -> Any:
    """Return the value at `path` inside `data`, or None if there is no path or no such value."""
    if path is None:
        return None
    try:
        return value_at(data, path)
    except KeyError:
        return None


def _is_index_of(text: str, values: list[Any]) -> bool:
    """Return whether `text` is a valid index of `values`. Negative indexes count from the end."""
    return text.removeprefix("-").isdecimal() and -len(values) <= int(text) < len(values)
