"""How one attempt is carried out. A new mode is a module, and an entry in this table."""

from collections.abc import Callable
from typing import Any

from benchsite.models.base import Model
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome
from benchsite.tasks.chat import chat

Task = Callable[[Item, Model, dict[str, Any]], Outcome]
"""Takes the item, the model, and the sampling settings in force."""

MODES: dict[str, Task] = {"chat": chat}
