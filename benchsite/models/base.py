"""What a task needs from a model."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from benchsite.config.models import AnyModel, CommandSettings
from benchsite.processes.commands import missing
from benchsite.records.item import Message
from benchsite.records.outcome import Fault, Outcome

CHAT = "/chat/completions"


@dataclass(frozen=True, slots=True)
class ChatRequest:
    messages: list[Message]
    params: dict[str, Any] = field(default_factory=dict)
    tools: Sequence[dict[str, Any]] = ()
    timeout: float | None = None
    stream: bool | None = None
    """Either, if set, takes the place of the model's own."""
    item: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict)
    """What the messages say, as data, for a model that is a program."""


@dataclass(frozen=True, slots=True)
class Body:
    """What a route other than chat sent back."""

    content: bytes
    content_type: str
    fetch: Callable[[str], bytes]
    """Gets something that it points to, with no key. Raises OSError."""


class BadMedia(Exception):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class RouteRequest:
    route: str
    fields: dict[str, Any]
    read: Callable[[Body], Outcome]
    """Gives turns, data and usage. Raises BadMedia, or ValueError for a reply of another shape."""
    files: Mapping[str, tuple[str, bytes, str]] = field(default_factory=dict)
    """By field: a name, the content and its type. With any, the request is multipart."""
    preferred: dict[str, Any] = field(default_factory=dict)
    """Fields of benchsite's own, which are dropped if they are refused."""
    generates_text: bool = False
    """The model's `extra_body` applies."""
    timeout: float | None = None


class Model(Protocol):
    """Called from many threads at once."""

    secrets: Sequence[str]
    """What must be taken out of its answers before they are stored. They are judged as they came."""

    def chat(self, request: ChatRequest) -> Outcome:
        """One turn, retries included. A fault is returned, never raised: the caller decides what it means."""

    def post(self, request: RouteRequest) -> Outcome:
        """The same, for any other route."""

    def advice(self, fault: Fault) -> str:
        """How to mend a fault that stops a run. It may name an address, so it is never stored."""

    def close(self) -> None:
        """Ends the calls in progress at once."""


def lacks(settings: AnyModel, root: Path | None = None) -> str | None:
    """What stops this model from being used here, and the fix. With the project's `root`, a command's program too."""
    if root and isinstance(settings, CommandSettings):
        return missing(settings.command, root / settings.folder)
    for variable in settings.variables:
        if not (value := os.environ.get(variable, "").strip()):
            return f"the variable {variable} is not set. Export the key in it, or remove the setting that names it."
        if not (value.isascii() and value.isprintable()):
            return f"the key in {variable} holds a line break or a character that is not ASCII. Copy it again."
    return None
