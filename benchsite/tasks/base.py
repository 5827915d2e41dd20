"""The two classes that every mode is built from.

An item is one question or task in a suite, and its mode (`chat`, `agent`, `embeddings` and so on)
says how it is put to a model. A `Mode` describes one such way. Its `run` function takes a `Task`,
which has everything needed for one attempt, and returns the model's response as an `Outcome`.
"""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchsite.checks.base import Services
from benchsite.config.models import AnyModel, ModelSettings
from benchsite.files.media import blob_facts
from benchsite.models.base import ChatRequest, Model, ResponseBody, RouteRequest
from benchsite.records.item import TOKEN_CAP_NAMES, Item, Message, message_text
from benchsite.records.outcome import Echo, Outcome

_TEXT_GENERATION_PARAMS = {
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "stop",
    *TOKEN_CAP_NAMES,
    "presence_penalty",
    "frequency_penalty",
    "repetition_penalty",
    "reasoning_effort",
    "logprobs",
    "reasoning",
    "text",
    "truncation",
}


class Upload(NamedTuple):
    """A file to send to the model."""

    name: str
    content: bytes
    content_type: str


@dataclass(frozen=True, slots=True)
class Task:
    """Everything needed to make one attempt at one item with one model."""

    item: Item
    model: Model
    name: str
    """This is the model's name in the configuration."""
    settings: AnyModel
    """These are the model's settings from the configuration."""
    params: dict[str, Any]
    """These are the sampling parameters to send, with the item's own already merged in."""
    services: Services
    attachments: Mapping[str, Path] = field(default_factory=dict)
    """These are the paths of the item's image and audio files, by the SHA-256 of their content."""
    local: Any = None
    """This is data for the mode that is specific to this machine, such as a folder's path.

    It cannot be part of the item, because items are stored with the results.
    """

    @property
    def prompt(self) -> str:
        """Return the text of the item's last message, or "" if it has no messages."""
        if not self.item.messages:
            return ""
        return message_text(self.item.messages[-1])

    @property
    def media_params(self) -> dict[str, Any]:
        """Return the parameters for a request that generates no text, such as for an image.

        Parameters such as `temperature` are left out, unless the item itself sets them.
        """
        params = {}
        for name, value in self.params.items():
            if name not in _TEXT_GENERATION_PARAMS or name in self.item.params:
                params[name] = value
        return params

    def chat(
        self,
        messages: list[Message],
        tools: Sequence[dict[str, Any]],
        echoes: Mapping[int, Echo] | None = None,
    ) -> Outcome:
        """Send one chat request to the model, and return its response.

        `echoes` has the model's earlier replies as its server sent them, by index in `messages`.
        """
        request = ChatRequest(
            messages,
            self.params,
            tools,
            timeout=self.item.options.get("timeout"),
            item=self.item.id,
            variables=self.item.vars,
            echoes=echoes or {},
        )
        return self.model.chat(request)

    def post(
        self,
        route: str,
        fields: dict[str, Any],
        read: Callable[[ResponseBody], Outcome],
        **request_options: Any,
    ) -> Outcome:
        """Send `fields` to a route other than chat, and return what `read` makes of the reply.

        `read` raises BadMedia if the media in the reply is broken, which fails the attempt. If the
        reply has the wrong shape, it raises ValueError, LookupError, TypeError or AttributeError,
        which makes the attempt an error. `request_options` are further fields of `RouteRequest`.
        """
        timeout = self.item.options.get("timeout")
        request = RouteRequest(
            route=route, fields=fields, read=read, timeout=timeout, **request_options
        )
        return self.model.post(request)

    def read_attachment(self, attachment: dict[str, Any]) -> Upload:
        """Read the file that `attachment`, an entry of the item's `images` or `audio`, describes.

        Raise OSError if its content has changed since the suite was loaded, because the item's
        fingerprint would then no longer describe what was sent.
        """
        content = self.attachments[attachment["sha256"]].read_bytes()
        if blob_facts(content)["sha256"] != attachment["sha256"]:
            raise OSError(f"{attachment['name']} changed during the run")
        return Upload(attachment["name"], content, attachment["type"])

    def build_messages(self, *extra_parts: dict[str, Any]) -> list[Message]:
        """Return the item's messages, adding its images and `extra_parts` to the last user message.

        If the item has no user message, a new one carries them.
        """
        parts = [self._image_part(image) for image in self.item.options.get("images", ())]
        parts.extend(extra_parts)
        if not parts:
            return self.item.messages

        messages = list(self.item.messages)
        for index in reversed(range(len(messages))):
            if messages[index]["role"] == "user":
                messages[index] = _with_extra_parts(messages[index], parts)
                return messages
        messages.append({"role": "user", "content": parts})
        return messages

    def _image_part(self, attachment: dict[str, Any]) -> dict[str, Any]:
        """Return the part of a chat message that carries an attached image, as a data URL."""
        image = self.read_attachment(attachment)
        url = f"data:{image.content_type};base64,{b64encode(image.content).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}


def _with_extra_parts(message: Message, parts: list[dict[str, Any]]) -> Message:
    """Return a copy of `message` with `parts` added to the end of its content."""
    content = message["content"]
    if not isinstance(content, list):
        content = [{"type": "text", "text": content}]
    return message | {"content": content + parts}


@dataclass(frozen=True, kw_only=True)
class Mode:
    """One way of putting an item to a model, and what it requires of the item and the model."""

    run: Callable[[Task], Outcome]
    """This makes one attempt. A failed request is returned as an outcome with a fault."""
    options: frozenset[str] = frozenset()
    """These are the keys of a suite or an item that this mode reads."""
    required_keys: tuple[str, ...] = ("prompt",)
    """An item must have these keys. An entry such as `input|prompt` means either of the two."""
    route: str = "chat"
    """This is a short name for the API route that it uses. Several modes can share one."""
    sends_requests: bool = True
    """This is false if `run` does the work itself, without sending requests to `Task.model`."""
    internal: bool = False
    """If this is true, a suite cannot name the mode. Only benchsite's own loaders use it."""
    inputs: frozenset[str] = frozenset({"text"})
    """The model must accept these kinds of media."""
    outputs: frozenset[str] = frozenset({"text"})
    """The model must produce these kinds of media."""
    prepare: Callable[[Item, Services], None] = lambda item, services: None
    """This is called before the first request. It raises UserError if the item cannot run here."""
    visible_check_details: Callable[[Item], list[str]] = lambda item: []
    """This returns whatever the model can see of an item's checks, which is normally nothing."""
    preview: Callable[[str, AnyModel, Any], list[list[str]]] | None = None
    """This returns the commands that an attempt would run, for `--dry-run` to print.

    Its arguments are the `name`, `settings` and `local` that the task would have.
    """

    def skip_reason(self, item: Item, model: ModelSettings) -> str | None:
        """Return why `item` must be skipped for this model, or None if it can be attempted.

        An item is skipped if it needs a kind of input or output that the model's settings leave
        out. A model that declares no inputs or outputs is given every item.
        """
        if model.inputs:
            missing_inputs = self._required_inputs(item) - set(model.inputs)
            if missing_inputs:
                return f"the model's inputs do not include {' or '.join(sorted(missing_inputs))}"
        if model.outputs:
            missing_outputs = self.outputs - set(model.outputs)
            if missing_outputs:
                return f"the model's outputs do not include {' or '.join(sorted(missing_outputs))}"
        return None

    def _required_inputs(self, item: Item) -> frozenset[str]:
        """Return the kinds of media that a model must accept to attempt `item`."""
        if _has_image(item):
            return self.inputs | {"image"}
        return self.inputs


def _has_image(item: Item) -> bool:
    """Return whether the item has an image, either attached or written into a message."""
    if "images" in item.options:
        return True
    for message in item.messages:
        content = message.get("content")
        if not isinstance(content, list):
            continue
        for part in content:
            if isinstance(part, dict) and part.get("type") == "image_url":
                return True
    return False
