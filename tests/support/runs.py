"""Runs made in memory, for tests of the analysis."""

from datetime import UTC, datetime
from itertools import count

from benchsite.records.result import Attempt, ItemResult, items_fingerprint
from benchsite.records.run import Fingerprints, ModelIdentity, Provenance, Run, Settings, Setup
from benchsite.records.summary import summarise

_serial = count()


def attempt(score):
    return (
        Attempt("error")
        if score is None
        else Attempt("pass" if score == 1 else "fail", float(score))
    )


class Made:
    """Each score is 1, 0, a grade or None for an error; or a list of them, for repeats."""

    path = ""

    def __init__(self, scores, model="m", suite="s", edited=()):
        self._items = [
            ItemResult(
                id=f"q{n}",
                fingerprint=f"{n}{'e' * (n in edited)}",
                attempts=[attempt(score) for score in (row if isinstance(row, list) else [row])],
            )
            for n, row in enumerate(scores)
        ]
        summary, now = summarise(self._items), datetime.now(UTC)
        self.run = Run(
            id=f"{next(_serial):09}",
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
