"""Shares out a diff's answers between its own page and further pages, so that none is left out.

An item has *flipped* if its score differs between the two runs of a comparison.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.diff import Diff
from benchsite.records.run import StoredRun
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Code,
    Heading,
    Inline,
    Link,
    Navigation,
)
from benchsite.render.detail import FlipLayout
from benchsite.render.views.diff import section_anchor, sorted_by_verdict
from benchsite.render.views.flips import flip_cards
from benchsite.render.views.items import item_anchor
from benchsite.render.views.sentences import comparison_title
from benchsite.site.addresses import more_answers_address
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.pages.pager import with_pager

_ANSWER_PAIRS_PER_PAGE = 100
_MAX_ANSWER_PAIRS_PER_LIST = 25
_MIN_ANSWER_PAIRS_PER_LIST = 5
_ANSWERS_ANCHOR = "answers"


class DiffAnswers:
    """This decides where one diff shows each flipped item's answers, and makes the other pages."""

    def __init__(
        self,
        diff: Diff,
        address: str,
        wants_answers: Callable[[Comparison], bool],
        context: Context,
    ) -> None:
        """`address` is that of the diff's own page. The most serious comparisons get room first."""
        self._address = address
        self._context = context
        self._has_sections = len(diff.comparisons) > 1
        self._layouts: dict[StoredRun, FlipLayout] = {}
        self._overflow: list[tuple[Comparison, list[str]]] = []

        shown = []
        for comparison in sorted_by_verdict(diff):
            if not comparison.paired.score_changes:
                continue
            note = self._why_no_answers(comparison, wants_answers(comparison))
            if note:
                self._layouts[comparison.head] = FlipLayout(max_answers=0, note=note)
            else:
                shown.append(comparison)

        # A comparison has one list of broken items, and one of fixed items.
        even_share = _ANSWER_PAIRS_PER_PAGE // max(1, 2 * len(shown))
        per_list = min(_MAX_ANSWER_PAIRS_PER_LIST, max(_MIN_ANSWER_PAIRS_PER_LIST, even_share))
        comparisons_with_room = _ANSWER_PAIRS_PER_PAGE // (2 * per_list)
        for position, comparison in enumerate(shown):
            self._share_out(comparison, per_list if position < comparisons_with_room else 0)

    def layout_of(self, comparison: Comparison) -> FlipLayout:
        """Return where a comparison shows its answers."""
        return self._layouts.get(comparison.head, FlipLayout(max_answers=0))

    def _why_no_answers(self, comparison: Comparison, is_wanted: bool) -> Inline:
        """Return why a comparison shows no answers and how to see them, or "" if it shows them."""
        base = comparison.base
        head = comparison.head
        assert base is not None
        reason = self._context.why_text_is_hidden(head.run)
        reason = reason or self._context.why_text_is_hidden(base.run)
        if reason:
            return reason
        if not is_wanted:
            command = f"benchsite diff {base.run.original_id} {head.run.original_id} --full"
            opening = "The site shows the answers of recent runs only. To see these, run "
            return opening, Code(command), ". That works unless they have been pruned."
        # Pruning removes all of a run's answers, so it is enough to look for one.
        item_id = next(iter(comparison.paired.score_changes))
        if not base.outputs([item_id]) and not head.outputs([item_id]):
            return "The answers of both runs have been pruned. Git's history still has them."
        return ""

    def _share_out(self, comparison: Comparison, per_list: int) -> None:
        """Give the diff's page this many of each list's answers, and other pages the rest."""
        other_ids = comparison.uncleared[per_list:] + comparison.paired.fixed[per_list:]
        other_ids += comparison.items_found("cleared")
        targets = {}
        for position, item_id in enumerate(other_ids):
            page = self._page_address(comparison, position // _ANSWER_PAIRS_PER_PAGE)
            targets[item_id] = f"{page}#{item_anchor(item_id)}"
        note: Inline = ""
        if other_ids:
            self._overflow.append((comparison, other_ids))
            words = f"Both answers to {figures.count(len(other_ids), 'more item')}"
            note = Link(words, self._page_address(comparison, 0))
        layout = FlipLayout(max_answers=per_list, targets=targets, note=note)
        self._layouts[comparison.head] = layout

    def _page_address(self, comparison: Comparison, page_index: int) -> str:
        return more_answers_address(self._address, comparison.suite, comparison.model, page_index)

    def further_pages(self, diff_title: str) -> Files:
        """Yield the files of the pages with the answers that the diff's page has no room for."""
        for comparison, item_ids in self._overflow:
            title = f"More answers: {comparison_title(comparison)}"
            back_target = self._address
            if self._has_sections:
                back_target += f"#{section_anchor(comparison.suite, comparison.model)}"
            header: list[Block] = [
                Heading(1, title, _ANSWERS_ANCHOR),
                Navigation("Diff", [Link(f"← {diff_title}", back_target)]),
            ]
            cards = self._cards(comparison, item_ids)
            starts = range(0, len(cards), _ANSWER_PAIRS_PER_PAGE)
            addresses = [self._page_address(comparison, index) for index in range(len(starts))]
            for index, start in enumerate(starts):
                page_cards = cards[start : start + _ANSWER_PAIRS_PER_PAGE]
                blocks = [*header, *with_pager(page_cards, addresses, index, _ANSWERS_ANCHOR)]
                yield from self._context.shell.page(addresses[index], title, blocks)

    def _cards(self, comparison: Comparison, item_ids: list[str]) -> Sequence[Block]:
        """Return a card for each of these items, with the anchor that the diff's page links to."""
        cards = flip_cards(comparison, item_ids, self._context.detail())
        return [replace(card, anchor=item_anchor(item_id)) for item_id, card in cards.items()]
