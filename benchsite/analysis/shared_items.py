"""Chooses the runs that a leaderboard ranks, and the items that it ranks them on.

A suite changes over time, so its runs may not all have the same items. The suite's file says which
items it has. Without a file, it has those that the most runs have. The *shared* items are those
that every ranked run has, unedited, and did not skip.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from benchsite.analysis.board_settings import ItemHashes, SuiteItems
from benchsite.analysis.pairing import FLOAT_TOLERANCE, scores_by_item
from benchsite.records.run import StoredRun

MIN_SHARED_FRACTION = 0.9
"""A run is left unranked if ranking it would leave less than this part of the suite shared."""


@dataclass(frozen=True)
class SharedItems:
    """The runs that can be ranked together, and the items that they have in common."""

    runs: list[StoredRun]
    item_ids: frozenset[str]
    asked_ids: frozenset[str]
    """These are the shared items, and those that would be shared had some runs not skipped them."""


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

    Runs are added one at a time, and one is left out if too few shared items would remain with it.
    Those with the most common items come first, and then the oldest, so that a newcomer never takes
    the rank of a run that had one.
    """
    all_ids = frozenset(suite.by_id)
    ids_by_run = {}
    for group in sorted(_grouped_by_items(runs), key=len, reverse=True):
        item_ids = all_ids
        if not suite.are_those_of(group[0].run):
            item_ids = unedited_ids(group[0], suite)
        ids_by_run.update(dict.fromkeys(group, item_ids))

    # An item that every run skipped does not count as part of the suite. A run of quite other
    # items has no say in that.
    skipped_ids = {stored: _skipped_ids(stored) for stored in runs}
    close_runs = [stored for stored in runs if _is_enough(ids_by_run[stored], all_ids)]
    eligible_ids = all_ids
    if close_runs:
        eligible_ids -= frozenset.intersection(*(skipped_ids[stored] for stored in close_runs))

    ranked_runs = []
    asked_ids = eligible_ids
    shared_ids = eligible_ids
    for stored in ids_by_run:
        # Most runs have every item, and for them the set operations would be wasted time.
        if ids_by_run[stored] is not all_ids or skipped_ids[stored]:
            remaining_ids = (shared_ids & ids_by_run[stored]) - skipped_ids[stored]
            if not remaining_ids or not _is_enough(remaining_ids, eligible_ids):
                continue
            shared_ids = remaining_ids
            asked_ids &= ids_by_run[stored]
        ranked_runs.append(stored)
    return SharedItems(ranked_runs, shared_ids, asked_ids)


def _is_enough(item_ids: frozenset[str], suite_ids: frozenset[str]) -> bool:
    """Return whether some items are a large enough part of a suite to rank models on."""
    return len(item_ids) >= MIN_SHARED_FRACTION * len(suite_ids) - FLOAT_TOLERANCE


def _skipped_ids(stored: StoredRun) -> frozenset[str]:
    """Return the ids of the items that the run skipped. Its items are read only if it did."""
    if not stored.run.summary.counts.get("skipped"):
        return frozenset()
    items = scores_by_item(stored)
    return frozenset(item_id for item_id, item in items.items() if item.status == "skipped")
