"""Two runs, item by item."""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum

from benchsite.analysis.intervals import Interval, difference_interval
from benchsite.analysis.significance import sign_flip_p
from benchsite.records.result import SEVERITY, ItemResult, Status
from benchsite.records.run import StoredRun

TINY = 1e-9
"""A difference this small comes from the order in which floats were added."""


@dataclass(slots=True)
class ItemScore:
    """What pairing needs of an item's result, worked out once."""

    fingerprint: str
    group: str | None
    must_pass: bool
    scores: list[float]
    score: float | None
    attempts: int
    passes: int
    status: Status
    reason: str | None
    """Of its first attempt with that status."""
    position: int


ScoresByItem = dict[str, ItemScore]

_MOST_MARKS_KEPT = 150_000
_recent: dict[StoredRun, ScoresByItem] = {}


def _mark(item: ItemResult, position: int) -> ItemScore:
    scores, passes, worst = [], 0, item.attempts[0]
    for attempt in item.attempts:
        if attempt.score is not None:
            scores.append(attempt.score)
        passes += attempt.status == "pass"
        if SEVERITY[attempt.status] > SEVERITY[worst.status]:
            worst = attempt
    score = sum(scores) / len(scores) if scores else None
    counts = len(item.attempts), passes
    return ItemScore(
        item.fingerprint,
        item.group,
        item.must_pass,
        scores,
        score,
        *counts,
        worst.status,
        worst.reason,
        position,
    )


def scores_by_item(stored: StoredRun) -> ScoresByItem:
    """The latest few are kept, up to a number of items, since a history uses each run several times."""
    marks = _recent.pop(stored, None)
    if marks is None:
        marks = {item.id: _mark(item, at) for at, item in enumerate(stored.items())}
        held = sum(map(len, _recent.values()))
        while held > _MOST_MARKS_KEPT:
            held -= len(_recent.pop(next(iter(_recent))))
    _recent[stored] = marks
    return marks


@dataclass
class Paired:
    """The items that were the same, and scored, on both sides."""

    pairs: int = 0
    base_total: float = 0.0
    moves: dict[str, float] = field(default_factory=dict)
    """Head less base, where that is not 0."""
    passed_both: int = 0
    passed_base_only: int = 0
    passed_head_only: int = 0

    @property
    def base_score(self) -> float:
        return self.base_total / self.pairs

    @property
    def head_score(self) -> float:
        return (self.base_total + fsum(self.moves.values())) / self.pairs

    @property
    def delta(self) -> float:
        total = fsum(self.moves.values())
        return total / self.pairs if abs(total) > TINY else 0.0

    @property
    def interval(self) -> Interval:
        return difference_interval(list(self.moves.values()), self.pairs)

    @cached_property
    def p(self) -> float:
        return sign_flip_p(list(self.moves.values()))

    @property
    def fixed(self) -> list[str]:
        return [item_id for item_id, move in self.moves.items() if move > 0]

    @property
    def broken(self) -> list[str]:
        return [item_id for item_id, move in self.moves.items() if move < 0]


def pair(base: ScoresByItem, head: ScoresByItem, only: Container[str] | None = None) -> Paired:
    paired = Paired()
    for item_id, after in head.items():
        before = base.get(item_id)
        if (
            before is None
            or before.fingerprint != after.fingerprint
            or (only is not None and item_id not in only)
        ):
            continue
        old, new = before.score, after.score
        if old is None or new is None:
            continue
        if len(before.scores) != len(after.scores):
            # Means of unequal numbers of attempts differ lopsidedly, and the test would take that for a change.
            count = min(len(before.scores), len(after.scores))
            old, new = sum(before.scores[:count]) / count, sum(after.scores[:count]) / count
        paired.pairs += 1
        paired.base_total += old
        if not -TINY < new - old < TINY:
            paired.moves[item_id] = new - old
            paired.passed_base_only += old == 1
            paired.passed_head_only += new == 1
        elif old == 1:
            paired.passed_both += 1
    return paired


def pair_groups(base: ScoresByItem, head: ScoresByItem) -> dict[str, Paired]:
    """By the head's groups."""
    groups: dict[str, ScoresByItem] = {}
    for item_id, mark in head.items():
        if mark.group is not None:
            groups.setdefault(mark.group, {})[item_id] = mark
    return {name: paired for name, marks in groups.items() if (paired := pair(base, marks)).pairs}


@dataclass
class Unpaired:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    unmeasured: list[str] = field(default_factory=list)


def unpaired(
    base: ScoresByItem, head: ScoresByItem, *, base_partial: bool, head_partial: bool
) -> Unpaired:
    """An item that a narrowed run left out was not measured: it was not added or removed."""
    left = Unpaired()
    for item_id, after in head.items():
        if (before := base.get(item_id)) is None:
            (left.unmeasured if base_partial else left.added).append(item_id)
        elif before.fingerprint != after.fingerprint:
            left.edited.append(item_id)
        elif before.score is None or after.score is None:
            left.unmeasured.append(item_id)
    (left.unmeasured if head_partial else left.removed).extend(i for i in base if i not in head)
    return left
