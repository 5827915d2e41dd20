"""The two pages that the browser draws: the comparison of any pair, and an item's history.

Their own text is for readers who have no JavaScript, or who read the Markdown edition.
"""

from collections.abc import Iterator

from benchsite.render.blocks import (
    Block,
    BrowserView,
    Bullets,
    Code,
    Heading,
    Link,
    Paragraph,
    with_code_spans,
)
from benchsite.site.addresses import HISTORY

_WITHOUT_JAVASCRIPT = "Without JavaScript, or in a terminal"


def compare_content() -> Iterator[Block]:
    """Yield the blocks of the page that compares any two commits, tags, runs or models."""
    yield Heading(1, "Compare")
    yield BrowserView("compare")
    yield Heading(2, _WITHOUT_JAVASCRIPT)
    yield Paragraph(
        (
            Link("History", HISTORY),
            " has the diff of each commit, and a suite's page has the diffs between its models. ",
            "In a clone of the project, these commands give any other:",
        )
    )
    yield Bullets(
        [
            (Code("benchsite diff BASE HEAD"), " compares two commits, tags or runs."),
            (Code("benchsite compare BASE_MODEL MODEL --at COMMIT"), " compares two models."),
        ]
    )


def item_content() -> Iterator[Block]:
    """Yield the blocks of the page that follows one item across models and commits."""
    yield Heading(1, "Item")
    yield BrowserView("item")
    yield Heading(2, _WITHOUT_JAVASCRIPT)
    yield Paragraph(
        with_code_spans(
            "In a clone of the project, `benchsite item SUITE ID` shows an item's prompt, each "
            "model's latest answer, and the commit at which the item began to fail."
        )
    )
