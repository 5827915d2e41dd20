"""Reading a data set (CSV, JSON, Excel or Parquet) as rows that know their line numbers.

`open_table` reads only as far as its rows are taken, and `read_table` reads them all.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from benchsite.errors import UserError
from benchsite.files.csv_table import csv_rows
from benchsite.files.encodings import (
    FALLBACK_ENCODING,
    EncodingError,
    fallback_warning,
    is_plainly_utf8,
)
from benchsite.files.json_lines import json_values_in_blocks
from benchsite.files.parquet_table import parquet_rows
from benchsite.files.table_source import (
    Row,
    TableKeys,
    TableSource,
    column_name,
    require_unique_columns,
)
from benchsite.files.text import open_bytes, text_stream

_NO_HEADER_ADVICE = (
    "If the file has no header, name its columns in the suite, as in `columns: [question, answer]`."
)

_BLOCK_CHARACTERS = 2**20


@dataclass(frozen=True)
class Table:
    """The rows of one file."""

    name: str
    """This is the file's path, as messages show it."""
    rows: list[Row]
    headers: dict[str, str]
    """This gives each column's header as the file spells it, by the column's name."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class TableFormat:
    """One kind of table file."""

    suffixes: tuple[str, ...]
    read: Callable[[IO[bytes], TableSource], Iterator[Row]]
    keys: tuple[str, ...] = ()
    """These are the `TableKeys` that apply to it."""
    extra: str | None = None
    """Reading it needs this optional part of benchsite."""


def read_table(
    path: Path, expected_columns: Set[str] = frozenset(), suite_keys: TableKeys | None = None
) -> Table:
    """Read all the rows of a data set. The arguments are those of a `TableSource`."""
    source = TableSource(path, expected_columns, suite_keys)
    with open_table(source) as rows:
        all_rows = list(rows)
    return Table(source.name, all_rows, source.headers, source.warnings)


@contextmanager
def open_table(source: TableSource) -> Iterator[Iterator[Row]]:
    """Give the rows of a data set, in the format that its suffix names.

    Raise `UserError` if it has none. At the end, raise it for the mistakes in the rows read.
    """
    table_format = _require_format(source)
    with open_bytes(source.path) as file:
        rows = table_format.read(file, source)
        first_row = next(rows, None)
        if first_row is None:
            source.problems.raise_any()
            message = f"{source.name}:1: the data set has no rows. Add at least one."
            if source.headers:
                message = source.with_key_advice(message, header_advice(source))
            raise UserError(message.rstrip())
        yield chain([first_row], rows)
    source.problems.raise_any()


def format_of(path: Path) -> TableFormat | None:
    """Return the format that a file's suffix names, if there is one."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for table_format in _FORMATS:
        if suffix in table_format.suffixes:
            return table_format
    return None


def header_advice(source: TableSource) -> str:
    """Return the advice to add `columns:`, or empty text if that could not help."""
    if source.keys.columns or "columns" not in _require_format(source).keys:
        return ""
    return _NO_HEADER_ADVICE


def _require_format(source: TableSource) -> TableFormat:
    """Return a file's format. Raise `UserError` if it has none, or a key does not apply to it."""
    table_format = format_of(source.path)
    if table_format is None:
        raise UserError(
            f"{source.name}: unknown kind of data set. "
            "Save it as .csv, .tsv, .json, .jsonl, .xlsx or .parquet."
        )
    for key in source.keys.stated_table_keys():
        if key not in table_format.keys:
            raise UserError(
                f"{source.name}: `{key}:` does nothing for this kind of file. "
                "Remove it from the suite."
            )
    return table_format


def _open_text(file: IO[bytes], source: TableSource) -> IO[str]:
    """Return a file as text, in the suite's `encoding:` if it has one."""
    try:
        stream = text_stream(file, source.name, source.keys.encoding)
    except EncodingError as error:
        advice = "Or give the suite the file's encoding, as in `encoding: windows-1251`."
        raise UserError(source.with_key_advice(str(error), advice)) from None
    if stream.encoding == FALLBACK_ENCODING and not source.keys.encoding:
        advice = f"Or give the suite the file's encoding, as in `encoding: {FALLBACK_ENCODING}`."
        source.warnings.append(source.with_key_advice(fallback_warning(source.name), advice))
    if source.keys.encoding:
        sample = stream.read(_BLOCK_CHARACTERS) + stream.readline()
        stream.seek(0)
        if is_plainly_utf8(sample, stream.encoding):
            source.warnings.append(
                f"{source.name}: this is valid UTF-8, so `encoding: {source.keys.encoding}` "
                "probably garbles it. If so, remove that key from the suite."
            )
    return stream


def _read_csv(file: IO[bytes], source: TableSource) -> Iterator[Row]:
    return csv_rows(_open_text(file, source), source)


def _read_json(file: IO[bytes], source: TableSource) -> Iterator[Row]:
    """Yield a row for each object in a JSON list or in JSON Lines."""
    for line, value in json_values_in_blocks(_blocks(_open_text(file, source)), source.name):
        if not isinstance(value, dict):
            raise UserError(
                f'{source.name}:{line}: a row must be an object, such as {{"question": "..."}}.'
            )
        cells = {column_name(key): cell for key, cell in value.items()}
        if len(cells) < len(value):
            require_unique_columns([column_name(key) for key in value], f"{source.name}:{line}")
        # JSON rows may differ in their keys. Merging them lists each column once, in order.
        source.headers.update(zip(cells, value, strict=False))
        yield Row(line, cells)


def _blocks(stream: IO[str]) -> Iterator[str]:
    """Yield the text of a stream in blocks, each of which ends where a line does."""
    while block := stream.read(_BLOCK_CHARACTERS):
        yield block + stream.readline()


def _read_excel(file: IO[bytes], source: TableSource) -> Iterator[Row]:
    from benchsite.files.excel_table import excel_rows  # openpyxl is slow to import.

    return excel_rows(file, source)


_FORMATS = (
    TableFormat(
        suffixes=(".csv", ".tsv", ".tab", ".txt"),
        read=_read_csv,
        keys=("columns", "encoding", "delimiter", "quoting"),
    ),
    TableFormat(suffixes=(".json", ".jsonl", ".ndjson"), read=_read_json, keys=("encoding",)),
    TableFormat(suffixes=(".xlsx", ".xlsm"), read=_read_excel, keys=("columns", "sheet")),
    TableFormat(suffixes=(".parquet",), read=parquet_rows, extra="parquet"),
)
