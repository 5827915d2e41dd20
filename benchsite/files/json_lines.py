"""Reading a sequence of JSON values, each with the line on which it starts.

The text may be JSON Lines or a single JSON list. The content decides which, because people save
either under either suffix.
"""

import json
import re
from collections.abc import Iterable, Iterator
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
    return json_values_in_blocks([text], name, unwrap_list=not has_list_per_line)


def json_values_in_blocks(
    blocks: Iterable[str], name: str, *, unwrap_list: bool = True
) -> Iterator[tuple[int, Any]]:
    """Do as `json_values` does, for text that is read only as far as it is needed.

    Each block must end where a line does. With `unwrap_list`, text that starts with `[` is one
    list, and its entries are yielded.
    """
    scanner = _Scanner(blocks)
    try:
        in_list = unwrap_list and scanner.skip("[")
        while scanner.next_character():
            if in_list and scanner.next_character() == "]":
                break
            yield scanner.line, scanner.read_value()
            scanner.skip(",")
        if in_list and (not scanner.skip("]") or scanner.next_character()):
            raise scanner.error("the list does not end with the file")
    except json.JSONDecodeError as error:
        line = scanner.first_line + error.lineno - 1
        raise UserError(
            f"{name}:{line}: not valid JSON: {error.msg} (column {error.colno}). "
            "Write a list of objects, or one object on each line."
        ) from None


def parse_json(text: str) -> Any:
    """Return the one JSON value in `text`, read as a data set's are. Raise `ValueError` if not."""
    text = text.strip()
    value, end = _decode_value(text, 0)
    if end < len(text):
        raise json.JSONDecodeError("more text follows the value", text, end)
    return value


class _Scanner:
    """Moves through JSON text, holding only the lines that it has reached."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = iter(blocks)
        self._text = ""
        self._offset = 0
        self.first_line = 1
        """The text that is held starts on this line."""
        self.line = 1
        """The scanner has reached this line."""

    def next_character(self) -> str:
        """Move past any whitespace, and return the next character, or empty text at the end."""
        while True:
            self._move_to(_skip_whitespace(self._text, self._offset))
            if self._offset < len(self._text) or not self._read_more():
                return self._text[self._offset : self._offset + 1]

    def skip(self, character: str) -> bool:
        """Move past `character` if it is next, and return whether it was."""
        if self.next_character() != character:
            return False
        self._offset += 1
        return True

    def read_value(self) -> Any:
        """Return the value that starts here, and move past it."""
        while True:
            try:
                value, end = _decode_value(self._text, self._offset)
            except json.JSONDecodeError as error:
                is_cut_short = not self._text[error.pos :].strip()
                if not is_cut_short or not self._read_more():
                    raise
            else:
                self._move_to(end)
                return value

    def error(self, problem: str) -> json.JSONDecodeError:
        """Return an error about the place that the scanner has reached."""
        return json.JSONDecodeError(problem, self._text, self._offset)

    def _move_to(self, offset: int) -> None:
        self.line += self._text.count("\n", self._offset, offset)
        self._offset = offset

    def _read_more(self) -> bool:
        """Add the next block and drop the lines already passed. Return false if there is none."""
        block = next(self._blocks, None)
        if block is None:
            return False
        line_start = self._text.rfind("\n", 0, self._offset) + 1
        self._text = self._text[line_start:] + block
        self._offset -= line_start
        self.first_line = self.line
        return True


def _decode_value(text: str, offset: int) -> tuple[Any, int]:
    """Return the value that starts at `offset`, and the offset at which it ends.

    Every kind of failure is raised as a `JSONDecodeError`, which knows its line and column.
    """
    try:
        value, end = _DECODER.raw_decode(text, offset)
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


_DECODER = json.JSONDecoder(
    parse_float=VerbatimFloat,
    parse_constant=lambda _: None,  # Python and pandas write NaN for an empty cell.
    object_pairs_hook=_dict_with_unique_keys,
)
