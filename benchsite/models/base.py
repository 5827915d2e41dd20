"""What a task needs from a model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from benchsite.config import AnyModel
from benchsite.records.item import Message
from benchsite.records.outcome import Fault, Outcome


@dataclass(frozen=True, slots=True)
class ChatRequest:
    messages: list[Message]
    params: dict[str, Any] = field(default_factory=dict)
    tools: Sequence[dict[str, Any]] = ()


class Model(Protocol):
    """Called from many threads at once."""

    secrets: Sequence[str]
    """What must be taken out of its answers before they are stored. They are judged as they came."""

    def chat(self, request: ChatRequest) -> Outcome:
        """One turn, retries included. A fault is returned, never raised: the caller decides what it means."""

    def advice(self, fault: Fault) -> str:
        """How to mend a fault that stops a run. It may name an address, so it is never stored."""

    def close(self) -> None:
        """Ends the calls in progress at once."""


def lacks(settings: AnyModel) -> str | None:
    """What stops this model from being used here, and the fix."""
    if not (variable := settings.api_key_env):
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        return f"the variable {variable} is not set. Export the key in it, or remove `api_key_env`."
    if not (key.isascii() and key.isprintable()):
        return f"the key in {variable} holds a line break or a character that is not ASCII. Copy it again."
    return None
