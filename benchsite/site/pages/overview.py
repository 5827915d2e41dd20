"""The site's front page: every model's scores, the latest changes, and what needs attention."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from benchsite.analysis.leaderboard import Board, Row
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
from benchsite.render.views.leaderboard import rank_label
from benchsite.render.views.verdicts import verdict_badge
from benchsite.site.addresses import (
    HISTORY,
    METHOD,
    OVERVIEW,
    diff_address,
    model_address,
    suite_address,
)
from benchsite.site.context import Context
from benchsite.site.source import Source
from benchsite.site.tables import (
    SHARED_ITEMS_NOTE,
    differs_from_run_score,
    linked_score,
    setup_footnote_mark,
)

_MAX_LATEST_CHANGES = 12


def overview_content(source: Source, boards: Sequence[Board], context: Context) -> Iterator[Block]:
    """Yield the blocks of the front page. `boards` are the active suites' leaderboards."""
    yield from _introduction(source, context)
    yield from _scores(boards, context)
    yield from _latest_changes(context)
    yield from _stale_or_incomplete(source, boards, context)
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
    yield Paragraph(Muted(f"{runs} in {commits}. The newest is from {newest_day}."))
    if any(bundle.run.provenance.origin == "replayed" for bundle in source.bundles):
        notice = "These answers were replayed from a recording. No model was called."
        yield Paragraph(notice, "plain")


def _newest_run_time(source: Source) -> datetime:
    return max(bundle.run.provenance.finished for bundle in source.bundles)


def _scores(boards: Sequence[Board], context: Context) -> Iterator[Block]:
    """Yield the table of models by suites, with the footnotes that it needs."""
    if not boards:
        return
    yield Heading(2, "Scores")
    yield _scores_table(boards, context)
    guide = (
        "Each score is followed by its rank. Brackets give the range of ranks that the model "
        "could hold, allowing for noise. "
    )
    yield Paragraph(Muted((guide, Link("How to read these figures", METHOD))))

    ranked_rows: list[Row] = []
    for board in boards:
        ranked_rows.extend(board.ranked)
    if any(row.setup_differs for row in ranked_rows):
        note = "* Run with a different prompt or settings than the other models on this suite."
        yield Paragraph(Muted(note))
    if any(differs_from_run_score(row) for row in ranked_rows):
        yield Paragraph(Muted(SHARED_ITEMS_NOTE))


def _scores_table(boards: Sequence[Board], context: Context) -> Table:
    """Return a table with a row for each model and a column for each suite."""
    results: dict[str, dict[str, Row]] = {}
    columns = [Column("Model")]
    for board in boards:
        title = context.suite_title(board.suite)
        columns.append(Column(title, numeric=True, target=suite_address(board.suite)))
        for row in board.rows:
            # If a model has both a ranked row and an unranked one, the ranked one is first.
            results.setdefault(row.model, {}).setdefault(board.suite, row)

    def sort_key(model: str) -> tuple[int, float, str]:
        """Put first the models that are ranked on the most suites, then the best mean rank."""
        ranks = [row.rank for row in results[model].values() if row.rank]
        mean_rank = sum(ranks) / max(1, len(ranks))
        return -len(ranks), mean_rank, model

    rows: list[list[Inline]] = []
    for model in sorted(results, key=sort_key):
        cells = [_score_cell(results[model].get(board.suite), context) for board in boards]
        rows.append([Link(model, model_address(model)), *cells])
    return Table(columns, rows, sortable=True)


def _score_cell(row: Row | None, context: Context) -> Value:
    """Return a model's score and rank on one suite. `row` is None if it never ran the suite."""
    if row is None:
        return Value(figures.UNKNOWN, None)
    if row.rank is None:
        return Value(Link(Muted("not ranked"), context.links.run(row.stored.run)), None)
    rank = Muted((" rank ", rank_label(row)))
    content = (linked_score(row, context), setup_footnote_mark(row), rank)
    return Value(content, row.score, shaded=True)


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
            Link(entry.title, diff_address(entry.step.id)),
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
    yield Heading(2, "Latest changes")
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
        yield Table(columns, rows)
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
