"""Blocks as HTML."""

import html
from collections.abc import Iterable
from typing import assert_never

from benchsite.render import blocks as b
from benchsite.render.text import visible
from benchsite.render.writers.paths import relative


def escape(text: str) -> str:
    return html.escape(visible(text))


def write_html(blocks: Iterable[b.Block], here: str) -> str:
    """`here` is the page's place in a site, for its links."""
    return _Writer(here).blocks(blocks)


def _id(anchor: str | None) -> str:
    return f' id="{anchor}"' if anchor else ""


class _Writer:
    def __init__(self, here: str) -> None:
        self._here = here

    def blocks(self, blocks: Iterable[b.Block]) -> str:
        return "\n".join(map(self._block, blocks))

    def _inline(self, inline: b.Inline) -> str:
        match inline:
            case str():
                return escape(inline)
            case tuple():
                return "".join(map(self._inline, inline))
            case b.Code(text):
                return f"<code>{escape(text)}</code>"
            case b.Strong(content):
                return f"<strong>{self._inline(content)}</strong>"
            case b.Muted(content):
                return f'<span class="muted">{self._inline(content)}</span>'
            case b.Link(content, target):
                text = self._inline(content)
                return f'<a href="{relative(target, self._here, ".html")}">{text}</a>' if target else text
            case b.Badge(text, tone):
                return f'<span class="badge {tone}">{escape(text)}</span>'
            case _:
                assert_never(inline)

    def _block(self, block: b.Block) -> str:
        match block:
            case b.Heading(level, content, anchor):
                return f"<h{level}{_id(anchor)}>{self._inline(content)}</h{level}>"
            case b.Paragraph(content, tone):
                return (
                    f'<p class="callout {tone}">{self._inline(content)}</p>'
                    if tone
                    else f"<p>{self._inline(content)}</p>"
                )
            case b.Bullets(entries):
                return f"<ul>{''.join(f'<li>{self._inline(entry)}</li>' for entry in entries)}</ul>"
            case b.Table():
                return self._table(block)
            case b.Facts(entries):
                pairs = (
                    f"<div><dt>{escape(label)}</dt><dd>{self._inline(value)}</dd></div>" for label, value in entries
                )
                return f'<dl class="facts">{"".join(pairs)}</dl>'
            case b.Quote(label, text, note):
                return self._quote(label, escape(text), note)
            case b.SideBySide(base, head):
                return f'<div class="pair">{self.blocks([base, head])}</div>'
            case b.TextDiff(label, lines):
                tags = {"-": "del", "+": "ins", " ": "span"}
                return self._quote(label, "".join(f"<{tags[s]}>{s} {escape(line)}</{tags[s]}>" for s, line in lines))
            case b.Card(title, blocks, anchor):
                header = f"<header>{self._inline(title)}</header>"
                return f'<article class="card"{_id(anchor)}>{header}{self.blocks(blocks)}</article>'
            case _:
                assert_never(block)

    def _quote(self, label: b.Inline, body: str, note: b.Inline = "") -> str:
        footer = f'<p class="note">{self._inline(note)}</p>' if note else ""
        return f'<div class="quote"><p class="label">{self._inline(label)}</p><pre>\n{body}</pre>{footer}</div>'

    def _table(self, table: b.Table) -> str:
        classes = [' class="n"' if column.numeric else "" for column in table.columns]
        head = "".join(
            f'<th scope="col"{c}>{escape(column.title)}</th>' for column, c in zip(table.columns, classes, strict=True)
        )
        rows = "\n".join(
            f"<tr>{''.join(f'<td{c}>{self._inline(cell)}</td>' for cell, c in zip(row, classes, strict=True))}</tr>"
            for row in table.rows
        )
        body = f"<thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody>"
        return f'<div class="scroll" tabindex="0"><table>{body}</table></div>'
