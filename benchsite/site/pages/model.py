"""A model's page: its results on each suite, its history, its capabilities and its settings."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Cell
from benchsite.analysis.changes import model_values
from benchsite.analysis.kinds import headline_score, kind_of
from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.row_facts import row_facts
from benchsite.analysis.standings import Standings
from benchsite.analysis.unranked import why_unranked
from benchsite.records.names import safe_name
from benchsite.records.run import Run
from benchsite.records.selection import charted_runs
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Column,
    Facts,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    OutsideLink,
    Paragraph,
    Strong,
    Subline,
    Table,
    Value,
    join_inline,
    numeric_columns,
)
from benchsite.render.views.board_marks import marks_key, rank_label, row_marks
from benchsite.render.views.capabilities import evidence_table
from benchsite.render.views.leaderboard import NOT_RANKED
from benchsite.site.addresses import (
    OVERVIEW,
    badge_file,
    diff_address,
    model_address,
    suite_address,
)
from benchsite.site.boards import cells
from benchsite.site.boards.records import field_title
from benchsite.site.cache import Files
from benchsite.site.charts import history_chart
from benchsite.site.context import Context

_FINGERPRINT_CHARACTERS = 12


def model_page(
    model: str,
    runs: Sequence[Run],
    standings: Standings,
    capabilities: dict[str, Cell],
    context: Context,
) -> Files:
    """Return the files of a model's page. `runs` are all of the model's runs, oldest first."""
    blocks = list(_introduction(model, runs, context))
    blocks.extend(_about(model, standings))
    blocks.extend(_overall_result(model, standings, context))
    blocks.extend(_current_results(model, standings, context))
    blocks.extend(_score_history(model, runs, standings, context))
    if capabilities:
        blocks.append(Heading(2, "Capabilities"))
        blocks.append(evidence_table(capabilities, context.detail()))
    blocks.append(Heading(2, "Settings"))
    blocks.append(_settings(runs[-1]))
    blocks.append(Heading(2, "Runs"))
    blocks.append(_runs_table(runs, context))
    names = context.settings.model_names(model)
    address, *former_addresses = [model_address(name) for name in names]
    return context.shell.page(address, model, blocks, former_addresses)


def _introduction(model: str, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    """Yield the title, a line of basic facts, and a notice if the model is retired."""
    yield Heading(1, model)
    facts: list[Inline] = [Code(runs[-1].settings.model.id), figures.count(len(runs), "run")]
    for name in context.settings.former_model_names.get(model, ()):
        facts.append(f"formerly named {name}")
    yield Paragraph(Muted(join_inline(facts, " · ")))
    if model in context.settings.retired:
        notice = " This model keeps its history, but is no longer on any leaderboard."
        yield Paragraph((Badge("Retired"), notice), "plain")


def _about(model: str, standings: Standings) -> Iterator[Block]:
    """Yield what the model's settings say under `about`."""
    profile = standings.settings.models.get(model)
    if profile is None or not profile.about:
        return
    facts: list[tuple[str, Inline]] = []
    for key, value in profile.about.items():
        if key == "url":
            facts.append(("Address", OutsideLink(value)))
        else:
            facts.append((field_title(key), value))
    yield Facts(facts)


def _overall_result(model: str, standings: Standings, context: Context) -> Iterator[Block]:
    """Yield the model's overall score and rank, if there are several suites."""
    overall = standings.overall
    row = next((row for row in overall.rows if row.model == model), None)
    if row is None or row.score is None or len(overall.shares) < 2:
        return
    score = Strong(figures.percent(row.score))
    tiles: list[tuple[str, Inline]]
    if row.place is None:
        tiles = [("Estimated overall score", (score, f" It lacks {', '.join(row.lacking)}."))]
    else:
        best, worst = row.place.rank_range
        ranks = Muted(f"It could be {best} to {worst}." if best < worst else "")
        tiles = [
            ("Overall rank", (Strong(f"{row.rank} of {len(overall.ranked)}"), " ", ranks)),
            ("Overall score", (score, " ", Muted(figures.percent_range(row.interval)))),
        ]
    if row.cost is not None:
        tiles.append(("Cost of 1,000 attempts", Strong(figures.money(row.cost))))
    yield Facts(tiles, prominent=True)
    badge_link = Link("Overall badge", f"/{badge_file(context.overall_stem, model)}")
    yield Navigation("Overall", [Link("Overall standing", f"{OVERVIEW}#overall"), badge_link])


def _current_results(model: str, standings: Standings, context: Context) -> Iterator[Block]:
    """Yield a table with the model's row from each leaderboard that it is on."""
    rows = []
    marked_rows = []
    for board in standings.boards:
        row = board.row_by_model.get(model)
        if row is not None:
            facts = row_facts(model, [row], standings.settings)
            rows.append(_result_cells(board, row, row_marks(row, facts), context))
            marked_rows.append((row, facts))
    if not rows:
        return

    columns = [
        Column("Suite"),
        Column("Rank"),
        Column("Score", numeric=True),
        Column("95% interval"),
        cells.COST_COLUMN,
        Column("Change", numeric=True),
        *cells.PERFORMANCE_COLUMNS,
        Column("Badge"),
    ]
    yield Heading(2, "Current results")
    yield Table(columns, rows, sortable=True).without_empty_columns(figures.UNKNOWN)
    yield from marks_key(marked_rows)
    if any(cells.differs_from_run_score(row) for row, _facts in marked_rows):
        yield Paragraph(Muted(cells.SHARED_ITEMS_NOTE))


def _result_cells(board: Board, row: Row, marks: Sequence[Badge], context: Context) -> list[Inline]:
    """Return the cells of one row in the table of current results."""
    run = row.stored.run
    suite_link = Link(context.suite_title(board.suite), suite_address(board.suite))
    rank: Inline = NOT_RANKED
    if row.rank:
        rank = (rank_label(row), Muted(f" of {len(board.ranked)}"))
    return [
        (suite_link, Subline(join_inline(marks, " "))) if marks else suite_link,
        Value(rank, row.rank),
        cells.score_cell(row, context),
        cells.interval_cell(row),
        cells.cost_cell(row),
        context.timeline.change_cell(run.id),
        *cells.performance_cells(run),
        Link("SVG", f"/{badge_file(safe_name(board.suite), row.model)}"),
    ]


def _score_history(
    model: str, runs: Sequence[Run], standings: Standings, context: Context
) -> Iterator[Block]:
    """Yield a chart with a line for each suite, if the model's runs span several commits."""
    runs_by_suite: dict[str, list[Run]] = {}
    for run in charted_runs(runs):
        if kind_of(run).has_score:
            runs_by_suite.setdefault(run.suite, []).append(run)
    chart = history_chart(
        [f"charts/_models/{safe_name(name)}.svg" for name in context.settings.model_names(model)],
        "This model's score on each suite over commits, with 95% intervals as bands.",
        runs_by_suite,
        context.timeline,
        max_lines_shown=len(runs_by_suite),
        standing_lines={board.suite for board in standings.boards if model in board.row_by_model},
    )
    if chart:
        yield Heading(2, "Score over commits")
        yield chart


def _settings(run: Run) -> Facts:
    """Return the model's settings as a run recorded them, leaving out those that were not set."""
    settings = run.settings
    values = {}
    for name, value in model_values(settings.model).items():
        values[name.removeprefix("model.")] = value
    values["served_model"] = ", ".join(run.provenance.served_models) or None
    values["concurrency"] = settings.concurrency
    for token_kind, dollars in (settings.price or {}).items():
        values[f"price.{token_kind}"] = f"${dollars:g} per million tokens"

    facts: list[tuple[str, Inline]] = []
    for name, value in values.items():
        if value is not None:
            facts.append((name, figures.setting_value(value)))
    facts.append(("fingerprint", Code(run.fingerprints.model[:_FINGERPRINT_CHARACTERS])))
    return Facts(facts)


def _runs_table(runs: Sequence[Run], context: Context) -> Table:
    """Return a table of all the model's runs, newest first."""
    columns = [
        Column("Date"),
        Column("Suite"),
        *numeric_columns("Score", "Change"),
        Column("Commit", wraps=True),
        Column("Note"),
    ]
    rows = []
    for run in reversed(runs):
        entry = context.timeline.entry_of(run.id)
        score = headline_score(run)
        score_text = "none" if score is None else figures.percent(score)
        row: list[Inline] = [
            cells.date_cell(run),
            run.suite,
            Value(Link(score_text, context.links.run(run)), score),
            context.timeline.change_cell(run.id),
            Link(entry.step.title, diff_address(entry.step.id)),
            why_unranked(run) or "",
        ]
        rows.append(row)
    return Table(columns, rows, sortable=True).without_empty_columns("")
