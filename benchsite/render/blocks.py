"""The parts of a report. Every `str` in them is plain text, from whomever it came."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(slots=True)
class Code:
    text: str


@dataclass(slots=True)
class Strong:
    content: "Inline"


@dataclass(slots=True)
class Muted:
    content: "Inline"


@dataclass(slots=True)
class Link:
    content: "Inline"
    target: str | None
    """From the site's root. A page has no suffix, and may have an #anchor. None is no link."""


@dataclass(slots=True)
class Badge:
    text: str
    tone: Tone = "plain"


Inline = str | Code | Strong | Muted | Link | Badge | tuple["Inline", ...]


def joined(parts: Sequence[Inline], separator: str = ", ") -> Inline:
    return tuple(piece for part in parts for piece in (separator, part))[1:]


def with_code(sentence: str) -> Inline:
    """For benchsite's own sentences, which put commands in backticks."""
    return tuple(Code(part) if at % 2 else part for at, part in enumerate(sentence.split("`")))


@dataclass(slots=True)
class Heading:
    level: int
    content: Inline
    anchor: str | None = None


@dataclass(slots=True)
class Paragraph:
    content: Inline
    tone: Tone | None = None
    """Sets it off from the text around it."""


@dataclass(slots=True)
class Bullets:
    entries: Sequence[Inline]


@dataclass(slots=True)
class Column:
    title: str
    numeric: bool = False


@dataclass(slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Inline]]

    def without_empty_columns(self, empty: str) -> "Table":
        kept = [at for at in range(len(self.columns)) if any(row[at] not in ("", (), empty) for row in self.rows)]
        return Table([self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows])


@dataclass(slots=True)
class Facts:
    entries: Sequence[tuple[str, Inline]]


@dataclass(slots=True)
class Quote:
    """A prompt or an answer, exactly as it was."""

    label: Inline
    text: str
    note: Inline = ""


@dataclass(slots=True)
class SideBySide:
    base: Quote
    head: Quote


@dataclass(slots=True)
class TextDiff:
    label: Inline
    lines: Sequence[tuple[Literal["-", "+", " "], str]]


@dataclass(slots=True)
class Card:
    """One item."""

    title: Inline
    blocks: Sequence["Block"]
    anchor: str | None = None


Block = Heading | Paragraph | Bullets | Table | Facts | Quote | SideBySide | TextDiff | Card
