"""Reading one sheet of an Excel workbook as the text that the same table has in a CSV file."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from benchsite.errors import UserError, suggest
from benchsite.files.excel_workbook import first_range_merged_downwards, open_workbook
from benchsite.files.grid import Record, grid_rows
from benchsite.files.table_source import Row, TableSource
from benchsite.files.values import NumberText, as_text, time_as_text

# A spreadsheet shows no more digits than this, which hides the error in a sum such as 0.1 + 0.2.
_SIGNIFICANT_DIGITS = 15
# Matches the parts of a number format that are shown as they are, and do not scale the number.
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')
# Matches a number format that pads with zeros, as for the postal code 00501.
_ZERO_PADDING_FORMAT = re.compile(r"00+")


def excel_rows(file: IO[bytes], source: TableSource) -> Iterator[Row]:
    """Yield the rows of the sheet that the suite names, or of the only one that has any."""
    with _reading(source):
        sheet = _choose_sheet(open_workbook(file, source.name), source)
    yield from grid_rows(_SheetReader(file, sheet, source).records(), source)
    # A sheet lists its merged cells at its end, so they are known only if all of it is read.
    merged_range = first_range_merged_downwards(sheet)
    if merged_range:
        source.warnings.append(
            f"{source.name}: the cells {merged_range} are merged, so only the first of their rows "
            "has the text. Unmerge them, and fill in each row."
        )


@contextmanager
def _reading(source: TableSource) -> Iterator[None]:
    """Turn openpyxl's errors into `UserError`, and hide its warnings of features that it skips."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged file causes.
        raise UserError(
            f"{source.name}: this cannot be read as an Excel workbook: {error}. "
            "Save it again as .xlsx, without a password."
        ) from None


def _choose_sheet(workbook: Workbook, source: TableSource) -> Any:
    """Return the sheet to read. Raise `UserError` if it is missing, or could be any of several."""
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    stated_name = source.keys.sheet
    if stated_name is not None:
        if stated_name not in sheets:
            advice = suggest(stated_name, sheets)
            raise UserError(f'{source.name}: there is no sheet "{stated_name}". {advice}')
        return sheets[stated_name]

    names = [name for name, sheet in sheets.items() if _shows_anything(sheet)]
    if len(names) > 1:
        raise UserError(
            source.with_key_advice(
                f"{source.name}: the workbook has several sheets: {', '.join(names)}. Keep one.",
                f"Or choose one by adding a key such as `sheet: {names[0]}` to the suite.",
            )
        )
    return sheets[names[0]] if names else workbook.worksheets[0]


def _shows_anything(sheet: Any) -> bool:
    """Return whether a sheet is not hidden, and has a cell that is not empty."""
    if sheet.sheet_state != "visible":
        return False
    for _line, cells in _numbered_rows(sheet):
        if any(cell.value is not None for cell in cells):
            return True
    return False


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Return an iterator over the number and the cells of each row of a sheet."""
    # Some programs record a wrong size for a sheet, and openpyxl would stop there.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(), start=1)


class _SheetReader:
    """Reads the cells of one sheet as text, and notes those that have no usable value."""

    def __init__(self, file: IO[bytes], sheet: Any, source: TableSource) -> None:
        self._file = file
        self._sheet = sheet
        self._source = source
        # openpyxl gives either values or formulas, so formulas take a second pass over the sheet.
        self._formula_rows: Iterator[tuple[int, tuple[Any, ...]]] | None = None
        self._formula_line = 0
        self._formula_cells: tuple[Any, ...] = ()

    def records(self) -> Iterator[Record]:
        """Yield the number and the cells of each row that is not blank."""
        rows = _numbered_rows(self._sheet)
        while True:
            with _reading(self._source):
                line, cells = next(rows, (0, ()))
                texts = [self._read_cell(cell) for cell in cells]
            if not line:
                return
            if "".join(texts).strip():
                yield line, texts

    def _read_cell(self, cell: Any) -> str:
        """Return a cell's text, after noting a problem if it holds an error or was not computed."""
        if cell is EMPTY_CELL:
            return ""
        problem = None
        if cell.data_type == "e":
            problem = f"holds the error {cell.value}. Correct it or clear it."
        elif cell.value is None and cell.data_type == "n" and self._is_formula(cell):
            problem = (
                "has a formula whose value is not stored. "
                "Open the workbook in a spreadsheet program, and save it."
            )
        if problem:
            where = f"{self._source.name}:{cell.row}"
            self._source.problems.add(f"{where}: the cell {cell.coordinate} {problem}")
        return _cell_text(cell)

    def _is_formula(self, cell: Any) -> bool:
        """Return whether a cell has a formula. Cells must be asked about in the order of rows."""
        if self._formula_rows is None:
            workbook = open_workbook(self._file, self._source.name, formulas=True)
            self._formula_rows = _numbered_rows(workbook[self._sheet.title])
        while self._formula_line < cell.row:
            self._formula_line, self._formula_cells = next(self._formula_rows)
        return bool(self._formula_cells[cell.column - 1].data_type == "f")


def _cell_text(cell: Any) -> str:
    """Return the text of a cell. As in a CSV file, spaces around a single line are dropped."""
    value = cell.value
    if isinstance(value, str):
        text = unescape(value).replace("\r\n", "\n").replace("\r", "\n")
        return text if "\n" in text else text.strip()
    if isinstance(value, date | time | timedelta):
        return time_as_text(value)
    if value is None or isinstance(value, bool):
        return as_text(value)
    return NumberText(_number_text(value, cell.number_format))


def _number_text(number: float, number_format: str) -> str:
    """Return a number in plain notation, with any percent sign or leading zeros of its format."""
    is_whole = number == int(number)
    digits = Decimal(int(number)) if is_whole else Decimal(f"{number:.{_SIGNIFICANT_DIGITS}g}")
    if "%" in _LITERAL_IN_FORMAT.sub("", number_format):
        return f"{digits.scaleb(2):f}%"
    if is_whole and _ZERO_PADDING_FORMAT.fullmatch(number_format):
        return f"{digits:f}".zfill(len(number_format))
    return f"{digits:f}"
