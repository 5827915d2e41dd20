"""A run's pages: its summary, its settings and its items.

A recent run shows every prompt and answer, split over as many pages as they need. An older run has
one page, which lists only whether each item passed.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

from benchsite.analysis.breakdown import group_scores
from benchsite.analysis.pairing import ScoresByItem, scores_by_item
from benchsite.records.result import SEVERITY, STATUSES
from benchsite.records.run import Run, StoredRun
from benchsite.render import figures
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
    flatten_columns,
    numeric_columns,
    with_code_spans,
)
from benchsite.render.views.items import item_anchor, status_badge
from benchsite.render.views.run import item_card, run_settings, run_summary, run_title
from benchsite.site.addresses import (
    diff_address,
    items_per_page,
    paged_address,
    past_leaderboards_address,
    run_address,
)
from benchsite.site.cache import Files
from benchsite.site.context import Context

_ITEMS_ANCHOR = "items"
_NEARBY_PAGES = 4
"""The row of page numbers links to this many pages on either side of the current one."""
_DISTANT_PAGE_SPACING = 10
"""Further away, it links only to the pages whose numbers are multiples of this."""

FilterChoices = Mapping[str, Sequence[str]]
"""The menus of the form that filters items: each one's name, and the values that it offers."""


def run_pages(stored: StoredRun, context: Context) -> Files:
    """Return the files of all of a run's pages."""
    run = stored.run
    item_scores = scores_by_item(stored)
    introduction = list(_introduction(stored, item_scores, context))
    introduction.append(Heading(2, "Items", _ITEMS_ANCHOR))
    filter_choices = _filter_choices(run, item_scores)
    if context.links.shows_answers(run):
        return _pages_with_answers(stored, introduction, filter_choices, context)

    blocks = [
        *introduction,
        Paragraph(Muted(_why_no_answers(run, context))),
        Filter(filter_choices),
    ]
    blocks.extend(_item_ids_by_result(item_scores))
    return context.shell.page(run_address(run.id), _title(run), blocks)


def _title(run: Run) -> str:
    return f"{run.suite} on {run.model}"


def _introduction(
    stored: StoredRun, item_scores: ScoresByItem, context: Context
) -> Iterator[Block]:
    """Yield what comes before the items: the run's summary, its settings and its groups."""
    run = stored.run
    heading, *summary = run_summary(stored, context.detail())
    step = context.timeline.entry_of(run.id).step
    links = [
        Link("What changed", diff_address(step.id)),
        Link("Leaderboards at this commit", past_leaderboards_address(step.id)),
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


def _filter_choices(run: Run, item_scores: ScoresByItem) -> FilterChoices:
    """Return the statuses and the groups that occur in a run."""
    statuses: list[str] = [status for status in STATUSES if run.summary.counts.get(status)]
    # A dictionary drops the repeats, and keeps the groups in the order of the suite.
    groups = dict.fromkeys(item.group for item in item_scores.values() if item.group)
    return {"status": statuses, "group": list(groups)}


def _why_no_answers(run: Run, context: Context) -> Inline:
    if context.settings.is_private(run):
        return "This suite is private, so its prompts and answers are not published."
    if context.settings.scores_only:
        return "This site publishes scores, without prompts or answers."
    return with_code_spans(
        "The site shows the answers of recent runs only. To see this run's answers, run "
        f"`benchsite show {run.id}`. That works unless they have been pruned."
    )


def _item_ids_by_result(item_scores: ScoresByItem) -> Iterator[Chips]:
    """Yield the items' ids in lists that share a status, a reason and a group, worst first."""
    items_by_result: dict[tuple[int, str, str, str], list[tuple[str, str]]] = {}
    for item_id, item in item_scores.items():
        result = (-SEVERITY[item.status], item.status, item.reason or "", item.group or "")
        items_by_result.setdefault(result, []).append((item_id, item_anchor(item_id)))

    for (_, status, reason, group), items in sorted(items_by_result.items()):
        details = []
        if reason:
            details.append(figures.humanize(reason))
        if group:
            details.append(group)
        details.append(figures.number(len(items)))
        label = (status_badge(status), " " + " · ".join(details))
        yield Chips(label, items, {"status": status, "group": group})


def _pages_with_answers(
    stored: StoredRun,
    introduction: Sequence[Block],
    filter_choices: FilterChoices,
    context: Context,
) -> Files:
    """Yield the pages that show each item as a card. Only the first has the introduction."""
    run = stored.run
    address = run_address(run.id)
    pages = _cards_by_page(stored, context)
    search_index_file = f"{address}.js" if len(pages) > 1 else None

    for page_index, cards in enumerate(pages):
        if page_index == 0:
            blocks = list(introduction)
        else:
            heading = Heading(2, f"Items, page {page_index + 1}", _ITEMS_ANCHOR)
            blocks = [run_title(run, context.detail()), heading]
        blocks.append(Filter(filter_choices, search_index_file))
        if len(pages) > 1:
            links = _page_links(address, page_index, len(pages))
            blocks.append(Navigation("Pages of items", links))
            blocks.extend(cards)
            # Screen readers need the two rows of links to have different names.
            blocks.append(Navigation("Pages of items, again", links))
        else:
            blocks.extend(cards)
        yield from context.shell.page(paged_address(address, page_index), _title(run), blocks)

    if search_index_file:
        yield search_index_file, _search_index(stored, pages)


def _cards_by_page(stored: StoredRun, context: Context) -> list[list[Card]]:
    """Return a card for each item, split into pages. A run with no items has one empty page."""
    inputs = stored.inputs()
    outputs = stored.outputs()
    detail = context.detail()
    page_size = items_per_page(stored.run)
    pages: list[list[Card]] = [[]]
    for item in stored.items():
        if len(pages[-1]) == page_size:
            pages.append([])
        card = item_card(stored.run, item, inputs.get(item.id), outputs.get(item.id, []), detail)
        pages[-1].append(card)
    return pages


def _page_links(address: str, current_index: int, page_count: int) -> list[Inline]:
    """Return a row of page numbers: the nearby pages, the first, the last and every tenth."""
    links: list[Inline] = ["Page"]
    for index in range(page_count):
        number = index + 1
        is_nearby = abs(index - current_index) <= _NEARBY_PAGES
        is_landmark = number in (1, page_count) or number % _DISTANT_PAGE_SPACING == 0
        if index == current_index:
            links.append(Strong(str(number)))
        elif is_nearby or is_landmark:
            links.append(Link(str(number), f"{paged_address(address, index)}#{_ITEMS_ANCHOR}"))
    return links


def _search_index(stored: StoredRun, pages: Sequence[Sequence[Card]]) -> str:
    """Return a script that lists the items of all pages, so that the filter can search them all.

    It is a script and not JSON because a page that is opened from a file cannot fetch data.
    """
    item_ids = iter(scores_by_item(stored))
    rows = []
    for page_index, cards in enumerate(pages):
        # The link is relative, and all of a run's pages are in one folder.
        page_url = f"{paged_address(stored.run.id, page_index)}.html"
        for card in cards:
            blocks = flatten_columns(card.blocks)
            text = "\n".join(block.text for block in blocks if isinstance(block, Quote))
            rows.append([next(item_ids), f"{page_url}#{card.anchor}", card.facets, text])
    # With "<" escaped, no answer can look like markup.
    data = json.dumps(rows, separators=(",", ":")).replace("<", "\\u003c")
    return f"window.benchsiteItems = {data};\n"
