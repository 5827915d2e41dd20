"""The leaderboard's tables, as the site shows them."""

from collections.abc import Iterator

from benchsite.analysis.leaderboard import Board, Row
from benchsite.records.run import Run
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Column,
    Inline,
    Link,
    Muted,
    Paragraph,
    Range,
    Strong,
    Table,
    Value,
    numeric,
)
from benchsite.render.views.leaderboard import board_notes, rank
from benchsite.render.views.runs import commit_label
from benchsite.site.addresses import versus_page
from benchsite.site.context import Context

SPENDING_COLUMNS = numeric("Coverage", "p50", "p95", "First token", "Tokens/s", "Cost/1k")


def spending_cells(run: Run) -> list[Inline]:
    summary = run.summary
    return [
        Value(f.percent(summary.coverage), summary.coverage),
        Value(f.duration(summary.latency_ms.p50), summary.latency_ms.p50),
        Value(f.duration(summary.latency_ms.p95), summary.latency_ms.p95),
        Value(f.duration(summary.ttft_ms.p50), summary.ttft_ms.p50),
        Value(f.rate(summary.tokens_per_second), summary.tokens_per_second),
        Value(f.money(summary.cost_of_a_thousand), summary.cost_of_a_thousand),
    ]


def date_cell(run: Run) -> Value:
    return Value(f.day(run.provenance.finished), int(run.provenance.finished.timestamp()))


SHARED_NOTE = "† Scored on only the items that all the ranked runs share, so it differs from the run's own score."


def is_rescored(row: Row) -> bool:
    return f.percent(row.score) != f.percent(row.stored.run.summary.score)


def linked_score(row: Row, context: Context) -> Inline:
    return Link(Strong(f.percent(row.score)), context.links.run(row.stored.run)), "†" * is_rescored(
        row
    )


def score_cells(row: Row, context: Context) -> list[Inline]:
    """The score, which leads to its run, and its interval."""
    score = Value(linked_score(row, context), row.score)
    if row.score is None or row.interval is None:
        return [score, f.UNKNOWN]
    return [
        score,
        Value(
            (Range(row.score, row.interval), Muted(f.percent_range(row.interval))), row.interval[0]
        ),
    ]


def duel_cell(board: Board, model: str, against: str, *, interval: bool = False) -> Value:
    """`model` less `against`. It is a verdict only where the corrected test decides."""
    duel = board.duels.get((against, model)) or board.duels.get((model, against))
    if duel is None:
        return Value(f.UNKNOWN, None)
    sign = 1 if (against, model) in board.duels else -1
    delta = sign * duel.paired.delta
    low, high = sorted(sign * end for end in duel.paired.interval)
    text: Inline = f"≈ {f.points(delta)}"
    if duel.decided:
        text = Badge(
            f"{f.points(delta)} {'better' if delta > 0 else 'worse'}",
            "good" if delta > 0 else "bad",
        )
    link = Link(text, versus_page(board.suite, model, against))
    return Value((link, Muted(f" {f.points_range((low, high))}")) if interval else link, delta)


def board_tables(board: Board, context: Context, *, brief: bool = False) -> Iterator[Block]:
    """A brief one is for a past commit."""
    links = context.links
    reference = None if brief else context.settings.suites[board.suite].reference
    columns = [Column("Rank"), Column("Model"), *numeric("Score"), Column("95% interval")]
    columns += numeric(f"Against {reference}", "Change") + ([] if brief else SPENDING_COLUMNS)
    columns += [Column("Date"), Column("Commit")]
    rows: list[list[Inline]] = []
    for row in board.ranked:
        run = row.stored.run
        against = duel_cell(board, row.model, reference, interval=True) if reference else f.UNKNOWN
        rows.append(
            [
                Value(rank(row), row.rank),
                (Link(row.model, links.model(row.model)), " *" if row.setup_differs else ""),
                *score_cells(row, context),
                Value(Muted("reference"), 0) if row.model == reference else against,
                context.timeline.change(run.id),
                *([] if brief else spending_cells(run)),
                date_cell(run),
                commit_label(run),
            ]
        )
    if rows:
        yield Table(columns, rows, sortable=True).without_empty_columns(f.UNKNOWN)
    yield from board_notes(board)
    if any(map(is_rescored, board.ranked)):
        yield Paragraph(Muted(SHARED_NOTE))
    if board.unranked:
        columns = [
            Column("Model"),
            *numeric("Score", "Coverage"),
            Column("Date"),
            Column("Why", wraps=True),
        ]
        rows = [
            [
                Link(row.model, links.model(row.model)),
                Link(
                    f.percent(row.score) if row.score is not None else "none",
                    links.run(row.stored.run),
                ),
                f.percent(row.stored.run.summary.coverage),
                date_cell(row.stored.run),
                row.unranked or "",
            ]
            for row in board.unranked
        ]
        yield Table(columns, rows, "Not ranked")
