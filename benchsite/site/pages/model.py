"""A model's page: its results on each suite, its history, its capabilities and its settings."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Cell
from benchsite.analysis.changes import model_values
from benchsite.analysis.kinds import headline_score, kind_of
from benchsite.analysis.leaderboard import Board, Row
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
    Paragraph,
    Table,
    Value,
    join_inline,
    numeric_columns,
)
from benchsite.render.views.capabilities import evidence_table
from benchsite.render.views.leaderboard import rank_label
from benchsite.render.views.scores import commit_label
from benchsite.site.addresses import badge_file, diff_address, model_address, suite_address
from benchsite.site.cache import Files
from benchsite.site.charts import history_chart
from benchsite.site.context import Context
from benchsite.site.tables import (
    PERFORMANCE_COLUMNS,
    SHARED_ITEMS_NOTE,
    date_cell,
    differs_from_run_score,
    performance_cells,
    score_cells,
)

_FINGERPRINT_CHARACTERS = 12


def model_page(
    model: str,
    runs: Sequence[Run],
    boards: Sequence[Board],
    capabilities: dict[str, Cell],
    context: Context,
) -> Files:
    """Return the files of a model's page. `runs` are all of the model's runs, oldest first."""
    blocks = list(_introduction(model, runs, context))
    blocks.extend(_current_results(model, boards, context))
    blocks.extend(_score_history(model, runs, context))
    if capabilities:
        blocks.append(Heading(2, "Capabilities"))
        blocks.append(evidence_table(capabilities, context.detail()))
    blocks.append(Heading(2, "Settings"))
    blocks.append(_settings(runs[-1]))
    blocks.append(Heading(2, "Runs"))
    blocks.append(_runs_table(runs, context))
    return context.shell.page(model_address(model), model, blocks)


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


def _current_results(model: str, boards: Sequence[Board], context: Context) -> Iterator[Block]:
    """Yield a table with the model's row from each leaderboard that it is on."""
    rows = []
    needs_shared_items_note = False
    for board in boards:
        model_rows = [row for row in board.rows if row.model == model]
        if not model_rows:
            continue
        # If the model has both a ranked row and an unranked one, the ranked one is first.
        row = model_rows[0]
        rows.append(_result_cells(board, row, context))
        if differs_from_run_score(row):
            needs_shared_items_note = True
    if not rows:
        return

    columns = [
        Column("Suite"),
        Column("Rank"),
        Column("Score", numeric=True),
        Column("95% interval"),
        Column("Change", numeric=True),
        *PERFORMANCE_COLUMNS,
        Column("Badge"),
    ]
    yield Heading(2, "Current results")
    yield Table(columns, rows, sortable=True).without_empty_columns(figures.UNKNOWN)
    if needs_shared_items_note:
        yield Paragraph(Muted(SHARED_ITEMS_NOTE))


def _result_cells(board: Board, row: Row, context: Context) -> list[Inline]:
    """Return the cells of one row in the table of current results."""
    run = row.stored.run
    rank: Inline = Badge("not ranked", "warn")
    if row.rank:
        rank = (rank_label(row), Muted(f" of {len(board.ranked)}"))
    return [
        Link(context.suite_title(board.suite), suite_address(board.suite)),
        Value(rank, row.rank),
        *score_cells(row, context),
        context.timeline.change_cell(run.id),
        *performance_cells(run),
        Link("SVG", f"/{badge_file(board.suite, row.model)}"),
    ]


def _score_history(model: str, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    """Yield a chart with a line for each suite, if the model's runs span several commits."""
    runs_by_suite: dict[str, list[Run]] = {}
    for run in charted_runs(runs):
        if kind_of(run).has_score:
            runs_by_suite.setdefault(run.suite, []).append(run)
    chart = history_chart(
        f"charts/_models/{safe_name(model)}.svg",
        "This model's score on each suite over commits, with 95% intervals as bands.",
        runs_by_suite,
        {suite: index for index, suite in enumerate(runs_by_suite)},
        context.timeline,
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
        cells: list[Inline] = [
            date_cell(run),
            run.suite,
            Value(Link(score_text, context.links.run(run)), score),
            context.timeline.change_cell(run.id),
            (commit_label(run), " ", Link(entry.title, diff_address(entry.step.id))),
            why_unranked(run) or "",
        ]
        rows.append(cells)
    return Table(columns, rows, sortable=True).without_empty_columns("")
