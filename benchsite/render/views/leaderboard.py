"""A suite's leaderboard."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.leaderboard import Board, Row
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Heading,
    Inline,
    Muted,
    Paragraph,
    Strong,
    Table,
    with_code,
)
from benchsite.render.views.failures import arms_table
from benchsite.render.views.metrics import metrics_table


def rank_label(row: Row) -> Inline:
    if row.rank is None or row.rank_range is None:
        return f.UNKNOWN
    best, worst = row.rank_range
    return (
        str(row.rank) if best == worst == row.rank else (str(row.rank), Muted(f" ({best}–{worst})"))
    )


def board_view(board: Board) -> Iterator[Block]:
    numbers = ("Score", "95% CI", "Coverage", "p50", "p95", "Cost/1k")
    columns = [
        Column("Rank"),
        Column("Model"),
        *(Column(title, True) for title in numbers),
        Column("Date"),
    ]
    rows: list[list[Inline]] = []
    for row in board.rows:
        run = row.stored.run
        rows.append(
            [
                rank_label(row),
                (row.model, " *" if row.setup_differs else ""),
                Strong(f.percent(row.score)) if row.rank else f.percent(row.score),
                f.percent_range(row.interval),
                f.percent(run.summary.coverage),
                f.duration(run.summary.latency_ms.p50),
                f.duration(run.summary.latency_ms.p95),
                f.money(run.summary.cost_of_a_thousand),
                f.day(run.provenance.finished),
            ]
        )
    yield Table(columns, rows).without_empty_columns(f.UNKNOWN)
    if board.unranked:
        yield Bullets(
            [
                (f"{row.model}: ", Badge("not ranked", "warn"), f", {row.unranked}.")
                for row in board.unranked
            ]
        )
    yield from board_notes(board)
    yield from board_metrics(board)


def board_metrics(board: Board) -> Iterator[Block]:
    rows = board.ranked or board.rows
    yield from arms_table([row.stored for row in rows])
    yield from metrics_table([row.stored.run for row in rows], [row.model for row in rows])


def board_notes(board: Board) -> Iterator[Block]:
    for row in board.ranked:
        if row.setup_differs:
            yield Paragraph(
                Muted(f"* {row.model} was run with another setup: {', '.join(row.setup_differs)}.")
            )
    if any(row.stored.run.summary.items != len(board.shared) for row in board.ranked):
        shared = f"{len(board.shared):,} unchanged items that these runs share"
        shared += f", of {board.items:,}" * (board.items > len(board.shared))
        yield Paragraph(f"Scores and ranks are on the {shared}.", "warn")
    if any(row.stored.run.provenance.origin == "replayed" for row in board.rows):
        yield Paragraph(Muted("These answers were replayed from a recording."))


def boards_view(boards: Sequence[Board]) -> Iterator[Block]:
    if not boards:
        yield Paragraph(with_code("There are no results yet. Make some with `benchsite run`."))
    for board in boards:
        yield Heading(2, board.suite)
        yield from board_view(board)
    if any(
        row.rank_range and row.rank_range[0] != row.rank_range[1]
        for board in boards
        for row in board.rows
    ):
        yield Paragraph(
            Muted(
                "In brackets: the ranks that a model could hold, given what the paired tests can tell apart."
            )
        )


rank = rank_label  # RENAMED
