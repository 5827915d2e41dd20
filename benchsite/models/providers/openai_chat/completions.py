"""Reads a chat completion that a program printed, rather than one that came from a server."""

import json
from dataclasses import replace
from typing import Any

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.models.providers.finish_reasons import Ending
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
    turn = reply.turn()
    if turn.finish_reason == Ending.FAILED:
        # Unlike a server, a program may have finish reasons of its own, for a check to look at.
        turn = replace(turn, finish_reason=repair_surrogates(stated_finish_reason(completion)))
    return turn, reply.usage()


def stated_finish_reason(data: dict[str, Any]) -> str:
    """Return the finish reason of a chat completion, or the one beside a program's answer."""
    holder = data["choices"][0] if is_completion(data) else data
    return as_text(holder.get("finish_reason"))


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
