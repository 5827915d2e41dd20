"""Importing a JUnit XML report, such as pytest writes. Each test case is an item."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from benchsite.errors import UserError
from benchsite.importers.base import ImportedAttempt, ImportedRun, Importer, ReportFile, parse_time
from benchsite.records.result import Status

# A child element says how a test case ended, unless it passed.
_STATUS_BY_TAG: dict[str, Status] = {"failure": "fail", "error": "error", "skipped": "skipped"}
_SCORE_BY_STATUS = {"pass": 1.0, "fail": 0.0}
# GoogleTest and CTest may mark a test that did not run by only its `status` or `result` attribute.
_WORDS_FOR_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")

# Matches a DOCTYPE after any whitespace, processing instructions and comments.
_DOCTYPE = re.compile(r"(?>(?:\s|<\?.*?\?>|<!--.*?-->)*)<!DOCTYPE", re.DOTALL)
_XML_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")


class _Place(NamedTuple):
    """This says where a test case is, which tells it from others with the same class and name."""

    suites: tuple[str, ...]
    """These are the names of the test suites around it, starting with the outermost."""
    file: str


def _is_xml(file: ReportFile) -> bool:
    return file.text.lstrip().startswith("<")


def _read_report(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run, with the test cases of all the report's test suites."""
    root = _parse_xml(file)
    rows = []
    for test_case, item_id in _item_ids(root).items():
        rows.append(_read_test_case(test_case, item_id))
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


def _item_ids(root: ElementTree.Element) -> dict[ElementTree.Element, str]:
    """Return the item id of each test case, in the report's order. Repeats get the same id.

    The id is `CLASS::NAME`. If test cases in different places share that, it starts with the place.
    """
    places = _places(root)
    places_by_name: dict[str, set[_Place]] = {}
    for test_case, place in places.items():
        places_by_name.setdefault(_full_name(test_case), set()).add(place)

    item_ids = {}
    for test_case, place in places.items():
        name = _full_name(test_case)
        namesakes = places_by_name[name]
        id_parts: list[str] = []
        if any(other.suites != place.suites for other in namesakes):
            id_parts.extend(place.suites)
        if any(other.suites == place.suites and other.file != place.file for other in namesakes):
            id_parts.append(place.file)
        id_parts.append(name)
        item_ids[test_case] = "::".join(part for part in id_parts if part)
    return item_ids


def _places(root: ElementTree.Element) -> dict[ElementTree.Element, _Place]:
    """Return the place of each test case, in the report's order."""
    places = {}
    unvisited = [(root, _Place(suites=(), file=""))]
    while unvisited:
        element, outer_place = unvisited.pop()
        suites = outer_place.suites
        if element.tag == "testsuite":
            suites = (*suites, element.get("name", ""))
        place = _Place(suites, element.get("file", outer_place.file))
        if element.tag == "testcase":
            places[element] = place
        unvisited.extend((child, place) for child in reversed(element))
    return places


def _full_name(test_case: ElementTree.Element) -> str:
    """Return `CLASS::NAME`, or just the name if the test case has no class."""
    parts = (test_case.get("classname"), test_case.attrib["name"])
    return "::".join(part for part in parts if part)


def _read_test_case(test_case: ElementTree.Element, item_id: str) -> ImportedAttempt:
    """Return one test case as an attempt at the item with this id."""
    status, detail = _status_and_message(test_case)
    seconds = test_case.get("time")
    latency_ms = None
    if seconds and status != "skipped":
        latency_ms = float(seconds.replace(",", "")) * 1000  # Some tools write 1,234.5.
    return ImportedAttempt(
        id=item_id,
        score=_SCORE_BY_STATUS.get(status),
        status=status,
        reason="test_failed" if status == "fail" else None,
        detail=detail,
        group=test_case.get("classname") or None,
        latency_ms=latency_ms,
    )


def _status_and_message(test_case: ElementTree.Element) -> tuple[Status, str]:
    """Return how a test case ended, and the report's explanation if it did not pass."""
    for tag, status in _STATUS_BY_TAG.items():
        element = test_case.find(tag)
        if element is not None:
            return status, element.get("message") or element.text or ""
    for attribute in ("status", "result"):
        if test_case.get(attribute, "").lower() in _WORDS_FOR_NOT_RUN:
            return "skipped", "the test was not run"
    return "pass", ""


JUNIT = Importer(detect=_is_xml, read=_read_report)
