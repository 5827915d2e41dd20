"""What every mode is."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchsite.checks.base import Services
from benchsite.config.models import AnyModel, ModelSettings
from benchsite.files.media import blob_facts
from benchsite.models.base import Body, ChatRequest, Model, RouteRequest
from benchsite.records.item import Item, Message, message_text
from benchsite.records.outcome import Outcome

_OF_TEXT = {
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "stop",
    "max_tokens",
    "max_completion_tokens",
}
_OF_TEXT |= {
    "presence_penalty",
    "frequency_penalty",
    "repetition_penalty",
    "reasoning_effort",
    "logprobs",
}


@dataclass(frozen=True, slots=True)
class Task:
    """One attempt, about to be made."""

    item: Item
    model: Model
    name: str
    settings: AnyModel
    """The model's, as is the name."""
    params: dict[str, Any]
    """The sampling settings in force."""
    services: Services
    attachments: Mapping[str, Path] = field(default_factory=dict)
    """By their SHA-256."""
    local: Any = None
    """What its mode needs that belongs to this machine, and so is not in the item."""

    @property
    def prompt(self) -> str:
        return message_text(self.item.messages[-1]) if self.item.messages else ""

    @property
    def media_params(self) -> dict[str, Any]:
        """A route that makes no text is not sent the settings of text, unless the item itself has them."""
        return {
            name: value
            for name, value in self.params.items()
            if name not in _OF_TEXT or name in self.item.params
        }

    def chat(self, messages: list[Message], tools: Sequence[dict[str, Any]]) -> Outcome:
        return self.model.chat(
            ChatRequest(
                messages, self.params, tools, self.item.options.get("timeout"), item=self.item.id
            )
        )

    def post(
        self, route: str, fields: dict[str, Any], read: Callable[[Body], Outcome], **more: Any
    ) -> Outcome:
        timeout = self.item.options.get("timeout")
        return self.model.post(
            RouteRequest(route=route, fields=fields, read=read, timeout=timeout, **more)
        )

    def file(self, attached: dict[str, Any]) -> tuple[str, bytes, str]:
        """Its name, content and type. Raises OSError if it is not what the fingerprint covers."""
        content = self.attachments[attached["sha256"]].read_bytes()
        if blob_facts(content)["sha256"] != attached["sha256"]:
            raise OSError(f"{attached['name']} changed during the run")
        return attached["name"], content, attached["type"]

    def data_url(self, attached: dict[str, Any]) -> str:
        return f"data:{attached['type']};base64,{b64encode(self.file(attached)[1]).decode()}"

    def messages(self, *parts: dict[str, Any]) -> list[Message]:
        """The item's, with its images and `parts` added to the user's last."""
        images = [
            {"type": "image_url", "image_url": {"url": self.data_url(i)}}
            for i in self.item.options.get("images", ())
        ]
        if not images and not parts:
            return self.item.messages
        messages = list(self.item.messages)
        if not (users := [at for at, message in enumerate(messages) if message["role"] == "user"]):
            return [*messages, {"role": "user", "content": [*images, *parts]}]
        content = messages[users[-1]]["content"]
        own = content if isinstance(content, list) else [{"type": "text", "text": content}]
        messages[users[-1]] = messages[users[-1]] | {"content": [*own, *images, *parts]}
        return messages


@dataclass(frozen=True, kw_only=True)
class Mode:
    run: Callable[[Task], Outcome]
    options: frozenset[str] = frozenset()
    """The keys of a suite or an item that it reads."""
    needs: tuple[str, ...] = ("prompt",)
    """Keys that an item has to have. One of two is written `a|b`."""
    route: str = "chat"
    asks_the_model: bool = True
    internal: bool = False
    """Only benchsite's own loaders make such items."""
    inputs: frozenset[str] = frozenset({"text"})
    outputs: frozenset[str] = frozenset({"text"})
    prepare: Callable[[Item, Services], None] = lambda item, services: None
    """Called before the first request. Raises UserError if the item cannot be asked here."""

    preview: Callable[[str, AnyModel, Any], list[list[str]]] | None = None
    """The commands that it would run, from a task's `name`, `settings` and `local`."""

    def media(self, item: Item) -> tuple[frozenset[str], frozenset[str]]:
        """What a model has to take and to make, for this item."""
        parts = (
            part
            for m in item.messages
            if isinstance(m.get("content"), list)
            for part in m["content"]
        )
        sees = "images" in item.options or any(
            isinstance(p, dict) and p.get("type") == "image_url" for p in parts
        )
        return self.inputs | {"image"} if sees else self.inputs, self.outputs

    def skip_reason(self, item: Item, model: ModelSettings) -> str | None:
        """Why a model cannot be asked. One that declares nothing is asked everything."""
        if not model.inputs and not model.outputs:
            return None
        for side, needed, declared in zip(
            ("inputs", "outputs"), self.media(item), (model.inputs, model.outputs), strict=True
        ):
            if declared and (lacking := sorted(needed - set(declared))):
                return f"the model's {side} do not include {' or '.join(lacking)}"
        return None

    undeclared = skip_reason  # RENAMED
