"""The page that shows the leaderboards as they were at a past commit.

A commit that added runs is called a *step*. It also has a page for its diff, and the two pages
share the header that is built here.
"""

from collections.abc import Iterator
from typing import NamedTuple

from benchsite.analysis.capabilities import Matrix
from benchsite.analysis.leaderboard import Board
from benchsite.analysis.standings import Standings
from benchsite.records.run_set import Step
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Code,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    ScriptLink,
    join_inline,
    with_code_spans,
)
from benchsite.render.views.capabilities import matrix_view
from benchsite.site.addresses import (
    COMPARE,
    diff_address,
    past_leaderboards_address,
    step_reference,
    suite_anchor,
    view_address,
)
from benchsite.site.boards.compare_links import board_links
from benchsite.site.boards.overall_table import overall_board
from benchsite.site.boards.past_boards import PastBoards
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.timeline import TimelineEntry

_MAX_UNFOLDED_ROWS = 30
"""If the suites' leaderboards have more rows than this together, each is folded."""


class Neighbours(NamedTuple):
    """The steps just before and just after a step. Either is None at an end of the history."""

    previous: Step | None
    next: Step | None


def past_leaderboards_page(
    entry: TimelineEntry,
    neighbours: Neighbours,
    standings: Standings,
    capabilities: Matrix,
    boards: PastBoards,
    context: Context,
) -> Files:
    """Return the files of the page with a step's leaderboards and capabilities."""
    address = past_leaderboards_address(entry.step.id)
    blocks = list(step_header(entry, neighbours, is_diff_page=False))
    # With one suite, the overall standing would only repeat that suite's board.
    if len(standings.boards) > 1:
        blocks.append(Heading(2, "Overall", "overall"))
        blocks.extend(overall_board(standings, context, is_past=True))
        models = [row.model for row in standings.overall.rows]
        blocks.append(board_links("the overall standing", models, step=entry.step))

    row_count = sum(len(board.rows) for board in standings.boards)
    is_folded = len(standings.boards) > 1 and row_count > _MAX_UNFOLDED_ROWS
    for board in standings.boards:
        suite_link = Link(context.suite_title(board.suite), context.links.suite(board.suite))
        blocks.append(Heading(2, suite_link, suite_anchor(board.suite)))
        board_blocks: list[Block] = [boards.rendered(board, standings.settings, address)]
        models = [row.model for row in board.rows]
        board_blocks.append(board_links(board.suite, models, board.suite, entry.step))
        if is_folded:
            blocks.append(Fold(_board_summary(board), board_blocks))
        else:
            blocks.extend(board_blocks)
    if capabilities:
        blocks.append(Heading(2, "Capabilities", "capabilities"))
        blocks.extend(matrix_view(capabilities, context.detail()))
    return context.shell.page(address, f"Leaderboards at {entry.step.title}", blocks)


def _board_summary(board: Board) -> str:
    """Return the line that stands for a folded leaderboard."""
    summary = f"The leaderboard of {figures.count(len(board.row_by_model), 'model')}"
    leaders = [row for row in board.ranked if row.rank == 1]
    if not leaders:
        return summary
    leader = leaders[0].model if len(leaders) == 1 else f"{len(leaders)} of them"
    return f"{summary}, led by {leader} with {figures.percent(leaders[0].score)}"


def step_header(
    entry: TimelineEntry, neighbours: Neighbours, *, is_diff_page: bool
) -> Iterator[Block]:
    """Yield a step's title, its commit and time, and links to its other page and its neighbours."""
    step = entry.step
    yield Heading(1, entry.step.title)

    facts: list[Inline] = []
    if step.name and entry.step.measured_change:
        facts.append(("Results added in ", Code(step.name), f" {step.subject}"))
    elif step.name:
        facts.append(Code(step.name))
    facts.append(figures.date_and_time(step.time))
    command = _command(step, neighbours.previous, is_diff_page=is_diff_page)
    if command:
        facts.append(Code(command))
    yield Paragraph(Muted(join_inline(facts, " · ")))

    # "Previous" and "Next" lead to the same kind of page as this one.
    if is_diff_page:
        neighbour_address = diff_address
        other_page = Link("Leaderboards at this commit", past_leaderboards_address(step.id))
    else:
        neighbour_address = past_leaderboards_address
        other_page = Link("What changed", diff_address(step.id))
    links: list[Inline] = []
    if neighbours.previous:
        links.append(Link("← Previous", neighbour_address(neighbours.previous.id)))
    links.append(other_page)
    links.append(compare_link("Compare with another commit", step))
    if neighbours.next:
        links.append(Link("Next →", neighbour_address(neighbours.next.id)))
    yield Navigation("This commit", links)

    if step.lost_runs:
        notice = (
            f"This page leaves out {figures.count(step.lost_runs, 'run')} that the commit had, "
            "and that the project no longer has. `benchsite leaderboard --at` reads all from git."
        )
        yield Paragraph(with_code_spans(notice), "warn")


def compare_link(words: str, step: Step) -> ScriptLink:
    """Return a link to the comparison of a step with the one before, where the reader can go on."""
    return ScriptLink(words, view_address(COMPARE, head=step_reference(step)))


def _command(step: Step, previous: Step | None, *, is_diff_page: bool) -> str | None:
    """Return the command that prints what a step's page shows, or None if there is none."""
    if step.name is None:
        return None
    if not is_diff_page:
        return f"benchsite leaderboard --at {step.name}"
    if previous is None or previous.name is None:
        return None
    return f"benchsite diff {previous.name} {step.name}"
