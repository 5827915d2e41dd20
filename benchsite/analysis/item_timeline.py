"""Records how every item's result changes, as a project's runs arrive one after another.

Most items do the same in one run as in the one before, so only the changes are kept. They are small
enough for the site to cache, which spares it from reading old runs again.

A *step* is a commit with the runs that it added. A run's *key* is its suite and its model.
"""

from collections.abc import Iterator
from typing import NamedTuple

from benchsite.analysis.history import short_fingerprint
from benchsite.analysis.kinds import kind_of
from benchsite.analysis.pairing import ItemScore, scores_by_item
from benchsite.records.result import Status
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import Step


class ItemState(NamedTuple):
    """This is how one version of an item did in a run."""

    fingerprint: str
    code_fingerprint: str | None
    status: Status
    """This is the worst status of its attempts."""
    reason: str | None
    score: float | None
    passes: int
    attempts: int
    revisions: dict[str, int] | None
    """These are the revisions of the checks that judged it, where they are above 1."""

    @property
    def result(self) -> tuple[Status, str | None, float | None, int, int]:
        """Return what a reader is shown of the state."""
        return self.status, self.reason, self.score, self.passes, self.attempts


ItemChanges = list[tuple[str, ItemState | None]]
"""These are the ids and the new states of some items. None means that a run lacks the item."""


class Arrival(NamedTuple):
    """This is a run, with the step that brought it in."""

    step: Step
    stored: StoredRun
    number: int
    """This many runs, of any suite and model, arrived before it."""


class Span(NamedTuple):
    """These are consecutive runs of one key in which an item had the same state."""

    state: ItemState | None
    first: int
    last: int
    """Both of these are positions among the key's arrivals."""


class ItemTimeline:
    """This holds the changes of all items. Runs must be added in the order of the history."""

    def __init__(self) -> None:
        self.arrivals: dict[RunKey, list[Arrival]] = {}
        self._changes: dict[RunKey, dict[str, list[tuple[int, ItemState | None]]]] = {}
        self._arrival_count = 0

    def add(self, step: Step, stored: StoredRun, known: ItemChanges | None = None) -> ItemChanges:
        """Record a run, and return how its items differ from those of its key's previous run.

        A caller that cached the result for this run can pass it as `known`, to skip the work.
        """
        run = stored.run
        has_items = kind_of(run).has_score and not run.totals_only
        if not has_items or run.stand_in or stored in step.superseded:
            return []
        arrivals = self.arrivals.setdefault(run.key, [])
        changes = known
        if changes is None:
            previous = arrivals[-1].stored if arrivals else None
            changes = _changes_between(previous, stored)

        changes_by_item = self._changes.setdefault(run.key, {})
        for item_id, state in changes:
            changes_by_item.setdefault(item_id, []).append((len(arrivals), state))
        arrivals.append(Arrival(step, stored, self._arrival_count))
        self._arrival_count += 1
        return changes

    def suites(self) -> list[str]:
        """Return the ids of the suites that have any item, in alphabetical order."""
        return sorted({suite for (suite, _model), changes in self._changes.items() if changes})

    def keys_of(self, suite: str) -> list[RunKey]:
        """Return the keys of a suite's runs, in the order of their models' names."""
        return sorted(key for key in self.arrivals if key[0] == suite)

    def item_ids(self, suite: str) -> list[str]:
        """Return the id of every item that any run of a suite has had."""
        item_ids: dict[str, None] = {}
        for key in self.keys_of(suite):
            item_ids.update(dict.fromkeys(self._changes[key]))
        return list(item_ids)

    def spans(self, key: RunKey, item_id: str) -> Iterator[Span]:
        """Yield an item's spans on one key, from the first run that had the item to the newest."""
        changes = self._changes[key].get(item_id, [])
        for index, (first, state) in enumerate(changes):
            is_newest = index + 1 == len(changes)
            next_first = len(self.arrivals[key]) if is_newest else changes[index + 1][0]
            yield Span(state, first, next_first - 1)


def _changes_between(previous: StoredRun | None, stored: StoredRun) -> ItemChanges:
    """Return the items that are new in a run, that did differently in it, or that it lacks."""
    old_items = scores_by_item(previous) if previous else {}
    new_items = scores_by_item(stored)
    changes: ItemChanges = []
    for item_id, new in new_items.items():
        old = old_items.get(item_id)
        # Two runs usually share the very same summary of an item that did the same in both.
        if old is new:
            continue
        state = _state_of(new)
        if old is None or _state_of(old) != state:
            changes.append((item_id, state))
    for item_id in sorted(old_items.keys() - new_items.keys()):
        changes.append((item_id, None))
    return changes


def _state_of(item: ItemScore) -> ItemState:
    code_fingerprint = item.code_fingerprint and short_fingerprint(item.code_fingerprint)
    return ItemState(
        fingerprint=short_fingerprint(item.fingerprint),
        code_fingerprint=code_fingerprint,
        status=item.status,
        reason=item.reason,
        score=item.score,
        passes=item.passes,
        attempts=item.attempts,
        revisions=item.revisions,
    )
