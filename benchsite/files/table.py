"""Reading a data set (CSV, TSV, JSON or JSON Lines) as rows that know their line numbers.

Files are accepted as spreadsheets save them: the delimiter is detected, and blank rows and title
rows above the header are skipped.
"""

import csv
import io
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from benchsite.errors import Problems, UserError
from benchsite.files.json_lines import json_values
from benchsite.files.text import MAX_BYTES, display_path, read_text

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_CSV_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_DELIMITERS = (",", "\t", ";", "|")

# The header is looked for only this far into a file.
_HEADER_SEARCH_ROWS = 20
_HEADER_SEARCH_CHARACTERS = 200_000


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table, with the line on which it starts."""

    line: int
    cells: dict[str, Any]
    """The keys are column names, as `column_name` spells them."""


@dataclass(frozen=True)
class Table:
    """The rows of one file."""

    name: str
    """This is the file's path, as messages show it."""
    rows: list[Row]
    headers: dict[str, str]
    """This gives each column's header as the file spells it, by the column's name."""


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    """Return a header in lower case, with `_` between words: `Right Answer` is `right_answer`."""
    return re.sub(r"\W+", "_", header.strip().casefold()).strip("_")


def read_table(path: Path, expected_columns: Set[str] = frozenset()) -> Table:
    """Read a data set in the format that its suffix names. Raise `UserError` if it has no rows.

    `expected_columns` are those that the caller will use. They identify the header of a CSV file
    that has title rows above it.
    """
    name = display_path(path)
    text = read_text(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _JSON_SUFFIXES:
        rows, headers = _read_json_rows(text, name)
    elif suffix in _CSV_SUFFIXES:
        rows, headers = _read_csv_rows(text, name, expected_columns)
    else:
        raise UserError(f"{name}: unknown kind of data set. Name it .csv, .tsv, .json or .jsonl.")
    if not rows:
        raise UserError(f"{name}:1: the data set has no rows. Add at least one.")
    return Table(name, rows, headers)


def _read_json_rows(text: str, name: str) -> tuple[list[Row], dict[str, str]]:
    """Return a row for each object in a JSON list or in JSON Lines, and each column's header."""
    rows = []
    headers: dict[str, str] = {}
    for line, value in json_values(text, name):
        if not isinstance(value, dict):
            raise UserError(
                f'{name}:{line}: a row must be an object, such as {{"question": "..."}}.'
            )
        cells = {column_name(key): cell for key, cell in value.items()}
        if len(cells) < len(value):
            _require_unique_columns([column_name(key) for key in value], f"{name}:{line}")
        rows.append(Row(line, cells))
        # JSON rows may differ in their keys. Merging them lists each column once, in order.
        headers.update(zip(cells, value, strict=False))
    return rows, headers


def _read_csv_rows(
    text: str, name: str, expected_columns: Set[str]
) -> tuple[list[Row], dict[str, str]]:
    """Return the rows below the header, and each column's header.

    Raise `UserError` for all the rows that are too long or too short.
    """
    delimiter, header_line = _find_header(text, name, expected_columns)
    header: list[str] = []
    headers: dict[str, str] = {}
    header_width = 0
    rows = []
    problems = Problems()
    for line, cells in _csv_records(text, name, delimiter):
        if line < header_line:
            continue
        if line == header_line:
            header = [column_name(cell) for cell in cells]
            headers = _cells_by_column(header, cells)
            header_width = _width_of(header)
            _require_unique_columns(header, f"{name}:{line}")
            continue
        if [cell.casefold() for cell in cells] == header:
            continue  # Files that were joined together repeat their header.

        missing_columns = expected_columns & set(header[len(cells) :])
        if any(cells[header_width:]):
            problems.add(
                f"{name}:{line}: the row has {len(cells)} cells, but the header has "
                f"{header_width}. Put quotes around a cell that contains {delimiter!r}."
            )
        elif missing_columns:
            problems.add(
                f'{name}:{line}: the row ends before "{min(missing_columns)}". '
                "Fill it in or remove it."
            )
        rows.append(Row(line, _cells_by_column(header, cells)))
    problems.raise_any()
    return rows, headers


def _width_of(header: list[str]) -> int:
    """Return the number of columns in `header`, not counting unnamed ones at its end."""
    width = len(header)
    while width and not header[width - 1]:
        width -= 1
    return width


def _cells_by_column(header: list[str], cells: list[str]) -> dict[str, str]:
    """Return the cell of each named column. Cells that a short row leaves out are empty."""
    padded_cells = cells + [""] * len(header)
    return {column: cell for column, cell in zip(header, padded_cells, strict=False) if column}


def _find_header(text: str, name: str, expected_columns: Set[str]) -> tuple[str, int]:
    """Return the delimiter of a CSV file, and the line of its header.

    The header is the row that names the most expected columns. A tie goes to the earliest row, and
    then to the delimiter that splits it into the most cells.
    """
    sample = text[:_HEADER_SEARCH_CHARACTERS]
    best_rank = (-1, 0, 0)
    best_header = (",", 1)
    for delimiter in _DELIMITERS:
        with suppress(UserError):  # With the wrong delimiter, the text may not parse at all.
            for line, cells in islice(_csv_records(sample, name, delimiter), _HEADER_SEARCH_ROWS):
                matching_columns = expected_columns & {column_name(cell) for cell in cells}
                rank = (len(matching_columns), -line, len(cells))
                if rank > best_rank:
                    best_rank = rank
                    best_header = (delimiter, line)
    return best_header


def _csv_records(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line and the cells of each row that is not blank.

    Spaces are removed from the end of a one-line cell. In a longer cell, such as code, they stay.
    """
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


def _require_unique_columns(columns: list[str], where: str) -> None:
    """Raise `UserError` if two columns have the same name."""
    for index, column in enumerate(columns):
        if column and column in columns[:index]:
            raise UserError(f'{where}: two columns are named "{column}". Rename one.')
