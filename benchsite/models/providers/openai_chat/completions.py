"""Reads a chat completion that a program printed, rather than one that came from a server."""

import json
from typing import Any

from benchsite.models.providers.openai_chat.reply import ChatReply
from benchsite.records.outcome import Turn, Usage


def is_completion(data: dict[str, Any]) -> bool:
    """Return True if a JSON object has the form of a chat completion."""
    choices = data.get("choices")
    if not choices or not isinstance(choices, list):
        return False
    return isinstance(choices[0], dict) and "message" in choices[0]


def read_completion(completion: dict[str, Any]) -> tuple[Turn, Usage]:
    """Return the turn and the token counts in a chat completion."""
    reply = ChatReply()
    reply.add_body(json.dumps(completion))
    return reply.turn(), reply.usage()


def read_flat_completion(data: dict[str, Any], text: str) -> tuple[Turn, Usage]:
    """Return the turn and the token counts for an answer `text` and the fields beside it.

    `data` may have, all at the top level, the fields that a completion spreads over several:
    `tool_calls`, `reasoning`, `finish_reason`, `usage` and `cost`.
    """
    usage = {"cost": data.get("cost")}
    if isinstance(data.get("usage"), dict):
        usage |= data["usage"]
    choice = {"message": data | {"content": text}, "finish_reason": data.get("finish_reason")}
    return read_completion(data | {"choices": [choice], "usage": usage})
