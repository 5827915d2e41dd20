"""What a provider must do: build a request, read its reply, name its fault and count its tokens.

A *provider* knows one wire protocol, such as OpenAI's chat completions, and does no I/O. A *fault*
is the reason why a request gave no answer.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.providers.sse import Event
from benchsite.records.outcome import Fault, Turn, Usage


@dataclass(slots=True, kw_only=True)
class WireRequest:
    """One try of a request, encoded and ready to send."""

    route: str
    """This is the end of the address, such as `/embeddings`. It is stored with the results."""
    method: str = "POST"
    target: str | None = None
    """If it is set, this path and query take the place of the route's. They are not stored."""
    body: bytes
    content_type: str
    is_chat: bool
    """If false, the reply's body is handed to the caller rather than read as a turn."""
    fields_to_store: dict[str, Any]
    """These are the body's fields without the conversation, which is stored elsewhere."""
    setting_names: Collection[str]
    """These fields are settings, so an error that names one of them is a refusal of it."""
    droppable_names: Collection[str]
    """These fields are benchsite's choice, not the user's, so they may be dropped if refused."""
    token_cap: tuple[str, int] | None = None
    """This is the name and value of the field that limits the output tokens, if one is sent."""


class Reply(Protocol):
    """Builds up one reply from its pieces, as they arrive."""

    error: Any
    """This is the error that the server sent inside a successful response, or else None."""
    answer_ended: bool
    """The model has finished, though the token counts may still follow."""
    stream_ended: bool
    """The server has said that nothing more will follow."""
    output_chunk_count: int
    """This many chunks have held text, reasoning or part of a tool call."""
    has_tool_calls: bool
    metadata: dict[str, Any]
    """This is stored beside the answer. The id of the model that answered is under `model`."""

    @property
    def backend(self) -> str | None:
        """Return the server's name for the software and hardware that answered, if it gave one."""

    def add_event(self, event: Event) -> None:
        """Take in the next event of a streamed chat reply."""

    def add_body(self, text: str) -> None:
        """Take in the whole of a chat reply that was not streamed."""

    def add_non_chat_body(self, content: bytes) -> None:
        """Take any error, token counts and metadata from the reply of a route other than chat."""

    def fault(self) -> Fault | None:
        """Return what is wrong with a reply whose answer has ended, or None if it is usable."""

    def turn(self) -> Turn:
        """Return the text, reasoning and tool calls that have arrived."""

    def usage(self) -> Usage:
        """Return the token counts and the cost that the server reported."""

    def audio(self) -> bytes | None:
        """Return the sound that came with the answer, if there was any."""


class Provider(Protocol):
    """One wire protocol, as spoken to one server. Many threads use one provider at once."""

    def path(self, base_path: str, route: str) -> str:
        """Return the URL path of a route, given the path of the model's `base_url`."""

    def build_chat(self, request: ChatRequest) -> WireRequest:
        """Encode a request for the next turn of a conversation."""

    def build_post(self, request: RouteRequest) -> WireRequest:
        """Encode a request to another route."""

    def new_reply(self) -> Reply:
        """Return an empty reply, to be filled from one response."""

    def classify_error(
        self, request: WireRequest, status: int, error: Any, *, has_retry_hint: bool
    ) -> Fault:
        """Return the fault for a server's error, which is parsed JSON or else text."""

    def adapt(self, request: WireRequest, fault: Fault) -> bool:
        """Learn from a refusal. Return True if the request should be built again and resent.

        Only the way of asking may change. A setting that the user chose is never dropped.
        """
