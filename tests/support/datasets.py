"""Loads a suite that is made from a data set, without a project or a model."""

import io
import json

import openpyxl
import pyarrow.parquet
import pytest

from benchsite.errors import UserError
from benchsite.suites.discover import open_suite
from benchsite.suites.suite import LoadContext

EQUALS = [{"type": "equals", "value": "{{ a }}"}]


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(**rows_by_sheet):
    """Return the bytes of a workbook. A cell may be a pair of a value and its number format."""
    book = openpyxl.Workbook()
    for title, rows in rows_by_sheet.items():
        sheet = book.create_sheet(title)
        for line, row in enumerate(rows, start=1):
            for column, cell in enumerate(row, start=1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(line, column, value)
                if number_format:
                    written.number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parquet(**columns):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def load(folder, name, content=None, **keys):
    """Return the suite of the data set `name`, which is first written if `content` is given."""
    if content is not None:
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    suite = {"dataset": name, "prompt": "{{ q }}", "checks": EQUALS} | keys
    stated = {key: value for key, value in suite.items() if value is not None}
    (folder / "s.yaml").write_text(json.dumps(stated, indent=1))
    return open_suite(folder / "s.yaml", LoadContext()).load()


def refusal(folder, name, content=None, **keys):
    """Return the message with which `load` refuses these arguments."""
    with pytest.raises(UserError) as error:
        load(folder, name, content, **keys)
    return str(error.value)


def items(suite):
    return [case.item for case in suite.cases]


def prompts(suite):
    return [case.item.messages[-1]["content"] for case in suite.cases]


def expected_values(suite):
    return [case.item.checks[-1]["value"] for case in suite.cases]
