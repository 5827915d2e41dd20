"""Builds the table of the overall standing, with the notes around it."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.overall_standing import OverallRow, OverallStanding
from benchsite.analysis.row_facts import RowFacts, overall_facts
from benchsite.analysis.standings import Standings
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    BoardTable,
    Column,
    Inline,
    Link,
    Muted,
    Paragraph,
    Strong,
    Table,
    Value,
    join_inline,
)
from benchsite.render.views.board_marks import marks_key
from benchsite.render.views.leaderboard import overall_marks, overall_notes
from benchsite.site.addresses import suite_address, suite_anchor
from benchsite.site.boards import cells
from benchsite.site.boards.records import overall_records
from benchsite.site.context import Context

_MAX_RIVALS_NAMED = 3
_SETUP_NOTE = (
    "* Run with a different prompt or settings than the other models, on at least one suite."
)


def overall_board(standings: Standings, context: Context, *, is_past: bool) -> Iterator[Block]:
    """Yield who leads, the table with a column for each suite, and the notes that it needs."""
    overall = standings.overall
    rows = overall_facts(standings)
    records = overall_records(rows, list(overall.shares))
    yield from _who_leads(overall, context)
    yield BoardTable(
        table=_table(standings, rows, context, is_past),
        name="the overall standing",
        key="",
        file_stem=context.overall_stem,
        records=records.records,
        menus=records.menus,
        optional_columns=records.optional_columns,
    )
    yield from marks_key(rows)
    yield from overall_notes(overall)

    ranked_rows = [row for board in standings.boards for row in board.ranked]
    if any(result.setup_differs for row in overall.rows for result in row.results.values()):
        yield Paragraph(Muted(_SETUP_NOTE))
    if any(cells.differs_from_run_score(row) for row in ranked_rows):
        yield Paragraph(Muted(cells.SHARED_ITEMS_NOTE))


def _who_leads(overall: OverallStanding, context: Context) -> Iterator[Block]:
    """Yield a sentence that names the leader, and the models that could be first as well."""
    ranked = overall.ranked
    if len(ranked) < 2:
        return

    def names(rows: Sequence[OverallRow]) -> Inline:
        links = [Link(row.model, context.links.model(row.model)) for row in rows]
        if len(links) == 1:
            return links[0]
        return join_inline(links[:-1]), " and ", links[-1]

    leaders = [row for row in ranked if row.rank == 1]
    rivals = [row for row in ranked[len(leaders) :] if row.rank_range and row.rank_range[0] == 1]
    score = figures.percent(leaders[0].score)
    sentence: list[Inline]
    if len(leaders) == 1:
        sentence = [Strong(names(leaders)), f" leads with {score}."]
    elif len(leaders) <= _MAX_RIVALS_NAMED:
        sentence = [Strong(names(leaders)), f" are tied for the lead, with {score}."]
    else:
        sentence = [f"{len(leaders)} models are tied for the lead, with {score}."]

    if len(rivals) > _MAX_RIVALS_NAMED:
        sentence.append(f" Allowing for noise, {len(rivals)} others could be first too.")
    elif rivals:
        sentence += [" Allowing for noise, ", names(rivals), " could be first too."]
    elif len(leaders) == 1 and leaders[0].rank_range == (1, 1):
        sentence.append(" Its lead over every other ranked model is more than noise.")
    estimates_above = overall.rows[: overall.rows.index(leaders[0])]
    if estimates_above:
        sentence.append(" The rows above it lack some suites, so their scores are only estimates.")
    yield Paragraph(tuple(sentence))


def _table(
    standings: Standings,
    rows: Sequence[tuple[OverallRow, RowFacts]],
    context: Context,
    is_past: bool,
) -> Table:
    """Return the table. It has a column for every suite, even one that does not count."""
    overall = standings.overall
    columns = [Column("Rank"), Column("Model"), Column("Score", numeric=True)]
    columns += [Column("95% interval"), cells.COST_COLUMN]
    for board in standings.boards:
        target = f"#{suite_anchor(board.suite)}" if is_past else suite_address(board.suite)
        columns.append(Column(_suite_title(board, overall, context), numeric=True, target=target))

    scale = cells.interval_scale(overall.rows)
    suites = [
        (board.row_by_model, cells.interval_scale(board.ranked)) for board in standings.boards
    ]
    table_rows = []
    for row, facts in rows:
        row_cells: list[Inline] = [
            cells.rank_cell(row),
            _model_cell(row, facts, context),
            _overall_score_cell(row),
            cells.interval_cell(row, scale),
            cells.cost_cell(row),
        ]
        for row_by_model, suite_scale in suites:
            row_cells.append(_suite_cell(row_by_model.get(row.model), suite_scale, context))
        table_rows.append(row_cells)
    table = Table(columns, table_rows, sortable=True)
    return table.without_empty_columns(figures.UNKNOWN, keep_first=2)


def _suite_title(board: Board, overall: OverallStanding, context: Context) -> str:
    title = context.suite_title(board.suite)
    return title if board.suite in overall.shares else f"{title} (not counted)"


def _model_cell(row: OverallRow, facts: RowFacts, context: Context) -> Inline:
    """Return a row's model, with the suites that it lacks if it lacks any."""
    remark = None
    if row.lacking and row.results:
        remark = f"lacks {', '.join(row.lacking)}"
    footnote = " *" if any(result.setup_differs for result in row.results.values()) else ""
    marks = overall_marks(row)
    return cells.model_cell(row, facts, context, footnote=footnote, marks=marks, remark=remark)


def _overall_score_cell(row: OverallRow) -> Value:
    score = figures.percent(row.score)
    if row.is_estimate:
        return Value(Muted(f"≈ {score}"), row.score)
    return Value(Strong(score) if row.place else score, row.score)


def _suite_cell(row: Row | None, scale: cells.Scale, context: Context) -> Value:
    """Return a model's score on one suite, in bold if it leads. `row` is None if it has no run."""
    if row is None:
        return Value(figures.UNKNOWN, None)
    target = context.links.run(row.stored.run)
    if row.place is None:
        return Value(Link(Muted("not ranked"), target), None)
    score = figures.percent(row.score)
    link = Link(Strong(score) if row.rank == 1 else score, target)
    dagger = "†" if cells.differs_from_run_score(row) else ""
    return Value((link, dagger), row.score, shaded=True, shade_scale=scale)
