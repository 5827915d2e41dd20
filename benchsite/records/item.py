"""An item: one question or task of a suite, with the checks that judge the answer."""

from dataclasses import dataclass, field
from typing import Any, Protocol

TOKEN_CAP_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
"""In `params`, the limit on a reply's tokens has one of these names. The first works everywhere."""

Message = dict[str, Any]
"""This is a chat message in the format of OpenAI's API."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """This is one question or task. It is stored as a line of inputs.jsonl."""

    id: str
    fingerprint: str
    """This hash of the item's prompt, files, settings and checks changes when it is edited."""
    code_fingerprint: str | None = None
    """If a check runs a file of the user's, this is the same hash without that file's comments."""
    title: str | None = None
    group: str | None = None
    repeats: int | None = None
    """If this is set, the item gets this many attempts, instead of the suite's number."""
    must_pass: bool = False
    """If this is True, the gate fails whenever the item does not pass."""
    tags: dict[str, str] = field(default_factory=dict)
    mode: str = "chat"
    """This names the way in which the item is put to the model."""
    messages: list[Message] = field(default_factory=list)
    """These are the messages as they are sent, including the system prompt."""
    vars: dict[str, Any] = field(default_factory=dict)
    """These are the variables that a function or an HTTP application is given with the messages."""
    params: dict[str, Any] = field(default_factory=dict)
    """These sampling settings apply to this item only."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """These are the tool definitions as they are sent, in OpenAI's format."""
    options: dict[str, Any] = field(default_factory=dict)
    """These are the other settings that the mode needs, including those that the suite sets."""
    checks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def check_names(self) -> list[str]:
        """Return the names of the checks in order, with "" for none, or nothing if none has one."""
        names = [check.get("name", "") for check in self.checks]
        return names if any(names) else []


class HasFingerprints(Protocol):
    """This is an item, its result, or a summary of its result."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def code_fingerprint(self) -> str | None: ...


def is_same_item(first: HasFingerprints, second: HasFingerprints) -> bool:
    """Return whether two versions of an item ask the same thing, and judge it in the same way."""
    if first.fingerprint == second.fingerprint:
        return True
    return code_fingerprints_match(first.code_fingerprint, second.code_fingerprint)


def code_fingerprints_match(first: str | None, second: str | None) -> bool:
    """Return whether two code fingerprints are the same. Two that are missing do not match."""
    return first is not None and first == second


def last_user_text(messages: list[Message]) -> str:
    """Return the text of the user's last message, or "" if there is none."""
    for message in reversed(messages):
        if message.get("role") == "user":
            return message_text(message)
    return ""


def message_text(message: Message) -> str:
    """Return a message as plain text: its content, and then a line for each tool call.

    The message may come from another tool's results, so nothing is assumed about its shape.
    """
    lines = []
    content = message.get("content")
    if isinstance(content, list):
        lines.append("\n".join(_part_text(part) for part in content))
    elif content is not None:
        lines.append(str(content))

    tool_calls = message.get("tool_calls")
    if isinstance(tool_calls, list):
        for call in tool_calls:
            function = call.get("function") if isinstance(call, dict) else None
            if isinstance(function, dict):
                lines.append(f"{function.get('name')}({function.get('arguments')})")
    return "\n".join(lines)


def _part_text(part: Any) -> str:
    """Return the text of one part of a message, or a placeholder such as "[image_url]"."""
    if not isinstance(part, dict):
        return str(part)
    if "text" in part:
        return str(part["text"])
    return f"[{part.get('type')}]"
