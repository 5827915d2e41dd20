"""Turns a page's content into its files.

Every page is written twice, as HTML and as Markdown. Markdown cannot hold a chart, so each chart
is also written as an SVG file for the Markdown page to show.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchsite.render.blocks import Block, Link, Navigation, flatten_columns
from benchsite.render.chart import Chart
from benchsite.render.templating import Templates
from benchsite.render.text import one_line
from benchsite.render.writers.html import write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.render.writers.paths import relative_url
from benchsite.render.writers.svg import chart_file
from benchsite.site.addresses import COMPARE, FEED, HISTORY, METHOD, OVERVIEW
from benchsite.site.cache import Files

_STANDARD_MENU = (
    ("Overview", OVERVIEW),
    ("History", HISTORY),
    ("Compare", COMPARE),
    ("Method", METHOD),
)


class MenuLink(NamedTuple):
    """An entry of the site's menu, as page.html receives it."""

    title: str
    url: str
    is_current: bool


class Shell:
    """The frame that all pages share: the site's title, its menu and its footer."""

    def __init__(
        self, site_title: str, extra_menu: Sequence[tuple[str, str]], templates: Templates
    ) -> None:
        """Make the frame. Each entry of `extra_menu` is a title and a page's address."""
        self._site_title = site_title
        self._menu = [*_STANDARD_MENU, *extra_menu]
        self._templates = templates

    def page(
        self,
        address: str,
        title: str,
        content: Iterable[Block],
        former_addresses: Iterable[str] = (),
    ) -> Files:
        """Yield the name and the text of each file of the page at `address`.

        The page is written in full at each former address too. Unlike a redirect, that works in
        Markdown, and keeps the anchor and the filters of an old link.
        """
        blocks = list(content)
        for page_address in dict.fromkeys([address, *former_addresses]):
            yield f"{page_address}.html", self._html(page_address, title, blocks)
            yield f"{page_address}.md", self._markdown(page_address, blocks)
        for block in flatten_columns(blocks):
            if isinstance(block, Chart):
                image = chart_file(block, self._templates)
                for file in [block.file, *block.former_files]:
                    yield file, image

    def _html(self, address: str, title: str, blocks: Sequence[Block]) -> str:
        menu = []
        for link_title, target in self._menu:
            url = relative_url(target, address, ".html")
            menu.append(MenuLink(link_title, url, is_current=target == address))
        root = "../" * address.count("/")
        return self._templates.render_file(
            "page.html",
            title=one_line(title),
            site_title=one_line(self._site_title),
            address=address,
            root=root,
            menu=menu,
            content=write_html(blocks, address, self._templates),
            markdown_url=relative_url(address, address, ".md"),
            feed_url=root + FEED,
        )

    def _markdown(self, address: str, blocks: Sequence[Block]) -> str:
        menu = Navigation("Site", [Link(title, target) for title, target in self._menu])
        return write_markdown([menu, *blocks], address)
