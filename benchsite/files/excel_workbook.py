"""Opening an Excel workbook with openpyxl, so that only the rows that are taken are paid for."""

import re
from collections.abc import Iterator
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from benchsite.files.text import require_size_within_limit

_MERGED_RANGE = re.compile(rb'mergeCell ref="(?P<range>[A-Z]+(?P<top>\d+):[A-Z]+(?P<bottom>\d+))"')


def open_workbook(file: IO[bytes], name: str, *, formulas: bool = False) -> Workbook:
    """Return a workbook whose cells hold their stored values, or else their `formulas`."""
    reader = _LazyReader(file, read_only=True, data_only=not formulas, keep_links=False)
    for member in reader.archive.infolist():
        require_size_within_limit(member.file_size, name)
    reader.read()
    return reader.wb


def first_range_merged_downwards(sheet: Any) -> str | None:
    """Return the first range of merged cells that has several rows, such as "A2:A3", or None."""
    # openpyxl does not report merged cells for a sheet that it reads by the row.
    with sheet._get_source() as xml:
        for merged in _MERGED_RANGE.finditer(xml.read()):
            if merged["top"] != merged["bottom"]:
                return merged["range"].decode()
    return None


class _LazyReader(ExcelReader):
    """A workbook keeps all its text in one list, which openpyxl would otherwise read whole."""

    shared_strings: Any

    def read_strings(self) -> None:
        for part in self.package.Override:
            if part.ContentType == SHARED_STRINGS:
                self.shared_strings = _SharedStrings(self.archive, part.PartName.removeprefix("/"))


class _SharedStrings:
    """The list of a workbook's texts, which is read as far as the highest index asked for."""

    def __init__(self, archive: ZipFile, member: str) -> None:
        self._texts: list[str] = []
        self._unread_texts = _read_texts(archive, member)

    def __getitem__(self, index: int) -> str:
        while index >= len(self._texts):
            text = next(self._unread_texts, None)
            if text is None:
                raise IndexError("a cell refers to text that the workbook does not have")
            self._texts.append(text)
        return self._texts[index]


def _read_texts(archive: ZipFile, member: str) -> Iterator[str]:
    """Yield each text in a workbook's list of them, without its formatting."""
    with archive.open(member) as xml:
        for _event, element in iterparse(xml):
            if element.tag == f"{{{SHEET_MAIN_NS}}}si":
                text = Text.from_tree(element)
                yield text.content if text else ""
                element.clear()
