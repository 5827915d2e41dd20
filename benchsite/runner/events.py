"""The events through which the runner reports progress.

Each event carries the plan (one suite on one model) that it belongs to. A subscriber receives
events one at a time, but they may come from any thread.
"""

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
    """A run is about to send its first request."""

    plan: Plan
    resumed_attempts: int
    """This many attempts were finished by an earlier call, and will not be made again."""
    reused_attempts: int = 0
    """This many of the other attempts already have an answer, and only need to be judged."""


@dataclass(frozen=True, slots=True)
class ItemStarted:
    """The first attempt at an item is about to be made."""

    plan: Plan
    item: Item


@dataclass(frozen=True, slots=True)
class AttemptFinished:
    """An attempt has been judged and saved to disk."""

    plan: Plan
    attempt: Attempt
    output: Output


@dataclass(frozen=True, slots=True)
class ItemFinished:
    """The last attempt at an item has finished."""

    plan: Plan
    item: Item
    attempts: list[Attempt]


@dataclass(frozen=True)
class RunWarning:
    """Something happened that the user should know about, and the run goes on."""

    plan: Plan
    message: str
    about_suite: bool = False
    """If true, the warning is about the suite's file, so it is the same for every model."""


@dataclass(frozen=True)
class RunFinished:
    """A run is stored, in the folder that `bundle` stands for."""

    plan: Plan
    bundle: Bundle
    already_finished: bool = False
    """If true, `--resume` found that an earlier call had finished the run, and sent nothing."""


@dataclass(frozen=True)
class RunStopped:
    """A run ended early. No result was stored, and it can be resumed."""

    plan: Plan
    reason: str
    """This is a code for programs to read, such as "max_cost"."""
    message: str
    """This tells the user what happened and how to fix it."""
    exit_code: Exit
    affects_other_suites: bool = False
    """If true, the model's other suites would fail in the same way, so they are not started."""


FinalEvent = RunFinished | RunStopped
"""Every run ends with exactly one of these."""

Event = RunStarted | ItemStarted | AttemptFinished | ItemFinished | RunWarning | FinalEvent
Subscriber = Callable[[Event], None]
