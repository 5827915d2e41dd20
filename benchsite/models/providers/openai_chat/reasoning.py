"""Collects the reasoning of a chat completion, and says in which form to send it back.

Hosts disagree about that form, and some refuse any but their own. Each accepts the one in which it
sent the reasoning:

    reasoning            Groq, Cerebras, OpenRouter, vLLM and Ollama
    reasoning_content    DeepSeek, which needs it even if it is empty, and llama.cpp
    reasoning_details    OpenRouter, for the signed reasoning of the vendor behind it
    extra_content        Gemini, for a signature
    a `thinking` part    Mistral
"""

from typing import Any

from benchsite.models.providers.loose_json import JsonObject, object_in, objects_in, text_in
from benchsite.records.item import Message

PLAIN_FIELDS = ("reasoning", "reasoning_content")
"""A message may hold its reasoning as plain text in either of these."""
SIGNED_FIELDS = ("reasoning_details", "extra_content")

# A stream splits the text of these kinds of OpenRouter's details, under the key beside each.
_TEXT_KEY_BY_DETAIL_TYPE = {"reasoning.text": "text", "reasoning.summary": "summary"}


class ReasoningForms:
    """This notes the forms in which the messages or deltas of one reply carry reasoning."""

    def __init__(self) -> None:
        self._plain_fields: set[str] = set()
        self._details: list[JsonObject] = []
        self._extra_content: JsonObject = {}
        self._thinking_part: JsonObject = {}

    @property
    def is_signed(self) -> bool:
        """Return whether any of the reasoning came with a signature, or encrypted."""
        for holder in [*self._details, self._thinking_part]:
            if holder.get("signature") or holder.get("data"):
                return True
        return bool(self._extra_content)

    def add(self, message: JsonObject, *, is_delta: bool) -> None:
        """Take in a whole message, or the next delta of one."""
        for name in PLAIN_FIELDS:
            if isinstance(message.get(name), str):
                self._plain_fields.add(name)
        self._extra_content |= object_in(message, "extra_content")
        for detail in objects_in(message, "reasoning_details"):
            if not (is_delta and self._extend_last_detail(detail)):
                self._details.append(dict(detail))
        for part in objects_in(message, "content"):
            if part.get("type") == "thinking":
                self._thinking_part |= _without_blanks(part)

    def fields_to_send_back(self, text: str, reasoning: str) -> Message:
        """Return the fields that carry the reasoning in the message that repeats this reply."""
        fields: Message = {}
        if self._details:
            fields["reasoning_details"] = self._details
        if self._extra_content:
            fields["extra_content"] = self._extra_content

        if self._thinking_part:
            thinking = [{"type": "text", "text": reasoning}]
            fields["content"] = [self._thinking_part | {"thinking": thinking}]
            if text:
                fields["content"].append({"type": "text", "text": text})
        elif not reasoning:
            if "reasoning_content" in self._plain_fields:
                fields["reasoning_content"] = ""
        elif self._plain_fields == {"reasoning"}:
            fields["reasoning"] = reasoning
        else:
            # Some servers write the older name but read only the newer, and reasoning between tags
            # shows no name at all. So both are sent, until one is refused.
            fields |= dict.fromkeys(PLAIN_FIELDS, reasoning)
        return fields

    def _extend_last_detail(self, piece: JsonObject) -> bool:
        """Add a piece to the detail that it continues. Return False if it begins another."""
        text_key = _TEXT_KEY_BY_DETAIL_TYPE.get(text_in(piece, "type"))
        if text_key is None or not self._details:
            return False
        last = self._details[-1]
        is_same_detail = all(last.get(key) == piece.get(key) for key in ("type", "index"))
        # A signature ends the text that it signs.
        if not is_same_detail or (last.get("signature") and piece.get(text_key)):
            return False
        text = text_in(last, text_key) + text_in(piece, text_key)
        last |= _without_blanks(piece) | {text_key: text}
        return True


def _without_blanks(fields: JsonObject) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "")}
