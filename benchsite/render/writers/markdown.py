"""Blocks as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import assert_never

from benchsite.render import blocks as b
from benchsite.render.chart import Chart
from benchsite.render.text import one_line, visible
from benchsite.render.writers.paths import relative

_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|[<>&]")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# What GitHub would turn into a mention, a reference, a link or an emoji, and a CI runner into a command.
_LIVE = re.compile(
    r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=:)(?=//|:|[\w+-]+:)|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)"
)
_BLOCK_START = re.compile(r"^(\s*)(?:([#=+-])|(\d+)([.)])(?=\s|$))")
_JOINER = "\u2060"
_SIGNS: dict[b.Tone, str] = {"good": "🟢 ", "bad": "🔴 ", "warn": "🟡 ", "plain": ""}


@lru_cache(maxsize=32_768)
def _escape(text: str) -> str:
    text = _LIVE.sub(_JOINER, one_line(text))
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0]) or f"\\{match[0]}", text)


def _in_html(text: str) -> str:
    return html.escape(_LIVE.sub(_JOINER, one_line(text))).replace("[", "&#91;")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max(
        [fewest, *(len(run) + 1 for run in re.findall("`+", text))] if "`" in text else [fewest]
    )


def _fence(text: str, language: str = "text") -> str:
    # A log that is given this text must not find a workflow command in it.
    text = re.sub(r"(?m)^(\s*):(?=:)|(##)(?=\[)", lambda match: match[0] + _JOINER, visible(text))
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def write_markdown(blocks: Iterable[b.Block], here: str = "") -> str:
    """`here` is the page's place in a site, for its links."""
    return _Writer(here).blocks(blocks) + "\n"


class _Writer:
    def __init__(self, here: str) -> None:
        self._here = here

    def blocks(self, blocks: Iterable[b.Block]) -> str:
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def _inline(self, inline: b.Inline) -> str:
        match inline:
            case str():
                return _escape(inline)
            case tuple():
                return "".join(map(self._inline, inline))
            case b.Code(text):
                text = one_line(text)
                if (
                    "|" in text or "##[" in text or not text.strip()
                ):  # a pipe would end a table's cell
                    return _escape(text)
                ticks, pad = _ticks(text, 1), " " * ("`" in text)
                return f"{ticks}{pad}{text}{pad}{ticks}"
            case b.Strong(content):
                return f"**{self._inline(content).strip()}**"
            case b.Muted(content) | b.Value(content):
                return self._inline(content)
            case b.Range():
                return ""
            case b.Link(content, target):
                text = self._inline(content)
                return f"[{text}]({relative(target, self._here, '.md')})" if target else text
            case b.Badge(text, tone):
                return f"{_SIGNS[tone]}{_escape(text)}"
            case _:
                assert_never(inline)

    def _line(self, inline: b.Inline) -> str:
        """Text that opens a line, where it could otherwise start a heading or a list."""
        line = self._inline(inline).strip()
        return _BLOCK_START.sub(lambda m: f"\\{m[2]}" if m[2] else f"{m[3]}\\{m[4]}", line)

    def _block(self, block: b.Block) -> str:
        match block:
            case b.Heading(level, content, anchor):
                return f"{'#' * level} {_anchor(anchor)}{self._inline(content)}"
            case b.Paragraph(content, tone):
                return f"> {self._line(content)}" if tone else self._line(content)
            case b.Bullets(entries):
                return "\n".join(f"- {self._line(entry)}" for entry in entries)
            case b.Table(columns, rows, caption):
                lines = [
                    [self._inline(b.Link(column.title, column.target)) for column in columns],
                    ["---:" if column.numeric else "---" for column in columns],
                    *(list(map(self._inline, row)) for row in rows),
                ]
                table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
                return f"**{_escape(caption)}**\n\n{table}" if caption else table
            case b.Facts(entries):
                return "\n".join(
                    f"- **{_escape(label)}:** {self._inline(value)}" for label, value in entries
                )
            case b.Quote(label, text, note, checks):
                caption = self._line((label, ": ", note) if note else (label, ":"))
                return f"{caption}\n\n{_fence(text)}" + (
                    f"\n\n{self._block(b.Bullets(checks))}" if checks else ""
                )
            case b.SideBySide(base, head):
                return self.blocks([base, head])
            case b.TextDiff(label, changed):
                text = "\n".join(f"{sign} {line}" for sign, line in changed)
                return f"{self._line(label)}\n\n{_fence(text, 'diff')}"
            case b.Card(title, blocks, anchor):
                return self.blocks([b.Heading(4, title, anchor), *blocks])
            case b.Chips(label, chips):
                return f"{self._line(label)}: {', '.join([_escape(text) for text, _ in chips])}"
            case b.Fold(summary, blocks):
                return f"<details><summary>{_in_html(summary)}</summary>\n\n{self.blocks(blocks)}\n\n</details>"
            case b.Columns(parts):
                return self.blocks(inner for part in parts for inner in part)
            case b.Navigation(_, links):
                return self._line(b.joined(links, " · "))
            case b.Prose(markdown):
                return markdown.strip()
            case Chart():
                return (
                    f"![{_escape(block.description)}]({relative('/' + block.file, self._here, '')})"
                )
            case b.Filter():
                return ""
            case _:
                assert_never(block)


def _anchor(name: str | None) -> str:
    return f'<a id="{name}"></a>' if name else ""
