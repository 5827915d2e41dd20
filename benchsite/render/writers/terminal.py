"""Writes the blocks of a report to a terminal or a log, with the `rich` library."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, assert_never

import rich.box
import rich.table
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.text import Text

from benchsite.render.blocks import (
    Badge,
    Block,
    BoardTable,
    BrowserView,
    Bullets,
    Card,
    Chips,
    Code,
    Columns,
    Facts,
    FailureGroup,
    Filter,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    OutsideLink,
    Paragraph,
    Prerendered,
    Prose,
    Quote,
    Range,
    ScriptLink,
    SideBySide,
    Strong,
    Subline,
    Table,
    TextDiff,
    Tone,
    Value,
)
from benchsite.render.chart import Chart
from benchsite.render.text import defuse_ci_commands, escape_control_characters, one_line

_STYLE_BY_TONE: dict[Tone, str] = {"good": "green", "bad": "red", "warn": "yellow", "plain": ""}
_STYLE_BY_DIFF_SIGN = {"-": "red", "+": "green", " ": "dim"}

# All widths are in terminal columns.
_UNLIMITED_WIDTH = 100_000
_MIN_TEXT_WIDTH = 10
_MIN_WRAPPED_COLUMN_WIDTH = 16
_MIN_QUOTE_LABEL_WIDTH = len("Prompt")
_COLUMN_GAP = 2
_CARD_INDENT = 2


def write_terminal(blocks: Iterable[Block], file: IO[str]) -> None:
    """Write the blocks to a file, with a blank line between them.

    Lines are wrapped only if the file is a terminal, so that piped output can be searched.
    """
    console = Console(
        file=file,
        width=None if file.isatty() else _UNLIMITED_WIDTH,
        highlight=False,
        markup=False,
        emoji=False,
    )
    for index, block in enumerate(blocks):
        text = _block_to_string(block, console)
        if not text:
            continue
        if index > 0:
            file.write("\n")
        file.write(text)
    file.flush()


def _block_to_string(block: Block, console: Console) -> str:
    """Return the block as the console would print it, made safe for a CI log.

    CI commands are defused after the layout, because wrapping decides what starts a line.
    """
    with console.capture() as capture:
        for renderable in _render_block(block, console.width):
            console.print(renderable)
    lines = capture.get().split("\n")
    return "\n".join(defuse_ci_commands(line.rstrip(" ")) for line in lines)


def _render_inline(inline: Inline, style: str = "") -> Text:
    """Return inline content as one line of styled text."""
    match inline:
        case str():
            return Text(one_line(inline), style)
        case tuple():
            parts = [_render_inline(part) for part in inline]
            return Text.assemble(*parts, style=style)
        case Code(text):
            return Text(one_line(text), "cyan")
        case Strong(content):
            return _render_inline(content, "bold")
        case Muted(content):
            return _render_inline(content, "dim")
        case Subline(content):
            return _render_inline((" ", content), "dim")
        case OutsideLink(url):
            return _render_inline(url, style)
        case Link(content) | Value(content):
            return _render_inline(content, style)
        case ScriptLink(otherwise=otherwise):
            return _render_inline(otherwise, style)
        case Range():
            return Text()  # only HTML draws it
        case Badge(text, tone):
            return Text(one_line(text), f"bold {_STYLE_BY_TONE[tone]}")
        case _:
            assert_never(inline)


class _PrefixedText:
    """Wraps text for rich, with one prefix before its first line and another before the rest."""

    def __init__(self, first_prefix: str, later_prefix: str, text: Text) -> None:
        self._first_prefix = first_prefix
        self._later_prefix = later_prefix
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        text_width = max(_MIN_TEXT_WIDTH, options.max_width - len(self._first_prefix))
        lines = console.render_lines(self._text, options.update_width(text_width), pad=False)
        for index, line in enumerate(lines):
            prefix = self._first_prefix if index == 0 else self._later_prefix
            yield Segment(prefix, console.get_style("dim"))
            yield from line
            yield Segment.line()


def _render_block(block: Block, width: int) -> Iterator[RenderableType]:
    """Yield the things for rich to print, one below another, to show a block in this width."""
    match block:
        case Heading(level, content):
            yield _render_inline(content, "bold underline" if level <= 2 else "bold")
        case Paragraph(content):
            yield _render_inline(content)
        case Bullets(entries):
            for entry in entries:
                yield _PrefixedText("- ", "  ", _render_inline(entry))
        case Table():
            yield from _render_table(block, width)
        case BoardTable(table=table):
            yield from _render_table(table, width)
        case Facts(entries):
            yield from _render_facts(entries)
        case Quote():
            yield from _render_quotes([block])
        case SideBySide(base, head):
            yield from _render_quotes([base, head])
        case TextDiff():
            yield from _render_text_diff(block)
        case Card():
            yield from _render_card(block, width)
        case Columns():
            yield from _render_columns(block, width)
        case Fold() | Chips() | FailureGroup() | Navigation() | Prose() | Prerendered() | Chart():
            pass  # these are only for pages
        case Filter() | BrowserView():
            pass  # these need a browser
        case _:
            assert_never(block)


def _render_text_diff(diff: TextDiff) -> Iterator[RenderableType]:
    """Yield the diff's label, and then each line after its sign."""
    yield _render_inline(diff.label)
    for sign, line in diff.lines:
        prefix = f"  {sign} "
        text = Text(escape_control_characters(line), _STYLE_BY_DIFF_SIGN[sign])
        yield _PrefixedText(prefix, prefix, text)


def _render_card(card: Card, width: int) -> Iterator[RenderableType]:
    """Yield the card's title, and then its blocks, indented."""
    yield _render_inline(card.title)
    for block in card.blocks:
        for renderable in _render_block(block, width - _CARD_INDENT):
            yield Padding.indent(renderable, _CARD_INDENT)


def _render_columns(layout: Columns, width: int) -> Iterator[RenderableType]:
    """Yield the blocks of all the columns one below another, with a blank line between them."""
    blocks: list[Block] = []
    for column in layout.columns:
        blocks.extend(column)
    for index, block in enumerate(blocks):
        if index > 0:
            yield ""
        yield from _render_block(block, width)


def _render_facts(entries: Sequence[tuple[str, Inline]]) -> Iterator[RenderableType]:
    """Yield a line for each label and value, with the values lined up."""
    facts = [(one_line(label), value) for label, value in entries]
    label_width = max((len(label) for label, _ in facts), default=0) + _COLUMN_GAP
    for label, value in facts:
        yield _PrefixedText(label.ljust(label_width), " " * label_width, _render_inline(value))


def _render_quotes(quotes: Sequence[Quote]) -> Iterator[RenderableType]:
    """Yield each quote's text beside its label, with its note and check results below."""
    labels = [_render_inline(quote.label).plain for quote in quotes]
    longest_label = max(len(label) for label in labels)
    label_width = max(longest_label, _MIN_QUOTE_LABEL_WIDTH)
    indent = " " * label_width
    for quote, label in zip(quotes, labels, strict=True):
        text = Text(escape_control_characters(quote.text))
        yield _PrefixedText(f"{label.ljust(label_width)} │ ", f"{indent} │ ", text)
        for note in [quote.note, *quote.checks]:
            if note:
                yield _PrefixedText(f"{indent} └ ", f"{indent}   ", _render_inline(note))


def _render_table(table: Table, width: int) -> Iterator[RenderableType]:
    """Yield the table as a grid if it fits the width, and otherwise as a list for each row.

    Squeezing a grid into too little room would cut figures short.
    """
    if table.caption:
        yield _render_inline(table.caption, "bold")
    rows = []
    for row in table.rows:
        rows.append([_render_cell(cell) for cell in row])
    if _min_grid_width(table, rows) <= width:
        yield _render_grid(table, rows)
    else:
        yield from _render_rows_as_lists(table)


def _render_cell(cell: Inline) -> Text:
    """Return a table cell's text, without trailing spaces that would spoil its alignment."""
    text = _render_inline(cell)
    text.rstrip()
    return text


def _min_grid_width(table: Table, rows: list[list[Text]]) -> int:
    """Return the width that the table needs as a grid, in which only the last column may wrap."""
    widths = []
    for index, column in enumerate(table.columns):
        widest_cell = max((row[index].cell_len for row in rows), default=0)
        widths.append(max(len(one_line(column.title)), widest_cell))
    if not table.columns[-1].numeric:
        widths[-1] = min(widths[-1], _MIN_WRAPPED_COLUMN_WIDTH)
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)


def _render_grid(table: Table, rows: list[list[Text]]) -> rich.table.Table:
    """Return the table as a grid with a rule under its titles."""
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 1, 0, 0),
        pad_edge=False,
        header_style="dim",
    )
    for index, column in enumerate(table.columns):
        is_last = index == len(table.columns) - 1
        grid.add_column(
            Text(one_line(column.title)),
            justify="right" if column.numeric else "left",
            no_wrap=column.numeric or not is_last,
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*row)
    return grid


def _render_rows_as_lists(table: Table) -> Iterator[RenderableType]:
    """Yield each row as a list of its cells, labelled with the titles of their columns."""
    for index, row in enumerate(table.rows):
        if index > 0:
            yield ""
        cells = zip(table.columns, row, strict=True)
        yield from _render_facts([(column.title, cell) for column, cell in cells if cell])
