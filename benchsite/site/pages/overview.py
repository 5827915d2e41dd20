"""The site's front page: the overall standing, the latest changes, and what needs attention."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.standings import Standings
from benchsite.analysis.unranked import unranked_reason
from benchsite.config import FILE_NAME
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.selection import completeness
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Table,
    Value,
    join_inline,
    numeric_columns,
    with_code_spans,
)
from benchsite.render.views.verdicts import verdict_badge
from benchsite.site.addresses import (
    HISTORY,
    METHOD,
    OVERVIEW,
    diff_address,
    model_address,
    suite_address,
)
from benchsite.site.boards.compare_links import board_links
from benchsite.site.boards.downloads import download_links
from benchsite.site.boards.overall_table import overall_board
from benchsite.site.charts import FRONTIER_CAPTION, cost_chart
from benchsite.site.context import Context
from benchsite.site.source import Source

_MAX_UNFOLDED_ROWS = 12
_LATEST_CHANGES_ANCHOR = "latest-changes"
_MAX_LATEST_CHANGES = 12


def overview_content(source: Source, standings: Standings, context: Context) -> Iterator[Block]:
    """Yield the blocks of the front page."""
    yield from _introduction(source, context)
    yield from _overall_standing(standings, context)
    yield from _latest_changes(context)
    yield from _stale_or_incomplete(source, standings.boards, context)
    yield from _retired(source)


def _introduction(source: Source, context: Context) -> Iterator[Block]:
    """Yield the site's title and description, and how many results it has."""
    settings = source.settings
    yield Heading(1, settings.title)
    if settings.description:
        yield context.prose.render(settings.description, FILE_NAME, OVERVIEW)
    if not source.bundles:
        yield Paragraph(
            with_code_spans("There are no results yet. Create some with `benchsite run`.")
        )
        return

    runs = figures.count(len(source.bundles), "run")
    commits = figures.count(len(context.timeline.entries), "commit")
    newest_day = figures.day(_newest_run_time(source))
    totals: Inline = f"{runs} in {commits}. The newest is from {newest_day}."
    if any(context.timeline.movements_newest_first()):
        # This takes a keyboard past the overall standing, which may have hundreds of links.
        totals = (totals, " ", Link("Go to the latest changes", f"#{_LATEST_CHANGES_ANCHOR}"))
    yield Paragraph(Muted(totals))
    if any(bundle.run.provenance.origin == "replayed" for bundle in source.bundles):
        notice = "These answers were replayed from a recording. No model was called."
        yield Paragraph(notice, "plain")


def _newest_run_time(source: Source) -> datetime:
    return max(bundle.run.provenance.finished for bundle in source.bundles)


def _overall_standing(standings: Standings, context: Context) -> Iterator[Block]:
    """Yield the table of models by suites, its downloads, and a chart of score against cost."""
    if not standings.boards:
        return
    yield Heading(2, "Overall", "overall")
    yield from overall_board(standings, context, is_past=False)
    guide = "Brackets give the range of ranks that a model could hold, allowing for noise. "
    if any(row.cost is not None for row in standings.overall.rows):
        guide += "Cost is per 1,000 attempts. "
    yield Paragraph(Muted((guide, Link("How to read these figures", METHOD))))
    yield board_links("the overall standing", [row.model for row in standings.overall.rows])
    yield download_links(context.overall_stem)

    chart_file = f"charts/{context.overall_stem}/cost.svg"
    chart = cost_chart([chart_file], standings.overall.ranked)
    if chart:
        yield Heading(2, "Score against cost")
        yield chart
        yield Paragraph(Muted(FRONTIER_CAPTION))


def _latest_changes(context: Context) -> Iterator[Block]:
    """Yield a table of the newest verdicts, from the diffs of the commits that added runs."""
    rows = []
    for entry, movement in islice(context.timeline.movements_newest_first(), _MAX_LATEST_CHANGES):
        change = figures.UNKNOWN if movement.delta is None else figures.points(movement.delta)
        cells: list[Inline] = [
            Link(verdict_badge(movement.verdict), entry.diff_target(movement)),
            Link(movement.suite, context.links.suite(movement.suite)),
            Link(movement.model, context.links.model(movement.model)),
            Value(figures.percent(movement.base_score), movement.base_score),
            Value(figures.percent(movement.head_score), movement.head_score),
            Value(change, movement.delta),
            Link(entry.step.title, diff_address(entry.step.id)),
            figures.day(entry.step.time),
        ]
        rows.append(cells)
    if not rows:
        return
    columns = [
        Column("Verdict"),
        Column("Suite"),
        Column("Model"),
        *numeric_columns("Before", "After", "Change"),
        Column("Commit", wraps=True),
        Column("Date"),
    ]
    yield Heading(2, "Latest changes", _LATEST_CHANGES_ANCHOR)
    yield Table(columns, rows, sortable=True).without_empty_columns(figures.UNKNOWN)
    yield Paragraph(Link("Full history", HISTORY))


def _stale_or_incomplete(
    source: Source, boards: Sequence[Board], context: Context
) -> Iterator[Block]:
    """Yield the results that are out of date, missing or unranked, and any damaged bundles."""
    rows = _attention_rows(source, boards, context)
    if not source.bundles and not rows and not source.left_out:
        return
    yield Heading(2, "Stale or incomplete")
    if rows:
        columns = [
            Column("Suite"),
            Column("Model"),
            Column("State"),
            Column("Older than the newest run by"),
            Column("Reason", wraps=True),
        ]
        table = Table(columns, rows)
        if len(rows) > _MAX_UNFOLDED_ROWS:
            yield Fold(f"{figures.count(len(rows), 'result')} need attention", [table])
        else:
            yield table
    elif not source.left_out:
        yield Paragraph(
            "No result is known to be stale (measured with a suite or settings that have since "
            "changed), and every model's newest run is complete."
        )
    if source.left_out:
        warning = "These stored results could not be read, and are left out of every figure:"
        yield Paragraph(warning, "warn")
        yield Bullets(source.left_out)


def _attention_rows(
    source: Source, boards: Sequence[Board], context: Context
) -> list[list[Inline]]:
    """Return a table row for each stale or missing result, and then for each unranked run."""

    def cells(key: RunKey, state: str, reason: str, stored: StoredRun | None) -> list[Inline]:
        suite, model = key
        return [
            Link(suite, context.links.suite(suite)),
            Link(model, context.links.model(model)),
            Badge(state, "warn"),
            _age_cell(stored, source, context),
            reason,
        ]

    rows = []
    for result in source.freshness:
        if result.state in ("stale", "missing"):
            reason = "; ".join(result.reasons) or "never run"
            rows.append(cells(result.expected.key, result.state, reason, result.stored))
    for board in boards:
        for row in board.unranked:
            state, reason = _unranked_state_and_reason(row)
            rows.append(cells(row.stored.run.key, state, reason, row.stored))
    return rows


def _unranked_state_and_reason(row: Row) -> tuple[str, str]:
    """Return "partial", "incomplete" or "not ranked", and a reason that does not repeat it."""
    run = row.stored.run
    run_completeness = completeness(run)
    state = "not ranked" if run_completeness == "full" else run_completeness
    reason = unranked_reason(run)
    if reason is None:
        # The run itself is sound, but cannot be compared with the others on its leaderboard.
        return state, row.unranked or ""
    if reason.label == state:
        return state, reason.detail
    return state, str(reason)


def _age_cell(stored: StoredRun | None, source: Source, context: Context) -> Inline:
    """Return how long before the project's newest run a run finished, as a link to the run."""
    if stored is None:
        return figures.UNKNOWN
    seconds = (_newest_run_time(source) - stored.run.provenance.finished).total_seconds()
    text = figures.time_span(seconds) if seconds else "it is the newest"
    return Link(text, context.links.run(stored.run))


def _retired(source: Source) -> Iterator[Block]:
    """Yield links to the retired suites and models that have results."""
    retired = set(source.settings.retired)
    suites = retired.intersection(bundle.run.suite for bundle in source.bundles)
    models = retired.intersection(bundle.run.model for bundle in source.bundles)
    links = [Link(suite, suite_address(suite)) for suite in sorted(suites)]
    links += [Link(model, model_address(model)) for model in sorted(models)]
    if links:
        yield Heading(2, "Retired")
        yield Paragraph(join_inline(links))
