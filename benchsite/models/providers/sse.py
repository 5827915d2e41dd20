"""Parses server-sent events (SSE), the format in which servers stream their replies.

An event is a few lines of the form `field: value`, followed by a blank line. Gemini may break off
with an error that is bare JSON over several lines. That is read as the data of one event.
"""

import codecs
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Event:
    """One event of a stream."""

    data: str
    error: bool = False
    """This is true if the server marked the event as an error."""


class EventParser:
    """Turns a stream's bytes into events, wherever the network happened to split them.

    It splits lines before decoding them. U+2028 and U+0085 are legal inside a JSON string, and
    `str.splitlines` would cut the string there.
    """

    def __init__(self) -> None:
        self._unfinished_line: list[bytes] = []
        self._last_chunk_ended_in_cr = False
        self._data_lines: list[bytes] = []
        self._is_error = False
        self._is_bare_json = False

    def feed(self, chunk: bytes) -> list[Event]:
        """Take in the next bytes of the stream, and return the events that they complete."""
        events = []
        for line in self._complete_lines(chunk):
            if line:
                self._read_field(line)
                continue
            event = self._end_event()
            if event:
                events.append(event)
        return events

    def finish(self) -> list[Event]:
        """Return the last event, if the stream ended without the blank line that should follow."""
        if self._unfinished_line or self._data_lines or self._is_error:
            # One LF may complete a CRLF, one ends the line, and one is the blank line.
            return self.feed(b"\n\n\n")
        return []

    def _complete_lines(self, chunk: bytes) -> list[bytes]:
        """Return the lines that end in this chunk, and keep the rest of it for the next call."""
        if not chunk:
            return []
        if self._last_chunk_ended_in_cr:
            chunk = chunk.removeprefix(b"\n")  # A CRLF was split between two chunks.
        self._last_chunk_ended_in_cr = chunk.endswith(b"\r")

        lines = chunk.splitlines()
        remainder = b""
        if lines and not chunk.endswith((b"\n", b"\r")):
            remainder = lines.pop()
        if lines and self._unfinished_line:
            lines[0] = b"".join([*self._unfinished_line, lines[0]])
            self._unfinished_line = []
        if remainder:
            self._unfinished_line.append(remainder)
        return lines

    def _read_field(self, line: bytes) -> None:
        """Add one line to the current event. Comments and unknown fields are ignored."""
        name, _, value = line.removeprefix(codecs.BOM_UTF8).partition(b":")
        if name == b"data":
            self._data_lines.append(value.removeprefix(b" "))
        elif name == b"error":  # Some builds of llama.cpp send this in place of `data`.
            self._data_lines.append(value.removeprefix(b" "))
            self._is_error = True
        elif name == b"event" and value.strip() == b"error":
            self._is_error = True
        elif self._is_bare_json or (line.startswith((b"{", b"[")) and not self._data_lines):
            self._data_lines.append(line)
            self._is_bare_json = True

    def _end_event(self) -> Event | None:
        """Return the current event, or None if it is empty, and begin the next."""
        data = b"\n".join(self._data_lines).decode(errors="replace").strip()
        is_error = self._is_error
        self._data_lines = []
        self._is_error = False
        self._is_bare_json = False
        if data or is_error:
            return Event(data, is_error)
        return None
