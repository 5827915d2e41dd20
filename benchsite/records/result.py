"""An item's attempts, reduced to what statistics need."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item

Status = Literal["pass", "fail", "error", "skipped"]
STATUSES: tuple[Status, ...] = ("pass", "fail", "error", "skipped")
SEVERITY: dict[Status, int] = {"skipped": 0, "pass": 1, "error": 2, "fail": 3}


@dataclass(slots=True)
class Attempt:
    """A figure of None is unknown. Only a pass or a fail has a score."""

    status: Status
    score: float | None = None
    reason: str | None = None
    latency_ms: float | None = None
    ttft_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    retries: int = 0
    member: str | None = None
    """The one of a pool that answered."""
    metrics: dict[str, float] | None = None


@dataclass(slots=True, kw_only=True)
class ItemResult:
    """A line of items.jsonl."""

    id: str
    group: str | None = None
    fingerprint: str
    must_pass: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    attempts: list[Attempt]
    position: int | None = None
    """In a shard: its place in the whole run."""

    @property
    def scores(self) -> list[float]:
        return [attempt.score for attempt in self.attempts if attempt.score is not None]

    @property
    def score(self) -> float | None:
        scores = self.scores
        return sum(scores) / len(scores) if scores else None

    @property
    def status(self) -> Status:
        """The worst of its attempts: it passes only if nothing failed or errored."""
        return max((attempt.status for attempt in self.attempts), key=SEVERITY.__getitem__)


def items_fingerprint(items: Iterable[Item | ItemResult]) -> str:
    """Of a set of items, in any order. `must_pass` counts, since the gate reads it from the run."""
    return fingerprint(sorted((item.id, item.fingerprint, item.must_pass) for item in items))
