"""History: the list of commits, and the leaderboards as they stood at each."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Matrix
from benchsite.analysis.comparison import VERDICTS
from benchsite.analysis.history import Movement
from benchsite.analysis.leaderboard import Board
from benchsite.records.run_set import Step
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Column,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    Table,
    Value,
    joined,
    numeric,
    with_code,
)
from benchsite.render.views.capabilities import matrix_view
from benchsite.render.views.verdicts import TONES, verdict_badge
from benchsite.site.addresses import HISTORY, diff_page, numbered, step_page
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.tables import board_tables
from benchsite.site.timeline import Entry

_STEPS_ON_A_PAGE = 100

Neighbours = tuple[Step | None, Step | None]


def movements_table(movements: Sequence[tuple[Entry, Movement]], context: Context) -> Table:
    links = context.links
    columns = [*map(Column, ("Verdict", "Suite", "Model")), *numeric("Before", "After", "Change")]
    columns += [Column("Commit", wraps=True), Column("Date")]
    rows: list[list[Inline]] = [
        [
            Link(verdict_badge(moved.verdict), entry.link(moved)),
            Link(moved.suite, links.suite(moved.suite)),
            Link(moved.model, links.model(moved.model)),
            Value(f.percent(moved.base_score), moved.base_score),
            Value(f.percent(moved.head_score), moved.head_score),
            Value(f.UNKNOWN if moved.delta is None else f.points(moved.delta), moved.delta),
            Link(entry.title, diff_page(entry.step.id)),
            f.day(entry.step.time),
        ]
        for entry, moved in movements
    ]
    return Table(columns, rows, sortable=True).without_empty_columns(f.UNKNOWN)


def history_parts(context: Context) -> list[Sequence[Entry]]:
    """The newest part first. Counting from the oldest commit keeps the full parts from ever changing."""
    entries = context.timeline.entries
    last = max(0, (len(entries) // _STEPS_ON_A_PAGE - 1) * _STEPS_ON_A_PAGE)
    return [
        entries[last:],
        *(entries[at : at + _STEPS_ON_A_PAGE] for at in reversed(range(0, last, _STEPS_ON_A_PAGE))),
    ]


def history_page(
    index: int,
    parts: Sequence[Sequence[Entry]],
    note: str | None,
    others: Sequence[Link],
    context: Context,
) -> Files:
    """`others` lead to the diffs that were asked for by name."""
    blocks: list[Block] = [
        Heading(1, "History"),
        Paragraph(Muted("The commits that added runs, newest first.")),
    ]
    if note:
        blocks.append(Paragraph(with_code(note), "warn"))
    if others and index == 0:
        blocks += [Heading(2, "Chosen comparisons"), Bullets(others), Heading(2, "Commits")]
    if parts[index]:
        columns = [
            Column("Date"),
            Column("Commit", wraps=True),
            *numeric("Runs"),
            Column("Verdicts", wraps=True),
            Column("As it stood"),
        ]
        blocks.append(Table(columns, [_row(entry) for entry in reversed(parts[index])]))
    around = (("Newer", index - 1), ("Older", index + 1))
    if pager := [Link(text, numbered(HISTORY, at)) for text, at in around if 0 <= at < len(parts)]:
        blocks.append(Navigation("Pages", pager))
    return context.shell.page(numbered(HISTORY, index), "History", blocks)


def _row(entry: Entry) -> list[Inline]:
    step, counts = entry.step, Counter(movement.verdict for movement in entry.digest.movements)
    verdicts: list[Inline] = [
        Badge(f"{counts[v]} {f.words(v)}", TONES[v]) for v in VERDICTS if counts[v]
    ]
    verdicts += [Muted(f"Accepted: {reason}") for reason in entry.digest.accepted]
    commit = (Code(entry.commit[:7]), " ") if entry.commit else ""
    return [
        f.day(step.time),
        (commit, Link(entry.title, diff_page(step.id))),
        str(len(step.added)),
        joined(verdicts, " "),
        Link("Leaderboards", step_page(step.id)),
    ]


def step_header(entry: Entry, neighbours: Neighbours, *, on_diff: bool) -> Iterator[Block]:
    step = entry.step
    page = diff_page if on_diff else step_page
    other = (
        Link("Leaderboards as they stood", step_page(step.id))
        if on_diff
        else Link("What changed", diff_page(step.id))
    )
    before, after = neighbours
    links = [
        before and Link("← Previous", page(before.id)),
        other,
        after and Link("Next →", page(after.id)),
    ]
    facts: list[Inline] = [Code(entry.commit[:7])] if entry.commit else []
    if step.commit and step.commit != entry.commit:
        facts.append(("added in ", Code(step.commit[:7])))
    facts.append(f.minute(step.time))
    if entry.title != step.subject:
        facts.append(step.subject)
    yield Heading(1, entry.title)
    yield Paragraph(Muted(joined(facts, " · ")))
    yield Navigation("This commit", [link for link in links if link])


def boards_page(
    entry: Entry, neighbours: Neighbours, boards: Sequence[Board], found: Matrix, context: Context
) -> Files:
    blocks = list(step_header(entry, neighbours, on_diff=False))
    for board in boards:
        blocks.append(
            Heading(2, Link(context.suite_title(board.suite), context.links.suite(board.suite)))
        )
        blocks += board_tables(board, context, brief=True)
    if found:
        blocks += [Heading(2, "Capabilities"), *matrix_view(found, context.detail())]
    return context.shell.page(step_page(entry.step.id), f"Leaderboards at {entry.title}", blocks)
