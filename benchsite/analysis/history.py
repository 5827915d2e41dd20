"""History, step by step."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchsite.analysis.comparison import Comparison, Verdict
from benchsite.analysis.pairing import pair, scores_by_item
from benchsite.records.run import Key, StoredRun
from benchsite.records.run_set import History, RunSet, Step


def sides_through(history: History) -> Iterator[tuple[Step, RunSet, RunSet]]:
    """Each step, with what was held before it and after it.

    Older runs that can no longer decide anything are let go, so that a step costs the same however
    long the history is.
    """
    newest: dict[tuple[Key, bool], StoredRun] = {}
    order: dict[StoredRun, tuple[int, str]] = {}
    before = RunSet(label="the start", runs=[])
    for at, step in enumerate(history.steps):
        order |= {stored: (at * history.by_measured_commit, stored.run.id) for stored in step.added}
        runs = sorted([*newest.values(), *step.added], key=order.__getitem__)
        after = RunSet(label=step.commit[:7] if step.commit else step.id, runs=runs)
        yield step, before, after
        newest = {(stored.run.key, stored.run.is_full_run): stored for stored in runs}
        before = after


@dataclass(frozen=True, slots=True, kw_only=True)
class Movement:
    """What a comparison came to, small enough to keep for the whole of history."""

    suite: str
    model: str
    run: str
    verdict: Verdict
    base_score: float | None = None
    head_score: float | None = None
    delta: float | None = None


def movement(comparison: Comparison) -> Movement:
    run, paired = comparison.head.run, comparison.paired
    figures = (
        (paired.base_score, paired.head_score, paired.delta)
        if paired.pairs
        else (None, None if run.findings else run.summary.score, None)
    )
    return Movement(
        suite=run.suite,
        model=run.model,
        run=run.id,
        verdict=comparison.verdict,
        base_score=figures[0],
        head_score=figures[1],
        delta=figures[2],
    )


Flips = list[tuple[str, str]]
"""Items' ids, each with the start of its fingerprint."""

_ENOUGH = 12


class Flakiness:
    """Learns, run by run, which items have flipped between runs with equal fingerprints."""

    def __init__(self) -> None:
        self._last: dict[tuple[Key, str, str], StoredRun] = {}
        self._first_flip: dict[tuple[Key, tuple[str, str]], str] = {}

    def add(self, stored: StoredRun, known: Flips | None = None) -> Flips:
        """Gives the items that flip for the first time in this run. `known` saves working them out again."""
        run = stored.run
        kind = run.key, run.fingerprints.setup, run.fingerprints.model
        previous, self._last[kind] = self._last.get(kind), stored
        if known is None:
            marks = scores_by_item(stored)
            moved = pair(scores_by_item(previous), marks).moves if previous else {}
            flips = ((item_id, marks[item_id].fingerprint[:_ENOUGH]) for item_id in moved)
            known = [flip for flip in flips if (run.key, flip) not in self._first_flip]
        for flip in known:
            self._first_flip[run.key, flip] = run.id
        return known

    def flipped_before(self, stored: StoredRun, item_id: str) -> bool:
        flip = item_id, scores_by_item(stored)[item_id].fingerprint[:_ENOUGH]
        return self._first_flip.get((stored.run.key, flip), stored.run.id) < stored.run.id
