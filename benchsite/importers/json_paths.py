"""Any JSON, read by paths that a harness's definition gives."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from benchsite.config.reading import Reading
from benchsite.files.values import as_text
from benchsite.importers.base import File, Imported, Importer, Row, said

_WORDS = {"true": 1.0, "pass": 1.0, "passed": 1.0, "false": 0.0, "fail": 0.0, "failed": 0.0}


def at(data: Any, path: str) -> Any:
    """Keys and indexes, joined by dots. A key may itself hold dots. Raises KeyError."""
    if path in ("", "."):
        return data
    steps = path.split(".")
    for length in range(len(steps), 0, -1):
        key, rest = ".".join(steps[:length]), ".".join(steps[length:])
        if isinstance(data, dict) and key in data:
            return at(data[key], rest)
        if (
            isinstance(data, list)
            and key.lstrip("-").isdecimal()
            and -len(data) <= int(key) < len(data)
        ):
            return at(data[int(key)], rest)
    raise KeyError(path)


def _optional(data: Any, path: str | None) -> Any:
    try:
        return None if path is None else at(data, path)
    except KeyError:
        return None


def _score(value: Any, reading: Reading, scale: float) -> float | None:
    """From 0 to 1, with 1 the best. A pass or a failure has no scale or direction."""
    if value is None or (word := as_text(value).lower()) in _WORDS:
        return None if value is None else _WORDS[word]
    if not 0 <= (share := float(value) / scale) <= 1:
        raise ValueError(f"the score {value} is not from 0 to {scale:g}; set `scale:`")
    return 1 - share if reading.better == "lower" else share


def _metrics(data: Any, reading: Reading) -> dict[str, float]:
    found = {name: _optional(data, metric.path) for name, metric in reading.metrics.items()}
    return {name: float(value) for name, value in found.items() if isinstance(value, int | float)}


def pointed(reading: Reading, options: Mapping[str, Any]) -> Importer:
    """Where an item's content is not known, other `options` may have given its id to another item."""

    def read(file: File) -> Iterator[Imported]:
        if file.json is None:
            raise ValueError("it is not JSON")
        overall = _metrics(file.json, reading)
        headline = (
            _score(at(file.json, reading.score), reading, reading.scale) if reading.score else None
        )
        entries = at(file.json, reading.items) if reading.items else []
        rows = []
        for key, entry in (
            entries.items() if isinstance(entries, dict) else ((None, entry) for entry in entries)
        ):
            value = (
                at(entry, reading.item_score)
                if isinstance(entry, dict) and not _optional(entry, reading.item_error)
                else entry
            )
            error = as_text(_optional(entry, reading.item_error) or None)
            row = Row(
                id=as_text(at(entry, reading.item_id)) if key is None else key,
                score=None
                if error
                else _score(value, reading, reading.item_scale or reading.scale),
                detail=error,
                content=_optional(entry, reading.item_content)
                if reading.item_content
                else dict(options),
                group=as_text(_optional(entry, reading.item_group)) or None,
                turns=said(_optional(entry, reading.item_output)),
            )
            rows.append(replace(row, metrics=overall | _metrics(entry, reading)))
        yield Imported(rows=rows, headline=headline, metrics=overall)

    return Importer(lambda file: True, read)
