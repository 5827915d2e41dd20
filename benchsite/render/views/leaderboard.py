"""Shows leaderboards. A leaderboard, or *board*, ranks the models that were run on one suite.

Models are ranked on the items that all their runs share. A run that cannot be ranked fairly, such
as an incomplete one, is listed without a rank. A run's *setup* is its prompts and parameters.
"""

from collections.abc import Iterator, Sequence

from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.revisions import behind_on_revisions
from benchsite.render import figures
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
    numeric_columns,
    with_code_spans,
)
from benchsite.render.views.kinds import kind_totals_tables
from benchsite.render.views.metrics import metrics_table
from benchsite.render.views.scores import column_explanations


def boards_view(boards: Sequence[Board]) -> Iterator[Block]:
    """Yield the report of `benchsite leaderboard`: a section for each suite, and a legend."""
    if not boards:
        message = "There are no results yet. Run `benchsite run` to make some."
        yield Paragraph(with_code_spans(message))
        return
    all_rows = []
    for board in boards:
        yield Heading(2, board.suite)
        yield from _board_view(board)
        all_rows += board.rows
    yield Paragraph(Muted(_legend(all_rows)))


def _legend(rows: Sequence[Row]) -> str:
    """Return sentences that explain the less obvious figures in these rows."""
    sentences = column_explanations([row.stored.run for row in rows])
    if any(row.stored.run.summary.cost_per_thousand_attempts is not None for row in rows):
        sentences.append("Cost/1k is the cost of 1,000 attempts.")
    if any(row.rank_range and row.rank_range[0] != row.rank_range[1] for row in rows):
        sentences.append(
            "A range in brackets gives the ranks that a model could hold, "
            "since not all the differences are statistically significant."
        )
    return " ".join(sentences)


def _board_view(board: Board) -> Iterator[Block]:
    """Yield one suite's table of models, the notes on it, and its tables of other metrics."""
    columns = [
        Column("Rank"),
        Column("Model"),
        *numeric_columns("Score", "95% CI", "Coverage", "p50", "p95", "Cost/1k"),
        Column("Date"),
    ]
    rows = [_table_row(row) for row in board.rows]
    yield Table(columns, rows).without_empty_columns(figures.UNKNOWN)

    unranked_notes: list[Inline] = []
    for row in board.unranked:
        unranked_notes.append((f"{row.model}: ", Badge("not ranked", "warn"), f", {row.unranked}."))
    if unranked_notes:
        yield Bullets(unranked_notes)
    yield from board_notes(board)
    yield from board_metrics(board)


def _table_row(row: Row) -> list[Inline]:
    """Return one model's cells. An asterisk after its name refers to a note on its setup."""
    run = row.stored.run
    score = figures.percent(row.score)
    return [
        rank_label(row),
        (row.model, " *") if row.setup_differs else row.model,
        Strong(score) if row.rank else score,
        figures.percent_range(row.interval),
        figures.percent(run.summary.coverage),
        figures.duration(run.summary.latency_ms.p50),
        figures.duration(run.summary.latency_ms.p95),
        figures.money(run.summary.cost_per_thousand_attempts),
        figures.day(run.provenance.finished),
    ]


def rank_label(row: Row) -> Inline:
    """Return a model's rank, with the range that it could lie in if it is uncertain: "2 (1–3)"."""
    if row.rank is None or row.rank_range is None:
        return figures.UNKNOWN
    best, worst = row.rank_range
    if best == worst == row.rank:
        return str(row.rank)
    return str(row.rank), Muted(f" ({best}–{worst})")


def board_notes(board: Board) -> Iterator[Block]:
    """Yield a note for each way in which the board is not a plain comparison of live runs."""
    for row in board.ranked:
        if row.setup_differs:
            settings = ", ".join(row.setup_differs)
            yield Paragraph(Muted(f"* {row.model} was run with another setup: {settings}."))

    ranked_runs = [row.stored.run for row in board.ranked]
    for run in ranked_runs:
        check_types = behind_on_revisions(run, ranked_runs)
        if check_types:
            note = (
                f"{run.model} was judged by an older revision of these checks: "
                f"{', '.join(check_types)}. `benchsite rescore --diff HEAD` brings it up to date."
            )
            yield Paragraph(Muted(with_code_spans(note)))

    shared_count = len(board.shared)
    if any(row.stored.run.summary.items != shared_count for row in board.ranked):
        note = f"Scores and ranks are on the {shared_count:,} unchanged items that these runs share"
        if board.items > shared_count:
            note += f", of {board.items:,}"
        yield Paragraph(f"{note}.", "warn")

    if any(row.stored.run.provenance.origin == "replayed" for row in board.rows):
        yield Paragraph(Muted("These answers were replayed from a recording."))


def board_metrics(board: Board) -> Iterator[Block]:
    """Yield tables of figures other than the score, for the ranked models or else for all."""
    rows = board.ranked or board.rows
    yield from kind_totals_tables([row.stored for row in rows])
    yield from metrics_table([row.stored.run for row in rows], [row.model for row in rows])
