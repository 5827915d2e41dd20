"""Nothing that a user or a model wrote becomes markup, a link, a formula or a command."""

import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchsite.render import blocks
from benchsite.render.writers.html import write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.render.writers.terminal import write_terminal

MARKUP_CHARACTERS = list("`|*_~#>-+=[]()!<>&\\$:@ \n\t\r")
MARKUP_FRAGMENTS = [
    "```",
    "~~~",
    "<script>",
    "</pre>",
    "<!--",
    "&lt;",
    "1. ",
    "a",
    "[x](y)",
    "[red]",
    "http://x.invalid",
    "---",
]
CONTROL_SEQUENCES = ["\x1b[31m", "\u2028", "\u202e", "::error::", "##[group]", "@team", "#12"]
PIECES = MARKUP_CHARACTERS + MARKUP_FRAGMENTS + CONTROL_SEQUENCES

hostile_text = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
github_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page(text):
    """Return blocks that hold the text in every position where a user's text can appear."""
    word = f"a{text}z"
    return [
        blocks.Heading(2, word),
        blocks.Paragraph(f"{text}z"),
        blocks.Paragraph(
            (blocks.Strong(word), " ", blocks.Link(word, "other"), " ", blocks.Badge(word)), "warn"
        ),
        blocks.Bullets([f"{text}z"]),
        blocks.Table(
            [blocks.Column(word), blocks.Column("n")],
            [[text, "1"], ["2", blocks.Code(f"a|{text}")]],
        ),
        blocks.Facts([(word, blocks.Code(word.replace("|", "").replace("##[", "")))]),
        blocks.Card(
            word, [blocks.SideBySide(blocks.Quote(word, text, word), blocks.Quote("q", text))]
        ),
        blocks.TextDiff("d", [("+", text)]),
        blocks.Fold(word, [blocks.Chips(word, [(word, "anchor")])]),
        blocks.Navigation("n", [f"{text}z", blocks.Link(word, "other")]),
    ]


def tags(html):
    """Return the opening tags of the HTML, with their attributes."""
    opening_tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: opening_tags.append((tag, attributes))
    parser.feed(html)
    return opening_tags


@pytest.mark.slow
@given(hostile_text)
def test_markup_is_the_same_whatever_the_text(text):
    assert tags(write_html(page(text), "index")) == tags(write_html(page("x"), "index"))
    assert tags(github_markdown.render(write_markdown(page(text)))) == tags(
        github_markdown.render(write_markdown(page("x")))
    )


@pytest.mark.slow
@given(hostile_text)
def test_no_line_steers_a_terminal_or_a_ci_runner(text):
    terminal = io.StringIO()
    write_terminal(page(text), terminal)
    for output in (terminal.getvalue(), write_markdown(page(text))):
        assert not set(output) & {"\x1b", "\r", "\u2028", "\u202e"}
        assert "##[" not in output
        assert not any(line.lstrip().startswith("::") for line in output.split("\n"))


@pytest.mark.parametrize(
    "trigger", ["@team", "#12", "http://x.invalid", "www.x.invalid", ":smile:"]
)
def test_markdown_mentions_and_links_nothing(trigger):
    markdown = write_markdown([blocks.Paragraph(f"see {trigger}")])
    assert trigger not in markdown
    assert markdown.replace("\u2060", "") == f"see {trigger}\n"


def test_exports_hold_no_formula_and_stay_well_formed(plain):
    plain.write(
        "suites/sums.yaml", {"items": [{"id": "=id", "prompt": "p", "checks": [{"type": "json"}]}]}
    )
    plain.server.script = lambda _: ' =HYPERLINK("x");=1\x00]]>'
    plain("run")
    (row,) = csv.DictReader(io.StringIO(plain("show", "latest", "--csv").out))
    assert (row["id"], row["output"][:4]) == ("'=id", "' =H")
    junit = ElementTree.fromstring(plain("show", "latest", "--junit").out)
    assert "HYPERLINK" in junit.find(".//failure").text
