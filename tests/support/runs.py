"""Builds runs in memory, for tests of the analysis."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from benchsite.records.result import Attempt, ItemResult, items_fingerprint
from benchsite.records.run import Fingerprints, ModelIdentity, Provenance, Run, Settings, Setup
from benchsite.records.summary import summarise

_run_numbers = count()


def attempt(score):
    """Return an attempt with this score. A score of None makes it an error."""
    if score is None:
        return Attempt("error")
    status = "pass" if score == 1 else "fail"
    return Attempt(status, float(score))


def item_result(index, scores, group, is_edited):
    """Return the result of the item at this index, with an attempt for each score."""
    fingerprint = f"{index}e" if is_edited else str(index)
    attempts = [attempt(score) for score in scores]
    return ItemResult(id=f"q{index}", group=group, fingerprint=fingerprint, attempts=attempts)


class InMemoryRun:
    """A stored run with no files. Each one that is created is newer than the last.

    `scores` has an entry for each item: 1, 0, a grade in between, None for an error, or a list of
    those for repeated attempts. The items at the indexes in `edited` get a different fingerprint.
    `groups` has the name of each item's group.
    """

    path = ""
    _item_result = staticmethod(item_result)

    def __init__(self, scores, model="m", suite="s", edited=(), groups=None):
        self._items = []
        for index, entry in enumerate(scores):
            item_scores = entry if isinstance(entry, list) else [entry]
            group = groups[index] if groups else None
            self._items.append(self._item_result(index, tuple(item_scores), group, index in edited))

        summary = summarise(self._items)
        now = datetime.now(UTC)
        self.run = Run(
            id=f"{next(_run_numbers):09}",
            suite=suite,
            model=model,
            complete=summary.meets_coverage(0.95),
            summary=summary,
            settings=Settings(setup=Setup(), model=ModelIdentity(kind="endpoint", id=model)),
            fingerprints=Fingerprints(items_fingerprint(self._items), "setup", model),
            provenance=Provenance(started=now, finished=now, benchsite="0"),
        )

    def items(self, ids=None):
        return self._items

    def verdicts(self):
        return self._items

    def with_fields(self, **fields):
        """Change fields of the run's record, and return this object."""
        self.run = replace(self.run, **fields)
        return self
