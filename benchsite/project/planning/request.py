"""What the user asked to run: which suites, models and items, and with which settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchsite.records.fingerprint import fingerprint
from benchsite.suites.suite import Case, WantedItems

# This many hexadecimal digits of an id's hash decide its shard.
_SHARD_HASH_DIGITS = 12


@dataclass(frozen=True, kw_only=True)
class ItemFilter:
    """These flags narrow a suite to some of its items. They apply in the order of the fields."""

    item_ids: Sequence[str] = ()
    groups: Sequence[str] = ()
    sample: int | None = None
    seed: int = 0
    """Another seed draws another sample."""
    limit: int | None = None
    shard: tuple[int, int] | None = None
    """This is the shard's number, which counts from 1, and the number of shards."""

    @property
    def narrows_beyond_shard(self) -> bool:
        """Return whether any flag other than `--shard` was passed."""
        return replace(self, shard=None) != ItemFilter()

    def wanted_items(self) -> WantedItems | None:
        """Return what a suite needs to know to skip rows, or None if any row may be selected."""
        # A sample is drawn from all the items, before the limit applies.
        limit = self.limit if self.sample is None else None
        if not self.item_ids and not self.groups and limit is None:
            return None
        return WantedItems(item_ids=set(self.item_ids), groups=set(self.groups), limit=limit)

    def select(self, cases: list[Case]) -> list[Case]:
        """Return the cases that every flag but `--shard` lets through, in their original order."""
        if self.item_ids:
            cases = [case for case in cases if case.item.id in self.item_ids]
        if self.groups:
            cases = [case for case in cases if case.item.group in self.groups]
        if self.sample is not None:
            # Sampling by a hash of the id gives every model the same sample, and a new item
            # changes at most one member of it.
            item_ids = [case.item.id for case in cases]
            item_ids.sort(key=lambda item_id: fingerprint([self.seed, item_id]))
            sampled_ids = set(item_ids[: self.sample])
            cases = [case for case in cases if case.item.id in sampled_ids]
        return cases[: self.limit]

    def is_in_shard(self, case: Case) -> bool:
        """Return whether a case belongs to the requested shard. Without `--shard`, all do.

        Only a hash of the item's id decides, so adding an item moves no other to another shard.
        """
        if self.shard is None:
            return True
        shard_number, shard_count = self.shard
        id_hash = int(fingerprint(case.item.id)[:_SHARD_HASH_DIGITS], 16)
        return id_hash % shard_count + 1 == shard_number

    def stored_flags(self, *, leaves_out_items: bool) -> dict[str, Any]:
        """Return the flags that were passed, as a run stores them.

        A run that stores any flag is partial. So if the flags leave out no item, as with a
        `--limit` above the size of the suite, only `--shard` is stored.
        """
        flags: dict[str, Any] = {}
        if leaves_out_items:
            flags["item"] = sorted(self.item_ids)
            flags["group"] = sorted(self.groups)
            flags["sample"] = self.sample
            flags["seed"] = self.seed
            flags["limit"] = self.limit
        if self.shard:
            shard_number, shard_count = self.shard
            flags["shard"] = f"{shard_number}/{shard_count}"
        return {name: value for name, value in flags.items() if value}


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """These are the arguments of `benchsite run`. The defaults mean every suite on every model."""

    suites: Sequence[str] = ()
    """Each of these is a suite's id, a built-in suite's name, or the path of a file or folder."""
    models: Sequence[str] = ()
    model_overrides: dict[str, Any] = field(default_factory=dict)
    """These settings, such as `base_url`, replace those in benchsite.yaml."""
    params: dict[str, Any] = field(default_factory=dict)
    """These sampling settings come from `--param`."""
    repeats: int | None = None
    profile: str | None = None
    """This names a preset of warm-up, repeats and pass rate."""
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    stale: bool = False
    """If true, only runs whose stored results no longer match the files are planned."""
    resume: bool = False
