"""A suite's page: its leaderboard, its charts, and then closer looks at the same results."""

from collections.abc import Iterator, Sequence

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
    Navigation,
    Paragraph,
    join_inline,
)
from benchsite.site.addresses import METHOD, badge_file, download_file, suite_address
from benchsite.site.cache import Files
from benchsite.site.charts import history_chart, tradeoff_chart
from benchsite.site.context import Context
from benchsite.site.pages.suite_breakdowns import breakdown_sections
from benchsite.site.tables import leaderboard_tables

_MAX_CHART_LINES = 8
_MILLISECONDS_PER_SECOND = 1000


def suite_page(
    board: Board, runs: Sequence[Run], description: Block | None, context: Context
) -> Files:
    """Return the files of a suite's page. `runs` are all of the suite's runs, oldest first."""
    blocks = list(_introduction(board, runs, context))
    if description:
        blocks.append(description)
    blocks.extend(_leaderboard(board, context))
    blocks.extend(_score_history(board, runs, context))
    blocks.extend(_tradeoff_charts(board, context))
    blocks.extend(breakdown_sections(board, context))
    return context.shell.page(suite_address(board.suite), context.suite_title(board.suite), blocks)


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


def _leaderboard(board: Board, context: Context) -> Iterator[Block]:
    """Yield the leaderboard, a guide to reading it, and links to download it."""
    yield Heading(2, "Leaderboard")
    yield from leaderboard_tables(board, context)
    guide = (
        "Brackets give the range of ranks that a model could hold, allowing for noise. Change is "
        "in percentage points since the model's previous run, and ≈ means that it could be due to "
        "chance. Coverage is the share of attempts that were scored, and p50 and p95 are "
        "percentiles of latency. Cost is per 1,000 attempts. "
    )
    yield Paragraph(Muted((guide, Link("Method", METHOD))))
    downloads = [
        Link("CSV", f"/{download_file(board.suite, 'csv')}"),
        Link("JSON", f"/{download_file(board.suite, 'json')}"),
        Link("Badge", f"/{badge_file(board.suite)}"),
    ]
    yield Navigation("Downloads", downloads)


def _score_history(board: Board, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    """Yield a chart with a line for each leading model, if the runs span several commits."""
    # The leaderboard's order comes first, so that the lines left out are those of the worst models.
    runs_by_model: dict[str, list[Run]] = {row.model: [] for row in board.rows}
    for run in charted_runs(runs):
        runs_by_model.setdefault(run.model, []).append(run)
    models = [model for model, model_runs in runs_by_model.items() if model_runs]
    chart = history_chart(
        f"charts/{safe_name(board.suite)}/history.svg",
        "Each model's score over commits, with its 95% interval as a band.",
        {model: runs_by_model[model] for model in models[:_MAX_CHART_LINES]},
        context.model_styles,
        context.timeline,
    )
    if chart is None:
        return
    caption = "Bands are 95% confidence intervals."
    if len(models) > _MAX_CHART_LINES:
        caption += (
            f" Only the top {_MAX_CHART_LINES} models are drawn. Every model has a chart on its "
            "own page."
        )
    yield Heading(2, "Score over commits")
    yield chart
    yield Paragraph(Muted(caption))


def _tradeoff_charts(board: Board, context: Context) -> Iterator[Block]:
    """Yield charts of score against cost and against latency, where those are known."""
    folder = f"charts/{safe_name(board.suite)}"
    cost_chart = tradeoff_chart(
        f"{folder}/cost.svg",
        "Cost of 1,000 attempts",
        board.ranked,
        get_quantity=lambda run: run.summary.cost_per_thousand_attempts,
        format_quantity=lambda dollars: f"${dollars:,.4g}",
        styles=context.model_styles,
    )
    latency_chart = tradeoff_chart(
        f"{folder}/latency.svg",
        "Median latency",
        board.ranked,
        get_quantity=lambda run: run.summary.latency_ms.p50,
        format_quantity=_latency_label,
        styles=context.model_styles,
    )
    columns: list[list[Block]] = []
    if cost_chart:
        columns.append([Heading(2, "Score against cost"), cost_chart])
    if latency_chart:
        columns.append([Heading(2, "Score against latency"), latency_chart])
    if not columns:
        return

    caption = (
        "The dashed frontier joins the models that no other model beats on both axes. "
        "Bars are 95% confidence intervals."
    )
    concurrencies = {row.stored.run.settings.concurrency for row in board.ranked}
    if len(concurrencies) > 1:
        caption += " These runs had different concurrency, so their latencies are not comparable."
    yield Columns(columns)
    yield Paragraph(Muted(caption))


def _latency_label(milliseconds: float) -> str:
    if milliseconds >= _MILLISECONDS_PER_SECOND:
        return f"{milliseconds / _MILLISECONDS_PER_SECOND:.3g} s"
    return f"{milliseconds:.3g} ms"
