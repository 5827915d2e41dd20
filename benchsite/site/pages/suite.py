"""A suite's page: its leaderboard, its charts, and then closer looks at the same results."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.board_settings import BoardSettings
from benchsite.analysis.leaderboard import Board
from benchsite.records.names import safe_name
from benchsite.records.run import Run
from benchsite.records.selection import charted_runs
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Columns,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    join_inline,
)
from benchsite.site.addresses import METHOD, suite_address
from benchsite.site.boards.compare_links import board_links
from benchsite.site.boards.downloads import download_links
from benchsite.site.boards.suite_table import suite_board
from benchsite.site.cache import Files
from benchsite.site.charts import (
    FRONTIER_CAPTION,
    MAX_LINES_SHOWN,
    cost_chart,
    history_chart,
    tradeoff_chart,
)
from benchsite.site.context import Context
from benchsite.site.pages.suite_breakdowns import breakdown_sections

_MILLISECONDS_PER_SECOND = 1000


def suite_page(
    board: Board,
    settings: BoardSettings,
    runs: Sequence[Run],
    description: Block | None,
    context: Context,
) -> Files:
    """Return the files of a suite's page. `runs` are all of the suite's runs, oldest first."""
    blocks = list(_introduction(board, runs, context))
    if description:
        blocks.append(description)
    blocks.extend(_leaderboard(board, settings, context))
    blocks.extend(_score_history(board, runs, context))
    blocks.extend(_tradeoff_charts(board, context))
    blocks.extend(breakdown_sections(board, context))
    names = context.settings.suite_names(board.suite)
    address, *former_addresses = [suite_address(name) for name in names]
    return context.shell.page(address, context.suite_title(board.suite), blocks, former_addresses)


def _introduction(board: Board, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    """Yield the title, a line of basic facts, and a notice if the suite is retired."""
    yield Heading(1, context.suite_title(board.suite))
    # A leaderboard with no ranked run does not know the size of its suite.
    item_count = board.items or runs[-1].summary.items
    facts: list[Inline] = [
        Code(board.suite),
        figures.count(item_count, "item"),
        figures.count(len(runs), "run"),
    ]
    for name in context.settings.suites[board.suite].former_names:
        facts.append(f"formerly named {name}")
    yield Paragraph(Muted(join_inline(facts, " · ")))
    if board.suite in context.settings.retired:
        yield Paragraph((Badge("Retired"), " These are this suite's last results."), "plain")


def _leaderboard(board: Board, settings: BoardSettings, context: Context) -> Iterator[Block]:
    """Yield the leaderboard, a guide to reading it, and links to download it."""
    yield Heading(2, "Leaderboard")
    yield from suite_board(board, settings, context)
    yield Paragraph(Muted((" ".join(_guide(board, context)), " ", Link("Method", METHOD))))
    yield board_links(board.suite, [row.model for row in board.rows], board.suite)
    yield download_links(safe_name(board.suite))


def _guide(board: Board, context: Context) -> Iterator[str]:
    """Yield a sentence on each of the less obvious columns that the leaderboard has."""
    runs = [row.stored.run for row in board.rows]
    yield "Brackets give the range of ranks that a model could hold, allowing for noise."
    if any(context.timeline.change_cell(run.id).content != figures.UNKNOWN for run in runs):
        yield (
            "Change is in percentage points since the model's previous run, and ≈ means that it "
            "could be due to chance."
        )
    yield "Coverage is the share of attempts that were scored."
    if any(run.summary.latency_ms.p50 is not None for run in runs):
        yield "p50 and p95 are percentiles of latency."
    if any(row.cost is not None for row in board.rows):
        yield "Cost is per 1,000 attempts."


def _chart_files(board: Board, name: str, context: Context) -> list[str]:
    """Return the path of one of a suite's charts, followed by its former ones."""
    return [f"charts/{stem}/{name}.svg" for stem in context.suite_stems(board.suite)]


def _score_history(board: Board, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    """Yield a chart with a line for each model, if the runs span several commits."""
    # The leaderboard's order comes first, so that the lines drawn at first are the best models'.
    runs_by_model: dict[str, list[Run]] = {row.model: [] for row in board.rows}
    for run in charted_runs(runs):
        runs_by_model.setdefault(run.model, []).append(run)
    chart = history_chart(
        _chart_files(board, "history", context),
        "Each model's score over commits.",
        runs_by_model,
        context.timeline,
        standing_lines={row.model for row in board.ranked},
    )
    if chart is None:
        return
    caption = (
        "Each point leads to its commit's diff. A band is a 95% confidence interval. Among many "
        "lines, point at one to see its band."
    )
    if len(chart.series) > MAX_LINES_SHOWN:
        caption += (
            f" The top {MAX_LINES_SHOWN} models are drawn at first. Every model also has a chart "
            "on its own page."
        )
    yield Heading(2, "Score over commits")
    yield chart
    yield Paragraph(Muted(caption))


def _tradeoff_charts(board: Board, context: Context) -> Iterator[Block]:
    """Yield charts of score against cost and against latency, where those are known."""
    against_cost = cost_chart(_chart_files(board, "cost", context), board.ranked)
    latencies = [(row, row.stored.run.summary.latency_ms.p50) for row in board.ranked]
    against_latency = tradeoff_chart(
        _chart_files(board, "latency", context), "Median latency", latencies, _latency_label
    )
    columns: list[list[Block]] = []
    if against_cost:
        columns.append([Heading(2, "Score against cost"), against_cost])
    if against_latency:
        columns.append([Heading(2, "Score against latency"), against_latency])
    if not columns:
        return

    caption = FRONTIER_CAPTION
    concurrencies = {row.stored.run.settings.concurrency for row in board.ranked}
    if len(concurrencies) > 1:
        caption += " These runs had different concurrency, so their latencies are not comparable."
    yield Columns(columns)
    yield Paragraph(Muted(caption))


def _latency_label(milliseconds: float) -> str:
    if milliseconds >= _MILLISECONDS_PER_SECOND:
        return f"{milliseconds / _MILLISECONDS_PER_SECOND:.3g} s"
    return f"{milliseconds:.3g} ms"
