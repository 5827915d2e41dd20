"""The front page."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.freshness import Freshness
from benchsite.analysis.leaderboard import Board, Row, why_unranked
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Table,
    Value,
    joined,
    numeric,
    with_code,
)
from benchsite.render.views.leaderboard import rank
from benchsite.site.addresses import HISTORY, METHOD, OVERVIEW, model_page, suite_page
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.pages.history import movements_table
from benchsite.site.source import Source
from benchsite.site.tables import SHARED_NOTE, is_rescored, linked_score

_LATEST = 12


def overview_page(source: Source, boards: Sequence[Board], context: Context) -> Files:
    return context.shell.page(OVERVIEW, source.settings.title, _content(source, boards, context))


def _content(source: Source, boards: Sequence[Board], context: Context) -> Iterator[Block]:
    settings = source.settings
    yield Heading(1, settings.title)
    if settings.description:
        yield context.prose.read(settings.description, "benchsite.yaml", OVERVIEW)
    runs = [bundle.run for bundle in source.bundles]
    if not runs:
        yield Paragraph(with_code("There are no results yet. Make some with `benchsite run`."))
    else:
        newest = f.day(max(run.provenance.finished for run in runs))
        counts = f.count(len(runs), "run"), f.count(len(context.timeline.entries), "commit")
        yield Paragraph(Muted(f"{counts[0]} in {counts[1]}. The newest is from {newest}."))
    if any(run.provenance.origin == "replayed" for run in runs):
        yield Paragraph(
            "These answers were replayed from a recording: no model was called.", "plain"
        )
    if boards:
        yield Heading(2, "Standings")
        yield _standings(boards, context)
        explanation = "Each score has its rank and, in brackets, the ranks that it could hold within the noise. "
        yield Paragraph(Muted((explanation, Link("How to read these figures", METHOD))))
        rows = [row for board in boards for row in board.ranked]
        if any(row.setup_differs for row in rows):
            yield Paragraph(Muted("* Run with another setup than the rest of its suite."))
        if any(map(is_rescored, rows)):
            yield Paragraph(Muted(SHARED_NOTE))
    if latest := [
        pair for pair, _ in zip(context.timeline.newest_first(), range(_LATEST), strict=False)
    ]:
        yield Heading(2, "Latest changes")
        yield movements_table(latest, context)
        yield Paragraph(Link("All history", HISTORY))
    yield from _attention(source, boards, context)
    retired = [
        Link(suite, suite_page(suite))
        for suite in sorted({run.suite for run in runs} & set(settings.retired))
    ]
    retired += [
        Link(model, model_page(model))
        for model in sorted({run.model for run in runs} & set(settings.retired))
    ]
    if retired:
        yield Heading(2, "Retired")
        yield Paragraph(joined(retired))


def _standings(boards: Sequence[Board], context: Context) -> Table:
    cells: dict[str, dict[str, Row]] = {}
    for board in boards:
        for row in board.rows:
            cells.setdefault(row.model, {}).setdefault(board.suite, row)

    def order(model: str) -> tuple[int, float, str]:
        ranks = [row.rank for row in cells[model].values() if row.rank]
        return -len(ranks), sum(ranks) / max(1, len(ranks)), model

    def cell(row: Row | None) -> Value:
        if row is None:
            return Value(f.UNKNOWN, None)
        target = context.links.run(row.stored.run)
        if row.rank is None:
            return Value(Link(Muted("not ranked"), target), None)
        marked = " *" if row.setup_differs else ""
        return Value(
            (linked_score(row, context), marked, Muted((" rank ", rank(row)))), row.score, True
        )

    columns = [Column("Model"), *numeric(*(context.suite_title(board.suite) for board in boards))]
    for column, board in zip(columns[1:], boards, strict=True):
        column.target = suite_page(board.suite)
    rows: list[list[Inline]] = [
        [Link(model, model_page(model)), *(cell(cells[model].get(board.suite)) for board in boards)]
        for model in sorted(cells, key=order)
    ]
    return Table(columns, rows, sortable=True)


def _attention(source: Source, boards: Sequence[Board], context: Context) -> Iterator[Block]:
    newest = max((bundle.run.provenance.finished for bundle in source.bundles), default=None)
    rows: list[list[Inline]] = []

    def add(key: tuple[str, str], state: str, why: str, entry: Freshness | Row) -> None:
        stored = entry.run if isinstance(entry, Freshness) else entry.stored
        age: Inline = f.UNKNOWN
        if stored and newest:
            seconds = (newest - stored.run.provenance.finished).total_seconds()
            age = Link(f.span(seconds) if seconds else "the newest", context.links.run(stored.run))
        names = Link(key[0], context.links.suite(key[0])), Link(key[1], context.links.model(key[1]))
        rows.append([*names, Badge(state, "warn"), age, why])

    for entry in source.freshness:
        if entry.state in ("stale", "missing"):
            add(entry.expected.key, entry.state, "; ".join(entry.reasons) or "never run", entry)
    for row in (row for board in boards for row in board.unranked):
        run = row.stored.run
        state = "partial" if run.partial else "not ranked" if run.complete else "incomplete"
        add(
            run.key,
            state,
            (why_unranked(run) or row.unranked or "").removeprefix(f"{state}: "),
            row,
        )
    if not source.bundles and not rows and not source.left_out:
        return
    yield Heading(2, "Stale or incomplete")
    if rows:
        yield Table(
            [
                *map(Column, ("Suite", "Model", "State", "Behind the newest run")),
                Column("Why", wraps=True),
            ],
            rows,
        )
    elif not source.left_out:
        yield Paragraph("Nothing is known to be stale, and every model's newest run is complete.")
    if source.left_out:
        yield Paragraph(
            "These bundles could not be read, and are left out of every figure:", "warn"
        )
        yield Bullets(source.left_out)
