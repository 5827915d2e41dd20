"""Server-sent events, from bytes split anywhere."""

import codecs
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Event:
    data: str
    error: bool = False


class EventParser:
    """Splits bytes, not text: U+2028 and U+0085 are legal inside JSON, and `str.splitlines` cuts at them."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._after_cr = False
        self._data: list[bytes] = []
        self._error = False

    def feed(self, chunk: bytes) -> list[Event]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in chunk.splitlines(keepends=True):
            self._partial.append(piece)
            if piece.endswith((b"\n", b"\r")):
                line = b"".join(self._partial).rstrip(b"\r\n")
                self._partial.clear()
                if event := self._line(line):
                    events.append(event)
        return events

    def finish(self) -> list[Event]:
        """The last event, if the stream ended without the blank line that should follow it."""
        return self.feed(b"\n\n\n")

    def _line(self, line: bytes) -> Event | None:
        if not line:
            data = b"\n".join(self._data).decode(errors="replace").strip()
            event = Event(data, self._error) if data or self._error else None
            self._data, self._error = [], False
            return event
        name, _, value = line.removeprefix(codecs.BOM_UTF8).partition(b":")
        # Some llama.cpp builds use `error` as the name of the field.
        if name in (b"data", b"error"):
            self._data.append(value.removeprefix(b" "))
        if name == b"error" or (name == b"event" and value.strip() == b"error"):
            self._error = True
        return None
