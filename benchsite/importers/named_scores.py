"""Sorts the other scores in a report into named scores and metrics.

A named score is from 0 to 1. A name with any value outside that range, such as a count of words,
becomes a metric on every attempt, so that one name never means two things in a run.
"""

from collections.abc import Iterator
from dataclasses import replace

from benchsite.importers.base import NUMBER_LIMIT, ImportedAttempt, ImportedRun
from benchsite.records.named_scores import MAX_NAME_CHARACTERS
from benchsite.records.redact import Redactor, without_personal_paths


def sort_named_scores(imported: ImportedRun, redactor: Redactor) -> ImportedRun:
    """Return a copy of `imported` in which every named score is a number from 0 to 1.

    A value that is not a number is left out, with a warning.
    """
    rows = [_with_safe_names(row, redactor) for row in imported.rows]
    metric_names = set()
    for row in rows:
        for name, value in row.scores.items():
            if value is not None and not 0 <= value <= 1:
                metric_names.add(name)

    warnings = [*imported.warnings, *_warnings_about_unreadable_values(rows)]
    sorted_rows = [_with_metrics_set_apart(row, metric_names) for row in rows]
    return replace(imported, rows=sorted_rows, warnings=warnings)


def _with_safe_names(row: ImportedAttempt, redactor: Redactor) -> ImportedAttempt:
    """Return a copy of `row` whose scores can be stored. Only an attempt with a score keeps any."""
    if not row.scores:
        return row
    if row.score is None:
        return replace(row, scores={})
    scores = {}
    for name, value in row.scores.items():
        is_number = value is not None and abs(value) < NUMBER_LIMIT
        scores[_safe_name(name, redactor)] = value if is_number else None
    return replace(row, scores=scores)


def _safe_name(name: str, redactor: Redactor) -> str:
    """Return a name as one short line, without secrets or the folders of a user."""
    name = redactor.redact_text(without_personal_paths(name))
    name = "".join(character if character.isprintable() else " " for character in name)
    one_line = " ".join(name.split())
    return one_line[:MAX_NAME_CHARACTERS] or "unnamed"


def _with_metrics_set_apart(row: ImportedAttempt, metric_names: set[str]) -> ImportedAttempt:
    """Return a copy of `row` in which the scores with these names have become metrics."""
    if not row.scores:
        return row
    scores: dict[str, float | None] = {}
    metrics = dict(row.metrics)
    for name, value in row.scores.items():
        if value is None:
            continue
        if name in metric_names:
            metrics[name] = value
        else:
            scores[name] = value
    return replace(row, scores=scores, metrics=metrics)


def _warnings_about_unreadable_values(rows: list[ImportedAttempt]) -> Iterator[str]:
    """Yield a warning for each name that has a value which is not a number."""
    first_id_by_name: dict[str, str] = {}
    for row in rows:
        for name, value in row.scores.items():
            if value is None:
                first_id_by_name.setdefault(name, row.id)
    for name, item_id in first_id_by_name.items():
        yield (
            f'The score "{name}" is left out wherever it is not a plain number, as in item '
            f'"{item_id}". To keep it, give true, false, or a number such as 0.5 or 1200.'
        )
