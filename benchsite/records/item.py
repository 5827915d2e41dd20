"""One question or task."""

from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]
"""A chat message in OpenAI's form."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A line of inputs.jsonl."""

    id: str
    fingerprint: str
    group: str | None = None
    must_pass: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    mode: str = "chat"
    messages: list[Message] = field(default_factory=list)
    """As sent, the system prompt included."""
    params: dict[str, Any] = field(default_factory=dict)
    """The item's own sampling settings."""
    checks: list[dict[str, Any]] = field(default_factory=list)


def message_text(message: Message) -> str:
    """What a person would read in a message. A part that is not text stands as its type."""
    content = message.get("content")
    if isinstance(content, list):
        parts = (part if isinstance(part, dict) else {"text": part} for part in content)
        return "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in parts)
    return "" if content is None else str(content)
