"""A run's pages. A recent run shows every answer, a few hundred to a page; an older one, its verdicts."""

import json
from collections.abc import Iterator, Sequence

from benchsite.analysis.breakdown import group_scores
from benchsite.analysis.pairing import ScoresByItem, scores_by_item
from benchsite.records.result import SEVERITY, STATUSES
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Block,
    Card,
    Chips,
    Column,
    Columns,
    Filter,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    Quote,
    Strong,
    Table,
    Value,
    numeric,
    unfolded,
    with_code,
)
from benchsite.render.views.items import item_anchor, status_badge
from benchsite.render.views.run import item_card, run_settings, run_summary, run_title
from benchsite.site.addresses import diff_page, items_on_a_page, numbered, run_page, step_page
from benchsite.site.cache import Files
from benchsite.site.context import Context


def run_pages(stored: StoredRun, context: Context) -> Files:
    run, marks = stored.run, scores_by_item(stored)
    here, title = run_page(run.id), f"{run.suite} on {run.model}"
    opening = [*_opening(stored, marks, context), Heading(2, "Items", "items")]
    facets: dict[str, Sequence[str]] = {
        "status": [status for status in STATUSES if run.summary.counts.get(status)],
        "group": list(dict.fromkeys(mark.group for mark in marks.values() if mark.group)),
    }
    if run.id not in context.links.full:
        blocks = [
            *opening,
            Paragraph(Muted(_why_no_answers(run, context))),
            Filter(facets),
            *_verdicts(marks),
        ]
        yield from context.shell.page(here, title, blocks)
        return
    inputs, outputs, detail = stored.inputs(), stored.outputs(), context.detail()
    cards = [
        item_card(run, item, inputs.get(item.id), outputs.get(item.id, []), detail)
        for item in stored.items()
    ]
    size = items_on_a_page(run)
    parts = [cards[at : at + size] for at in range(0, len(cards), size)] or [[]]
    index = f"{here}.js" if len(parts) > 1 else None
    for at, part in enumerate(parts):
        pager = list(_pager(here, at, len(parts)))
        top = (
            opening
            if at == 0
            else [run_title(run, detail), Heading(2, f"Items, page {at + 1}", "items")]
        )
        yield from context.shell.page(
            numbered(here, at), title, [*top, Filter(facets, index), *pager, *part, *_again(pager)]
        )
    if index:
        yield index, _index(run, list(marks), parts)


def _opening(stored: StoredRun, marks: ScoresByItem, context: Context) -> Iterator[Block]:
    run = stored.run
    title, *summary = run_summary(stored, context.detail())
    step = context.timeline.by_run[run.id].step
    yield title
    yield Navigation(
        "This run",
        [Link("What changed", diff_page(step.id)), Link("Leaderboards then", step_page(step.id))],
    )
    yield from summary
    settings: list[Block] = [Heading(2, "Settings"), *run_settings(run)]
    if len(groups := group_scores(marks)) < 2:
        yield from settings
        return
    rows: list[list[Inline]] = [
        [name, Value(f.number(items), items), Value(f.percent(score), score, True)]
        for name, (score, items) in groups.items()
    ]
    table = Table([Column("Group"), *numeric("Items", "Score")], rows, sortable=True)
    yield Columns([settings, [Heading(2, "Groups"), table]])


def _why_no_answers(run: Run, context: Context) -> Inline:
    if context.settings.scores_only:
        return "This site publishes scores, without prompts or answers."
    return with_code(
        f"Only recent runs have their answers here. `benchsite show {run.id}` has these, unless they were pruned."
    )


def _verdicts(marks: ScoresByItem) -> Iterator[Block]:
    kinds: dict[tuple[int, str, str, str], list[tuple[str, str]]] = {}
    for item_id, mark in marks.items():
        kind = -SEVERITY[mark.status], mark.status, mark.reason or "", mark.group or ""
        kinds.setdefault(kind, []).append((item_id, item_anchor(item_id)))
    for (_, status, reason, group), entries in sorted(kinds.items()):
        words = " · ".join(filter(None, (f.words(reason), group, f.number(len(entries)))))
        yield Chips(
            (status_badge(status), f" {words}"), entries, {"status": status, "group": group}
        )


def _pager(here: str, current: int, pages: int) -> Iterator[Navigation]:
    if pages > 1:
        links = [
            Strong(str(at + 1))
            if at == current
            else Link(str(at + 1), f"{numbered(here, at)}#items")
            for at in range(pages)
            if abs(at - current) < 5 or at in (0, pages - 1) or (at + 1) % 10 == 0
        ]
        yield Navigation("Pages of items", ["Page", *links])


def _again(pager: Sequence[Navigation]) -> list[Navigation]:
    return [Navigation(f"{navigation.label}, again", navigation.links) for navigation in pager]


def _index(run: Run, ids: Sequence[str], parts: Sequence[Sequence[Card]]) -> str:
    """Lets the filter search every page. It is a script because a page opened from a file cannot fetch."""
    placed = ((at, card) for at, part in enumerate(parts) for card in part)
    rows = [
        [
            item_id,
            f"{numbered(run.id, at)}.html#{card.anchor}",
            card.facets,
            "\n".join(block.text for block in unfolded(card.blocks) if isinstance(block, Quote)),
        ]
        for item_id, (at, card) in zip(ids, placed, strict=True)
    ]
    data = json.dumps(rows, separators=(",", ":")).replace("<", "\\u003c")
    return f"window.benchsiteItems = {data};\n"
