"""Markdown that the user wrote: descriptions, and pages of their own."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from benchsite.records.names import safe_name
from benchsite.render.blocks import Prose
from benchsite.render.writers.paths import relative
from benchsite.site.source import OwnPage

if TYPE_CHECKING:
    from markdown_it.token import Token

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def own_page_address(page: OwnPage) -> str:
    return f"pages/{safe_name(posixpath.splitext(page.path)[0].removeprefix('docs/'))}"


def own_page_title(page: OwnPage) -> str:
    heading = re.match(r"\s*# +(.+)", page.markdown)
    return (
        heading[1].strip("# ") if heading else posixpath.splitext(posixpath.basename(page.path))[0]
    )


class ProseReader:
    """Raw HTML stays text. An image from elsewhere becomes a link, since a site makes no outside request."""

    def __init__(
        self, own_pages: Sequence[OwnPage], read_file: Callable[[str], bytes | None]
    ) -> None:
        self._pages = {page.path: own_page_address(page) for page in own_pages}
        self._read_file = read_file
        self.images: dict[str, bytes] = {}
        """The project's images that pages show, by their place in the site."""
        self.warnings: dict[str, None] = {}

    def read(self, markdown: str, source: str, here: str) -> Prose:
        """`source` is the file that holds the text, from the project's folder. `here` is the page that shows it."""
        from markdown_it import MarkdownIt

        parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        tokens = parser.parse(markdown)
        for at, token in enumerate(tokens):
            if (
                token.type == "heading_open"
            ):  # as GitHub does, so that a link to a section works in both editions
                token.attrSet(
                    "id", re.sub(r"[^\w -]", "", tokens[at + 1].content.lower()).replace(" ", "-")
                )
            for child in token.children or []:
                if child.type in ("link_open", "image"):
                    markdown = self._redirect(child, markdown, source, here)
        html = parser.renderer.render(tokens, parser.options, {})
        html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace(
            "</table>", "</table></div>"
        )
        return Prose(
            markdown, re.sub(r'<img data-outside="([^"]*)" alt="([^"]*)"[^>]*>', _as_link, html)
        )

    def _redirect(self, token: "Token", markdown: str, source: str, here: str) -> str:
        """Points a link or an image at its place in the site. Gives the Markdown, changed likewise."""
        attribute = "src" if token.type == "image" else "href"
        written = str(token.attrs[attribute])
        parts = urlsplit(written)
        if parts.scheme or parts.netloc or not parts.path:
            if token.type == "image" and parts.scheme != "data":
                token.attrs = {"data-outside": written, "alt": ""}
            return markdown
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(parts.path)))
        target = self._target(path, parts.fragment)
        spellings = "|".join(map(re.escape, (written, unquote(written))))
        if target is None:
            self.warnings[
                f'{source}: "{written}" is not in the site. List it under `pages:`, or use its full address.'
            ] = None
            token.attrs = {"alt": ""} if token.type == "image" else {}
            return re.sub(rf"!?\[([^\]]*)\]\(<?(?:{spellings})>?(?: [^)]*)?\)", r"\1", markdown)
        token.attrs[attribute] = relative(target, here, ".html")
        return re.sub(
            rf"(?m)(\]\(<?|\]: +)(?:{spellings})(?=[)>\s]|$)",
            rf"\g<1>{relative(target, here, '.md')}",
            markdown,
        )

    def _target(self, path: str, anchor: str) -> str | None:
        if path in self._pages:
            return self._pages[path] + (f"#{anchor}" if anchor else "")
        stem, suffix = posixpath.splitext(path)
        if suffix.lower() in _IMAGES and (content := self._read_file(path)) is not None:
            name = f"images/{safe_name(stem)}{suffix.lower()}"
            self.images[name] = content
            return f"/{name}"
        return None


def _as_link(image: re.Match[str]) -> str:
    return f'<a href="{image[1]}">{image[2] or image[1]}</a>'
