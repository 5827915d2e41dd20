"""Passing over the rows of a data set that `--item`, `--group` or `--limit` would leave out.

This only saves work. It may keep more rows than the flags select, and the planner then applies
them exactly, as it does to any suite.
"""

from collections import Counter

from benchsite.suites.entry import Entry
from benchsite.suites.item_ids import content_id, numbered_id
from benchsite.suites.suite import WantedItems

# This many skipped items are remembered, so that a mistyped `--item` can get a suggestion.
_SKIPPED_ITEMS_REMEMBERED = 10_000


class RowSelector:
    """Decides, for each row in turn, whether its item has to be built."""

    def __init__(self, wanted: WantedItems) -> None:
        self._wanted = wanted
        self._unseen_ids = set(wanted.item_ids)
        self._unseen_groups = set(wanted.groups)
        # The second of two identical rows has the id HASH-2, but only if the first is built too.
        self._ids_without_numbers = {item_id.partition("-")[0] for item_id in wanted.item_ids}
        self._copies_by_hash: Counter[str] = Counter()
        self._selected_count = 0
        self.skipped_items: dict[str, str | None] = {}
        """This is the `skipped_items` of the suite."""

    @property
    def is_done(self) -> bool:
        """Return whether no later row can matter.

        It takes a skipped row to know that the run leaves any out, which makes it a partial run.
        """
        return bool(self.skipped_items) and self._has_all_wanted_rows()

    def keeps(self, row: Entry) -> bool:
        """Return whether the next row has to be built."""
        labels = row.labels()
        group = labels.get("group")
        item_id = labels.get("id")
        if item_id:
            is_needed = self._is_selected(item_id, group)
        else:
            item_id = content_id(row.content())
            is_needed = not self._wanted.item_ids or item_id in self._ids_without_numbers
            if is_needed:
                self._copies_by_hash[item_id] += 1
                item_id = numbered_id(item_id, self._copies_by_hash[item_id])

        is_kept = is_needed and not self._has_reached_limit()
        if is_kept and self._is_selected(item_id, group):
            self._selected_count += 1
        if not is_kept:
            self._remember_skipped(item_id, group)
        self._unseen_ids.discard(item_id)
        self._unseen_groups.discard(group or "")
        return is_kept

    def _is_selected(self, item_id: str, group: str | None) -> bool:
        """Return whether `--item` and `--group` both let an item through."""
        wanted = self._wanted
        if wanted.item_ids and item_id not in wanted.item_ids:
            return False
        return not wanted.groups or group in wanted.groups

    def _has_reached_limit(self) -> bool:
        return self._selected_count == self._wanted.limit

    def _has_all_wanted_rows(self) -> bool:
        """Return whether the selection is complete, and every name in the flags has been seen."""
        if self._unseen_ids or self._unseen_groups:
            return False
        return bool(self._wanted.item_ids) or self._has_reached_limit()

    def _remember_skipped(self, item_id: str, group: str | None) -> None:
        is_named = item_id in self._unseen_ids or group in self._unseen_groups
        if is_named or len(self.skipped_items) < _SKIPPED_ITEMS_REMEMBERED:
            self.skipped_items[item_id] = group
