"""A page's files: its HTML, its Markdown twin, and the charts that the twin shows."""

from collections.abc import Iterable, Sequence

from benchsite.render.blocks import Block, Link, Navigation, unfolded
from benchsite.render.chart import Chart
from benchsite.render.text import escape, one_line
from benchsite.render.writers.html import write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.render.writers.paths import relative
from benchsite.render.writers.svg import chart_file
from benchsite.site.addresses import FEED, HISTORY, METHOD, OVERVIEW
from benchsite.site.cache import Files

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="{root}assets/icon.svg">
<link rel="stylesheet" href="{root}assets/site.css">
<link rel="alternate" type="application/atom+xml" title="Regressions and improvements" href="{root}{feed}">
<script defer src="{root}assets/site.js"></script>
</head>
<body>
<a class="skip" href="#content">Skip to content</a>
<header class="masthead"><div><a class="brand" href="{root}index.html">{site}</a>
<nav aria-label="Site">{menu}</nav></div></header>
<main id="content">
{content}
</main>
<footer><div>Made with benchsite · <a href="{name}.md">This page in Markdown</a> ·
<a href="{root}{feed}">Feed</a></div></footer>
</body>
</html>
"""


class Shell:
    def __init__(self, title: str, more: Sequence[tuple[str, str]]) -> None:
        """`more` join the menu, each a title and a page."""
        self._title = title
        self._menu = [("Overview", OVERVIEW), ("History", HISTORY), ("Method", METHOD), *more]

    def page(self, here: str, title: str, content: Iterable[Block]) -> Files:
        blocks = list(content)
        current = ' aria-current="page"'
        menu = "".join(
            f'<a href="{relative(page, here, ".html")}"{current * (page == here)}>{escape(name)}</a>'
            for name, page in self._menu
        )
        html = _PAGE.format(
            title=escape(one_line(title if title == self._title else f"{title} · {self._title}")),
            site=escape(self._title),
            root="../" * here.count("/"),
            name=here.rpartition("/")[2],
            feed=FEED,
            menu=menu,
            content=write_html(blocks, here),
        )
        yield f"{here}.html", html
        navigation = Navigation("Site", [Link(name, page) for name, page in self._menu])
        yield f"{here}.md", write_markdown([navigation, *blocks], here)
        yield from (
            (chart.file, chart_file(chart))
            for chart in unfolded(blocks)
            if isinstance(chart, Chart)
        )
