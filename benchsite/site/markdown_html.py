"""Converts Markdown to HTML that is safe to put in a page, using markdown-it.

Parsing and rendering are separate steps, so that the caller can change links in between. An image
whose token has "show_as_link" in its `meta` is rendered as a link to the image.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

# With "html" off, raw HTML in the input is escaped. That is what makes the output safe.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_RENDERER = RendererHTML()

# Anything but letters, digits, underscores, spaces and hyphens.
_PUNCTUATION = re.compile(r"[^\w -]")


def parse(markdown: str) -> list[Token]:
    """Return markdown-it's tokens for a text."""
    return _PARSER.parse(markdown)


def render(tokens: list[Token]) -> str:
    """Return the HTML of some tokens, with ids on headings and a scrolling box around tables."""
    output_tokens = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            heading_text = tokens[index + 1].content
            token.attrSet("id", _heading_anchor(heading_text))
        if token.children:
            token.children = _replace_marked_images(token.children)

        if token.type == "table_open":
            # `tabindex` lets a keyboard scroll the box.
            attributes: dict[str, str | int | float] = {"class": "scroll", "tabindex": "0"}
            output_tokens.append(Token("div_open", "div", 1, attrs=attributes))
        output_tokens.append(token)
        if token.type == "table_close":
            output_tokens.append(Token("div_close", "div", -1))
    return _RENDERER.render(output_tokens, _PARSER.options, {})


def _heading_anchor(text: str) -> str:
    """Return the id that GitHub gives a heading, so that a link works in HTML and in Markdown."""
    return _PUNCTUATION.sub("", text.lower()).replace(" ", "-")


def _replace_marked_images(tokens: list[Token]) -> list[Token]:
    """Return a line's tokens, with a link in place of each image that is marked "show_as_link"."""
    output_tokens = []
    for token in tokens:
        if not token.meta.get("show_as_link"):
            output_tokens.append(token)
            continue
        url = str(token.attrs["src"])
        description = _RENDERER.renderInlineAsText(token.children, _PARSER.options, {})
        output_tokens.append(Token("link_open", "a", 1, attrs={"href": url}))
        output_tokens.append(Token("text", "", 0, content=description or url))
        output_tokens.append(Token("link_close", "a", -1))
    return output_tokens
