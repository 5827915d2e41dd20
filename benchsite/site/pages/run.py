"""A run's pages: its summary, its settings and its items.

The first page lists all the failures. A recent run then shows every prompt and answer, split over
as many pages as they need. An older run lists only whether each item passed. It keeps all its
pages, so that a link to one of its items still gives the verdict.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

from benchsite.analysis.breakdown import group_scores
from benchsite.analysis.kinds import kind_of
from benchsite.analysis.pairing import ItemScore, ScoresByItem, scores_by_item
from benchsite.records.result import SEVERITY, STATUSES, Status
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Card,
    Chips,
    Column,
    Columns,
    Facets,
    Filter,
    Heading,
    Inline,
    Link,
    Muted,
    Navigation,
    Paragraph,
    ScriptLink,
    Table,
    Value,
    numeric_columns,
    with_code_spans,
)
from benchsite.render.views.facets import FACET_NAMES, facet_text, result_facets, searchable_text
from benchsite.render.views.items import item_anchor
from benchsite.render.views.run import item_card, run_settings, run_summary, run_title
from benchsite.site.addresses import (
    COMPARE,
    diff_address,
    item_address,
    items_per_page,
    paged_address,
    past_leaderboards_address,
    run_address,
    view_address,
)
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.item_records import ItemRecord
from benchsite.site.pages.pager import with_pager
from benchsite.site.pages.run_failures import (
    FAILED_STATUSES,
    explained_failures,
    failures_by_id,
    result_label,
)

_ITEMS_ANCHOR = "items"


def run_pages(stored: StoredRun, records: Sequence[ItemRecord] | None, context: Context) -> Files:
    """Return the files of all of a run's pages. `records` is None unless it shows its answers."""
    introduction = list(_introduction(stored, scores_by_item(stored), context))
    if records is None:
        return _pages_without_answers(stored, introduction, context)
    return _pages_with_answers(stored, records, introduction, context)


def _title(run: Run) -> str:
    return f"{run.suite} on {run.model}"


def _introduction(
    stored: StoredRun, item_scores: ScoresByItem, context: Context
) -> Iterator[Block]:
    """Yield what comes before the items: the run's summary, its settings and its groups."""
    run = stored.run
    heading, *summary = run_summary(stored, context.detail())
    step = context.timeline.entry_of(run.id).step
    links: list[Inline] = [
        Link("What changed", diff_address(step.id)),
        Link("Leaderboards at this commit", past_leaderboards_address(step.id)),
        ScriptLink("Compare with another run", view_address(COMPARE, head=run.id)),
    ]
    yield heading
    yield Navigation("This run", links)
    yield from summary

    settings: list[Block] = [Heading(2, "Settings"), *run_settings(run)]
    groups = group_scores(item_scores)
    if len(groups) < 2:
        yield from settings
        return
    rows: list[list[Inline]] = []
    for group, (score, item_count) in groups.items():
        count_cell = Value(figures.number(item_count), item_count)
        score_cell = Value(figures.percent(score), score, shaded=True)
        rows.append([group, count_cell, score_cell])
    table = Table([Column("Group"), *numeric_columns("Items", "Score")], rows, sortable=True)
    yield Columns([settings, [Heading(2, "Groups"), table]])


def _filter_menus(all_facets: Iterable[Facets]) -> dict[str, list[str]]:
    """Return the values that each facet has among a run's items, in the order of their menus."""
    # A dictionary drops the repeats, and keeps the groups in the order of the suite.
    values_by_name: dict[str, dict[str, None]] = {name: {} for name in FACET_NAMES}
    for facets in all_facets:
        for name, text in facets.items():
            values_by_name[name].update(dict.fromkeys(text.splitlines()))
    menus = {name: sorted(values) for name, values in values_by_name.items()}
    menus["status"] = [status for status in STATUSES if status in values_by_name["status"]]
    menus["group"] = list(values_by_name["group"])
    return menus


def _pages_without_answers(
    stored: StoredRun, introduction: Sequence[Block], context: Context
) -> Files:
    """Yield a first page that has every item's id, and the later pages that old links lead to."""
    run = stored.run
    address = run_address(run.id)
    items = list(scores_by_item(stored).items())
    notice = Paragraph(Muted(_why_no_answers(run, context)))
    results = dict.fromkeys((item.status, item.reason, item.group) for _id, item in items)
    menus = _filter_menus(_facets_of(*result) for result in results)
    item_page = item_address(run.suite) if kind_of(run).has_score else None

    blocks = [*introduction, Heading(2, "Items", _ITEMS_ANCHOR), notice]
    blocks.append(Filter(menus, item_page=item_page))
    blocks.extend(failures_by_id(stored))
    other_items = [(item_id, item) for item_id, item in items if item.status not in FAILED_STATUSES]
    if other_items and len(other_items) < len(items):
        blocks.append(Heading(3, "The other items"))
    blocks.extend(_ids_by_result(other_items, by_group=True))
    yield from context.shell.page(address, _title(run), blocks)

    page_size = items_per_page(run)
    for start in range(page_size, len(items), page_size):
        page_index = start // page_size
        blocks = [*_later_page_header(run, page_index, context), notice]
        blocks.append(
            Navigation("This run", [Link("All of its items", f"{address}#{_ITEMS_ANCHOR}")])
        )
        blocks.extend(_ids_by_result(items[start : start + page_size], by_group=False))
        yield from context.shell.page(paged_address(address, page_index), _title(run), blocks)


def _later_page_header(run: Run, page_index: int, context: Context) -> list[Block]:
    heading = Heading(2, f"Items, page {page_index + 1}", _ITEMS_ANCHOR)
    return [run_title(run, context.detail()), heading]


def _why_no_answers(run: Run, context: Context) -> Inline:
    return context.why_text_is_hidden(run) or with_code_spans(
        "The site shows the answers of recent runs only. To see this run's answers, run "
        f"`benchsite show {run.id}`. That works unless they have been pruned."
    )


def _facets_of(status: str, reason: str | None, group: str | None) -> Facets:
    """Return the facets of items of which only the results are known."""
    return result_facets(status, reason) | {"group": facet_text([group or ""])}


def _ids_by_result(items: Sequence[tuple[str, ItemScore]], *, by_group: bool) -> Iterator[Chips]:
    """Yield the items' ids in lists that share a status and a reason, worst first."""
    ids_by_result: dict[tuple[Status, str | None, str | None], list[str]] = {}
    for item_id, item in items:
        result = (item.status, item.reason, item.group if by_group else None)
        ids_by_result.setdefault(result, []).append(item_id)

    def order(result: tuple[Status, str | None, str | None]) -> tuple[int, str, str]:
        status, reason, group = result
        return -SEVERITY[status], reason or "", group or ""

    for status, reason, group in sorted(ids_by_result, key=order):
        item_ids = ids_by_result[status, reason, group]
        count = f"({figures.number(len(item_ids))})"
        label = (result_label(status, reason), f" {group} {count}" if group else f" {count}")
        entries = list(zip(item_ids, map(item_anchor, item_ids), strict=True))
        yield Chips(label, entries, _facets_of(status, reason, group))


def _pages_with_answers(
    stored: StoredRun,
    records: Sequence[ItemRecord],
    introduction: Sequence[Block],
    context: Context,
) -> Files:
    """Yield the pages that show each item as a card. Only the first has the introduction."""
    run = stored.run
    address = run_address(run.id)
    detail = context.detail()
    cards = [item_card(run, result, item, outputs, detail) for result, item, outputs in records]
    page_size = items_per_page(run)
    pages = [cards[start : start + page_size] for start in range(0, len(cards), page_size)]
    if not pages:
        pages = [[]]  # A run with no items has one empty page.
    page_addresses = [paged_address(address, index) for index in range(len(pages))]
    search_index_file = f"{address}.js" if len(pages) > 1 else None
    item_filter = Filter(_filter_menus(card.facets for card in cards), search_index_file)

    for page_index, page_cards in enumerate(pages):
        if page_index == 0:
            blocks = [*introduction, Heading(2, "Items", _ITEMS_ANCHOR), item_filter]
            failures = list(explained_failures(stored, records, cards, context))
            if failures:
                blocks += [*failures, Heading(3, "Prompts and answers")]
        else:
            blocks = [*_later_page_header(run, page_index, context), item_filter]
        blocks.extend(with_pager(page_cards, page_addresses, page_index, _ITEMS_ANCHOR))
        yield from context.shell.page(page_addresses[page_index], _title(run), blocks)

    if search_index_file:
        yield search_index_file, _search_index(run, records, cards)


def _search_index(run: Run, records: Sequence[ItemRecord], cards: Sequence[Card]) -> str:
    """Return a script that lists the items of all pages, so that the filter can search them all.

    It is a script and not JSON because a page that is opened from a file cannot fetch data.
    """
    rows = []
    for position, (record, card) in enumerate(zip(records, cards, strict=True)):
        # The link is relative, and all of a run's pages are in one folder.
        page_url = f"{paged_address(run.id, position // items_per_page(run))}.html"
        text = searchable_text(card)
        rows.append([record.result.id, f"{page_url}#{card.anchor}", card.facets, text])
    # With "<" escaped, no answer can look like markup.
    data = json.dumps(rows, separators=(",", ":")).replace("<", "\\u003c")
    return f"window.benchsiteItems = {data};\n"
