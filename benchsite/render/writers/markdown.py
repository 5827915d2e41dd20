"""Writes the blocks of a report as GitHub's Markdown, for comments and for the site's pages."""

from collections.abc import Iterable
from typing import assert_never
from urllib.parse import quote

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
    flatten_columns,
)
from benchsite.render.chart import Chart
from benchsite.render.writers.markdown_escaping import (
    code_block,
    code_span,
    escape_inside_html_tag,
    escape_line_start,
    escape_text,
)
from benchsite.render.writers.paths import relative_url

# Markdown has no colours, so a badge starts with a coloured circle.
_BADGE_PREFIX_BY_TONE: dict[Tone, str] = {"good": "🟢 ", "bad": "🔴 ", "warn": "🟡 ", "plain": ""}

_CARD_HEADING_LEVEL = 4
# Any other punctuation in an address could end a link, or a cell of a table.
_PLAIN_IN_ADDRESS = ":/?#@&=+,;%"


def write_markdown(blocks: Iterable[Block], here: str = "") -> str:
    """Return the blocks as Markdown.

    For a page of the site, `here` is the page's path from the site's root. Links are written
    relative to it.
    """
    return _MarkdownWriter(here).blocks(blocks) + "\n"


def _details(summary: str, markdown: str) -> str:
    """Return a `<details>` element, which GitHub shows collapsed. The summary is plain text."""
    escaped_summary = escape_inside_html_tag(summary)
    return f"<details><summary>{escaped_summary}</summary>\n\n{markdown}\n\n</details>"


class _MarkdownWriter:
    """Converts the blocks of one page. Each method returns the Markdown for its argument."""

    def __init__(self, page_path: str) -> None:
        self._page_path = page_path

    def blocks(self, blocks: Iterable[Block]) -> str:
        """Return the blocks with a blank line between them, leaving out any that show nothing."""
        texts = [self._block(block) for block in blocks]
        return "\n\n".join([text for text in texts if text])

    def _inline(self, inline: Inline) -> str:
        """Return content that goes within a line. The most frequent kinds are tested first."""
        match inline:
            case str():
                return escape_text(inline)
            case tuple():
                return "".join([self._inline(part) for part in inline])
            case Value() | Muted():
                return self._inline(inline.content)
            case Link():
                return self._link(inline.content, inline.target)
            case Code():
                return code_span(inline.text)
            case ScriptLink():
                return self._inline(inline.otherwise)
            case Badge():
                return _BADGE_PREFIX_BY_TONE[inline.tone] + escape_text(inline.text)
            case Strong():
                return f"**{self._inline(inline.content).strip()}**"
            case Subline():
                return f" · {self._inline(inline.content)}"
            case OutsideLink(url):
                return f"[{escape_text(url)}]({quote(url, safe=_PLAIN_IN_ADDRESS)})"
            case Range():
                return ""  # only HTML draws it
            case _:
                assert_never(inline)

    def _link(self, content: Inline, target: str | None) -> str:
        """Return a link to a page's Markdown edition, or only the content if there is no target."""
        text = self._inline(content)
        if not target:
            return text
        url = relative_url(target, self._page_path, ".md")
        return f"[{text}]({url})"

    def _line(self, inline: Inline) -> str:
        """Return content that starts a line, where it must not be read as a heading or a list."""
        return escape_line_start(self._inline(inline).strip())

    def _block(self, block: Block) -> str:
        """Return one block, with no line break at its end."""
        match block:
            case Heading():
                return self._heading(block)
            case Paragraph(content, tone):
                line = self._line(content)
                return f"> {line}" if tone else line
            case Bullets(entries):
                return self._bullets(entries)
            case Table():
                return self._table(block)
            case BoardTable(table=table):
                return self._table(table)
            case Facts():
                return self._facts(block)
            case Quote():
                return self._quote(block)
            case SideBySide(base, head):
                return self.blocks([base, head])
            case TextDiff():
                return self._text_diff(block)
            case Card(title, blocks, anchor):
                return self.blocks([Heading(_CARD_HEADING_LEVEL, title, anchor), *blocks])
            case Chips(label, chips):
                names = ", ".join([escape_text(name) for name, _anchor in chips])
                return f"{self._line(label)}: {names}"
            case FailureGroup():
                return self._failure_group(block)
            case Fold():
                return self._fold(block)
            case Columns():
                return self.blocks(flatten_columns([block]))
            case Navigation(links=links):
                texts = [self._inline(link) for link in links]
                return escape_line_start(" · ".join([text for text in texts if text]))
            case Prose(markdown) | Prerendered(markdown):
                return markdown.strip()
            case Chart():
                return self._chart(block)
            case Filter() | BrowserView():
                return ""  # they need JavaScript
            case _:
                assert_never(block)

    def _heading(self, heading: Heading) -> str:
        marker = "#" * heading.level
        anchor = f'<a id="{heading.anchor}"></a>' if heading.anchor else ""
        return f"{marker} {anchor}{self._inline(heading.content)}"

    def _bullets(self, entries: Iterable[Inline]) -> str:
        return "\n".join([f"- {self._line(entry)}" for entry in entries])

    def _table(self, table: Table) -> str:
        """Return the table, after its caption in bold if it has one."""
        titles = [self._link(column.title, column.target) for column in table.columns]
        alignments = ["---:" if column.numeric else "---" for column in table.columns]
        rows = [titles, alignments]
        for row in table.rows:
            rows.append([self._inline(cell) for cell in row])
        text = "\n".join([f"| {' | '.join(cells)} |" for cells in rows])
        if table.caption:
            return f"**{escape_text(table.caption)}**\n\n{text}"
        return text

    def _facts(self, facts: Facts) -> str:
        """Return the facts as a bulleted list, with each label in bold."""
        lines = []
        for label, value in facts.entries:
            lines.append(f"- **{escape_text(label)}:** {self._inline(value)}")
        return "\n".join(lines)

    def _quote(self, quote: Quote) -> str:
        """Return the quote's label and note, its text in a code block, and its check results."""
        caption: Inline = (quote.label, ": ", quote.note) if quote.note else (quote.label, ":")
        body = code_block(quote.text)
        if self._page_path and quote.fold_label:
            body = _details(quote.fold_label, body)
        text = f"{self._line(caption)}\n\n{body}"
        if quote.checks:
            text += f"\n\n{self._bullets(quote.checks)}"
        return text

    def _text_diff(self, diff: TextDiff) -> str:
        """Return the diff's label, and its lines in a code block that GitHub colours."""
        text = "\n".join([f"{sign} {line}" for sign, line in diff.lines])
        return f"{self._line(diff.label)}\n\n{code_block(text, language='diff')}"

    def _failure_group(self, group: FailureGroup) -> str:
        """Return the group's reason and count, and then its entries."""
        title = f"{self._line(group.label)} ({len(group.entries):,})"
        contents = [entry.content for entry in group.entries]
        if group.is_compact:
            return f"{title}: {', '.join(map(self._inline, contents))}"
        bullets = self._bullets(contents)
        body = bullets if group.is_open else _details("Show the items", bullets)
        return f"{title}\n\n{body}"

    def _fold(self, fold: Fold) -> str:
        return _details(fold.summary, self.blocks(fold.blocks))

    def _chart(self, chart: Chart) -> str:
        """Return an image that shows the chart's SVG file, which the site writes separately."""
        url = relative_url(f"/{chart.file}", self._page_path, "")
        return f"![{escape_text(chart.description)}]({url})"
