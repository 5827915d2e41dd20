"""Builds the site's leaderboard tables, and the cells that other tables share with them.

A cell is often a `Value`: the content to show, with the number that its column sorts by.
"""

from collections.abc import Iterator

from benchsite.analysis.leaderboard import Board, Row
from benchsite.records.run import Run
from benchsite.render import figures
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
    numeric_columns,
)
from benchsite.render.views.leaderboard import board_notes, rank_label
from benchsite.render.views.scores import commit_label
from benchsite.site.addresses import versus_address
from benchsite.site.context import Context

PERFORMANCE_COLUMNS = numeric_columns(
    "Coverage", "p50", "p95", "First token", "Tokens/s", "Cost/1k"
)
SHARED_ITEMS_NOTE = (
    "† Scored on only the items that all the ranked runs share, so this differs from the score on "
    "the run's own page."
)


def leaderboard_tables(board: Board, context: Context, *, brief: bool = False) -> Iterator[Block]:
    """Yield the table of ranked models, its footnotes, and the table of unranked runs.

    A brief leaderboard, for a past commit, leaves out time, cost and the reference model.
    """
    if board.ranked:
        yield _ranked_table(board, context, brief)
    yield from board_notes(board)
    if any(differs_from_run_score(row) for row in board.ranked):
        yield Paragraph(Muted(SHARED_ITEMS_NOTE))
    if board.unranked:
        yield _unranked_table(board, context)


def _ranked_table(board: Board, context: Context, brief: bool) -> Table:
    reference = None if brief else context.settings.suites[board.suite].reference
    columns = [
        Column("Rank"),
        Column("Model"),
        Column("Score", numeric=True),
        Column("95% interval"),
    ]
    if reference:
        columns.append(Column(f"Against {reference}", numeric=True))
    columns.append(Column("Change", numeric=True))
    if not brief:
        columns += PERFORMANCE_COLUMNS
    columns += [Column("Date"), Column("Commit")]

    rows = []
    for row in board.ranked:
        run = row.stored.run
        cells: list[Inline] = [
            Value(rank_label(row), row.rank),
            (Link(row.model, context.links.model(row.model)), setup_footnote_mark(row)),
            *score_cells(row, context),
        ]
        if row.model == reference:
            cells.append(Value(Muted("reference"), 0))
        elif reference:
            cells.append(difference_cell(board, row.model, reference, with_interval=True))
        cells.append(context.timeline.change_cell(run.id))
        if not brief:
            cells += performance_cells(run)
        cells += [date_cell(run), commit_label(run)]
        rows.append(cells)
    return Table(columns, rows, sortable=True).without_empty_columns(figures.UNKNOWN)


def _unranked_table(board: Board, context: Context) -> Table:
    columns = [
        Column("Model"),
        *numeric_columns("Score", "Coverage"),
        Column("Date"),
        Column("Reason", wraps=True),
    ]
    rows = []
    for row in board.unranked:
        run = row.stored.run
        score = "none" if row.score is None else figures.percent(row.score)
        cells: list[Inline] = [
            Link(row.model, context.links.model(row.model)),
            Link(score, context.links.run(run)),
            figures.percent(run.summary.coverage),
            date_cell(run),
            row.unranked or "",
        ]
        rows.append(cells)
    return Table(columns, rows, caption="Not ranked")


def performance_cells(run: Run) -> list[Inline]:
    """Return a run's coverage, latency, speed and cost, to go under `PERFORMANCE_COLUMNS`."""
    summary = run.summary
    cost = summary.cost_per_thousand_attempts
    return [
        Value(figures.percent(summary.coverage), summary.coverage),
        Value(figures.duration(summary.latency_ms.p50), summary.latency_ms.p50),
        Value(figures.duration(summary.latency_ms.p95), summary.latency_ms.p95),
        Value(figures.duration(summary.ttft_ms.p50), summary.ttft_ms.p50),
        Value(figures.rate(summary.tokens_per_second), summary.tokens_per_second),
        Value(figures.money(cost), cost),
    ]


def date_cell(run: Run) -> Value:
    """Return the day on which a run finished. It sorts by the exact time."""
    finished = run.provenance.finished
    return Value(figures.day(finished), int(finished.timestamp()))


def differs_from_run_score(row: Row) -> bool:
    """Return whether a row's score, on the items that all rows share, differs from its run's."""
    return figures.percent(row.score) != figures.percent(row.stored.run.summary.score)


def setup_footnote_mark(row: Row) -> str:
    """Return an asterisk if the row's prompt or parameters differ from most other rows'."""
    return " *" if row.setup_differs else ""


def linked_score(row: Row, context: Context) -> Inline:
    """Return a row's score as a link to its run, with a dagger if `SHARED_ITEMS_NOTE` applies."""
    link = Link(Strong(figures.percent(row.score)), context.links.run(row.stored.run))
    if differs_from_run_score(row):
        return link, "†"
    return link


def score_cells(row: Row, context: Context) -> list[Inline]:
    """Return two cells: a row's score, and its confidence interval as a drawing and as text."""
    score = Value(linked_score(row, context), row.score)
    if row.score is None or row.interval is None:
        return [score, figures.UNKNOWN]
    drawing = Range(row.score, row.interval)
    text = Muted(figures.percent_range(row.interval))
    lower_bound, _ = row.interval
    return [score, Value((drawing, text), lower_bound)]


def difference_cell(
    board: Board, model: str, other_model: str, *, with_interval: bool = False
) -> Value:
    """Return `model`'s score minus `other_model`'s, linked to the page that compares the two.

    It is called better or worse only if the paired test is significant after the correction for
    multiple comparisons.
    """
    # The leaderboard tests each pair once, as the second model's score minus the first's.
    if (other_model, model) in board.pairwise_tests:
        test = board.pairwise_tests[other_model, model]
        sign = 1
    elif (model, other_model) in board.pairwise_tests:
        test = board.pairwise_tests[model, other_model]
        sign = -1
    else:
        return Value(figures.UNKNOWN, None)

    difference = sign * test.paired.delta
    points = figures.points(difference)
    text: Inline
    if not test.significant:
        text = f"≈ {points}"
    elif difference > 0:
        text = Badge(f"{points} better", "good")
    else:
        text = Badge(f"{points} worse", "bad")
    link = Link(text, versus_address(board.suite, model, other_model))
    if not with_interval:
        return Value(link, difference)
    low, high = sorted(sign * bound for bound in test.paired.interval)
    return Value((link, Muted(f" {figures.points_range((low, high))}")), difference)
