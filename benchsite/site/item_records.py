"""Reads all that a run has stored about each of its items, for a run whose answers are shown."""

from collections.abc import Collection
from typing import NamedTuple

from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import StoredRun


class ItemRecord(NamedTuple):
    """This is one item's result, its prompt and checks, and the output of each attempt."""

    result: ItemResult
    item: Item | None
    outputs: list[Output]


def read_item_records(stored: StoredRun, ids: Collection[str] | None = None) -> list[ItemRecord]:
    """Return a record for each of a run's items, or for those with these ids, in their order."""
    inputs = stored.inputs(ids)
    outputs = stored.outputs(ids)
    records = []
    for result in stored.items(ids):
        if ids is None or result.id in ids:
            records.append(ItemRecord(result, inputs.get(result.id), outputs.get(result.id, [])))
    return records
