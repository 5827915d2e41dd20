"""Nothing that a user or a model wrote becomes markup, a link, a formula or a command."""

import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchsite.render import blocks as b
from benchsite.render.writers.html import write_html
from benchsite.render.writers.markdown import write_markdown
from benchsite.render.writers.terminal import write_terminal

PIECES = [
    *"`|*_~#>-+=[]()!<>&\\$:@ \n\t\r",
    *(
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
    ),
    *("\x1b[31m", "\u2028", "\u202e", "::error::", "##[group]", "@team", "#12"),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
gfm = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page(text):
    word = f"a{text}z"
    return [
        b.Heading(2, word),
        b.Paragraph(f"{text}z"),
        b.Paragraph((b.Strong(word), " ", b.Link(word, "other"), " ", b.Badge(word)), "warn"),
        b.Bullets([f"{text}z"]),
        b.Table([b.Column(word), b.Column("n")], [[text, "1"], ["2", b.Code(f"a|{text}")]]),
        b.Facts([(word, b.Code(word.replace("|", "").replace("##[", "")))]),
        b.Card(word, [b.SideBySide(b.Quote(word, text, word), b.Quote("q", text))]),
        b.TextDiff("d", [("+", text)]),
        b.Fold(word, [b.Chips(word, [(word, "anchor")])]),
        b.Navigation("n", [f"{text}z", b.Link(word, "other")]),
    ]


def tags(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, attributes))
    parser.feed(html)
    return found


@given(hostile)
def test_markup_is_the_same_whatever_the_text(text):
    assert tags(write_html(page(text), "index")) == tags(write_html(page("x"), "index"))
    assert tags(gfm.render(write_markdown(page(text)))) == tags(
        gfm.render(write_markdown(page("x")))
    )


@given(hostile)
def test_no_line_steers_a_terminal_or_a_ci_runner(text):
    terminal = io.StringIO()
    write_terminal(page(text), terminal)
    for output in (terminal.getvalue(), write_markdown(page(text))):
        assert not set(output) & {"\x1b", "\r", "\u2028", "\u202e"}
        assert "##[" not in output
        assert not any(line.lstrip().startswith("::") for line in output.split("\n"))


@pytest.mark.parametrize("live", ["@team", "#12", "http://x.invalid", "www.x.invalid", ":smile:"])
def test_markdown_mentions_and_links_nothing(live):
    written = write_markdown([b.Paragraph(f"see {live}")])
    assert live not in written
    assert written.replace("\u2060", "") == f"see {live}\n"


def test_exports_hold_no_formula_and_stay_well_formed(plain):
    plain.write(
        "suites/sums.yaml", {"items": [{"id": "=id", "prompt": "p", "checks": [{"type": "json"}]}]}
    )
    plain.server.script = lambda _: ' =HYPERLINK("x");=1\x00]]>'
    plain("run")
    (row,) = csv.DictReader(io.StringIO(plain("show", "latest", "--csv").out))
    assert (row["id"], row["output"][:4]) == ("'=id", "' =H")
    assert (
        "HYPERLINK"
        in ElementTree.fromstring(plain("show", "latest", "--junit").out).find(".//failure").text
    )
