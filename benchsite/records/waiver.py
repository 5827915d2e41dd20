"""Failures of the gate, and the waivers that accept them.

The *gate* is the check that fails a pull request when its results (the *head*) are worse than those
that it is compared with (the *base*). `benchsite accept` writes a *waiver*: a file which says that
the team knows about some failures, so that they no longer fail the gate.
"""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import AwareDatetime

from benchsite.records.run import Addresses, Fingerprints

FailureKind = Literal[
    "regressed",  # The score dropped significantly.
    "slice",  # A group, a class or a named score dropped significantly.
    "overall",  # The score over all the comparisons dropped significantly.
    "broken",  # Items that fell were asked again, and have really broken.
    "margin",  # A drop of the size of `gates.margin` is not ruled out.
    "incomplete",  # Too many attempts ended in errors.
    "not_comparable",  # The base and the head cannot be compared.
    "min_score",  # The score, or that of a slice, is below its floor.
    "must_pass_missed",  # An item that must pass did not.
    "must_pass_removed",  # Such an item was removed.
    "must_pass_edited",  # Such an item was edited.
    "stale",  # The project's files have changed since the run.
    "unmeasured_base",  # No run matches the base's files, and the head changes them.
    "damaged_base",  # The run that the base would be judged by is damaged.
    "dropped",  # The base has a result that the head no longer has.
    "anchor",  # The score dropped against the fixed revision that `gates.anchor` names.
    "latency",  # Latency rose by more than its limit.
    "throughput",  # Throughput fell by more than its limit.
    "cost",  # Cost rose by more than its limit.
    "pass_rate",  # An item passed too few of its attempts.
    "capability_lost",  # A probe found that a feature of the endpoint no longer works.
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """This is one reason why the gate fails."""

    kind: FailureKind
    suite: str
    model: str
    item: str | None = None
    """This is the item's id, if the failure is about one item."""
    slice: str | None = None
    """This is the slice's kind and name, as in "group:billing", if the failure is about one."""
    items: list[str] = field(default_factory=list)
    """These are the ids of the items that broke or fell, if the failure is about several."""
    message: str
    run: str
    """This is the id of the run that the failure is about."""
    fingerprints: Fingerprints
    """These are the hashes of that run's inputs or, if it is stale, of the current files."""
    addresses: Addresses = field(default_factory=Addresses)
    """These belong with `fingerprints`."""
    base: str | None = None
    """This is a hash of the base's inputs, if the failure is about a change from them."""
    score: float | None = None
    floor: float | None = None
    """This is the lower bound of the score's confidence interval.

    A rerun that scores below it is a new failure, which a waiver for this one does not cover.
    """
    parts: list["Failure"] = field(default_factory=list)
    """An "overall" failure has a part for each run whose score fell."""


FIRST_RULES = 1
"""Under these rules, the gate did not test slices, the overall score, margins or broken items."""
CURRENT_RULES = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiver:
    """This records that the team accepted some failures of the gate, and why."""

    reason: str
    accepted: AwareDatetime
    failures: list[Failure]
    rules: int = FIRST_RULES
    """This is the version of the gate's rules that found the failures."""
