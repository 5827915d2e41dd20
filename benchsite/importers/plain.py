"""JUnit XML, and a table of ids with their scores."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from benchsite.errors import Problems, UserError
from benchsite.files.table import read_table
from benchsite.files.values import as_text
from benchsite.importers.base import File, Imported, Importer, Row, asked, moment, said
from benchsite.records.result import Status

_ENDINGS: dict[str, Status] = {"failure": "fail", "error": "error", "skipped": "skipped"}
_WORDS = dict.fromkeys(("true", "yes", "y", "pass", "passed"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "fail", "failed"), 0.0
)


def _case(case: ElementTree.Element) -> Row:
    ending = next((found for tag in _ENDINGS if (found := case.find(tag)) is not None), None)
    status = "pass" if ending is None else _ENDINGS[ending.tag]
    return Row(
        id="::".join(filter(None, (case.get("classname"), case.attrib["name"]))),
        score={"pass": 1.0, "fail": 0.0}.get(status),
        status=status,
        reason="test_failed" if status == "fail" else None,
        detail="" if ending is None else ending.get("message") or ending.text or "",
        group=case.get("classname") or None,
        latency_ms=float(time.replace(",", "")) * 1000
        if (time := case.get("time")) and status != "skipped"
        else None,
    )


def _junit(file: File) -> Iterator[Imported]:
    if re.match(
        r"(?s)(?:\s|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", file.text
    ):  # its entities can expand without end
        raise UserError(f"{file.name}: a JUnit report has no DOCTYPE. Remove it.")
    try:
        root = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", file.text))
    except ElementTree.ParseError as error:
        raise UserError(
            f"{file.name}:{error.position[0]}: not valid XML: {error.msg}. Write the report again."
        ) from None
    rows, suites = [*map(_case, root.iter("testcase"))], list(root.iter("testsuite"))
    stated = sum(int(suite.get("tests", 0)) for suite in suites if suite.find("testsuite") is None)
    yield Imported(
        suite=suites[0].get("name") if len(suites) == 1 else root.get("name"),
        rows=rows,
        time=moment(suites[0].get("timestamp")) if suites else None,
        warnings=[f"The report counts {stated} tests, but lists {len(rows)}."]
        * (stated not in (0, len(rows))),
    )


def _score(text: str) -> float | None:
    """Raises ValueError."""
    if text.lower() in _WORDS or not text:
        return _WORDS.get(text.lower())
    number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    if not 0 <= number <= 1:
        raise ValueError(text)
    return number


def _table(file: File) -> Iterator[Imported]:
    table, rows, problems = read_table(file.path, {"id", "score", "passed"}), [], Problems()
    if "id" not in table.columns or not (
        column := next((c for c in ("score", "passed") if c in table.columns), None)
    ):
        raise UserError(
            f'{file.name}:1: a table needs the columns "id", and "score" or "passed". Add them, or pass --format.'
        )
    for row in table.rows:
        cells = {key: as_text(value).strip() for key, value in row.cells.items()}
        broke = cells.get("error", "").lower() not in ("", "false", "no", "0", "none")
        status: Status | None = (
            "error" if broke or cells.get("status", "").lower() == "error" else None
        )
        status = "skipped" if cells.get("status", "").lower() == "skipped" else status
        try:
            score = None if status else _score(cells.get(column) or cells.get("passed", ""))
        except ValueError:
            problems.add(
                f'{file.name}:{row.line}: "{cells.get(column)}" is no score. Give true, false, or a number from 0 to 1.'
            )
            continue
        if not cells.get("id"):
            problems.add(f"{file.name}:{row.line}: the id is empty. Give it one.")
        rows.append(
            Row(
                id=cells.get("id", ""),
                score=score,
                status=status,
                detail=cells.get("error", ""),
                group=cells.get("group") or None,
                messages=asked(cells.get("prompt")),
                turns=said(cells.get("output")),
            )
        )
    problems.raise_any()
    total = len(rows) > 1 and rows[-1].id.lower().rstrip(":") in (
        "total",
        "average",
        "mean",
        "overall",
        "sum",
    )
    doubt = f'The last row, "{rows[-1].id}", was taken for an item. If it sums up the others, remove it.'
    yield Imported(rows=rows, warnings=[doubt] * total)


JUNIT = Importer(lambda file: file.text.lstrip().startswith("<"), _junit)
TABLE = Importer(lambda file: True, _table)
