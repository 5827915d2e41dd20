"""Importing a JUnit XML report, such as pytest writes. Each test case is an item."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from benchsite.errors import UserError
from benchsite.importers.base import ImportedAttempt, ImportedRun, Importer, ReportFile, parse_time
from benchsite.records.result import Status

# A test case that has none of these child elements passed.
_STATUS_BY_TAG: dict[str, Status] = {"failure": "fail", "error": "error", "skipped": "skipped"}
_SCORE_BY_STATUS = {"pass": 1.0, "fail": 0.0}

# Matches a DOCTYPE after any whitespace, processing instructions and comments.
_DOCTYPE = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", re.DOTALL)
_XML_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")


def _is_xml(file: ReportFile) -> bool:
    return file.text.lstrip().startswith("<")


def _read_report(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run, with the test cases of all the report's test suites."""
    root = _parse_xml(file)
    rows = [_read_test_case(test_case) for test_case in root.iter("testcase")]
    test_suites = list(root.iter("testsuite"))

    stated_count = 0
    for test_suite in test_suites:
        if test_suite.find("testsuite") is None:  # A parent's count repeats its children's.
            stated_count += int(test_suite.get("tests", 0))
    warnings = []
    if stated_count and stated_count != len(rows):
        warnings.append(f"The report counts {stated_count} tests, but lists {len(rows)}.")

    yield ImportedRun(
        suite=test_suites[0].get("name") if len(test_suites) == 1 else root.get("name"),
        rows=rows,
        time=parse_time(test_suites[0].get("timestamp")) if test_suites else None,
        warnings=warnings,
    )


def _parse_xml(file: ReportFile) -> ElementTree.Element:
    """Return the root element. Raise `UserError` if the XML is invalid or has a DOCTYPE."""
    # A DOCTYPE can define entities that expand until the memory is full.
    if _DOCTYPE.match(file.text):
        raise UserError(f"{file.name}: a JUnit report must have no DOCTYPE. Remove it.")
    # The text is already decoded, so the encoding that it declares no longer applies.
    text = _XML_DECLARATION.sub("", file.text)
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        line, _column = error.position
        raise UserError(
            f"{file.name}:{line}: not valid XML: {error.msg}. Write the report again."
        ) from None


def _read_test_case(test_case: ElementTree.Element) -> ImportedAttempt:
    """Return one test case as an attempt, whose id is `CLASS::NAME`."""
    class_name = test_case.get("classname")
    id_parts = [part for part in (class_name, test_case.attrib["name"]) if part]
    status, detail = _status_and_message(test_case)
    seconds = test_case.get("time")
    latency_ms = None
    if seconds and status != "skipped":
        latency_ms = float(seconds.replace(",", "")) * 1000  # Some tools write 1,234.5.
    return ImportedAttempt(
        id="::".join(id_parts),
        score=_SCORE_BY_STATUS.get(status),
        status=status,
        reason="test_failed" if status == "fail" else None,
        detail=detail,
        group=class_name or None,
        latency_ms=latency_ms,
    )


def _status_and_message(test_case: ElementTree.Element) -> tuple[Status, str]:
    """Return how a test case ended, and the report's explanation if it did not pass."""
    for tag, status in _STATUS_BY_TAG.items():
        element = test_case.find(tag)
        if element is not None:
            return status, element.get("message") or element.text or ""
    return "pass", ""


JUNIT = Importer(detect=_is_xml, read=_read_report)
