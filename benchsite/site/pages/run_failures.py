"""The list of a run's failures, grouped by reason. Errors are in it too, in groups of their own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from benchsite.analysis.pairing import scores_by_item
from benchsite.records.run import StoredRun
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Card,
    Code,
    FailedItem,
    FailureGroup,
    Heading,
    Inline,
    Link,
    Muted,
)
from benchsite.render.text import excerpt, one_line
from benchsite.render.views.facets import facet_text, result_facets
from benchsite.render.views.items import explain_failure, item_anchor, status_badge
from benchsite.site.context import Context
from benchsite.site.item_records import ItemRecord

FAILED_STATUSES = ("fail", "error")
"""An item with one of these as its worst status is in the list. They are in the list's order."""

_MAX_UNFOLDED_FAILURES = 30
_MAX_EXPLANATION_CHARACTERS = 300


def explained_failures(
    stored: StoredRun, records: Sequence[ItemRecord], cards: Sequence[Card], context: Context
) -> Iterator[Block]:
    """Yield the list for a run that shows its answers. `cards` has a card for each record."""
    entries = {}
    for record, card in zip(records, cards, strict=True):
        result = record.result
        if result.status in FAILED_STATUSES:
            link = Link(Code(result.id), context.links.item(stored, result.id))
            content = (link, " ", Muted(_explanation(record)))
            entries[result.id] = FailedItem(content, tuple(card.facets.items()))
    is_open = len(entries) <= _MAX_UNFOLDED_FAILURES
    yield from _grouped_by_reason(stored, entries, is_open=is_open, is_compact=False)


def failures_by_id(stored: StoredRun) -> Iterator[Block]:
    """Yield the list for a run whose answers are not shown. It has only the items' ids."""
    entries = {}
    for item_id, item in scores_by_item(stored).items():
        if item.status in FAILED_STATUSES:
            entries[item_id] = _entry_with_id(item_id, item.group)
    yield from _grouped_by_reason(stored, entries, is_open=True, is_compact=True)


@lru_cache(maxsize=32_768)
def _entry_with_id(item_id: str, group: str | None) -> FailedItem:
    """Return an item's entry. The runs of a suite share it, because they fail the same items."""
    facets = (("group", facet_text([group])),) if group else ()
    return FailedItem(item_id, facets, item_anchor(item_id))


def _explanation(record: ItemRecord) -> str:
    """Return the start of the reason why the item's first attempt with its worst status failed."""
    result = record.result
    for attempt, output in zip(result.attempts, record.outputs, strict=False):
        if attempt.status == result.status:
            explanation = one_line(explain_failure(attempt, output, record.item))
            return excerpt(explanation, _MAX_EXPLANATION_CHARACTERS)
    return ""


def _grouped_by_reason(
    stored: StoredRun, entries: Mapping[str, FailedItem], *, is_open: bool, is_compact: bool
) -> Iterator[Block]:
    """Yield a heading, and a group of entries for each status and reason, the largest first."""
    if not entries:
        return
    items = scores_by_item(stored)
    groups: dict[tuple[str, str | None], list[FailedItem]] = {}
    for item_id, entry in entries.items():
        item = items[item_id]
        groups.setdefault((item.status, item.reason), []).append(entry)

    def order(status_and_reason: tuple[str, str | None]) -> tuple[int, int]:
        status, _reason = status_and_reason
        return FAILED_STATUSES.index(status), -len(groups[status_and_reason])

    has_errors = any(status == "error" for status, _reason in groups)
    title = "Failures and errors" if has_errors else "Failures"
    yield Heading(3, f"{title} ({len(entries):,})", "failures")
    for status, reason in sorted(groups, key=order):
        facets = result_facets(status, reason)
        label = result_label(status, reason)
        yield FailureGroup(label, groups[status, reason], facets, is_open, is_compact)


def result_label(status: str, reason: str | None) -> Inline:
    """Return a status as a badge, followed by the reason for it if there is one."""
    if reason is None:
        return status_badge(status)
    return status_badge(status), f" {figures.humanize(reason)}"
