"""Renders a report as HTML.

A report is a list of blocks (headings, tables, cards and so on), whose text is made of inline
pieces (plain text, links, badges and so on). Each kind has a template. This module walks the
report, turns each part into plain variables, and renders the parts from the inside out.

The walk is done here, and not with macros in the templates, because a call inside Jinja's sandbox
is slow and a site has hundreds of thousands of parts. Short parts recur, so their HTML is cached.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, assert_never

from markupsafe import Markup, escape

from benchsite.render.blocks import (
    Badge,
    Block,
    BoardTable,
    BrowserView,
    Bullets,
    Card,
    Chips,
    Code,
    Column,
    Columns,
    Facts,
    FailedItem,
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
    Value,
)
from benchsite.render.chart import Chart
from benchsite.render.templating import BUILT_IN_TEMPLATES, Templates
from benchsite.render.text import escape_control_characters
from benchsite.render.words import differing_words
from benchsite.render.writers.board_controls import board_controls
from benchsite.render.writers.paths import relative_url
from benchsite.render.writers.svg import draw_range, inline_chart

_HEAT_MAP_SHADES = 6
"""site.css has this many shades, as the classes heat0, heat1 and so on."""
_MAX_CACHED_TEXTS = 32_768
_MAX_CACHED_QUOTE_CHARACTERS = 400
"""A longer prompt or answer is rendered each time, so that the cache stays small."""


class TableColumn(NamedTuple):
    """A column as table.html receives it."""

    heading: Markup
    is_numeric: bool


class TableCell(NamedTuple):
    """A cell as table.html receives it."""

    content: Markup
    classes: str
    sort_key: str


class Fact(NamedTuple):
    """A labelled value as facts.html receives it."""

    label: str
    value: Markup


class ComparedAnswer(NamedTuple):
    """One of the two answers that side_by_side.html receives."""

    label: Markup
    pieces: list[tuple[str, bool]]
    notes: tuple[Markup, ...]


def write_html(
    blocks: Iterable[Block], current_page: str, templates: Templates = BUILT_IN_TEMPLATES
) -> Markup:
    """Return the HTML of some blocks, with links that are relative to `current_page`."""
    return _HtmlWriter(current_page, templates).blocks(blocks)


@lru_cache(maxsize=_MAX_CACHED_TEXTS)
def _escape_text(text: str) -> Markup:
    """Return plain text as HTML, exactly as a template would print it."""
    return escape(escape_control_characters(text))


def _concatenate(fragments: list[Markup], separator: str = "") -> Markup:
    """Join fragments that are already HTML. `Markup.join` is slower, as it checks each again."""
    return Markup(separator.join(fragments))


class _HtmlWriter:
    """Renders the blocks of one page."""

    def __init__(self, current_page: str, templates: Templates) -> None:
        self._current_page = current_page
        self._templates = templates
        self._render = templates.render
        self._render_cached = templates.render_cached

    def blocks(self, blocks: Iterable[Block]) -> Markup:
        """Return the HTML of some blocks, each starting on a new line."""
        return _concatenate([self._block(block) for block in blocks], "\n")

    def _block(self, block: Block) -> Markup:
        """Return the HTML of one block. The most frequent kinds are tested first."""
        match block:
            case Quote():
                return self._quote(block)
            case Card():
                return self._card(block)
            case Bullets():
                return self._render_cached("bullets.html", entries=self._inlines(block.entries))
            case Fold():
                content = self.blocks(block.blocks)
                return self._render(
                    "fold.html",
                    summary=block.summary,
                    content=content,
                    is_searched=block.is_searched,
                )
            case Paragraph():
                content = self._inline(block.content)
                return self._render("paragraph.html", content=content, tone=block.tone)
            case Heading():
                content = self._inline(block.content)
                return self._render_cached(
                    "heading.html", level=block.level, content=content, anchor=block.anchor
                )
            case Chips():
                return self._chips(block)
            case FailureGroup():
                return self._failure_group(block)
            case Table():
                return self._table(block)
            case BoardTable():
                return self._board(block)
            case Facts():
                facts = [Fact(label, self._inline(value)) for label, value in block.entries]
                return self._render("facts.html", facts=facts, prominent=block.prominent)
            case SideBySide():
                return self._side_by_side(block)
            case TextDiff():
                label = self._inline(block.label)
                return self._render("text_diff.html", label=label, lines=block.lines)
            case Filter():
                return self._filter(block)
            case BrowserView():
                return self._render(f"{block.name}.html")
            case Columns():
                columns = [self.blocks(column) for column in block.columns]
                return self._render("columns.html", columns=columns)
            case Navigation():
                links = self._inlines(block.links)
                return self._render("navigation.html", label=block.label, links=links)
            case Prerendered():
                return Markup(block.html)
            case Prose():
                # This HTML comes from markdown-it, which escapes any raw HTML in its input.
                return self._render("prose.html", content=Markup(block.html))
            case Chart():
                return inline_chart(block, self._current_page, self._templates)
            case _:
                assert_never(block)

    def _inline(self, inline: Inline) -> Markup:
        """Return the HTML of a piece of a line."""
        match inline:
            case str():
                return _escape_text(inline)
            case tuple():
                return _concatenate([self._inline(piece) for piece in inline])
            case Link() | ScriptLink():
                return self._link(inline.content, inline.target)
            case Value():
                return self._inline(inline.content)
            case Badge():
                return self._render_cached("badge.html", text=inline.text, tone=inline.tone)
            case Code():
                return self._render_cached("code.html", text=inline.text)
            case Strong():
                return self._render_cached("strong.html", content=self._inline(inline.content))
            case Muted():
                return self._render_cached("muted.html", content=self._inline(inline.content))
            case Subline():
                return self._render_cached("subline.html", content=self._inline(inline.content))
            case OutsideLink():
                return self._render("outside_link.html", url=inline.url)
            case Range():
                return draw_range(inline, self._templates)
            case _:
                assert_never(inline)

    def _inlines(self, inlines: Iterable[Inline]) -> tuple[Markup, ...]:
        return tuple([self._inline(inline) for inline in inlines])

    def _link(self, text: Inline, target: str | None) -> Markup:
        """Return the HTML of a link, or only its text if it has no target."""
        content = self._inline(text)
        if not target:
            return content
        url = relative_url(target, self._current_page, ".html")
        return self._render_cached("link.html", content=content, url=url)

    def _quote(self, quote: Quote) -> Markup:
        is_short = len(quote.text) <= _MAX_CACHED_QUOTE_CHARACTERS
        render = self._render_cached if is_short else self._render
        label = self._inline(quote.label)
        notes = self._notes(quote)
        return render(
            "quote.html", label=label, text=quote.text, notes=notes, fold_label=quote.fold_label
        )

    def _notes(self, quote: Quote) -> tuple[Markup, ...]:
        """Return the lines below a quote: its note, and then the results of its checks."""
        if not quote.note and not quote.checks:
            return ()
        notes = [quote.note, *quote.checks]
        return self._inlines(note for note in notes if note)

    def _side_by_side(self, pair: SideBySide) -> Markup:
        base_pieces, head_pieces = differing_words(pair.base.text, pair.head.text)
        answers = [
            ComparedAnswer(self._inline(pair.base.label), base_pieces, self._notes(pair.base)),
            ComparedAnswer(self._inline(pair.head.label), head_pieces, self._notes(pair.head)),
        ]
        fold_labels = [pair.base.fold_label, pair.head.fold_label]
        return self._render("side_by_side.html", answers=answers, fold_labels=fold_labels)

    def _card(self, card: Card) -> Markup:
        return self._render(
            "card.html",
            title=self._inline(card.title),
            content=self.blocks(card.blocks),
            anchor=card.anchor,
            facets=list(card.facets.items()),
        )

    def _chips(self, block: Chips) -> Markup:
        # Every run of a suite lists the same ids, so each chip is rendered once for the whole site.
        chips = self._templates.render_each("chip.html", ("text", "anchor"), block.entries)
        return self._render(
            "chips.html",
            label=self._inline(block.label),
            chips=chips,
            facets=list(block.facets.items()),
        )

    def _failure_group(self, group: FailureGroup) -> Markup:
        rows = []
        for content, facets, anchor in group.entries:
            # The template escapes plain text by itself, and most entries are no more than that.
            rows.append(
                (content if type(content) is str else self._inline(content), facets, anchor)
            )
        entries = self._templates.render_each("failure.html", FailedItem._fields, rows)
        return self._render(
            "failures.html",
            label=self._inline(group.label),
            count=f"{len(rows):,}",
            entries=entries,
            facets=list(group.facets.items()),
            is_open=group.is_open,
            is_compact=group.is_compact,
        )

    def _filter(self, block: Filter) -> Markup:
        menus = [(name, list(values)) for name, values in block.facets.items() if values]
        index_url = None
        if block.index:
            index_url = relative_url(f"/{block.index}", self._current_page, "")
        item_url = None
        if block.item_page:
            item_url = relative_url(block.item_page, self._current_page, ".html")
        return self._render("filter.html", menus=menus, index_url=index_url, item_url=item_url)

    def _board(self, board: BoardTable) -> Markup:
        controls = board_controls(board)
        return self._render("board.html", table=self._table(board.table), **controls._asdict())

    def _table(self, table: Table) -> Markup:
        columns = []
        for column in table.columns:
            columns.append(TableColumn(self._link(column.title, column.target), column.numeric))
        column_classes = [_column_class(column) for column in table.columns]
        rows = [list(map(self._cell, row, column_classes)) for row in table.rows]
        return self._render(
            "table.html",
            caption=table.caption,
            sortable=table.sortable and len(rows) > 1,
            columns=columns,
            lowest_first=[column.lowest_first for column in table.columns],
            rows=rows,
        )

    def _cell(self, cell: Inline, column_class: str) -> TableCell:
        """Return a table's cell. One that holds a number gets a sort key, and may be shaded."""
        classes = column_class
        sort_key = ""
        if isinstance(cell, Value) and cell.number is not None:
            sort_key = f"{cell.number:.12g}"
            if cell.shaded:
                lightest, darkest = cell.shade_scale
                depth = (cell.number - lightest) / (darkest - lightest)
                shade = min(_HEAT_MAP_SHADES - 1, int(depth * _HEAT_MAP_SHADES))
                classes += f" heat{shade}"
        return TableCell(self._inline(cell), classes, sort_key)


def _column_class(column: Column) -> str:
    """Return the CSS class of a column's cells: "n" aligns numbers, and "text" lets lines wrap."""
    if column.numeric:
        return "n"
    if column.wraps:
        return "text"
    return ""
