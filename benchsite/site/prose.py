"""Renders the Markdown that users write: descriptions, and the files under `pages:`.

Raw HTML in it is shown as text. Relative links and images are pointed at their places in the site.
An image from another site becomes a link, because a page must make no outside request.
"""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from benchsite.records.names import safe_name
from benchsite.render.blocks import Prose
from benchsite.render.writers.paths import relative_url
from benchsite.site.source import UserPage

if TYPE_CHECKING:
    from markdown_it.token import Token

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
# A top-level heading at the very start of a file, such as "# About us".
_OPENING_HEADING = re.compile(r"\s*# +(.+)")


def user_page_address(page: UserPage) -> str:
    """Return where a user's page is in the site: "docs/about.md" is at "pages/about"."""
    stem, _ = posixpath.splitext(page.path)
    return f"pages/{safe_name(stem.removeprefix('docs/'))}"


def user_page_title(page: UserPage) -> str:
    """Return the heading that a page starts with, or else its file's name without the suffix."""
    heading = _OPENING_HEADING.match(page.markdown)
    if heading:
        return heading[1].strip("# ")
    stem, _ = posixpath.splitext(posixpath.basename(page.path))
    return stem


class ProseRenderer:
    """Renders Markdown for the site, and collects the images and broken links that it finds."""

    def __init__(
        self, user_pages: Sequence[UserPage], read_file: Callable[[str], bytes | None]
    ) -> None:
        """`read_file` returns a file inside the project, or None if there is no such file."""
        self._address_by_path = {page.path: user_page_address(page) for page in user_pages}
        self._read_file = read_file
        self.images: dict[str, bytes] = {}
        """These are the images to copy into the site, by their paths there."""
        self.warnings: list[str] = []

    def render(self, markdown: str, source_file: str, address: str) -> Prose:
        """Return a text for both the HTML and the Markdown edition of the page at `address`.

        `source_file` is the path, from the project's folder, of the file that holds the text.
        Relative links in the text start from there.
        """
        # markdown-it is slow to import, and many rebuilds have no Markdown to render.
        from benchsite.site import markdown_html

        tokens = markdown_html.parse(markdown)
        for token in tokens:
            for child in token.children or []:
                if child.type in ("link_open", "image"):
                    markdown = self._redirect(child, markdown, source_file, address)
        return Prose(markdown, markdown_html.render(tokens))

    def _redirect(self, token: "Token", markdown: str, source_file: str, address: str) -> str:
        """Point a link or an image at its place in the site, or disable it if it has none.

        The token, from which the HTML is made, is changed in place. The Markdown is returned with
        the same change.
        """
        is_image = token.type == "image"
        attribute = "src" if is_image else "href"
        url = str(token.attrs[attribute])
        url_parts = urlsplit(url)
        if url_parts.scheme or url_parts.netloc or not url_parts.path:
            if is_image and url_parts.scheme != "data":
                token.meta["show_as_link"] = True
            return markdown

        path = posixpath.join(posixpath.dirname(source_file), unquote(url_parts.path))
        target = self._find_target(posixpath.normpath(path), url_parts.fragment)
        if target is None:
            self._warn_of_broken_link(source_file, url)
            token.attrs = {"alt": ""} if is_image else {}
            return _remove_links(markdown, url)
        token.attrs[attribute] = relative_url(target, address, ".html")
        return _replace_url(markdown, url, relative_url(target, address, ".md"))

    def _find_target(self, path: str, anchor: str) -> str | None:
        """Return where a project's file is in the site, or None. An image is noted for copying."""
        if path in self._address_by_path:
            address = self._address_by_path[path]
            return f"{address}#{anchor}" if anchor else address

        stem, suffix = posixpath.splitext(path)
        if suffix.lower() not in _IMAGE_SUFFIXES:
            return None
        content = self._read_file(path)
        if content is None:
            return None
        name = f"images/{safe_name(stem)}{suffix.lower()}"
        self.images[name] = content
        return f"/{name}"

    def _warn_of_broken_link(self, source_file: str, url: str) -> None:
        warning = (
            f'{source_file}: "{url}" is not in the site, so the link to it was removed. '
            "List the file under `pages:` in benchsite.yaml, or link to its full URL."
        )
        if warning not in self.warnings:
            self.warnings.append(warning)


def _url_pattern(url: str) -> str:
    """Return a regular expression for a URL, whether or not its author percent-encoded it."""
    return f"(?:{re.escape(url)}|{re.escape(unquote(url))})"


def _remove_links(markdown: str, url: str) -> str:
    """Return the Markdown with each link or image that leads to `url` replaced by its text."""
    # This matches [text](url) or ![text](url), with optional <> around the URL and a title after.
    link = rf"!?\[([^\]]*)\]\(<?{_url_pattern(url)}>?(?: [^)]*)?\)"
    return re.sub(link, r"\1", markdown)


def _replace_url(markdown: str, old_url: str, new_url: str) -> str:
    """Return the Markdown with each link or image that leads to `old_url` led to `new_url`."""
    # This matches the URL in [text](url), [text](<url>) or a definition, "[name]: url".
    link_target = rf"(?m)(\]\(<?|\]: +){_url_pattern(old_url)}(?=[)>\s]|$)"
    return re.sub(link_target, lambda match: match[1] + new_url, markdown)
