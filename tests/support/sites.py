"""Reads a built site."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    """An HTML page, or a Markdown one as GitHub would show it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self._text = [], set(), [], []
        text = path.read_text(encoding="utf-8")
        self.feed(GFM.render(text) if path.suffix == ".md" else text)

    @property
    def text(self):
        return " ".join("".join(self._text).replace("\u2060", "").split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        self.ids.add(attributes.get("id"))
        self.links += [
            attributes[name] for name in ("href", "src", "data-index") if name in attributes
        ]
        self._text.append(" " * (tag in ("td", "th", "li", "dt", "dd", "p", "pre")))

    def handle_data(self, data):
        self._text.append(data)


def broken_links(folder):
    """Those that lead nowhere, or outside the folder."""
    pages = {
        path.resolve(): Page(path) for path in folder.rglob("*") if path.suffix in (".html", ".md")
    }
    broken = []
    for path, page in pages.items():
        for link in page.links:
            parts = urlsplit(link)
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            inside = (
                not parts.scheme and target.is_relative_to(folder.resolve()) and target.is_file()
            )
            if not inside or (parts.fragment and parts.fragment not in pages[target].ids):
                broken.append(f"{path.name}: {link}")
    return broken


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
