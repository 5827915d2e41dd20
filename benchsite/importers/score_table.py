"""Importing a CSV or JSON table that has a row for each attempt.

It needs the columns `id`, and `score` or `passed`. It may also have `group`, `prompt`, `output`,
`status` and `error`. Named scores are in columns such as `score.tone`, or in a `scores` object.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchsite.errors import Problems, UserError
from benchsite.files.table import Table, read_table
from benchsite.files.table_source import is_summary_label
from benchsite.files.values import as_text
from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    output_as_turns,
    prompt_as_messages,
)
from benchsite.records.result import Status

_PASS_WORDS = ("true", "yes", "y", "pass", "passed")
_FAIL_WORDS = ("false", "no", "n", "fail", "failed")
_NO_ERROR_WORDS = ("", "false", "no", "0", "none")

_NAMED_SCORE_HEADER = re.compile(r"scores?\.(?P<name>.+)", re.IGNORECASE | re.DOTALL)
# The comma in 1,234 may be a decimal point, or may set off the thousands.
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def _read_score_table(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run. Raise `UserError` with every row that has no id or an invalid score."""
    table = read_table(file.path, {"id", "score", "passed"})
    score_column = "score" if "score" in table.headers else "passed"
    if "id" not in table.headers or score_column not in table.headers:
        raise UserError(
            f'{file.name}:1: a table needs the columns "id", and "score" or "passed". '
            "Add them, or pass --format."
        )

    names_by_column = _named_score_columns(table)
    attempts = []
    lines_with_bad_objects = []
    problems = Problems()
    for row in table.rows:
        cells = {column: as_text(value).strip() for column, value in row.cells.items()}
        score_cells = _parse_scores_object(cells.get("scores", ""))
        if score_cells is None:
            lines_with_bad_objects.append(row.line)
            score_cells = {}
        for column, name in names_by_column.items():
            if cells.get(column):
                score_cells[name] = cells[column]
        with problems.gathering():
            attempt = _read_row(cells, score_column, f"{file.name}:{row.line}")
            attempts.append(replace(attempt, scores=_parse_named_scores(score_cells)))
    problems.raise_any()

    summary_warnings = _warnings_about_a_summary_row(attempts)
    warnings = [*table.warnings, *summary_warnings]
    if lines_with_bad_objects:
        warnings.append(
            f'"scores" is left out wherever it is not a JSON object, as on line '
            f'{lines_with_bad_objects[0]}. To keep it, write it like {{"tone": 0.5}}.'
        )
    yield ImportedRun(rows=attempts, warnings=warnings, legacy_warnings=summary_warnings)


def _warnings_about_a_summary_row(attempts: list[ImportedAttempt]) -> list[str]:
    """Return a warning if the last row seems to sum up the others."""
    last_id = attempts[-1].id
    if len(attempts) == 1 or not is_summary_label(last_id):
        return []
    return [
        f'The last row, "{last_id}", was taken for an item. If it sums up the others, remove it.'
    ]


def _read_row(cells: dict[str, str], score_column: str, where: str) -> ImportedAttempt:
    """Return one row as an attempt. `where` is the row's `file:line`, for errors."""
    status = _unscored_status(cells)
    score = None
    if status is None:
        # In JSON Lines, some rows may have `score` and others `passed`.
        score_text = cells.get(score_column) or cells.get("passed", "")
        try:
            score = _parse_score(score_text)
        except ValueError:
            raise UserError(
                f'{where}: "{score_text}" is not a score. '
                "Give true, false, or a number from 0 to 1."
            ) from None
    if not cells.get("id"):
        raise UserError(f"{where}: the id is empty. Give the row an id.")
    return ImportedAttempt(
        id=cells["id"],
        score=score,
        status=status,
        detail=cells.get("error", ""),
        group=cells.get("group") or None,
        messages=prompt_as_messages(cells.get("prompt")),
        turns=output_as_turns(cells.get("output")),
    )


def _unscored_status(cells: dict[str, str]) -> Status | None:
    """Return "skipped" or "error" if the row says so, or None if its score decides."""
    status = cells.get("status", "").lower()
    if status == "skipped":
        return "skipped"
    if status == "error" or cells.get("error", "").lower() not in _NO_ERROR_WORDS:
        return "error"
    return None


def _named_score_columns(table: Table) -> dict[str, str]:
    """Return NAME for each column whose header is `score.NAME` or `scores.NAME`."""
    names_by_column = {}
    for column, header in table.headers.items():
        match = _NAMED_SCORE_HEADER.fullmatch(header.strip())
        if match:
            names_by_column[column] = match["name"]
    return names_by_column


def _parse_scores_object(text: str) -> dict[str, Any] | None:
    """Return the entries of a `scores` cell, or None unless it is empty or a JSON object."""
    if not text:
        return {}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _parse_named_scores(score_cells: dict[str, Any]) -> dict[str, float | None]:
    """Return the cells that are not empty as numbers, with None for any that is not a number."""
    scores: dict[str, float | None] = {}
    for name, cell in score_cells.items():
        text = as_text(cell).strip()
        if not text:
            continue
        try:
            number = _parse_number(text)
        except ValueError:
            scores[name] = None
            continue
        # As in the `score` column, 1,000 is a full score.
        is_ambiguous = number != 1 and _AMBIGUOUS_NUMBER.fullmatch(text)
        scores[name] = None if is_ambiguous else number
    return scores


def _parse_score(text: str) -> float | None:
    """Return a score, or None if `text` is empty. Raise `ValueError` unless it is from 0 to 1."""
    if not text:
        return None
    score = _parse_number(text)
    if not 0 <= score <= 1:
        raise ValueError(text)
    return score


def _parse_number(text: str) -> float:
    """Return text such as `yes`, `0.5`, `0,5` or `50%` as a number, or raise `ValueError`."""
    if text.lower() in _PASS_WORDS:
        return 1.0
    if text.lower() in _FAIL_WORDS:
        return 0.0
    number = float(text.removesuffix("%").replace(",", "."))
    return number / 100 if text.endswith("%") else number


SCORE_TABLE = Importer(detect=lambda file: True, read=_read_score_table)
