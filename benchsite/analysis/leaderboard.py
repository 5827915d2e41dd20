"""Ranks, and how far each could be from the truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import fsum
from weakref import WeakValueDictionary

from benchsite.analysis.changes import differences, setup_values
from benchsite.analysis.failures import control_mismatch
from benchsite.analysis.intervals import Interval, score_interval, wilson
from benchsite.analysis.pairing import TINY, Paired, pair, scores_by_item
from benchsite.analysis.significance import holm
from benchsite.records.run import Key, Run, StoredRun
from benchsite.records.run_set import RunSet

SHARED_FLOOR = 0.9

_in_use: WeakValueDictionary[tuple[StoredRun, StoredRun, frozenset[str]], Paired] = (
    WeakValueDictionary()
)
"""The pairings of the boards that are still held. The next board in a history repeats most of them."""


@dataclass(kw_only=True)
class Row:
    stored: StoredRun
    score: float | None
    """On the board's shared items if it is ranked, and otherwise the run's own."""
    interval: Interval | None
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    unranked: str | None = None
    setup_differs: list[str] = field(default_factory=list)
    """The settings in which it departs from the board's commonest setup."""

    @property
    def model(self) -> str:
        return self.stored.run.model


@dataclass(frozen=True)
class Duel:
    """The second model's results less the first's."""

    paired: Paired
    p_adjusted: float
    decided: bool


@dataclass(frozen=True, kw_only=True)
class Board:
    suite: str
    ranked: list[Row]
    unranked: list[Row]
    items: int
    """In the suite, as its newest ranked run had it."""
    shared: frozenset[str]
    duels: dict[tuple[str, str], Duel]
    """By the higher model and the lower."""

    @property
    def rows(self) -> list[Row]:
        return self.ranked + self.unranked


def leaderboards(
    side: RunSet, alpha: Callable[[Run], float], hidden: Callable[[Key], bool]
) -> list[Board]:
    return [board(runs, alpha(runs[-1].run)) for runs in on_show(side, hidden).values()]


def on_show(side: RunSet, hidden: Callable[[Key], bool]) -> dict[str, list[StoredRun]]:
    """For each suite, oldest first: every model's newest whole run, and its newest run if that is another."""
    by_suite: dict[str, list[StoredRun]] = {}
    snapshot = side.snapshot()
    for key, runs in side.by_key().items():
        if not hidden(key) and not runs[-1].run.findings:
            by_suite.setdefault(key[0], []).extend(
                dict.fromkeys([snapshot.get(key, runs[-1]), runs[-1]])
            )
    order = {stored: at for at, stored in enumerate(side.runs)}
    return {suite: sorted(runs, key=order.__getitem__) for suite, runs in by_suite.items()}


def why_unranked(run: Run) -> str | None:
    if run.findings:
        return run.unranked
    if shard := run.settings.shard:
        return f"partial: shard {shard.index} of {shard.count}"
    if run.summary.score is None:
        return "nothing was measured"
    if run.provenance.origin == "canned":
        return "partial: its outcomes are from a mock or smoke mode"
    if run.partial:
        return f"partial: only {run.summary.items} of the items"
    if not run.complete:
        return f"incomplete: {run.summary.coverage or 0:.1%} of attempts were scored"
    return run.unranked


def board(runs: Sequence[StoredRun], alpha: float) -> Board:
    """`runs` are of one suite, oldest first."""
    candidates = [stored for stored in runs if why_unranked(stored.run) is None]
    unheld = {
        s.run.id: why for s in candidates if (why := control_mismatch(s.run, candidates[-1].run))
    }
    members, shared, size = _share_items(
        [stored for stored in candidates if stored.run.id not in unheld]
    )
    ranked = sorted(
        (_scored(stored, shared) for stored in members),
        key=lambda row: (-round(row.score or 0, 9), row.model),
    )
    duels = _duels(ranked, shared, alpha)
    _rank(ranked, duels)
    _mark_setups(ranked)

    def apart(run: Run) -> str:
        skipped = (
            run.summary.counts.get("skipped")
            and run.fingerprints.items == candidates[-1].run.fingerprints.items
        )
        return (
            "it skipped items that others were scored on"
            if skipped
            else "measured on other items: run it again"
        )

    unranked = [
        Row(
            stored=s,
            score=s.run.summary.score,
            interval=score_interval(s.run.summary),
            unranked=why_unranked(s.run) or unheld.get(s.run.id) or apart(s.run),
        )
        for s in sorted(runs, key=lambda stored: stored.run.model)
        if s not in members
    ]
    return Board(
        suite=runs[0].run.suite,
        ranked=ranked,
        unranked=unranked,
        items=size,
        shared=shared,
        duels=duels,
    )


def _share_items(candidates: list[StoredRun]) -> tuple[list[StoredRun], frozenset[str], int]:
    """The newest run says what the suite is. Others join, most alike first, while enough items stay shared."""
    if not candidates:
        return [], frozenset(), 0
    newest = candidates[-1]
    suite = scores_by_item(newest)
    skipped = {
        s: frozenset(i for i, m in scores_by_item(s).items() if m.status == "skipped")
        for s in candidates
        if s.run.summary.counts.get("skipped")
    }
    # What every model skipped is no part of the contest. What only some did is not shared.
    everything = frozenset(suite) - (
        frozenset.intersection(*skipped.values())
        if len(skipped) == len(candidates)
        else frozenset()
    )

    def unchanged(stored: StoredRun) -> frozenset[str]:
        same = everything
        if stored.run.fingerprints.items != newest.run.fingerprints.items:
            marks = scores_by_item(stored).items()
            same = frozenset(
                i
                for i, mark in marks
                if i in everything and suite[i].fingerprint == mark.fingerprint
            )
        return same - skipped[stored] if stored in skipped else same

    overlaps = {stored: unchanged(stored) for stored in reversed(candidates)}
    members, shared = [], everything
    for stored in sorted(overlaps, key=lambda stored: -len(overlaps[stored])):
        narrowed = shared if overlaps[stored] is everything else shared & overlaps[stored]
        if len(narrowed) >= SHARED_FLOOR * len(everything) - TINY:
            members.append(stored)
            shared = narrowed
    return members, shared, len(suite)


def _scored(stored: StoredRun, shared: frozenset[str]) -> Row:
    summary = stored.run.summary
    if summary.items == len(shared):
        return Row(stored=stored, score=summary.score, interval=score_interval(summary))
    scores = [
        mark.score
        for i, mark in scores_by_item(stored).items()
        if i in shared and mark.score is not None
    ]
    score = fsum(scores) / len(scores) if scores else None
    return Row(
        stored=stored, score=score, interval=None if score is None else wilson(score, len(scores))
    )


def _paired(higher: StoredRun, lower: StoredRun, shared: frozenset[str]) -> Paired:
    if (paired := _in_use.get((higher, lower, shared))) is None:
        paired = _in_use[higher, lower, shared] = pair(
            scores_by_item(higher), scores_by_item(lower), shared
        )
    return paired


def _duels(rows: list[Row], shared: frozenset[str], alpha: float) -> dict[tuple[str, str], Duel]:
    tests = {
        (higher.model, lower.model): paired
        for higher, lower in combinations(rows, 2)
        if (paired := _paired(higher.stored, lower.stored, shared)).pairs
    }
    adjusted = holm([paired.p for paired in tests.values()])
    return {
        models: Duel(paired, p, p < alpha)
        for (models, paired), p in zip(tests.items(), adjusted, strict=True)
    }


def _rank(rows: list[Row], duels: dict[tuple[str, str], Duel]) -> None:
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for (first, second), duel in duels.items():
        if duel.decided:
            winner, loser = (second, first) if duel.paired.delta > 0 else (first, second)
            wins[winner] += 1
            losses[loser] += 1
    for row in rows:
        row.rank = 1 + sum((other.score or 0) > (row.score or 0) + TINY for other in rows)
        row.rank_range = (1 + losses[row.model], len(rows) - wins[row.model])


def _mark_setups(rows: list[Row]) -> None:
    counts = Counter(row.stored.run.fingerprints.setup for row in rows)
    if len(counts) < 2:
        return
    usual = max(
        (row.stored.run for row in rows), key=lambda run: (counts[run.fingerprints.setup], run.id)
    )
    for row in rows:
        if row.stored.run.fingerprints.setup != usual.fingerprints.setup:
            changes = differences(
                setup_values(usual.settings.setup), setup_values(row.stored.run.settings.setup)
            )
            row.setup_differs = [change.setting for change in changes] or ["prompt"]
