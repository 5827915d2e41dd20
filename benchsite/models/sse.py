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
        lines = chunk.splitlines()
        rest = None if chunk.endswith((b"\n", b"\r")) or not lines else lines.pop()
        if lines and self._partial:
            lines[0], self._partial = b"".join([*self._partial, lines[0]]), []
        if rest:
            self._partial.append(rest)
        return [event for line in lines if (event := self._line(line))]

    def finish(self) -> list[Event]:
        """The last event, if the stream ended without the blank line that should follow it."""
        return self.feed(b"\n\n\n") if self._partial or self._data or self._error else []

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
