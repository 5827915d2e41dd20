"""A model's standing, history and settings."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.capabilities import Cell
from benchsite.analysis.changes import model_values
from benchsite.analysis.leaderboard import Board, why_unranked
from benchsite.records.names import safe_name
from benchsite.records.run import Run
from benchsite.render import figures as f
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
    joined,
    numeric,
)
from benchsite.render.views.capabilities import evidence_table
from benchsite.render.views.leaderboard import rank
from benchsite.render.views.runs import commit_label
from benchsite.site.addresses import badge_file, diff_page, model_page, suite_page
from benchsite.site.cache import Files
from benchsite.site.charts import history_chart
from benchsite.site.context import Context
from benchsite.site.tables import (
    SHARED_NOTE,
    SPENDING_COLUMNS,
    date_cell,
    is_rescored,
    score_cells,
    spending_cells,
)


def model_pages(
    model: str,
    runs: Sequence[Run],
    boards: Sequence[Board],
    cells: dict[str, Cell],
    context: Context,
) -> Files:
    """`runs` are all of the model's, oldest first."""
    return context.shell.page(
        model_page(model), model, _content(model, runs, boards, cells, context)
    )


def _content(
    model: str,
    runs: Sequence[Run],
    boards: Sequence[Board],
    cells: dict[str, Cell],
    context: Context,
) -> Iterator[Block]:
    newest = runs[-1]
    yield Heading(1, model)
    earlier = [f"earlier named {name}" for name in context.settings.earlier_names.get(model, ())]
    yield Paragraph(
        Muted(joined([Code(newest.settings.model.id), f.count(len(runs), "run"), *earlier], " · "))
    )
    if model in context.settings.retired:
        yield Paragraph(
            (Badge("Retired"), " It keeps its history, and is on no leaderboard."), "plain"
        )
    yield from _standing(model, boards, context)
    lines: dict[str, list[Run]] = {}
    for run in runs:
        if run.is_full_run and not run.findings:
            lines.setdefault(run.suite, []).append(run)
    styles = {suite: at for at, suite in enumerate(lines)}
    description = "This model's score on each suite over commits, with 95% intervals as bands."
    if chart := history_chart(
        f"charts/_models/{safe_name(model)}.svg", description, lines, styles, context.timeline
    ):
        yield Heading(2, "Score over commits")
        yield chart
    if cells:
        yield from (Heading(2, "Capabilities"), evidence_table(cells, context.detail()))
    yield Heading(2, "Settings")
    yield _settings(newest)
    yield Heading(2, "Runs")
    yield _runs(runs, context)


def _standing(model: str, boards: Sequence[Board], context: Context) -> Iterator[Block]:
    rows: list[list[Inline]] = []
    for board in boards:
        if row := next((row for row in board.rows if row.model == model), None):
            run = row.stored.run
            place = (
                (rank(row), Muted(f" of {len(board.ranked)}"))
                if row.rank
                else Badge("not ranked", "warn")
            )
            rows.append(
                [
                    Link(context.suite_title(board.suite), suite_page(board.suite)),
                    Value(place, row.rank),
                    *score_cells(row, context),
                    context.timeline.change(run.id),
                    *spending_cells(run),
                    Link("SVG", f"/{badge_file(board.suite, model)}"),
                ]
            )
    if rows:
        columns = [
            Column("Suite"),
            Column("Rank"),
            *numeric("Score"),
            Column("95% interval"),
            *numeric("Change"),
        ]
        yield Heading(2, "Standing")
        yield Table(
            [*columns, *SPENDING_COLUMNS, Column("Badge")], rows, sortable=True
        ).without_empty_columns(f.UNKNOWN)

    if any(is_rescored(row) for board in boards for row in board.ranked if row.model == model):
        yield Paragraph(Muted(SHARED_NOTE))


def _settings(run: Run) -> Facts:
    settings = run.settings
    values = {
        name.removeprefix("model."): value for name, value in model_values(settings.model).items()
    }
    values |= {
        "served_model": ", ".join(run.provenance.served_models) or None,
        "concurrency": settings.concurrency,
    }
    values |= {
        f"price.{name}": f"${price:g} a million tokens"
        for name, price in (settings.price or {}).items()
    }
    facts: list[tuple[str, Inline]] = [
        (name, f.setting(value)) for name, value in values.items() if value is not None
    ]
    return Facts([*facts, ("fingerprint", Code(run.fingerprints.model[:12]))])


def _runs(runs: Sequence[Run], context: Context) -> Table:
    columns = [
        Column("Date"),
        Column("Suite"),
        *numeric("Score", "Change"),
        Column("Commit", wraps=True),
        Column("Note"),
    ]
    rows: list[list[Inline]] = []
    for run in reversed(runs):
        entry, score = context.timeline.by_run[run.id], None if run.findings else run.summary.score
        rows.append(
            [
                date_cell(run),
                run.suite,
                Value(
                    Link("none" if score is None else f.percent(score), context.links.run(run)),
                    score,
                ),
                context.timeline.change(run.id),
                (commit_label(run), " ", Link(entry.title, diff_page(entry.step.id))),
                why_unranked(run) or "",
            ]
        )
    return Table(columns, rows, sortable=True).without_empty_columns("")
