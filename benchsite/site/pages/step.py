"""The page that shows the leaderboards as they were at a past commit.

A commit that added runs is called a *step*. It also has a page for its diff, and the two pages
share the header that is built here.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchsite.analysis.capabilities import Matrix
from benchsite.analysis.leaderboard import Board
from benchsite.records.names import short_commit
from benchsite.records.run_set import Step
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Code,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    join_inline,
)
from benchsite.render.views.capabilities import matrix_view
from benchsite.site.addresses import diff_address, past_leaderboards_address
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.tables import leaderboard_tables
from benchsite.site.timeline import TimelineEntry


class Neighbours(NamedTuple):
    """The steps just before and just after a step. Either is None at an end of the history."""

    previous: Step | None
    next: Step | None


def past_leaderboards_page(
    entry: TimelineEntry,
    neighbours: Neighbours,
    boards: Sequence[Board],
    capabilities: Matrix,
    context: Context,
) -> Files:
    """Return the files of the page with a step's leaderboards and capabilities."""
    blocks = list(step_header(entry, neighbours, is_diff_page=False))
    for board in boards:
        suite_link = Link(context.suite_title(board.suite), context.links.suite(board.suite))
        blocks.append(Heading(2, suite_link))
        blocks.extend(leaderboard_tables(board, context, brief=True))
    if capabilities:
        blocks.append(Heading(2, "Capabilities"))
        blocks.extend(matrix_view(capabilities, context.detail()))
    address = past_leaderboards_address(entry.step.id)
    return context.shell.page(address, f"Leaderboards at {entry.title}", blocks)


def step_header(
    entry: TimelineEntry, neighbours: Neighbours, *, is_diff_page: bool
) -> Iterator[Block]:
    """Yield a step's title, its commit and time, and links to its other page and its neighbours."""
    step = entry.step
    yield Heading(1, entry.title)

    facts: list[Inline] = []
    if entry.commit:
        facts.append(commit_code(entry.commit))
    if step.commit and step.commit != entry.commit:
        facts.append(("results added in ", commit_code(step.commit)))
    facts.append(figures.date_and_time(step.time))
    if entry.title != step.subject:
        facts.append(step.subject)
    yield Paragraph(Muted(join_inline(facts, " · ")))

    # "Previous" and "Next" lead to the same kind of page as this one.
    if is_diff_page:
        neighbour_address = diff_address
        other_page = Link("Leaderboards at this commit", past_leaderboards_address(step.id))
    else:
        neighbour_address = past_leaderboards_address
        other_page = Link("What changed", diff_address(step.id))
    links = []
    if neighbours.previous:
        links.append(Link("← Previous", neighbour_address(neighbours.previous.id)))
    links.append(other_page)
    if neighbours.next:
        links.append(Link("Next →", neighbour_address(neighbours.next.id)))
    yield Navigation("This commit", links)


def commit_code(commit: str) -> Code:
    """Return a commit's id, abbreviated as git does."""
    return Code(short_commit(commit))
