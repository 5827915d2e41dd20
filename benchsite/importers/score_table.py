"""Importing a CSV or JSON table that has a row for each attempt.

It needs the columns `id`, and `score` or `passed`. It may also have `group`, `prompt`, `output`,
`status` and `error`.
"""

from collections.abc import Iterator

from benchsite.errors import Problems, UserError
from benchsite.files.table import read_table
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
# A last row with one of these ids is probably a spreadsheet's summary.
_SUMMARY_IDS = ("total", "average", "mean", "overall", "sum")


def _read_score_table(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run. Raise `UserError` with every row that has no id or an invalid score."""
    table = read_table(file.path, {"id", "score", "passed"})
    score_column = "score" if "score" in table.columns else "passed"
    if "id" not in table.columns or score_column not in table.columns:
        raise UserError(
            f'{file.name}:1: a table needs the columns "id", and "score" or "passed". '
            "Add them, or pass --format."
        )

    attempts = []
    problems = Problems()
    for row in table.rows:
        cells = {column: as_text(value).strip() for column, value in row.cells.items()}
        with problems.gathering():
            attempts.append(_read_row(cells, score_column, f"{file.name}:{row.line}"))
    problems.raise_any()

    warnings = []
    last_id = attempts[-1].id
    if len(attempts) > 1 and last_id.lower().rstrip(":") in _SUMMARY_IDS:
        warnings.append(
            f'The last row, "{last_id}", was taken for an item. '
            "If it sums up the others, remove it."
        )
    yield ImportedRun(rows=attempts, warnings=warnings)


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


def _parse_score(text: str) -> float | None:
    """Return text such as `yes`, `0.5`, `0,5` or `50%` as a score, or None if it is empty.

    Raise `ValueError` if it is not a score from 0 to 1.
    """
    if not text:
        return None
    if text.lower() in _PASS_WORDS:
        return 1.0
    if text.lower() in _FAIL_WORDS:
        return 0.0
    score = float(text.removesuffix("%").replace(",", "."))
    if text.endswith("%"):
        score /= 100
    if not 0 <= score <= 1:
        raise ValueError(text)
    return score


SCORE_TABLE = Importer(detect=lambda file: True, read=_read_score_table)
