"""The parts that a report is built from, independent of any output format.

There are two kinds of part. A `Block`, such as a paragraph or a table, takes up whole lines. An
`Inline`, such as a link or a badge, is content within a line.

Every `str` in these parts is plain text, which may have come from a user or a model, so a writer
must escape it. The exceptions are the fields of `Prose` and `Prerendered`, and anchors and link
targets, which benchsite builds from safe names.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from benchsite.render.chart import Chart

Tone = Literal["good", "bad", "warn", "plain"]
"""A tone picks a colour: green for "good", red for "bad", yellow for "warn", none for "plain"."""

DiffLine = tuple[Literal["-", "+", " "], str]
"""A line of a text diff is a sign ("-" removed, "+" added, " " unchanged) and the line's text."""

Facets = Mapping[str, str]
"""These are the values that a `Filter` selects by, such as `{"status": "fail"}`.

A facet with several values has one on each line.
"""

_MAX_UNFOLDED_CHARACTERS = 2500
_MAX_UNFOLDED_LINES = 30


@dataclass(slots=True)
class Code:
    """Shows text in a monospace font, as for a command or an id."""

    text: str


@dataclass(slots=True)
class Strong:
    """Shows content in bold."""

    content: "Inline"


@dataclass(slots=True)
class Muted:
    """Shows content dimmed, as for a side remark."""

    content: "Inline"


@dataclass(slots=True)
class Subline:
    """Shows content in small print below the rest of a table's cell, or else after it."""

    content: "Inline"


@dataclass(slots=True)
class OutsideLink:
    """Links to another site, and shows the address. It must be an http or https one."""

    url: str


@dataclass(slots=True)
class Link:
    """Links content to a page of the site. The terminal shows only the content."""

    content: "Inline"
    target: str | None
    """The target is a page's path from the site's root, with no suffix: `runs/ID#item-1`.

    The writer adds `.html` or `.md`. With None, the content is shown without a link.
    """


@dataclass(slots=True)
class ScriptLink:
    """Links to a view that the browser draws, such as an item's page. Only HTML has the link."""

    content: "Inline"
    target: str
    """This is like a `Link`'s target, with a query: `item?suite=sums&id=q1`."""
    otherwise: "Inline" = ""
    """Other formats show this instead, such as the command that prints the same view."""


@dataclass(slots=True)
class Badge:
    """Shows a short coloured label, such as "pass" or "regressed"."""

    text: str
    tone: Tone = "plain"


@dataclass(slots=True)
class Value:
    """Pairs the content of a table cell with the number that the cell is sorted by."""

    content: "Inline"
    number: float | None
    """This is None if the value is unknown."""
    shaded: bool = False
    """If True, the cell is coloured by its number, as in a heat map."""
    shade_scale: tuple[float, float] = (0, 1)
    """These numbers get the lightest shade and the darkest. They must differ."""


@dataclass(slots=True)
class Range:
    """Draws an estimate and its confidence interval on a scale.

    Only HTML can draw it, so the same figures must also be given as text.
    """

    value: float
    interval: tuple[float, float]
    scale: tuple[float, float] = (0, 1)
    """These are the values at the left and right ends of the drawing."""
    tone: Tone = "plain"
    labels: Sequence[str] = ()
    """The labels are spread evenly along the scale. A range that has labels is drawn large."""


Inline = (
    str
    | Code
    | Strong
    | Muted
    | Subline
    | Link
    | ScriptLink
    | OutsideLink
    | Badge
    | Value
    | Range
    | tuple["Inline", ...]
)
"""Inline content goes within a line. A tuple's parts are written with nothing between them."""


def join_inline(parts: Sequence[Inline], separator: str = ", ") -> Inline:
    """Return the parts with a separator between them, as `str.join` does for strings."""
    pieces: list[Inline] = []
    for part in parts:
        if pieces:
            pieces.append(separator)
        pieces.append(part)
    return tuple(pieces)


_CODE_SPAN = re.compile(r"(?<![^\s(])`([^`]+)`(?!\w)")


def with_code_spans(sentence: str) -> Inline:
    """Return the sentence with each part that is between backticks turned into `Code`.

    Use it for benchsite's own sentences, which put commands in backticks. A backtick inside a word,
    as in a user's id, stays as it is.
    """
    pieces: list[Inline] = []
    for index, text in enumerate(_CODE_SPAN.split(sentence)):
        between_backticks = index % 2 == 1
        pieces.append(Code(text) if between_backticks else text)
    return tuple(pieces)


@dataclass(slots=True)
class Heading:
    """Starts a section."""

    level: int
    """The title of a page has level 1, its sections have level 2, and so on."""
    content: Inline
    anchor: str | None = None
    """A link can lead to this heading by ending in `#anchor`."""


@dataclass(slots=True)
class Paragraph:
    """Shows running text."""

    content: Inline
    tone: Tone | None = None
    """With any tone, even "plain", the paragraph is set off from the others as a call-out."""


@dataclass(slots=True)
class Bullets:
    """Shows a bulleted list."""

    entries: Sequence[Inline]


@dataclass(slots=True)
class Column:
    """Describes one column of a `Table`."""

    title: str
    numeric: bool = False
    """A numeric column is aligned to the right."""
    target: str | None = None
    """If this is set, the title links to that page, as in `Link.target`."""
    wraps: bool = False
    """If True, the cells hold running text, which HTML may wrap over several lines."""
    lowest_first: bool = False
    """If True, less is better in this numeric column, so sorting starts with the lowest."""


def numeric_columns(*titles: str) -> list[Column]:
    """Return a right-aligned column for each title."""
    return [Column(title, numeric=True) for title in titles]


@dataclass(slots=True)
class Table:
    """Shows a table."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Inline]]
    """Each row has one cell for each column."""
    caption: str = ""
    sortable: bool = False
    """If True, a reader of the HTML can sort the rows by clicking a column's title."""

    def without_empty_columns(self, empty: str, keep_first: int = 0) -> "Table":
        """Return a copy without the columns in which every cell is blank or equal to `empty`.

        The first `keep_first` columns stay in any case.
        """
        filled_indexes = list(range(keep_first))
        for index in range(keep_first, len(self.columns)):
            if not all(_is_empty_cell(row[index], empty) for row in self.rows):
                filled_indexes.append(index)
        columns = [self.columns[index] for index in filled_indexes]
        rows = []
        for row in self.rows:
            rows.append([row[index] for index in filled_indexes])
        return replace(self, columns=columns, rows=rows)


def _is_empty_cell(cell: Inline, placeholder: str) -> bool:
    """Return whether a table cell shows nothing, or only the placeholder."""
    content = cell.content if isinstance(cell, Value) else cell
    return content in ("", (), placeholder)


@dataclass(slots=True, kw_only=True)
class BoardTable:
    """Shows a leaderboard, which a reader of the HTML can narrow, extend and download.

    Other formats show only its table.
    """

    table: Table
    """Its first two columns are the rank and the model."""
    name: str
    """This names the board for screen readers."""
    key: str
    """This tells it from the page's other boards in an address. The main one has ""."""
    file_stem: str
    """A download of the board gets this name."""
    records: Sequence[Mapping[str, object]]
    """Each row of the table has one. All have the same fields, which are those of a download."""
    menus: Sequence[tuple[str, str]] = ()
    """The rows can be narrowed by each of these fields, which are given with their titles."""
    optional_columns: Sequence[tuple[str, str]] = ()
    """Each of these fields is a score that can be shown as a column, and is given with a title."""


@dataclass(slots=True)
class Facts:
    """Shows a list of labelled values."""

    entries: Sequence[tuple[str, Inline]]
    """Each entry is a label and its value."""
    prominent: bool = False
    """If True, HTML shows the entries as large tiles."""


@dataclass(slots=True)
class Quote:
    """Shows a prompt or an answer word for word, with its line breaks and spaces.

    A page of the site folds a long one.
    """

    label: Inline
    """The label says what the text is, such as "Prompt"."""
    text: str
    note: Inline = ""
    """The note is a remark on the text, such as whether the answer passed."""
    checks: Sequence[Inline] = ()
    """These are the results of the answer's checks, which are shown below it, one to a line."""

    @property
    def fold_label(self) -> str:
        """Return the words that unfold the text, or "" if it is short enough to be shown whole."""
        if len(self.text) > _MAX_UNFOLDED_CHARACTERS or self.text.count("\n") > _MAX_UNFOLDED_LINES:
            return f"Show all {len(self.text):,} characters"
        return ""


@dataclass(slots=True)
class SideBySide:
    """Shows two answers to one item together. HTML highlights the words in which they differ."""

    base: Quote
    """This is the answer from before the change."""
    head: Quote
    """This is the answer from after the change."""


@dataclass(slots=True)
class TextDiff:
    """Shows how a text, such as a system prompt, changed line by line."""

    label: Inline
    lines: Sequence[DiffLine]


@dataclass(slots=True)
class Card:
    """Groups the blocks that are about one item, under a title."""

    title: Inline
    blocks: Sequence["Block"]
    anchor: str | None = None
    """A link can lead to this card by ending in `#anchor`."""
    facets: Facets = field(default_factory=dict)


@dataclass(slots=True)
class Chips:
    """Lists many items compactly, by name alone. The terminal leaves it out."""

    label: Inline
    entries: Sequence[tuple[str, str]]
    """Each entry is an item's name, and the anchor by which a link can lead to it."""
    facets: Facets = field(default_factory=dict)
    """These apply to the whole list."""


class FailedItem(NamedTuple):
    """Is one line of a `FailureGroup`."""

    content: Inline
    facets: tuple[tuple[str, str], ...]
    """These are `Facets`, as pairs of a name and a value."""
    anchor: str | None = None
    """A link can lead to this line by ending in `#anchor`."""


@dataclass(slots=True)
class FailureGroup:
    """Lists the items that failed for one reason, and counts them. The terminal leaves it out."""

    label: Inline
    entries: Sequence[FailedItem]
    facets: Facets
    """These apply to each entry that has no value of its own for them."""
    is_open: bool = True
    """If this is False, the entries are folded."""
    is_compact: bool = False
    """If this is True, the entries are short, and many go on a line."""


@dataclass(slots=True)
class Filter:
    """Shows controls that narrow down the failures, cards and chips after it.

    It needs JavaScript, so only HTML has it.
    """

    facets: Mapping[str, Sequence[str]]
    """Each key, such as "status", gets a menu of the values listed for it."""
    index: str | None = None
    """If the items fill several pages, this is the path of the script that lists them all."""
    item_page: str | None = None
    """An item that is listed by its id alone is linked to this page, with that id added."""


@dataclass(slots=True)
class BrowserView:
    """Marks the place where the site's script draws a view. Only HTML has it."""

    name: Literal["compare", "item"]
    """The view's form is in the template of this name."""


@dataclass(slots=True)
class Fold:
    """Hides blocks until the reader clicks the summary. The terminal leaves it out."""

    summary: str
    blocks: Sequence["Block"]
    is_searched: bool = False
    """If this is True, a search of a run's items looks through the quotes inside it too."""


@dataclass(slots=True)
class Columns:
    """Lays out lists of blocks side by side in HTML. Other formats show them one after another."""

    columns: Sequence[Sequence["Block"]]


@dataclass(slots=True)
class Navigation:
    """Shows a row of links to other pages. The terminal leaves it out."""

    label: str
    """The label is not displayed. It names the row for screen readers."""
    links: Sequence[Inline]


@dataclass(slots=True)
class Prose:
    """Shows Markdown from the project's own files. The terminal leaves it out.

    Its text is markup, which writers insert without escaping it.
    """

    markdown: str
    html: str
    """This is the same text, already converted to HTML."""


@dataclass(slots=True)
class Prerendered:
    """Holds blocks that many pages of one folder have, and that the writers have already written.

    The terminal leaves it out.
    """

    markdown: str
    html: str


Block = (
    Heading
    | Paragraph
    | Bullets
    | Table
    | BoardTable
    | Facts
    | Quote
    | SideBySide
    | TextDiff
    | Card
    | Chips
    | FailureGroup
    | Filter
    | BrowserView
    | Fold
    | Columns
    | Navigation
    | Prose
    | Prerendered
    | Chart
)


def flatten_columns(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks in order, with each `Columns` replaced by the blocks inside it."""
    for block in blocks:
        if isinstance(block, Columns):
            for column in block.columns:
                yield from flatten_columns(column)
        else:
            yield block
