"""Chooses the runs that a leaderboard ranks, and the items that it ranks them on.

A suite changes over time, so its runs may not all have the same items. The suite's file says which
items it has. Without a file, it has those that the most runs have. The *shared* items are those
that every ranked run has, unedited, without those that most of the runs skipped.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from benchsite.analysis.board_settings import ItemHashes, SuiteItems
from benchsite.analysis.pairing import FLOAT_TOLERANCE, scores_by_item
from benchsite.records.run import StoredRun

MIN_SHARED_FRACTION = 0.9
"""A run is left unranked if it has less than this part of the suite's items."""


@dataclass(frozen=True)
class SharedItems:
    """The runs that can be ranked together, and the items that they have in common."""

    runs: list[StoredRun]
    item_ids: frozenset[str]


def most_common_items(runs: Sequence[StoredRun]) -> SuiteItems | None:
    """Return the items that the most runs have, or None if there is no run.

    `runs` are oldest first. In a tie, the larger set of items wins, and then the older one.
    """
    groups = _grouped_by_items(runs)
    if not groups:
        return None
    largest_group = max(groups, key=lambda group: (len(group), group[0].run.summary.items))
    example = largest_group[0]
    hashes = {}
    for item_id, item in scores_by_item(example).items():
        hashes[item_id] = ItemHashes(item.fingerprint, item.code_fingerprint)
    return SuiteItems(
        fingerprints=(example.run.fingerprints.items,),
        code_fingerprint=example.run.code_fingerprint,
        by_id=hashes,
    )


def _grouped_by_items(runs: Sequence[StoredRun]) -> list[list[StoredRun]]:
    """Return the runs in groups that have the same items, in order of first appearance."""
    groups: list[list[StoredRun]] = []
    for stored in runs:
        for group in groups:
            if stored.run.has_same_items_as(group[0].run):
                group.append(stored)
                break
        else:
            groups.append([stored])
    return groups


def unedited_ids(stored: StoredRun, suite: SuiteItems) -> frozenset[str]:
    """Return the ids of the suite's items that the run has, unedited."""
    unedited = set()
    for item_id, item in scores_by_item(stored).items():
        hashes = suite.by_id.get(item_id)
        if hashes is not None and hashes.match(item):
            unedited.add(item_id)
    return frozenset(unedited)


def find_shared_items(runs: Sequence[StoredRun], suite: SuiteItems) -> SharedItems:
    """Return those of a suite's runs that have enough items in common. `runs` are oldest first.

    A run from before the suite was edited lacks some of today's items, and so the oldest run that
    has enough of them decides which are shared. A later run has to have all of those. So a newcomer
    can neither choose the items that the others are scored on, nor take away their ranks.
    """
    all_ids = frozenset(suite.by_id)
    ids_by_run = {}
    for group in _grouped_by_items(runs):
        item_ids = all_ids
        if not suite.are_those_of(group[0].run):
            item_ids = unedited_ids(group[0], suite)
        ids_by_run.update(dict.fromkeys(group, item_ids))
    close_runs = [stored for stored in runs if _is_enough(ids_by_run[stored], all_ids)]
    if not close_runs:
        return SharedItems([], frozenset())

    common_ids = ids_by_run[close_runs[0]]
    skipped_ids = {}
    for stored in close_runs:
        # Most runs have the very same set, and comparing it item by item would be wasted time.
        if ids_by_run[stored] is common_ids or ids_by_run[stored] >= common_ids:
            skipped_ids[stored] = _skipped_ids(stored)

    skip_counts = Counter(chain.from_iterable(skipped_ids.values()))
    mostly_skipped = {item for item, count in skip_counts.items() if 2 * count > len(skipped_ids)}
    shared_ids = common_ids - mostly_skipped
    ranked_runs = []
    for stored, skipped in skipped_ids.items():
        if shared_ids and (not skipped or _is_enough(shared_ids - skipped, shared_ids)):
            ranked_runs.append(stored)
    return SharedItems(ranked_runs, shared_ids)


def _is_enough(item_ids: frozenset[str], suite_ids: frozenset[str]) -> bool:
    """Return whether some items are a large enough part of a suite to rank models on."""
    return len(item_ids) >= MIN_SHARED_FRACTION * len(suite_ids) - FLOAT_TOLERANCE


def _skipped_ids(stored: StoredRun) -> frozenset[str]:
    """Return the ids of the items that the run skipped. Its items are read only if it did."""
    if not stored.run.summary.counts.get("skipped"):
        return frozenset()
    items = scores_by_item(stored)
    return frozenset(item_id for item_id, item in items.items() if item.status == "skipped")
