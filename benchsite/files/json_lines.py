"""Reading a sequence of JSON values, each with the line on which it starts.

The text may be JSON Lines or a single JSON list. The content decides which, because people save
either under either suffix.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from benchsite.errors import UserError
from benchsite.files.values import VerbatimFloat

_WHITESPACE = re.compile(r"\s*")
# Matches the start of an escape from \ud800 to \udfff, which is valid only as half of a pair.
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Matches a first line that is a complete list of objects, followed by the start of another list.
_ONE_LIST_PER_LINE = re.compile(r"\s*\[\s*\{.*\]\s*\n\s*\[")


def json_values(text: str, name: str, *, lists: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield the line number and value of each entry of a JSON list, or each line of JSON Lines.

    `name` is the file's name, for errors. With `lists`, each line of JSON Lines may be a list.
    """
    has_list_per_line = lists and _ONE_LIST_PER_LINE.match(text) is not None
    line = 1
    previous_offset = 0
    try:
        for offset, value in _values_with_offsets(text, unwrap_list=not has_list_per_line):
            line += text.count("\n", previous_offset, offset)
            previous_offset = offset
            yield line, value
    except json.JSONDecodeError as error:
        raise UserError(
            f"{name}:{error.lineno}: not valid JSON: {error.msg} (column {error.colno}). "
            "Write a list of objects, or one object on each line."
        ) from None


def _values_with_offsets(text: str, *, unwrap_list: bool) -> Iterator[tuple[int, Any]]:
    """Yield the offset and value of each JSON value in `text`.

    With `unwrap_list`, text that starts with `[` is one list, and its entries are yielded.
    """
    decoder = json.JSONDecoder(
        parse_float=VerbatimFloat,
        parse_constant=lambda _: None,  # Python and pandas write NaN for an empty cell.
        object_pairs_hook=_dict_with_unique_keys,
    )
    offset = _skip_whitespace(text, 0)
    in_list = unwrap_list and text.startswith("[", offset)
    if in_list:
        offset = _skip_whitespace(text, offset + 1)

    while offset < len(text):
        if in_list and text[offset] == "]":
            break
        value, end = _decode_value(decoder, text, offset)
        yield offset, value
        offset = _skip_whitespace(text, end)
        if text.startswith(",", offset):
            offset = _skip_whitespace(text, offset + 1)

    if in_list and text[offset:].strip() != "]":
        raise json.JSONDecodeError("the list does not end with the file", text, offset)


def _decode_value(decoder: json.JSONDecoder, text: str, offset: int) -> tuple[Any, int]:
    """Return the value that starts at `offset`, and the offset at which it ends.

    Every kind of failure is raised as a `JSONDecodeError`, which knows its line and column.
    """
    try:
        value, end = decoder.raw_decode(text, offset)
        if _SURROGATE_ESCAPE.search(text, offset, end):
            # Encoding fails on an unpaired surrogate, which could not be sent or stored later.
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError:
        raise
    except UnicodeEncodeError:
        raise json.JSONDecodeError("a \\u escape is half of a pair", text, offset) from None
    except RecursionError:
        raise json.JSONDecodeError("nested too deeply", text, offset) from None
    except ValueError as error:
        raise json.JSONDecodeError(str(error), text, offset) from None
    return value, end


def _skip_whitespace(text: str, offset: int) -> int:
    """Return the offset of the first character, from `offset` on, that is not whitespace."""
    whitespace = _WHITESPACE.match(text, offset)
    return whitespace.end() if whitespace else offset


def _dict_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object's pairs as a dictionary. Raise `ValueError` if a key is repeated."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated_key = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f'the key "{repeated_key}" is repeated')
    return mapping
