"""The `Model` protocol, and the requests that can be put to a model.

A *route* is the part of an address that follows the model's `base_url`, such as `/embeddings`.
A *fault* is the reason why a request gave no answer, such as a time-out or a refused key.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from benchsite.config.external import NO_ADDRESS, UnreachableSettings
from benchsite.config.models import AnyModel, CommandSettings, FunctionSettings, HttpSettings
from benchsite.models.credentials import key_variable_in_use
from benchsite.processes.commands import why_cannot_start
from benchsite.records.item import Message, last_user_text
from benchsite.records.outcome import Echo, Fault, Outcome

CHAT_ROUTE = "/chat/completions"


@dataclass(frozen=True, slots=True)
class ChatRequest:
    """A request for the model's next turn in a conversation."""

    messages: list[Message]
    params: dict[str, Any] = field(default_factory=dict)
    """These are the sampling settings. One whose value is None is not sent."""
    tools: Sequence[dict[str, Any]] = ()
    timeout: float | None = None
    """If set, this many seconds replace the model's `timeout` setting."""
    stream: bool | None = None
    """If set, this replaces the model's `stream` setting."""
    item: str | None = None
    """This is the id of the item that is being asked."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """This repeats what the messages say as structured data, for a model that is a program."""
    variables: dict[str, Any] = field(default_factory=dict)
    """These are the item's `vars`, for a function or an HTTP application."""
    echoes: Mapping[int, Echo] = field(default_factory=dict)
    """These are the model's earlier replies as its server sent them, by index in `messages`."""
    paused_reply: Echo | None = None
    """This is set to ask for the rest of a reply that the server has paused."""

    @property
    def prompt(self) -> str:
        """Return the text of the user's last message, or "" if there is none."""
        return last_user_text(self.messages)


@dataclass(frozen=True, slots=True)
class ResponseBody:
    """The body of a successful response from a route other than chat."""

    content: bytes
    content_type: str
    fetch: Callable[[str], bytes]
    """This downloads an address that the body names, without the API key. It raises OSError."""


class BadMedia(Exception):
    """A reply has the right form, but is not the image, audio or vectors that it claims to be."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RouteRequest:
    """A request to a route other than chat. The caller supplies the fields and reads the reply."""

    route: str
    fields: dict[str, Any]
    read: Callable[[ResponseBody], Outcome]
    """This turns the reply into an outcome. It raises BadMedia, or ValueError for a wrong form."""
    files: Mapping[str, tuple[str, bytes, str]] = field(default_factory=dict)
    """Each field maps to (file name, content, media type). Files make the request multipart."""
    preferred: dict[str, Any] = field(default_factory=dict)
    """These fields are benchsite's choice, not the user's, so they are dropped if refused."""
    generates_text: bool = False
    """If true, the model's `extra_body` is sent too."""
    timeout: float | None = None
    """If set, this many seconds replace the model's `timeout` setting."""


class Model(Protocol):
    """Something that answers requests. Many threads call one model at the same time."""

    secrets: Sequence[str]
    """These are removed from the model's answers after scoring and before storing."""

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the model's next turn, after any retries.

        A fault is returned in the outcome and never raised, because only the caller knows whether
        it should fail one item or stop the run.
        """

    def post(self, request: RouteRequest) -> Outcome:
        """Return the reply from a route other than chat. Retries and faults are as for `chat`."""

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run.

        It may contain the server's address, so it must never be stored.
        """

    def close(self) -> None:
        """End the calls that are in progress at once, and release any connections."""


def missing_requirement(settings: AnyModel, root: Path | None = None) -> str | None:
    """Return why the model cannot be used on this machine and how to fix that, or None if it can.

    The model's environment variables are checked. If the project's `root` folder is passed and the
    model starts a program, then that is looked for too.
    """
    if isinstance(settings, UnreachableSettings):
        return NO_ADDRESS
    problem = _why_program_cannot_start(settings, root) if root else None
    if problem:
        return problem
    key_variables = [key_variable_in_use(connection) for connection in settings.connections]
    for variable in [*settings.variables, *key_variables]:
        if not variable:
            continue  # This server is sent no key.
        value = os.environ.get(variable, "").strip()
        if not value:
            return (
                f"the variable {variable} is not set. "
                "Set it to your API key, or name another variable in the model's settings."
            )
        if not (value.isascii() and value.isprintable()):
            return (
                f"the key in {variable} contains a line break or a character that is not ASCII. "
                "Copy it again."
            )
    return None


def _why_program_cannot_start(settings: AnyModel, root: Path) -> str | None:
    """Return why a model's command, service or Python could not start, or None if it could."""
    if isinstance(settings, FunctionSettings) and settings.python:
        return why_cannot_start([settings.interpreter], root / settings.folder)
    if isinstance(settings, CommandSettings | HttpSettings) and settings.command_words:
        return why_cannot_start(settings.command_words, root / settings.folder)
    return None
