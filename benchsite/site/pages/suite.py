"""A suite's leaderboard, and the ways of looking at it."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.breakdown import failed_by_all, group_scores, pass_at
from benchsite.analysis.leaderboard import Board
from benchsite.analysis.pairing import scores_by_item
from benchsite.records.item import message_text
from benchsite.records.names import safe_name
from benchsite.records.run import Run
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Column,
    Columns,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    Table,
    Value,
    joined,
    numeric,
)
from benchsite.render.views.leaderboard import board_metrics
from benchsite.render.views.runs import heat_map
from benchsite.site.addresses import METHOD, badge_file, download_file, model_page, suite_page
from benchsite.site.cache import Files
from benchsite.site.charts import history_chart, tradeoff_chart
from benchsite.site.context import Context
from benchsite.site.tables import board_tables, duel_cell

_MOST_LINES = 8
_MOST_GROUP_COLUMNS = 8
_MOST_HARD_ITEMS = 12
_PROMPT_EXCERPT = 140
_KS = (1, 2, 3, 4, 5, 10, 100)


def suite_pages(
    board: Board, runs: Sequence[Run], description: Block | None, context: Context
) -> Files:
    """`runs` are all of the suite's, oldest first."""
    title = context.suite_title(board.suite)
    return context.shell.page(
        suite_page(board.suite), title, _content(board, runs, description, context)
    )


def _content(
    board: Board, runs: Sequence[Run], description: Block | None, context: Context
) -> Iterator[Block]:
    suite, info = board.suite, context.settings.suites[board.suite]
    yield Heading(1, context.suite_title(suite))
    facts: list[Inline] = [
        Code(suite),
        f.count(board.items or runs[-1].summary.items, "item"),
        f.count(len(runs), "run"),
    ]
    yield Paragraph(Muted(joined([*facts, *(f"earlier named {name}" for name in info.was)], " · ")))
    if suite in context.settings.retired:
        yield Paragraph((Badge("Retired"), " These are its last results."), "plain")
    if description:
        yield description
    yield Heading(2, "Leaderboard")
    yield from board_tables(board, context)
    key = (
        "In brackets are the ranks that a model could hold within the noise. Change is in points, since its last "
        "run; ≈ means that chance could explain it. Cost is for 1,000 attempts. "
    )
    yield Paragraph(Muted((key, Link("Method", METHOD))))
    files = {
        "CSV": download_file(suite, "csv"),
        "JSON": download_file(suite, "json"),
        "Badge": badge_file(suite),
    }
    yield Navigation("Downloads", [Link(name, f"/{file}") for name, file in files.items()])
    yield from _over_commits(board, runs, context)
    yield from _tradeoffs(board, context)
    maps = [table for row in board.rows for table in heat_map(row.stored, f"{row.model}, by")]
    if maps:
        yield Heading(2, "By depth and length")
    yield from maps or _groups(board)
    if metrics := list(board_metrics(board)):
        yield from (Heading(2, "Other metrics"), *metrics)
    yield from _head_to_head(board)
    yield from _repeats(board)
    yield from _hard_items(board, context)


def _over_commits(board: Board, runs: Sequence[Run], context: Context) -> Iterator[Block]:
    lines: dict[str, list[Run]] = {row.model: [] for row in board.rows}
    for run in runs:
        if run.is_full_run:
            lines.setdefault(run.model, []).append(run)
    models = [model for model, line in lines.items() if line]
    shown = {model: lines[model] for model in models[:_MOST_LINES]}
    description = "Each model's score over commits, with its 95% interval as a band."
    file = f"charts/{safe_name(board.suite)}/history.svg"
    if chart := history_chart(file, description, shown, context.styles, context.timeline):
        yield Heading(2, "Score over commits")
        yield chart
        rest = f" The leading {_MOST_LINES} are drawn; each model's page has its own line." * (
            len(models) > _MOST_LINES
        )
        yield Paragraph(Muted(f"Bands are 95% intervals.{rest}"))


def _tradeoffs(board: Board, context: Context) -> Iterator[Block]:
    folder, rows, styles = f"charts/{safe_name(board.suite)}", board.ranked, context.styles
    charts = {
        "Score against cost": tradeoff_chart(
            f"{folder}/cost.svg",
            "Cost of 1,000 attempts",
            rows,
            lambda run: run.summary.cost_of_a_thousand,
            lambda x: f"${x:,.4g}",
            styles,
        ),
        "Score against latency": tradeoff_chart(
            f"{folder}/latency.svg",
            "Median latency",
            rows,
            lambda run: run.summary.latency_ms.p50,
            _seconds,
            styles,
        ),
    }
    columns: list[list[Block]] = [
        [Heading(2, title), chart] for title, chart in charts.items() if chart
    ]
    if columns:
        yield Columns(columns)
        unlike = len({row.stored.run.settings.concurrency for row in rows}) > 1
        warning = (
            " These runs had different concurrency, so their latencies are not alike." * unlike
        )
        yield Paragraph(
            Muted(
                f"Nothing lies above the frontier and to its left. Bars are 95% intervals.{warning}"
            )
        )


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3g} s" if milliseconds >= 1000 else f"{milliseconds:.3g} ms"


def _groups(board: Board) -> Iterator[Block]:
    scores = {
        row.model: group_scores(scores_by_item(row.stored), board.shared) for row in board.ranked
    }
    sizes = {group: items for groups in scores.values() for group, (_, items) in groups.items()}
    if len(sizes) < 2:
        return

    def cell(model: str, group: str) -> Value:
        score = scores[model][group][0] if group in scores[model] else None
        return Value(f.percent(score), score, shaded=True)

    yield Heading(2, "By group")
    if len(sizes) <= _MOST_GROUP_COLUMNS:
        columns = [
            Column("Model"),
            *numeric(*(f"{group} ({items})" for group, items in sizes.items())),
        ]
        rows: list[list[Inline]] = [
            [Link(m, model_page(m)), *(cell(m, group) for group in sizes)] for m in scores
        ]
    else:
        columns = [Column("Group"), *numeric(*scores)]
        rows = [
            [f"{group} ({items})", *(cell(model, group) for model in scores)]
            for group, items in sizes.items()
        ]
    yield Table(columns, rows, sortable=True)


def _head_to_head(board: Board) -> Iterator[Block]:
    models = [row.model for row in board.ranked]
    if len(models) < 2:
        return
    yield Heading(2, "Head to head")
    rows: list[list[Inline]] = [
        [model, *(duel_cell(board, model, other) for other in models)] for model in models
    ]
    yield Table([Column("Row minus column"), *numeric(*models)], rows)
    yield Paragraph(
        Muted(
            "In points. ≈ marks a difference that chance could explain. Each leads to the items behind it."
        )
    )


def _repeats(board: Board) -> Iterator[Block]:
    most = max((row.stored.run.settings.repeats for row in board.ranked), default=1)
    if most < 2:
        return
    ks = sorted({k for k in (*_KS, most) if k <= most})
    rows: list[list[Inline]] = []
    for row in board.ranked:
        found = {
            k: pass_at(scores_by_item(row.stored), k, board.shared) or (None, None) for k in ks
        }
        chances = [found[k][0] for k in ks] + [found[k][1] for k in ks[1:]]
        rows.append([row.model, *(Value(f.percent(chance), chance) for chance in chances)])
    yield Heading(2, "With repeats")
    yield Table(
        [Column("Model"), *numeric(*(f"pass@{k}" for k in ks), *(f"pass^{k}" for k in ks[1:]))],
        rows,
        sortable=True,
    )
    yield Paragraph(
        Muted(
            "pass@k is the chance that at least one of k attempts passes; pass^k, that all of them do."
        )
    )


def _hard_items(board: Board, context: Context) -> Iterator[Block]:
    if len(board.ranked) < 2:
        return
    ids, stored = failed_by_all(board), board.ranked[0].stored
    yield Heading(2, f"Items that every model fails ({len(ids):,})")
    if not ids:
        yield Paragraph("Every item is passed by at least one model.")
        return
    first, marks = ids[:_MOST_HARD_ITEMS], scores_by_item(stored)
    prompts = {
        i: message_text(m)
        for i, item in stored.inputs(first).items()
        for m in item.messages
        if m["role"] == "user"
    }
    names = {item_id: Link(Code(item_id), context.links.item(stored, item_id)) for item_id in ids}
    rows: list[list[Inline]] = [
        [names[i], marks[i].group or "", _excerpt(prompts.get(i, ""))] for i in first
    ]
    yield Paragraph(Muted("They are hard, or their expected answers are wrong."))
    yield Table(
        [Column("Item"), Column("Group"), Column("Prompt", wraps=True)], rows
    ).without_empty_columns("")
    if rest := ids[_MOST_HARD_ITEMS:]:
        yield Fold(f"{len(rest):,} more", [Paragraph(joined([names[item_id] for item_id in rest]))])


def _excerpt(prompt: str) -> str:
    return prompt if len(prompt) <= _PROMPT_EXCERPT else prompt[:_PROMPT_EXCERPT] + "…"
