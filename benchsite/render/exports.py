"""Exports a run as CSV for a spreadsheet, or as JUnit XML for a CI system."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from xml.etree import ElementTree

from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import Run, StoredRun
from benchsite.render.text import escape_control_characters
from benchsite.render.views.items import explain_failure

# Each of these fields of an attempt is a column of the CSV.
_ATTEMPT_FIELDS = (
    "status",
    "score",
    "reason",
    "latency_ms",
    "ttft_ms",
    "input_tokens",
    "output_tokens",
    "cost",
)

_FORMULA_PREFIXES = ("=", "+", "-", "@")

# JUnit marks a test case that did not pass with a child element that has one of these tags.
_JUNIT_TAG_BY_STATUS = {"fail": "failure", "error": "error", "skipped": "skipped"}


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return the rows as CSV that is safe to open in a spreadsheet. The header is not escaped."""
    buffer = io.StringIO()
    buffer.write(",".join(header) + "\n")
    # All text is quoted. Otherwise a spreadsheet that splits lines at semicolons could find a new
    # cell, and so a formula, in the middle of an answer.
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow([_escape_cell(value) for value in row])
    return buffer.getvalue()


def _escape_cell(value: object) -> object:
    """Return the value, after an apostrophe if a spreadsheet would run it as a formula."""
    if not isinstance(value, str):
        return value
    text = escape_control_characters(value)
    if text.lstrip().startswith(_FORMULA_PREFIXES) or text.startswith("\t"):
        return f"'{text}"
    return text


def run_csv(stored: StoredRun, results: Sequence[ItemResult]) -> str:
    """Return CSV with a row for each attempt at the given items of a run."""
    header = ["id", "group", "attempt", *_ATTEMPT_FIELDS, "output"]
    return write_csv(header, _attempt_rows(stored, results))


def _attempt_rows(stored: StoredRun, results: Sequence[ItemResult]) -> Iterator[list[object]]:
    """Yield the CSV row of each attempt. Its output is None if the run's answers were pruned."""
    outputs_by_item = stored.outputs()
    for result in results:
        for index, attempt in enumerate(result.attempts):
            values = [getattr(attempt, name) for name in _ATTEMPT_FIELDS]
            answer = outputs_by_item[result.id][index].outcome.answer if outputs_by_item else None
            yield [result.id, result.group, index + 1, *values, answer]


def run_junit(stored: StoredRun, results: Sequence[ItemResult]) -> str:
    """Return JUnit XML with a test case for each of the given items of a run."""
    run = stored.run
    statuses = [result.status for result in results]
    totals = {
        "tests": str(len(results)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("error")),
        "skipped": str(statuses.count("skipped")),
    }
    root = ElementTree.Element("testsuites", totals)
    suite_name = escape_control_characters(f"{run.suite} on {run.model}")
    suite = ElementTree.SubElement(root, "testsuite", totals, name=suite_name)

    items = stored.inputs()
    outputs_by_item = stored.outputs()
    for result in results:
        outputs = outputs_by_item.get(result.id)
        suite.append(_junit_test_case(run, result, items.get(result.id), outputs))

    ElementTree.indent(root)
    xml = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'


def _junit_test_case(
    run: Run, result: ItemResult, item: Item | None, outputs: Sequence[Output] | None
) -> ElementTree.Element:
    """Return the `<testcase>` element of an item, which has the status of its worst attempt."""
    class_name = ".".join(part for part in (run.suite, run.model, result.group) if part)
    test_case = ElementTree.Element(
        "testcase",
        name=escape_control_characters(result.id),
        classname=escape_control_characters(class_name),
    )

    attempts = result.attempts
    latencies_ms = [attempt.latency_ms for attempt in attempts if attempt.latency_ms is not None]
    if latencies_ms:
        test_case.set("time", f"{sum(latencies_ms) / 1000:.3f}")

    tag = _JUNIT_TAG_BY_STATUS.get(result.status)
    if tag:
        statuses = [attempt.status for attempt in attempts]
        worst_index = statuses.index(result.status)
        output = outputs[worst_index] if outputs else None
        message = escape_control_characters(explain_failure(attempts[worst_index], output, item))
        element = ElementTree.SubElement(test_case, tag, message=message)
        if output:
            element.text = escape_control_characters(output.outcome.answer)
    return test_case
