"""Importing any JSON result file, by the paths that a harness suite gives under `read:`.

A "path" is a series of keys and list indexes joined by dots, such as `results.0.accuracy`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from benchsite.config.reading import ResultPaths
from benchsite.files.dotted_paths import optional_value_at, value_at
from benchsite.files.values import as_text
from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    output_as_turns,
)

_SCORE_BY_WORD = {"true": 1.0, "pass": 1.0, "passed": 1.0, "false": 0.0, "fail": 0.0, "failed": 0.0}


def json_path_importer(paths: ResultPaths, options: Mapping[str, Any]) -> Importer:
    """Return an importer that reads the values at `paths`, for a harness run with `options`."""

    def read(file: ReportFile) -> Iterator[ImportedRun]:
        if file.json is None:
            raise ValueError("it is not JSON")
        yield _read_run(file.json, paths, options)

    return Importer(detect=lambda file: True, read=read)


def _read_run(data: Any, paths: ResultPaths, options: Mapping[str, Any]) -> ImportedRun:
    """Return the overall score, the metrics and the items that `paths` select in `data`."""
    overall_metrics = _read_metrics(data, paths)
    headline = None
    if paths.score:
        headline = _normalize_score(value_at(data, paths.score), paths, paths.scale)

    entries = value_at(data, paths.items) if paths.items else []
    rows = []
    if isinstance(entries, dict):
        for item_id, entry in entries.items():
            rows.append(_read_attempt(item_id, entry, paths, options, overall_metrics))
    else:
        for entry in entries:
            item_id = as_text(value_at(entry, paths.item_id))
            rows.append(_read_attempt(item_id, entry, paths, options, overall_metrics))
    return ImportedRun(rows=rows, headline=headline, metrics=overall_metrics)


def _read_attempt(
    item_id: str,
    entry: Any,
    paths: ResultPaths,
    options: Mapping[str, Any],
    overall_metrics: dict[str, float],
) -> ImportedAttempt:
    """Return the attempt for one entry, which is an object or a bare score."""
    error = optional_value_at(entry, paths.item_error)
    score = None
    if not error:
        raw_score = value_at(entry, paths.item_score) if isinstance(entry, dict) else entry
        score = _normalize_score(raw_score, paths, paths.item_scale or paths.scale)

    # With other options, the harness may use the same id for a different item. So if the item's
    # content is not known, the options stand in for it.
    content = optional_value_at(entry, paths.item_content) if paths.item_content else dict(options)
    return ImportedAttempt(
        id=item_id,
        score=score,
        detail=as_text(error) if error else "",
        content=content,
        group=as_text(optional_value_at(entry, paths.item_group)) or None,
        turns=output_as_turns(optional_value_at(entry, paths.item_output)),
        metrics=overall_metrics | _read_metrics(entry, paths),
    )


def _normalize_score(value: Any, paths: ResultPaths, scale: float) -> float | None:
    """Return a score from 0 to 1, where 1 is best. Raise `ValueError` if it is outside `scale`."""
    if value is None:
        return None
    word = as_text(value).lower()
    if word in _SCORE_BY_WORD:  # A pass or a failure has no scale or direction.
        return _SCORE_BY_WORD[word]
    fraction = float(value) / scale
    if not 0 <= fraction <= 1:
        raise ValueError(f"the score {value} is not from 0 to {scale:g}; set `scale:`")
    return 1 - fraction if paths.better == "lower" else fraction


def _read_metrics(data: Any, paths: ResultPaths) -> dict[str, float]:
    """Return each extra metric whose path leads to a number in `data`."""
    metrics = {}
    for name, metric in paths.metrics.items():
        value = optional_value_at(data, metric.path)
        if isinstance(value, int | float):
            metrics[name] = float(value)
    return metrics
