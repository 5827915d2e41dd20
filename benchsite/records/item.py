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
    title: str | None = None
    group: str | None = None
    repeats: int | None = None
    """In place of the suite's."""
    must_pass: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    mode: str = "chat"
    messages: list[Message] = field(default_factory=list)
    """As sent, the system prompt included."""
    params: dict[str, Any] = field(default_factory=dict)
    """The item's own sampling settings."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """As sent, in OpenAI's form."""
    options: dict[str, Any] = field(default_factory=dict)
    """What else its mode needs, the suite's included."""
    checks: list[dict[str, Any]] = field(default_factory=list)


def message_text(message: Message) -> str:
    """What a person would read in a message. A part that is not text stands as its type."""
    content = message.get("content")
    if isinstance(content, list):
        parts = (part if isinstance(part, dict) else {"text": part} for part in content)
        content = "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in parts)
    calls = message.get("tool_calls")
    functions = (
        [call.get("function") for call in calls if isinstance(call, dict)]
        if isinstance(calls, list)
        else []
    )
    made = [
        f"{function.get('name')}({function.get('arguments')})"
        for function in functions
        if isinstance(function, dict)
    ]
    return "\n".join([str(content)] * (content is not None) + made)
