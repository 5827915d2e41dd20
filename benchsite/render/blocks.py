"""The parts of a report. Every `str` in them is plain text, from whomever it came."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from benchsite.render.chart import Chart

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


@dataclass(slots=True)
class Value:
    """A table's cell, with the number by which it sorts."""

    content: "Inline"
    number: float | None
    shaded: bool = False
    """As in a heat map, by a number from 0 to 1."""


@dataclass(slots=True)
class Range:
    """An estimate and its interval, drawn. Only HTML shows it, so its figures must also be in the text."""

    value: float
    interval: tuple[float, float]
    scale: tuple[float, float] = (0, 1)
    tone: Tone = "plain"
    labels: Sequence[str] = ()
    """Spread evenly along the scale. With them it is drawn large."""


Inline = str | Code | Strong | Muted | Link | Badge | Value | Range | tuple["Inline", ...]


def join_inline(parts: Sequence[Inline], separator: str = ", ") -> Inline:
    return tuple(piece for part in parts for piece in (separator, part))[1:]


def numeric_columns(*titles: str) -> list["Column"]:
    return [Column(title, numeric=True) for title in titles]


def with_code_spans(sentence: str) -> Inline:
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
    target: str | None = None
    wraps: bool = False
    """It holds running text."""


@dataclass(slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Inline]]
    caption: str = ""
    sortable: bool = False

    def without_empty_columns(self, empty: str) -> "Table":
        def filled(cell: Inline) -> bool:
            return (cell.content if isinstance(cell, Value) else cell) not in ("", (), empty)

        kept = [at for at in range(len(self.columns)) if any(filled(row[at]) for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in kept], rows=rows)


@dataclass(slots=True)
class Facts:
    entries: Sequence[tuple[str, Inline]]
    prominent: bool = False


@dataclass(slots=True)
class Quote:
    """A prompt or an answer, exactly as it was."""

    label: Inline
    text: str
    note: Inline = ""
    checks: Sequence[Inline] = ()
    """A line each, below it."""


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
    facets: Mapping[str, str] = field(default_factory=dict)
    """What a Filter can select it by."""


@dataclass(slots=True)
class Chips:
    """Many items, by name alone."""

    label: Inline
    entries: Sequence[tuple[str, str]]
    """Each one's text and anchor."""
    facets: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Filter:
    """Controls that narrow the cards and chips after it. It needs a script, so only HTML has it."""

    facets: Mapping[str, Sequence[str]]
    index: str | None = None
    """The file that lists the items of all pages, if there are several."""


@dataclass(slots=True)
class Fold:
    """Shown on request, where the format allows."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(slots=True)
class Columns:
    """Side by side, where there is room."""

    columns: Sequence[Sequence["Block"]]


@dataclass(slots=True)
class Navigation:
    label: str
    links: Sequence[Inline]


@dataclass(slots=True)
class Prose:
    """Markdown from the project's own files. The only block whose text is markup."""

    markdown: str
    html: str


Block = (
    Heading | Paragraph | Bullets | Table | Facts | Quote | SideBySide | TextDiff | Card
    | Chips | Filter | Fold | Columns | Navigation | Prose | Chart
)  # fmt: skip


def flatten_columns(blocks: Iterable[Block]) -> Iterator[Block]:
    """With the content of columns in their place."""
    for block in blocks:
        yield from (
            flatten_columns(inner for part in block.columns for inner in part)
            if isinstance(block, Columns)
            else [block]
        )


joined = join_inline  # RENAMED
numeric = numeric_columns  # RENAMED
with_code = with_code_spans  # RENAMED
unfolded = flatten_columns  # RENAMED
