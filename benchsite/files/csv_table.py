"""Reading CSV and TSV text as spreadsheets save it, with any of the common delimiters."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from benchsite.errors import UserError
from benchsite.files.grid import HEADER_SEARCH_ROWS, Record, grid_rows, header_rank
from benchsite.files.table_source import Row, TableSource
from benchsite.files.text import MAX_BYTES

_DELIMITERS = (",", "\t", ";", "|")
_SAMPLE_CHARACTERS = 200_000
_TAB_THEN_LINE_BREAK = re.compile(r"\S\t[^\t\n]*+\n")
_QUOTING_ADVICE = "If quotes are ordinary text in this file, add `quoting: false` to the suite."


def csv_rows(stream: IO[str], source: TableSource) -> Iterator[Row]:
    """Yield the rows of CSV text, which is read only as far as the rows are taken."""
    delimiter = source.keys.delimiter or _find_delimiter(stream.read(_SAMPLE_CHARACTERS), source)
    source.delimiter = delimiter
    stream.seek(0)
    for row in grid_rows(_records(stream, delimiter, source), source):
        if source.keys.quoting is None and _seems_to_be_several_rows(row, delimiter):
            _report_swallowed_rows(row, source, refuse=delimiter == "\t")
        elif source.keys.quoting is None and delimiter == "\t" and _may_hold_short_rows(row):
            _report_swallowed_rows(row, source, refuse=False)
        yield row


def _records(lines: Iterable[str], delimiter: str, source: TableSource) -> Iterator[Record]:
    """Yield the first line and the cells of each row that is not blank.

    Spaces are removed from the end of a one-line cell. In a longer cell, such as code, they stay.
    """
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if source.keys.quoting is False else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, [cell if "\n" in cell else cell.rstrip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        message = (
            f"{source.name}:{line}: a quoted cell in this row does not end properly. "
            'Close it with ", and write "" for a quote inside it.'
        )
        raise UserError(source.with_key_advice(message, _QUOTING_ADVICE)) from None


def _find_delimiter(sample: str, source: TableSource) -> str:
    """Return the delimiter that gives the best header, or that suits the suite's `columns:`."""
    records_by_delimiter: dict[str, list[Record]] = {}
    for delimiter in _DELIMITERS:
        records = records_by_delimiter[delimiter] = []
        with suppress(UserError):  # With the wrong delimiter, the text may not parse at all.
            all_records = _records(io.StringIO(sample), delimiter, source)
            for record in islice(all_records, HEADER_SEARCH_ROWS):
                records.append(record)
    if source.keys.columns:
        return _delimiter_for_columns(records_by_delimiter, source)

    best_rank = (-1, 0, 0)
    best_delimiter = ","
    for delimiter, records in records_by_delimiter.items():
        for record in records:
            rank = header_rank(record, source.expected_columns)
            if rank > best_rank:
                best_rank = rank
                best_delimiter = delimiter
    return best_delimiter


def _delimiter_for_columns(
    records_by_delimiter: dict[str, list[Record]], source: TableSource
) -> str:
    """Return the delimiter of a file with no header. Raise `UserError` if two would do.

    If none gives every row as many cells as `columns:` has names, the rows will say what is wrong.
    """
    if {".tsv", ".tab"} & set(source.path.suffixes):
        return "\t"
    width = len(source.keys.columns)
    fitting_row_counts = {}
    for delimiter, records in records_by_delimiter.items():
        fitting_row_counts[delimiter] = sum(len(cells) == width for _line, cells in records)

    most_rows = max(fitting_row_counts.values())
    best = [delimiter for delimiter, count in fitting_row_counts.items() if count == most_rows]
    if len(best) > 1 and most_rows and width > 1:
        raise UserError(
            f"{source.name}:1: both {best[0]!r} and {best[1]!r} split the rows into {width} cells. "
            'Say which is meant by adding a key such as `delimiter: ";"` to the suite.'
        )
    return best[0]


def _seems_to_be_several_rows(row: Row, delimiter: str) -> bool:
    """Return whether a row has several lines, each of which would be a whole row by itself.

    That happens when a cell starts with a quote that is only text, and a later one ends with one.
    """
    text = delimiter.join(row.cells.values())
    if "\n" not in text or len(row.cells) < 2:
        return False
    # A space follows a comma in prose, and a line of code may be indented with a tab.
    if f"{delimiter} " in text and delimiter != "\t":
        return False
    lines = [line for line in text.split("\n") if line]
    for line in lines:
        if line.startswith(delimiter) or line.count(delimiter) != len(row.cells) - 1:
            return False
    return len(lines) > 1


def _may_hold_short_rows(row: Row) -> bool:
    """Return whether a cell has a line, other than its last, with a tab after its text."""
    return any(_TAB_THEN_LINE_BREAK.search(cell) for cell in row.cells.values() if "\n" in cell)


def _report_swallowed_rows(row: Row, source: TableSource, *, refuse: bool) -> None:
    """Refuse such a row, or only warn of it, as for delimiters that are common in text."""
    message = source.with_key_advice(
        f"{source.name}:{row.line}: a quote opens a cell here that takes in the next lines, "
        "though each of them looks like a row.",
        f"{_QUOTING_ADVICE} If they do belong in one cell, add `quoting: true`.",
    )
    if refuse and source.suite_keys:
        source.problems.add(message)
    else:
        source.warnings.append(message)
