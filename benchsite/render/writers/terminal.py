"""Blocks for a terminal, or for a log."""

from collections.abc import Iterable, Iterator
from typing import IO, assert_never

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table as Grid
from rich.text import Text

from benchsite.render import blocks as b
from benchsite.render.chart import Chart
from benchsite.render.text import inert, one_line, visible

_STYLES: dict[b.Tone, str] = {"good": "green", "bad": "red", "warn": "yellow", "plain": ""}
_UNLIMITED = 100_000


def write_terminal(blocks: Iterable[b.Block], file: IO[str]) -> None:
    """Outside a terminal, nothing is wrapped, so that lines can be searched."""
    on_screen = file.isatty()
    console = Console(
        file=file,
        width=None if on_screen else _UNLIMITED,
        highlight=False,
        markup=False,
        emoji=False,
    )
    for at, block in enumerate(blocks):
        with console.capture() as captured:
            for renderable in _block(block, console.width):
                console.print(renderable)
        if text := "\n".join(inert(line.rstrip(" ")) for line in captured.get().split("\n")):
            file.write(("\n" if at else "") + text)
    file.flush()


def _text(inline: b.Inline, style: str = "") -> Text:
    match inline:
        case str():
            return Text(one_line(inline), style)
        case tuple():
            return Text.assemble(*map(_text, inline), style=style)
        case b.Code(text):
            return Text(one_line(text), "cyan")
        case b.Strong(content):
            return _text(content, "bold")
        case b.Muted(content):
            return _text(content, "dim")
        case b.Link(content) | b.Value(content):
            return _text(content, style)
        case b.Range():
            return Text()
        case b.Badge(text, tone):
            return Text(one_line(text), f"bold {_STYLES[tone]}")
        case _:
            assert_never(inline)


class _Margin:
    """Text with a mark before its first line and another before the rest, wrapped ones too."""

    def __init__(self, first: str, rest: str, text: Text) -> None:
        self._first, self._rest, self._text = first, rest, text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inner = options.update_width(max(10, options.max_width - len(self._first)))
        for at, line in enumerate(console.render_lines(self._text, inner, pad=False)):
            yield Segment(self._rest if at else self._first, console.get_style("dim"))
            yield from line
            yield Segment.line()


def _block(block: b.Block, width: int) -> Iterator[RenderableType]:
    match block:
        case b.Heading(level, content):
            yield _text(content, "bold underline" if level <= 2 else "bold")
        case b.Paragraph(content):
            yield _text(content)
        case b.Bullets(entries):
            yield from (_Margin("- ", "  ", _text(entry)) for entry in entries)
        case b.Table():
            yield from [_text(block.caption, "bold")] if block.caption else []
            yield from _table(block, width)
        case b.Facts(entries):
            yield from _facts(entries)
        case b.Quote():
            yield from _quotes([block])
        case b.SideBySide(base, head):
            yield from _quotes([base, head])
        case b.TextDiff(label, lines):
            yield _text(label)
            for sign, line in lines:
                style = {"-": "red", "+": "green", " ": "dim"}[sign]
                yield _Margin(f"  {sign} ", f"  {sign} ", Text(visible(line), style))
        case b.Card(title, blocks):
            yield _text(title)
            for inner in blocks:
                yield from (
                    Padding(part, (0, 0, 0, 2), expand=False) for part in _block(inner, width - 2)
                )
        case b.Fold() | b.Chips() | b.Filter() | b.Navigation() | b.Prose() | Chart():
            pass  # parts of a page that a terminal does without
        case b.Columns(columns):
            for at, inner in enumerate(inner for column in columns for inner in column):
                yield from [""] * (at > 0)
                yield from _block(inner, width)
        case _:
            assert_never(block)


def _facts(entries: Iterable[tuple[str, b.Inline]]) -> Iterator[RenderableType]:
    labelled = [(one_line(label), value) for label, value in entries]
    widest = max((len(label) for label, _ in labelled), default=0) + 2
    yield from (
        _Margin(label.ljust(widest), " " * widest, _text(value)) for label, value in labelled
    )


def _quotes(quotes: list[b.Quote]) -> Iterator[RenderableType]:
    labels = [_text(quote.label).plain for quote in quotes]
    widest = max(6, *map(len, labels))
    for quote, label in zip(quotes, labels, strict=True):
        blank = " " * widest
        yield _Margin(f"{label.ljust(widest)} │ ", f"{blank} │ ", Text(visible(quote.text)))
        for note in filter(None, (quote.note, *quote.checks)):
            yield _Margin(f"{blank} └ ", f"{blank}   ", _text(note))


def _table(table: b.Table, width: int) -> Iterator[RenderableType]:
    rows = [[_text(cell) for cell in row] for row in table.rows]
    for cell in (cell for row in rows for cell in row):
        cell.rstrip()
    titles = [one_line(column.title) for column in table.columns]
    widths = [
        max([len(title), *(row[at].cell_len for row in rows)]) for at, title in enumerate(titles)
    ]
    # The last column may wrap. If the others do not fit, each row becomes a list, so no figure is cut.
    last = widths[-1] if table.columns[-1].numeric else min(widths[-1], 16)
    if sum(widths[:-1]) + 2 * (len(widths) - 1) + last > width:
        for at, cells in enumerate(table.rows):
            yield from [""] * (at > 0)
            yield from _facts(
                (title, cell) for title, cell in zip(titles, cells, strict=True) if cell
            )
        return
    grid = Grid(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 1, 0, 0),
        pad_edge=False,
        header_style="dim",
    )
    for at, (title, column) in enumerate(zip(titles, table.columns, strict=True)):
        wraps = at == len(titles) - 1 and not column.numeric
        grid.add_column(
            Text(title),
            justify="right" if column.numeric else "left",
            no_wrap=not wraps,
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*row)
    yield grid
