"""Reads a reply in Anthropic's protocol, streamed or not, into one turn with its token counts.

A stream starts each block, adds *deltas* to it, and ends with the reason and the final counts.
"""

import json
from dataclasses import dataclass, field

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.models.providers.finish_reasons import ANTHROPIC_ENDINGS, Ending
from benchsite.models.providers.json_reply import Content, JsonReply
from benchsite.models.providers.loose_json import (
    JsonObject,
    count_in,
    object_in,
    objects_in,
    text_in,
)
from benchsite.records.outcome import Call, Echo, Turn, Usage

_REASONING_TYPES = ("thinking", "redacted_thinking")
# Each of these kinds of delta has a piece of text under the key beside it.
_KEY_BY_DELTA_TYPE = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


@dataclass
class _Block:
    """This is one block of a reply, with the deltas that have come for it."""

    start: JsonObject
    pieces_by_key: dict[str, list[str]] = field(default_factory=dict)

    @property
    def type(self) -> str:
        return text_in(self.start, "type")

    def text(self, key: str) -> str:
        """Return all the text that has come under one key."""
        return text_in(self.start, key) + "".join(self.pieces_by_key.get(key, ()))

    def as_call(self) -> Call:
        """Return the tool call in the block. A stream has its arguments as the model wrote them."""
        arguments = self.text("partial_json")
        if not arguments:
            arguments = json.dumps(self.start.get("input", {}), ensure_ascii=False)
        return Call(as_text(self.start.get("id")), as_text(self.start.get("name")), arguments)

    def whole(self) -> JsonObject:
        """Return the block as a reply that was not streamed would have it."""
        block = dict(self.start)
        for key in self.pieces_by_key:
            if key == "partial_json":
                block["input"] = self.as_call().parsed or {}
            else:
                block[key] = self.text(key)
        return block


class MessagesReply(JsonReply):
    """Builds up one message."""

    endings = ANTHROPIC_ENDINGS

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[_Block] = []
        self._block_by_index: dict[int | None, _Block] = {}

    def usage(self) -> Usage:
        """Return the token counts. Anthropic's `input_tokens` leaves out those of the cache."""
        usage = self.metadata.get("usage", {})
        cached_tokens = count_in(usage, "cache_read_input_tokens") or 0
        written_tokens = count_in(usage, "cache_creation_input_tokens") or 0
        input_tokens = (count_in(usage, "input_tokens") or 0) + cached_tokens + written_tokens
        output_tokens = count_in(usage, "output_tokens")
        # A stream has the true count of the output only at its end.
        if self._finish_reason is None or (output_tokens == 0 and self.output_chunk_count):
            output_tokens = None
        return Usage(
            input_tokens=input_tokens or None,
            cached_input_tokens=cached_tokens or None,
            cache_write_tokens=written_tokens or None,
            output_tokens=output_tokens,
            reasoning_tokens=count_in(object_in(usage, "output_tokens_details"), "thinking_tokens"),
        )

    def _content(self) -> Content:
        blocks = self._blocks
        return Content(
            text="".join(block.text("text") for block in blocks if block.type == "text"),
            reasoning="".join(block.text("thinking") for block in blocks),
            calls=[block.as_call() for block in blocks if block.type == "tool_use"],
        )

    def _echo(self, turn: Turn) -> Echo:
        """Return the blocks in their order, apart from any that Anthropic would refuse.

        Those are blank text, and reasoning that ends a message.
        """
        blocks = []
        for block in self._blocks:
            if block.type != "text" or block.text("text").strip():
                blocks.append(block.whole())
        is_paused = self._ending() is Ending.PAUSED
        while blocks and blocks[-1].get("type") in _REASONING_TYPES and not is_paused:
            blocks.pop()
        is_signed = any(block.get("signature") or block.get("data") for block in blocks)
        return Echo(api="anthropic", content=repair_surrogates(blocks), is_signed=is_signed)

    def _add_chunk(self, chunk: JsonObject) -> None:
        if chunk.get("error") or chunk.get("type") == "error":
            self.error = chunk
            return
        match text_in(chunk, "type"):
            case "message_start":
                self._add_message(object_in(chunk, "message"))
            case "content_block_start":
                block = self._start_block(object_in(chunk, "content_block"))
                self._block_by_index[count_in(chunk, "index")] = block
            case "content_block_delta":
                self._add_delta(count_in(chunk, "index"), object_in(chunk, "delta"))
            case "message_delta":
                self._add_usage(object_in(chunk, "usage"))
                self._add_stop_reason(object_in(chunk, "delta"))
            case "message_stop":
                self._end_stream()
            case "message" | "":
                self._add_message(chunk)

    def _add_message(self, message: JsonObject) -> None:
        """Take in a whole message, or the empty one with which a stream starts."""
        if isinstance(message.get("content"), list):
            self._has_message = True
        self._note_metadata("model", message.get("model"), str)
        self._add_usage(object_in(message, "usage"))
        for block in objects_in(message, "content"):
            self._start_block(block)
        self._add_stop_reason(message)

    def _start_block(self, start: JsonObject) -> _Block:
        block = _Block(start)
        self._blocks.append(block)
        self._has_message = True
        is_call = block.type == "tool_use"
        if is_call:
            self.has_tool_calls = True
        if is_call or start.get("text") or start.get("thinking"):
            self.output_chunk_count += 1
        return block

    def _add_delta(self, index: int | None, delta: JsonObject) -> None:
        key = _KEY_BY_DELTA_TYPE.get(text_in(delta, "type"))
        if key is None or not text_in(delta, key):
            return
        if index not in self._block_by_index:  # A gateway may leave out the start of a block.
            block_type = "text" if key == "text" else "thinking"
            self._block_by_index[index] = self._start_block({"type": block_type})
        self._block_by_index[index].pieces_by_key.setdefault(key, []).append(delta[key])
        self.output_chunk_count += 1

    def _add_usage(self, usage: JsonObject) -> None:
        """Take in counts, which are totals so far. A null or a 0 never replaces a known count."""
        known = self.metadata.get("usage", {})
        for name, value in usage.items():
            if value is None:
                continue
            if value or name not in known:
                known[name] = value
        self._note_metadata("usage", known, dict)

    def _add_stop_reason(self, fields: JsonObject) -> None:
        self._note_finish_reason(fields.get("stop_reason"))
        if fields.get("stop_reason") == "refusal":
            self._refusal = text_in(object_in(fields, "stop_details"), "explanation")
