"""A run's totals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import fsum
from statistics import fmean
from typing import TypeVar

from benchsite.records.result import STATUSES, ItemResult, Status

N = TypeVar("N", int, float)

_MOST_TAG_VALUES = 60


@dataclass(frozen=True, slots=True)
class Percentiles:
    p50: float | None = None
    p95: float | None = None
    p99: float | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """The items that share a tag."""

    score: float | None
    items: int
    scored_items: int
    latency_ms: float | None
    """The median."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """A figure of None is unknown."""

    score: float | None
    items: int
    scored_items: int
    counts: dict[Status, int]
    """Of attempts."""
    coverage: float | None
    reasons: dict[str, int] = field(default_factory=dict)
    """Why attempts did not pass, commonest first."""
    latency_ms: Percentiles = Percentiles()
    ttft_ms: Percentiles = Percentiles()
    tokens_per_second: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    """Means, over the scored attempts that have each."""
    metric_attempts: dict[str, int] = field(default_factory=dict)
    by_tag: dict[str, dict[str, Part]] = field(default_factory=dict)
    """By a tag's name, such as `mode`, and then its value."""
    members: dict[str, int] = field(default_factory=dict)
    """How many attempts each endpoint of a pool answered."""

    @property
    def cost_of_a_thousand(self) -> float | None:
        """Of scored attempts, so that runs with other repeats, or a few errors, can be set side by side."""
        scored = self.counts.get("pass", 0) + self.counts.get("fail", 0)
        return None if self.cost is None or not scored else self.cost * 1000 / scored

    def covers(self, min_coverage: float) -> bool:
        """A shard may hold no item, and then it has missed none."""
        return not self.items or (self.score is not None and (self.coverage or 0) >= min_coverage)


def summarise(items: Sequence[ItemResult]) -> Summary:
    attempts = [attempt for item in items for attempt in item.attempts]
    scores = [score for item in items if (score := item.score) is not None]
    counts = Counter(attempt.status for attempt in attempts)
    asked = len(attempts) - counts["skipped"]
    reasons = Counter(attempt.reason for attempt in attempts if attempt.reason)
    answered = [a for a in attempts if a.latency_ms is not None or a.output_tokens is not None]
    timed = [
        (a.output_tokens, a.latency_ms)
        for a in answered
        if a.output_tokens is not None and a.latency_ms
    ]
    cost = total([a.cost for a in answered])
    metrics: dict[str, list[float]] = {}
    for attempt in attempts:
        for name, value in (
            attempt.metrics.items() if attempt.metrics and attempt.score is not None else ()
        ):
            metrics.setdefault(name, []).append(value)
    return Summary(
        score=fmean(scores) if scores else None,
        items=len(items),
        scored_items=len(scores),
        counts={status: counts[status] for status in STATUSES},
        coverage=(counts["pass"] + counts["fail"]) / asked if asked else None,
        reasons=dict(sorted(reasons.items(), key=lambda entry: (-entry[1], entry[0]))),
        latency_ms=percentiles(a.latency_ms for a in answered),
        ttft_ms=percentiles(a.ttft_ms for a in answered),
        tokens_per_second=(
            round(1000 * sum(tokens for tokens, _ in timed) / fsum(ms for _, ms in timed), 2)
            if timed
            else None
        ),
        input_tokens=total([a.input_tokens for a in answered]),
        output_tokens=total([a.output_tokens for a in answered]),
        cost=None if cost is None else round(cost, 9),
        metrics={name: fmean(values) for name, values in sorted(metrics.items())},
        metric_attempts={name: len(values) for name, values in sorted(metrics.items())},
        by_tag=_by_tag(items),
        members=dict(
            sorted(Counter(attempt.member for attempt in attempts if attempt.member).items())
        ),
    )


def _by_tag(items: Sequence[ItemResult]) -> dict[str, dict[str, Part]]:
    tagged: dict[str, dict[str, list[ItemResult]]] = {}
    for item in items:
        for name, value in item.tags.items():
            tagged.setdefault(name, {}).setdefault(value, []).append(item)

    def part(some: list[ItemResult]) -> Part:
        scores = [score for item in some if (score := item.score) is not None]
        latency = percentiles(attempt.latency_ms for item in some for attempt in item.attempts).p50
        return Part(fmean(scores) if scores else None, len(some), len(scores), latency)

    few = ((name, values) for name, values in tagged.items() if len(values) <= _MOST_TAG_VALUES)
    return {name: {value: part(some) for value, some in values.items()} for name, values in few}


def total(values: list[N | None]) -> N | None:
    """Unknown if any part is, since the sum of the rest would pass for the whole."""
    known = [value for value in values if value is not None]
    return sum(known) if known and len(known) == len(values) else None


def percentiles(values: Iterable[float | None]) -> Percentiles:
    """By linear interpolation between the two nearest values."""
    known = sorted(value for value in values if value is not None)
    if not known:
        return Percentiles()

    def at(fraction: float) -> float:
        index, part = divmod((len(known) - 1) * fraction, 1)
        low, high = known[int(index)], known[min(int(index) + 1, len(known) - 1)]
        return round(low + (high - low) * part, 2)

    return Percentiles(at(0.50), at(0.95), at(0.99))
