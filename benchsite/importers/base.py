"""What an importer gives: another tool's results, in plain terms."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from benchsite.files.text import decode, display_path, read_bytes
from benchsite.records.item import Message
from benchsite.records.outcome import Turn, Usage
from benchsite.records.result import Status


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One attempt. Rows with one id are its repeats."""

    id: str
    score: float | None
    status: Status | None = None
    """By default an error without a score, a pass with 1, and otherwise a failure."""
    reason: str | None = None
    detail: str = ""
    group: str | None = None
    content: Any = None
    """The item itself, for its fingerprint."""
    messages: list[Message] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    latency_ms: float | None = None
    usage: Usage = field(default_factory=Usage)
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Imported:
    suite: str | None = None
    model: str | None = None
    rows: list[Row] = field(default_factory=list)
    headline: float | None = None
    """The score that the file states."""
    metrics: dict[str, float] = field(default_factory=dict)
    """Those that go with the headline."""
    size: int | None = None
    """How many items the file says that the whole suite has."""
    time: datetime | None = None
    system: str | None = None
    template: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class File:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, display_path(path)
        self.content = read_bytes(path)

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @cached_property
    def text(self) -> str:
        return "" if self.is_zip else decode(self.content, self.name)

    @cached_property
    def json(self) -> Any:
        """None unless it is one JSON value."""
        try:
            return json.loads(self.text, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            return None

    def has(self, *keys: str) -> bool:
        return isinstance(self.json, dict) and all(key in self.json for key in keys)


@dataclass(frozen=True)
class Importer:
    fits: Callable[[File], bool]
    read: Callable[[File], Iterable[Imported]]
    """May raise LookupError, TypeError, AttributeError or ValueError for a file of another shape."""


def asked(text: Any) -> list[Message]:
    return [{"role": "user", "content": text}] if text and isinstance(text, str) else []


def said(text: Any) -> list[Turn]:
    return (
        []
        if text is None
        else [Turn(text=text if isinstance(text, str) else json.dumps(text, ensure_ascii=False))]
    )


def moment(written: Any) -> datetime | None:
    try:
        time = (
            datetime.fromtimestamp(written, UTC)
            if isinstance(written, int | float)
            else datetime.fromisoformat(written)
        )
    except (ValueError, TypeError, OverflowError, OSError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
