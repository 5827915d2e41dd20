"""The History page, which lists the commits that added runs. A long list takes several pages."""

from collections import Counter
from collections.abc import Sequence

from benchsite.analysis.comparison import VERDICTS
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    Subline,
    Table,
    join_inline,
    with_code_spans,
)
from benchsite.render.views.verdicts import VERDICT_TONES
from benchsite.site.addresses import (
    HISTORY,
    paged_address,
    past_leaderboards_address,
)
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.pages.step import compare_link
from benchsite.site.timeline import TimelineEntry

_COMMITS_PER_PAGE = 100
_USE_OF_IDS = (
    "In a terminal, `benchsite leaderboard --at ID` gives a row's leaderboards, and "
    "`benchsite diff PREVIOUS_ID ID` gives its verdicts. It compares any other two ids as well."
)


def split_history(entries: Sequence[TimelineEntry]) -> list[Sequence[TimelineEntry]]:
    """Split the commits into pages, with the newest page first. There is always at least one.

    Pages are counted off from the oldest commit, so a new commit changes only the newest page.
    That page takes the remainder as well, so that it is never nearly empty.
    """
    pages = []
    start = 0
    while len(entries) - start >= 2 * _COMMITS_PER_PAGE:
        pages.append(entries[start : start + _COMMITS_PER_PAGE])
        start += _COMMITS_PER_PAGE
    pages.append(entries[start:])
    pages.reverse()
    return pages


def history_page(
    page_index: int,
    pages: Sequence[Sequence[TimelineEntry]],
    warning: str | None,
    requested_diffs: Sequence[Link],
    context: Context,
) -> Files:
    """Return the files of one page of the list.

    `warning` says why git could not supply the history, if it could not. `requested_diffs` link
    to the pages that `--diff` asked for.
    """
    blocks: list[Block] = [
        Heading(1, "History"),
        Paragraph(Muted("The commits that added runs, newest first.")),
    ]
    if warning:
        blocks.append(Paragraph(with_code_spans(warning), "warn"))
    else:
        blocks.append(Paragraph(Muted(with_code_spans(_USE_OF_IDS))))
    if requested_diffs and page_index == 0:
        blocks.append(Heading(2, "Selected comparisons"))
        blocks.append(Bullets(requested_diffs))
        blocks.append(Heading(2, "Commits"))
    if pages[page_index]:
        blocks.append(_commits_table(pages[page_index]))

    page_links = []
    if page_index > 0:
        page_links.append(Link("Newer", paged_address(HISTORY, page_index - 1)))
    if page_index + 1 < len(pages):
        page_links.append(Link("Older", paged_address(HISTORY, page_index + 1)))
    if page_links:
        blocks.append(Navigation("Pages", page_links))
    return context.shell.page(paged_address(HISTORY, page_index), "History", blocks)


def _commits_table(entries: Sequence[TimelineEntry]) -> Table:
    """Return a table with a row for each commit, newest first."""
    columns = [
        Column("Commit", wraps=True),
        Column("Verdicts", wraps=True),
        Column("Runs", numeric=True),
        Column("Date"),
    ]
    rows = []
    for entry in reversed(entries):
        step = entry.step
        commit = entry.id_and_subject
        if entry.step.measured_change:
            commit = (commit, Subline(f"It measured: {entry.step.measured_change}"))
        boards_link = Link("Leaderboards", past_leaderboards_address(step.id))
        verdicts = (
            _verdicts_cell(entry),
            Subline((boards_link, " ", compare_link("Compare", step))),
        )
        rows.append([commit, verdicts, str(len(step.added)), figures.day(step.time)])
    return Table(columns, rows)


def _verdicts_cell(entry: TimelineEntry) -> Inline:
    """Return how often each verdict occurs in a commit's diff, and why any were accepted."""
    counts = Counter(movement.verdict for movement in entry.summary.movements)
    pieces: list[Inline] = []
    if entry.summary.overall_drop is not None:
        pieces.append(Badge("regressed overall", VERDICT_TONES["regressed"]))
    for verdict in VERDICTS:
        if counts[verdict]:
            text = f"{counts[verdict]} {figures.humanize(verdict)}"
            pieces.append(Badge(text, VERDICT_TONES[verdict]))
    if entry.step.superseded:
        runs = figures.count(len(entry.step.superseded), "older run")
        pieces.append(Muted(f"{runs} that newer ones had already replaced"))
    for reason in entry.summary.waiver_reasons:
        pieces.append(Muted(f"Accepted: {reason}"))
    return join_inline(pieces, " ")
