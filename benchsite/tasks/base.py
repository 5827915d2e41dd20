"""What every mode is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchsite.checks.base import Services
from benchsite.models.base import Model
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome


@dataclass(frozen=True, slots=True)
class Task:
    """One attempt, about to be made."""

    item: Item
    model: Model
    params: dict[str, Any]
    """The sampling settings in force."""
    services: Services


@dataclass(frozen=True, kw_only=True)
class Mode:
    run: Callable[[Task], Outcome]
    options: frozenset[str] = frozenset()
    """The keys of a suite or an item that it reads."""
    prepare: Callable[[Item, Services], None] = lambda item, services: None
    """Called before the first request. Raises UserError if the item cannot be asked here."""
