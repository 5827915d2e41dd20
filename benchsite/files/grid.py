"""Turning a grid of text cells, from a CSV file or a worksheet, into rows with named columns.

A "record" is one row of the grid that is not blank: its line number, and its cells in order.
"""

from collections.abc import Iterable, Iterator, Set
from itertools import islice

from benchsite.files.table_source import Row, TableSource, column_name, require_unique_columns

Record = tuple[int, list[str]]

HEADER_SEARCH_ROWS = 20
"""The header is looked for only among this many records."""

_BYTE_ORDER_MARK = "\ufeff"


def header_rank(record: Record, expected_columns: Set[str]) -> tuple[int, int, int]:
    """Return a value that is greatest for the record that is most likely to be the header.

    That is the one that names the most expected columns. A tie goes to the earliest, and then to
    the one with the most cells.
    """
    line, cells = record
    matching_columns = expected_columns & {column_name(cell) for cell in cells}
    return len(matching_columns), -line, len(cells)


def grid_rows(records: Iterator[Record], source: TableSource) -> Iterator[Row]:
    """Yield the rows below the header. Those too long or too short go to `source.problems`."""
    first_records = list(islice(records, HEADER_SEARCH_ROWS))
    if not first_records:
        return
    if source.keys.columns:
        header_line = 0
        header_cells = source.keys.columns
    else:
        header_line, header_cells = max(
            first_records, key=lambda record: header_rank(record, source.expected_columns)
        )

    header = _Header(header_cells, source)
    require_unique_columns(header.columns, f"{source.name}:{header_line}")
    source.headers = header.cells_by_column(header_cells)
    source.has_header_row = True
    yield from header.rows(record for record in first_records if record[0] > header_line)
    yield from header.rows(records)


class _Header:
    """The header of a grid, which gives names to the cells of the records below it."""

    def __init__(self, cells: list[str], source: TableSource) -> None:
        self._source = source
        self.columns = [column_name(cell) for cell in cells]
        # Columns at the end that have no name do not count.
        while self.columns and not self.columns[-1]:
            self.columns.pop()
        self._width = len(self.columns)
        self._cells = cells[: self._width]

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        """Yield a row for each record, apart from any copy of the header."""
        for line, cells in records:
            if self._is_repeated_in(cells):
                continue
            if len(cells) != self._width:
                self._check_length(line, cells)
            yield Row(line, self.cells_by_column(cells))

    def cells_by_column(self, cells: list[str]) -> dict[str, str]:
        """Return the cell of each named column. Cells that a short row leaves out are empty."""
        padded_cells = cells + [""] * (self._width - len(cells))
        cells_by_column = dict(zip(self.columns, padded_cells, strict=False))
        cells_by_column.pop("", None)
        return cells_by_column

    def _is_repeated_in(self, cells: list[str]) -> bool:
        """Return whether `cells` are the header again, as in files that were joined together."""
        if len(cells) < self._width:
            return False
        for cell, header_cell, column in zip(cells, self._cells, self.columns, strict=False):
            text = cell.removeprefix(_BYTE_ORDER_MARK)
            if text != header_cell and text.casefold() != column:
                return False
        return not any(cells[self._width :])

    def _check_length(self, line: int, cells: list[str]) -> None:
        """Note a problem if a row has cells beyond the header, or ends before an expected one."""
        source = self._source
        if any(cells[self._width :]):
            header_name = "`columns:`" if source.keys.columns else "the header"
            advice = "Give every column a name."
            if source.delimiter and source.keys.quoting is False:
                advice = f"With `quoting: false`, no cell can contain {source.delimiter!r}."
            elif source.delimiter:
                advice = f"Put quotes around a cell that contains {source.delimiter!r}."
            source.problems.add(
                f"{source.name}:{line}: the row has {len(cells)} cells, but {header_name} has "
                f"{self._width}. {advice}"
            )
            return

        # A worksheet does not store the empty cells at the end of a row, so none is missing there.
        missing_columns = source.expected_columns & set(self.columns[len(cells) :])
        if missing_columns and source.delimiter:
            source.problems.add(
                f'{source.name}:{line}: the row ends before "{min(missing_columns)}". '
                "Fill it in or remove it."
            )
