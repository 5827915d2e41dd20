"""Chooses the runs that a leaderboard ranks, and the items that it ranks them on.

A suite changes over time, so its runs may not all have the same items. The newest run defines the
suite. The *shared* items are those that every ranked run has, unedited, and did not skip.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from benchsite.analysis.pairing import FLOAT_TOLERANCE, ScoresByItem, scores_by_item
from benchsite.records.item import is_same_item
from benchsite.records.run import StoredRun

MIN_SHARED_FRACTION = 0.9
"""A run is left unranked if ranking it would leave less than this part of the suite shared."""


@dataclass(frozen=True)
class SharedItems:
    """The runs that can be ranked together, and the items that they have in common."""

    runs: list[StoredRun]
    item_ids: frozenset[str]
    suite_size: int
    """This is the number of items in the newest run."""


def find_shared_items(runs: Sequence[StoredRun]) -> SharedItems:
    """Return those of a suite's runs that have enough items in common. `runs` are oldest first.

    Runs are added one at a time, starting with those that have the most items in common with the
    newest run. A run is left out if too few shared items would remain with it.
    """
    if not runs:
        return SharedItems([], frozenset(), 0)
    newest = runs[-1]
    suite_items = scores_by_item(newest)
    skipped_ids = {stored: _skipped_ids(stored) for stored in runs}

    # An item that every model skipped does not count as part of the suite.
    skipped_by_all = frozenset.intersection(*skipped_ids.values())
    eligible_ids = frozenset(suite_items) - skipped_by_all

    usable_ids = {}
    for stored in reversed(runs):
        item_ids = eligible_ids
        if not stored.run.has_same_items_as(newest.run):
            item_ids = _unedited_ids(stored, suite_items, eligible_ids)
        if skipped_ids[stored]:
            item_ids = item_ids - skipped_ids[stored]
        usable_ids[stored] = item_ids

    ranked_runs = []
    shared_ids = eligible_ids
    for stored in sorted(usable_ids, key=lambda stored: -len(usable_ids[stored])):
        remaining_ids = shared_ids
        # Most runs have every item, and for them the set intersection would be wasted time.
        if usable_ids[stored] is not eligible_ids:
            remaining_ids = shared_ids & usable_ids[stored]
        if len(remaining_ids) >= MIN_SHARED_FRACTION * len(eligible_ids) - FLOAT_TOLERANCE:
            ranked_runs.append(stored)
            shared_ids = remaining_ids
    return SharedItems(ranked_runs, shared_ids, len(suite_items))


def _skipped_ids(stored: StoredRun) -> frozenset[str]:
    """Return the ids of the items that the run skipped. Its items are read only if it did."""
    if not stored.run.summary.counts.get("skipped"):
        return frozenset()
    items = scores_by_item(stored)
    return frozenset(item_id for item_id, item in items.items() if item.status == "skipped")


def _unedited_ids(
    stored: StoredRun, suite_items: ScoresByItem, eligible_ids: frozenset[str]
) -> frozenset[str]:
    """Return the ids of the eligible items that are the same in the run as in the suite."""
    unedited = set()
    for item_id, item in scores_by_item(stored).items():
        if item_id in eligible_ids and is_same_item(item, suite_items[item_id]):
            unedited.add(item_id)
    return frozenset(unedited)
