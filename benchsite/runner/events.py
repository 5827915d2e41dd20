"""What the runner tells its subscribers. Events arrive one at a time, though from any thread."""

from collections.abc import Callable
from dataclasses import dataclass

from benchsite.errors import Exit
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import Attempt
from benchsite.runner.plan import Plan
from benchsite.store.bundle import Bundle


@dataclass(frozen=True)
class RunStarted:
    plan: Plan
    resumed: int
    """Attempts taken from the journal."""


@dataclass(frozen=True, slots=True)
class ItemStarted:
    plan: Plan
    item: Item


@dataclass(frozen=True, slots=True)
class AttemptFinished:
    plan: Plan
    attempt: Attempt
    output: Output


@dataclass(frozen=True, slots=True)
class ItemFinished:
    plan: Plan
    item: Item
    attempts: list[Attempt]


@dataclass(frozen=True)
class Notice:
    """A warning."""

    plan: Plan
    message: str
    of_suite: bool = False
    """It is about the suite's file, and the same for every model."""


@dataclass(frozen=True)
class RunFinished:
    plan: Plan
    bundle: Bundle
    earlier: bool = False
    """It had finished before this call, and nothing was asked."""


@dataclass(frozen=True)
class RunStopped:
    """It wrote no bundle, and can be resumed."""

    plan: Plan
    reason: str
    message: str
    """What happened, and the fix."""
    exit: Exit


Event = (
    RunStarted | ItemStarted | AttemptFinished | ItemFinished | Notice | RunFinished | RunStopped
)
Subscriber = Callable[[Event], None]
