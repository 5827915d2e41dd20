"""Blocks as HTML."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import assert_never

from benchsite.render import blocks as b
from benchsite.render.chart import Chart
from benchsite.render.text import escape
from benchsite.render.words import differing_words
from benchsite.render.writers.paths import relative
from benchsite.render.writers.svg import draw_range, inline_chart

_DIFF_TAGS = {"-": "del", "+": "ins", " ": "span"}
_SHADES = 6

_text = lru_cache(maxsize=32_768)(escape)
"""For short texts, which recur from page to page."""


def write_html(blocks: Iterable[b.Block], here: str) -> str:
    """`here` is the page's place in a site, for its links."""
    return _Writer(here).blocks(blocks)


def _id(anchor: str | None) -> str:
    return f' id="{anchor}"' if anchor else ""


def _data(facets: Mapping[str, str]) -> str:
    return "".join(f' data-{name}="{_text(value)}"' for name, value in facets.items())


class _Writer:
    def __init__(self, here: str) -> None:
        self._here = here

    def blocks(self, blocks: Iterable[b.Block]) -> str:
        return "\n".join(map(self._block, blocks))

    def _inline(self, inline: b.Inline) -> str:
        match inline:
            case str():
                return _text(inline)
            case tuple():
                return "".join(map(self._inline, inline))
            case b.Value(content):
                return self._inline(content)
            case b.Code(text):
                return f"<code>{_text(text)}</code>"
            case b.Link(content, target):
                text = self._inline(content)
                return (
                    f'<a href="{relative(target, self._here, ".html")}">{text}</a>'
                    if target
                    else text
                )
            case b.Strong(content):
                return f"<strong>{self._inline(content)}</strong>"
            case b.Muted(content):
                return f'<span class="muted">{self._inline(content)}</span>'
            case b.Badge(text, tone):
                return f'<span class="badge {tone}">{_text(text)}</span>'
            case b.Range():
                return draw_range(inline)
            case _:
                assert_never(inline)

    def _block(self, block: b.Block) -> str:
        match block:
            case b.Heading(level, content, anchor):
                return f"<h{level}{_id(anchor)}>{self._inline(content)}</h{level}>"
            case b.Paragraph(content, tone):
                style = f' class="callout {tone}"' if tone else ""
                return f"<p{style}>{self._inline(content)}</p>"
            case b.Bullets(entries):
                return f"<ul>{self._entries(entries)}</ul>"
            case b.Table():
                return self._table(block)
            case b.Facts(entries, prominent):
                pairs = (
                    f"<div><dt>{_text(label)}</dt><dd>{self._inline(value)}</dd></div>"
                    for label, value in entries
                )
                return f'<dl class="{"tiles" if prominent else "facts"}">{"".join(pairs)}</dl>'
            case b.Quote(label, text, note, checks):
                return self._quote(label, escape(text), note, *checks)
            case b.SideBySide(base, head):
                return self._side_by_side(base, head)
            case b.TextDiff(label, lines):
                rows = (
                    f"<{_DIFF_TAGS[sign]}>{sign} {escape(line)}</{_DIFF_TAGS[sign]}>"
                    for sign, line in lines
                )
                return f'<div class="diff">{self._quote(label, "".join(rows))}</div>'
            case b.Card(title, blocks, anchor, facets):
                link = (
                    f'<a class="permalink" href="#{anchor}" aria-label="Link to this item">#</a>'
                    if anchor
                    else ""
                )
                header = f"<header>{self._inline(title)}{link}</header>"
                return f'<article class="card"{_id(anchor)}{_data(facets)}>{header}{self.blocks(blocks)}</article>'
            case b.Chips(label, chips, facets):
                listed = "".join(
                    [f'<li id="{anchor}">{_text(text)}</li>' for text, anchor in chips]
                )
                return f'<div class="chips"{_data(facets)}><p>{self._inline(label)}</p><ul>{listed}</ul></div>'
            case b.Filter():
                return self._filter(block)
            case b.Fold(summary, blocks):
                return (
                    f"<details><summary>{_text(summary)}</summary>{self.blocks(blocks)}</details>"
                )
            case b.Columns(columns):
                return f'<div class="columns">{"".join(f"<div>{self.blocks(part)}</div>" for part in columns)}</div>'
            case b.Navigation(label, links):
                return f'<nav class="links" aria-label="{_text(label)}"><ul>{self._entries(links)}</ul></nav>'
            case b.Prose(_, html):
                return f'<div class="prose">{html}</div>'
            case Chart():
                return inline_chart(block)
            case _:
                assert_never(block)

    def _entries(self, entries: Iterable[b.Inline]) -> str:
        return "".join(f"<li>{self._inline(entry)}</li>" for entry in entries)

    def _quote(self, label: b.Inline, body: str, *notes: b.Inline) -> str:
        footer = "".join(f'<p class="note">{self._inline(note)}</p>' for note in notes if note)
        # HTML drops a line break that opens a <pre>, so it is given one to drop.
        return f'<div class="quote"><p class="label">{self._inline(label)}</p><pre>\n{body}</pre>{footer}</div>'

    def _side_by_side(self, base: b.Quote, head: b.Quote) -> str:
        halves = (
            self._quote(
                quote.label,
                "".join(
                    f"<mark>{escape(text)}</mark>" if differs else escape(text)
                    for text, differs in stretches
                ),
                quote.note,
                *quote.checks,
            )
            for quote, stretches in zip(
                (base, head), differing_words(base.text, head.text), strict=True
            )
        )
        return f'<div class="pair">{"".join(halves)}</div>'

    def _cell(self, cell: b.Inline, style: str) -> str:
        order = ""
        if isinstance(cell, b.Value) and cell.number is not None:
            order = f' data-sort="{cell.number:.12g}"'
            style += f" heat{min(_SHADES - 1, int(cell.number * _SHADES))}" if cell.shaded else ""
        opening = f'<td class="{style}"{order}>' if style else f"<td{order}>"
        return f"{opening}{self._inline(cell)}</td>"

    def _heading(self, column: b.Column) -> str:
        style = ' class="n"' if column.numeric else ""
        return f'<th scope="col"{style}>{self._inline(b.Link(column.title, column.target))}</th>'

    def _table(self, table: b.Table) -> str:
        styles = [
            "n" if column.numeric else "text" if column.wraps else "" for column in table.columns
        ]
        head = "".join(map(self._heading, table.columns))
        rows = "\n".join(f"<tr>{''.join(map(self._cell, row, styles))}</tr>" for row in table.rows)
        caption = f"<caption>{_text(table.caption)}</caption>" if table.caption else ""
        opening = (
            '<table class="sortable">' if table.sortable and len(table.rows) > 1 else "<table>"
        )
        body = f"{caption}<thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody>"
        # A region that scrolls has to be reachable by keyboard.
        return f'<div class="scroll" tabindex="0">{opening}{body}</table></div>'

    def _filter(self, block: b.Filter) -> str:
        menus = "".join(
            f'<label>{name.capitalize()} <select name="{name}"><option value="">all</option>'
            + "".join(f'<option value="{_text(value)}">{_text(value)}</option>' for value in values)
            + "</select></label>"
            for name, values in block.facets.items()
            if values
        )
        index = (
            f' data-index="{relative(f"/{block.index}", self._here, "")}"' if block.index else ""
        )
        search = '<label>Text <input type="search" name="text"></label>'
        return f'<form class="filter" hidden{index}>{menus}{search}<output aria-live="polite"></output></form>'
