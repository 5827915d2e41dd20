"""Builds the cells that the site's leaderboards and other tables share.

A cell is often a `Value`: the content to show, with the number that its column sorts by.
"""

from collections.abc import Sequence

from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.ranking import Placed
from benchsite.analysis.row_facts import RowFacts
from benchsite.records.run import Run
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Column,
    Inline,
    Link,
    Muted,
    Range,
    Strong,
    Subline,
    Value,
    join_inline,
)
from benchsite.render.views.board_marks import rank_label, row_marks
from benchsite.site.addresses import versus_address
from benchsite.site.context import Context

COST_COLUMN = Column("Cost/1k", numeric=True, lowest_first=True)
PERFORMANCE_COLUMNS = (
    Column("Coverage", numeric=True),
    Column("p50", numeric=True, lowest_first=True),
    Column("p95", numeric=True, lowest_first=True),
    Column("First token", numeric=True, lowest_first=True),
    Column("Tokens/s", numeric=True),
)
SHARED_ITEMS_NOTE = (
    "† Scored on only the items that all the ranked runs share, so this differs from the score on "
    "the run's own page."
)

Scale = tuple[float, float]
"""These are the scores at the left and the right end of an interval's drawing."""

_ABOUT_KEYS_IN_SMALL_PRINT = ("organization", "license")


def rank_cell(row: Placed) -> Value:
    """Return a row's rank, with its range."""
    return Value(rank_label(row), row.rank)


def model_cell(
    row: Placed,
    facts: RowFacts,
    context: Context,
    *,
    footnote: str = "",
    marks: Sequence[Badge] = (),
    remark: str | None = None,
) -> Inline:
    """Return a model's name and marks, above its maker, its licence, its labels and any remark."""
    parts: list[Inline] = [Link(row.model, context.links.model(row.model)), footnote]
    for mark in [*marks, *row_marks(row, facts)]:
        parts += [" ", mark]
    small_print = [facts.about[key] for key in _ABOUT_KEYS_IN_SMALL_PRINT if facts.about.get(key)]
    small_print += [f"{name}: {value}" for name, value in facts.labels.items()]
    if remark:
        small_print.insert(0, remark)
    if small_print:
        parts.append(Subline(join_inline(small_print, " · ")))
    return tuple(parts)


def interval_scale(rows: Sequence[Placed]) -> Scale:
    """Return the scale on which these rows' intervals are large enough to compare by eye."""
    intervals = [row.interval for row in rows if row.place and row.interval]
    if not intervals:
        return 0, 1
    return min(low for low, _high in intervals), max(high for _low, high in intervals)


def interval_cell(row: Placed, scale: Scale = (0, 1)) -> Value:
    """Return a row's confidence interval as text and, if the row is ranked, as a drawing."""
    if row.score is None or row.interval is None:
        return Value(figures.UNKNOWN, None)
    text = figures.percent_range(row.interval)
    if row.place is None:
        return Value(Muted(text), None)
    lower_bound, _ = row.interval
    return Value((Range(row.score, row.interval, scale), Muted(text)), lower_bound)


def score_cell(row: Row, context: Context) -> Value:
    """Return a row's score as a link to its run, with a dagger if `SHARED_ITEMS_NOTE` applies.

    The score of a run without a rank is not comparable, so it sorts after all the others.
    """
    target = context.links.run(row.stored.run)
    if row.place is None:
        return Value(
            Link("none" if row.score is None else figures.percent(row.score), target), None
        )
    link = Link(Strong(figures.percent(row.score)), target)
    return Value((link, "†") if differs_from_run_score(row) else link, row.score)


def differs_from_run_score(row: Row) -> bool:
    """Return whether a row's score, on the items that all rows share, differs from its run's."""
    return figures.percent(row.score) != figures.percent(row.stored.run.summary.score)


def cost_cell(row: Placed) -> Value:
    """Return the cost of 1,000 attempts, to go under `COST_COLUMN`."""
    return Value(figures.money(row.cost), row.cost)


def performance_cells(run: Run) -> list[Inline]:
    """Return a run's coverage, latency and speed, to go under `PERFORMANCE_COLUMNS`."""
    summary = run.summary
    return [
        Value(figures.percent(summary.coverage), summary.coverage),
        Value(figures.duration(summary.latency_ms.p50), summary.latency_ms.p50),
        Value(figures.duration(summary.latency_ms.p95), summary.latency_ms.p95),
        Value(figures.duration(summary.ttft_ms.p50), summary.ttft_ms.p50),
        Value(figures.rate(summary.tokens_per_second), summary.tokens_per_second),
    ]


def date_cell(run: Run) -> Value:
    """Return the day on which a run finished. It sorts by the exact time."""
    finished = run.provenance.finished
    return Value(figures.day(finished), int(finished.timestamp()))


def difference_cell(
    board: Board, model: str, other_model: str, *, with_interval: bool = False, is_link: bool = True
) -> Value:
    """Return `model`'s score minus `other_model`'s, linked to the page that compares the two.

    It is called better or worse only if the paired test is significant after the correction for
    multiple comparisons.
    """
    test = board.test_between(model, other_model)
    if test is None:
        return Value(figures.UNKNOWN, None)

    # The test has the scores of the model that is later in the alphabet, minus the other's.
    sign = 1 if model > other_model else -1
    difference = sign * test.difference.delta
    points = figures.points(difference)
    text: Inline
    if not test.significant:
        text = f"≈ {points}"
    elif difference > 0:
        text = Badge(f"{points} better", "good")
    else:
        text = Badge(f"{points} worse", "bad")
    link = Link(text, versus_address(board.suite, model, other_model) if is_link else None)
    if not with_interval:
        return Value(link, difference)
    low, high = sorted(sign * bound for bound in test.difference.interval)
    return Value((link, Subline(figures.points_range((low, high)))), difference)
