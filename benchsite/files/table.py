"""Data sets: CSV, TSV, JSON and JSON Lines, as rows that know their line."""

import csv
import io
import json
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from benchsite.errors import Problems, UserError
from benchsite.files.text import MAX_BYTES, display_path, read_text
from benchsite.files.values import Written

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 20
_SPACE = re.compile(r"\s*")
_LONE_SURROGATE_RISK = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, Any]
    """By `column_name`."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    """One spelling for `Right Answer`, `right-answer` and `right_answer`."""
    return re.sub(r"\W+", "_", header.strip().casefold()).strip("_")


def read_table(path: Path, wanted: Set[str] = frozenset()) -> Table:
    """`wanted` are the columns that the caller needs: they find the header under any title rows."""
    name, text = display_path(path), read_text(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson"):
        rows = _json_rows(text, name)
    elif suffix in (".csv", ".tsv", ".tab", ".txt"):
        rows = _csv_rows(text, name, wanted)
    else:
        raise UserError(f"{name}: unknown kind of data set. Name it .csv, .tsv, .json or .jsonl.")
    if not rows:
        raise UserError(f"{name}:1: the data set has no rows. Add at least one.")
    return Table(name, list({column: None for row in rows for column in row.cells}), rows)


def _csv_records(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell if "\n" in cell else cell.rstrip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{name}:{line}: a quoted cell in this row does not end properly. "
            'Close it with ", and write "" for a quote inside it.'
        ) from None


def _find_header(text: str, name: str, wanted: Set[str]) -> tuple[str, int]:
    """The delimiter and line of the first row that names the most wanted columns, and is widest."""
    best, found = (-1, 0, 0), (",", 1)
    for delimiter in _DELIMITERS:
        with Problems().gathering():  # a wrong delimiter may not parse at all
            for line, cells in islice(
                _csv_records(text[:200_000], name, delimiter), _HEADER_WITHIN
            ):
                hits = len(wanted & {column_name(cell) for cell in cells})
                if (merit := (hits, -line, len(cells))) > best:
                    best, found = merit, (delimiter, line)
    return found


def _csv_rows(text: str, name: str, wanted: Set[str]) -> list[Row]:
    delimiter, header_line = _find_header(text, name, wanted)
    header: list[str] = []
    rows, problems = [], Problems()
    for line, cells in _csv_records(text, name, delimiter):
        if line == header_line:
            header = [column_name(cell) for cell in cells]
            _refuse_repeats(header, f"{name}:{line}")
        elif line > header_line and [cell.casefold() for cell in cells] != header:
            named = max((at + 1 for at, column in enumerate(header) if column), default=0)
            if any(cells[named:]):
                problems.add(
                    f"{name}:{line}: {len(cells)} cells under a header of {named}. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            elif missing := wanted & set(header[len(cells) :]):
                problems.add(
                    f'{name}:{line}: the row ends before "{min(missing)}". Fill it in or remove it.'
                )
            padded = cells + [""] * len(header)
            rows.append(
                Row(line, {key: cell for key, cell in zip(header, padded, strict=False) if key})
            )
    problems.raise_any()
    return rows


def _refuse_repeats(columns: list[str], where: str) -> None:
    for at, column in enumerate(columns):
        if column and column in columns[:at]:
            raise UserError(f'{where}: two columns are named "{column}". Rename one.')


def _json_rows(text: str, name: str) -> list[Row]:
    rows = []
    for line, value in json_values(text, name):
        if not isinstance(value, dict):
            raise UserError(
                f'{name}:{line}: a row must be an object, such as {{"question": "..."}}.'
            )
        cells = {column_name(key): cell for key, cell in value.items()}
        if len(cells) < len(value):
            _refuse_repeats([column_name(key) for key in value], f"{name}:{line}")
        rows.append(Row(line, cells))
    return rows


def json_values(text: str, name: str, *, lists: bool = False) -> Iterator[tuple[int, Any]]:
    """The values of a JSON list, or of JSON Lines, each with its line. With `lists`, a line may be a list."""
    line, counted = 1, 0
    try:
        for start, value in _json_values(
            text, unwrap=not (lists and re.match(r"\s*\[\s*\{.*\]\s*\n\s*\[", text))
        ):
            line, counted = line + text.count("\n", counted, start), start
            yield line, value
    except json.JSONDecodeError as error:
        raise UserError(
            f"{name}:{error.lineno}: not valid JSON: {error.msg} (column {error.colno}). "
            "Write a list of objects, or one object on each line."
        ) from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(
            f'the key "{next(key for key in keys if keys.count(key) > 1)}" is repeated'
        )
    return result


def _json_values(text: str, *, unwrap: bool) -> Iterator[tuple[int, Any]]:
    """The values of a JSON list, or of JSON Lines, each with its offset. Either may have either suffix."""
    # Python and pandas write NaN for an empty cell.
    decoder = json.JSONDecoder(
        parse_float=Written, parse_constant=lambda _: None, object_pairs_hook=_unique
    )

    def skip(position: int) -> int:
        space = _SPACE.match(text, position)
        return space.end() if space else position

    at = skip(0)
    if in_list := unwrap and text.startswith("[", at):
        at = skip(at + 1)
    while at < len(text) and not (in_list and text[at] == "]"):
        try:
            value, end = decoder.raw_decode(text, at)
            if _LONE_SURROGATE_RISK.search(text, at, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError:
            raise
        except UnicodeEncodeError:
            raise json.JSONDecodeError("a \\u escape is half of a pair", text, at) from None
        except RecursionError:
            raise json.JSONDecodeError("nested too deeply", text, at) from None
        except ValueError as error:
            raise json.JSONDecodeError(str(error), text, at) from None
        yield at, value
        at = skip(end)
        if text.startswith(",", at):
            at = skip(at + 1)
    if in_list and text[at:].strip() != "]":
        raise json.JSONDecodeError("the list does not end with the file", text, at)
