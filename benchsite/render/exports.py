"""A run as CSV for a spreadsheet, or as JUnit XML for a CI system."""

import csv
import io
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from benchsite.records.result import ItemResult
from benchsite.records.run import StoredRun
from benchsite.render.text import visible
from benchsite.render.views.items import explanation

_FIGURES = (
    "status",
    "score",
    "reason",
    "latency_ms",
    "ttft_ms",
    "input_tokens",
    "output_tokens",
    "cost",
)
_JUNIT_TAGS = {"fail": "failure", "error": "error", "skipped": "skipped"}


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = visible(value)
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t")
        else text
    )


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    # Quoted throughout, so that a spreadsheet that splits at semicolons finds no new cell in an answer.
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    buffer.write(",".join(header) + "\n")
    writer.writerows([_cell(value) for value in row] for row in rows)
    return buffer.getvalue()


def run_csv(stored: StoredRun, results: Sequence[ItemResult]) -> str:
    """A row for each attempt."""
    outputs = stored.outputs()
    rows = (
        [
            result.id,
            result.group,
            at + 1,
            *(getattr(attempt, name) for name in _FIGURES),
            outputs[result.id][at].outcome.answer if outputs else None,
        ]
        for result in results
        for at, attempt in enumerate(result.attempts)
    )
    return write_csv(["id", "group", "attempt", *_FIGURES, "output"], rows)


def run_junit(stored: StoredRun, results: Sequence[ItemResult]) -> str:
    """A test case for each item, with the status of its worst attempt."""
    run, outputs = stored.run, stored.outputs()
    statuses = [result.status for result in results]
    totals = {
        "tests": str(len(results)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("error")),
        "skipped": str(statuses.count("skipped")),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=visible(f"{run.suite} on {run.model}")
    )
    for result, status in zip(results, statuses, strict=True):
        place = ".".join(filter(None, (run.suite, run.model, result.group)))
        case = ElementTree.SubElement(
            suite, "testcase", name=visible(result.id), classname=visible(place)
        )
        if times := [
            attempt.latency_ms for attempt in result.attempts if attempt.latency_ms is not None
        ]:
            case.set("time", f"{sum(times) / 1000:.3f}")
        if tag := _JUNIT_TAGS.get(status):
            at = [attempt.status for attempt in result.attempts].index(status)
            output = outputs[result.id][at] if outputs else None
            element = ElementTree.SubElement(
                case, tag, message=visible(explanation(result.attempts[at], output))
            )
            element.text = visible(output.outcome.answer) if output else None
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
