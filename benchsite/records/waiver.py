"""A team's acceptance of known gate failures."""

from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime

from benchsite.records.run import Fingerprints

FailureKind = Literal[
    "regressed",
    "incomplete",
    "not_comparable",
    "min_score",
    "must_pass_missed",
    "must_pass_removed",
    "must_pass_edited",
    "stale",
    "dropped",
    "anchor",
    "latency",
    "throughput",
    "cost",
    "pass_rate",
    "capability_lost",
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """One reason for the gate to fail."""

    kind: FailureKind
    suite: str
    model: str
    item: str | None = None
    message: str
    run: str
    """The id of the run that it is about."""
    fingerprints: Fingerprints
    """The head's: of that run or, for a stale one, of the files."""
    score: float | None = None
    floor: float | None = None
    """The low end of the score's interval. A rerun below it is a new failure, not noise about this one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiver:
    reason: str
    accepted: AwareDatetime
    failures: list[Failure]
