"""Reads a chat completion, streamed or not, into one turn with its token counts.

A streamed completion is a series of JSON *chunks*, each with a `delta` to add to the message. One
that is not streamed is read as a single chunk, with the whole `message`. Servers differ a great
deal, so no field is assumed to be present or to have the right type.
"""

import math
from base64 import b64decode
from dataclasses import astuple
from typing import Any

from benchsite.models.json_text import parse_json, repair_surrogates
from benchsite.models.providers.openai_chat.tool_calls import ToolCallAssembler
from benchsite.models.providers.sse import Event
from benchsite.models.reasoning import with_content
from benchsite.records.outcome import Call, Fault, FaultKind, Turn, Usage

# These finish reasons mean that the server gave up, not that the model finished.
_FAILURE_FINISH_REASONS = ("error", "abort", "insufficient_system_resource")
_EMPTY_ERROR_EVENT = "an error event with no message"
# Larger figures than these are nonsense, and could not be stored or added up exactly.
_MAX_TOKEN_COUNT = 2**53
_MAX_COST_DOLLARS = 1e9


class ChatReply:
    """Builds up one chat completion. A blank in a later chunk never replaces a known value."""

    def __init__(self) -> None:
        self.error: Any = None
        """This is the error that the server sent inside a successful response, or else None."""
        self.answer_ended = False
        """A finish reason or `[DONE]` has come. Some servers only ever send one of the two."""
        self.stream_ended = False
        """`[DONE]` has come, or the reply was not a stream."""
        self.output_chunk_count = 0
        """This many chunks have held text, reasoning or part of a tool call."""
        self.has_tool_calls = False
        self.metadata: dict[str, Any] = {}
        """This holds `model`, `system_fingerprint`, `usage` and a count of `logprobs`."""
        self._finish_reason: str | None = None
        self._unparsable_text: str | None = None
        self._has_message = False
        self._refusal = ""
        self._text_pieces: list[str] = []
        self._reasoning_pieces: list[str] = []
        self._base64_audio_pieces: list[str] = []
        self._tool_calls = ToolCallAssembler()

    @property
    def backend(self) -> str | None:
        """Return the server's `system_fingerprint`, if it sent one."""
        return self.metadata.get("system_fingerprint")

    def add_event(self, event: Event) -> None:
        """Take in the next event of a stream. Anything after `[DONE]` is ignored."""
        if self.stream_ended:
            return
        if event.error:
            self.error = _read_error_event(event.data)
        elif event.data == "[DONE]":
            self._end_stream()
        else:
            self._add_event_data(event.data)

    def add_body(self, text: str) -> None:
        """Take in the whole of a completion that was not streamed."""
        try:
            self._add_chunk(parse_json(text), streamed=False)
        except ValueError:
            self._unparsable_text = text
        self._end_stream()

    def add_non_chat_body(self, content: bytes) -> None:
        """Take any error, token counts and metadata from the reply of a route other than chat.

        The rest of the body, which need not be JSON, is for the caller to read.
        """
        self._has_message = True
        self._end_stream()
        if not content.lstrip().startswith(b"{"):
            return
        try:
            body = parse_json(content.decode(errors="replace"))
        except ValueError:
            return
        self._add_chunk(body | {"choices": None}, streamed=False)

    def fault(self) -> Fault | None:
        """Return what is wrong with a reply whose answer has ended, or None if it is usable."""
        if self._unparsable_text is not None:
            on_one_line = " ".join(self._unparsable_text.split())
            return Fault(FaultKind.BAD_REPLY, f"the reply is not JSON: {on_one_line}")
        if self._refusal:
            return Fault(FaultKind.FILTERED, self._refusal)
        if self._finish_reason == "content_filter":
            return Fault(FaultKind.FILTERED, "the server's content filter stopped the answer")
        if not self._has_message and self._finish_reason is None:
            return Fault(FaultKind.BAD_REPLY, "the reply has no choices")
        return None

    def turn(self) -> Turn:
        """Return the text, reasoning and tool calls that have arrived."""
        content = repair_surrogates("".join(self._text_pieces))
        turn = Turn(
            reasoning=repair_surrogates("".join(self._reasoning_pieces)),
            calls=[_repair_call(call) for call in self._tool_calls.calls()],
            finish_reason=self._finish_reason,
        )
        return with_content(turn, content)

    def usage(self) -> Usage:
        """Return the token counts and the cost that the server reported. None means unknown."""
        usage = self.metadata.get("usage", {})
        reported_input = usage.get("prompt_tokens", usage.get("input_tokens"))
        output_tokens = _token_count(usage.get("completion_tokens", usage.get("output_tokens")))
        # A server that does not count tokens may report 0. That cannot be true of a prompt, or of
        # a reply that has output.
        if output_tokens == 0 and (self.output_chunk_count or not reported_input):
            output_tokens = None

        reasoning_tokens = None
        details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
        if isinstance(details, dict):
            reasoning_tokens = _token_count(details.get("reasoning_tokens"))

        return Usage(
            input_tokens=_token_count(reported_input) or None,
            output_tokens=output_tokens,
            reasoning_tokens=reasoning_tokens,
            cost=_cost(usage.get("cost")),
        )

    def audio(self) -> bytes | None:
        """Return the sound that came with the answer, or None if there is none or it is damaged."""
        if not self._base64_audio_pieces:
            return None
        try:
            return b"".join(b64decode(piece) for piece in self._base64_audio_pieces)
        except ValueError:
            return None

    def _end_stream(self) -> None:
        self.answer_ended = True
        self.stream_ended = True

    def _add_event_data(self, data: str) -> None:
        """Take in the data of an ordinary event, which should be one chunk of JSON."""
        try:
            chunk = parse_json(data)
        except ValueError:
            if "\n" not in data:
                self._unparsable_text = data
                return
            # Some servers leave out the blank line between events, so each line is an event.
            for line in data.split("\n"):
                if line.strip():
                    self.add_event(Event(line.strip()))
            return
        self._add_chunk(chunk, streamed=True)

    def _add_chunk(self, chunk: Any, *, streamed: bool) -> None:
        """Take in a chunk's error, or else its metadata and its first choice."""
        if isinstance(chunk, list) and len(chunk) == 1:  # Gemini wraps some bodies in a list.
            chunk = chunk[0]
        if not isinstance(chunk, dict):
            return
        if chunk.get("error") or chunk.get("object") == "error":
            self.error = chunk
            return

        for key in ("model", "system_fingerprint"):
            value = chunk.get(key)
            if value and isinstance(value, str):
                self.metadata[key] = value
        usage = chunk.get("usage")
        if isinstance(usage, dict) and any(usage.values()):
            self.metadata["usage"] = usage

        choices = chunk.get("choices")
        if choices and isinstance(choices, list) and isinstance(choices[0], dict):
            self._add_choice(choices[0], streamed=streamed)

    def _add_choice(self, choice: dict[str, Any], *, streamed: bool) -> None:
        """Take in a choice's error, or else its finish reason, logprobs and message."""
        finish_reason = choice.get("finish_reason")
        if choice.get("error"):
            self.error = choice
            return
        if finish_reason in _FAILURE_FINISH_REASONS:
            self.error = f'the reply ended with finish_reason "{finish_reason}"'
            return
        if finish_reason:
            self._finish_reason = str(finish_reason)
            self.answer_ended = True

        # Only the number of log probabilities is kept, to show that the server sends them.
        logprobs = choice.get("logprobs")
        if isinstance(logprobs, dict) and isinstance(logprobs.get("content"), list):
            self.metadata["logprobs"] = self.metadata.get("logprobs", 0) + len(logprobs["content"])

        message = choice.get("delta" if streamed else "message")
        if isinstance(message, dict):
            self._add_message(message, streamed=streamed)

    def _add_message(self, message: dict[str, Any], *, streamed: bool) -> None:
        """Take in the text, reasoning, audio, tool calls and refusal of a message or a delta."""
        self._has_message = True
        text, reasoning = _split_content(message.get("content"))

        audio = message.get("audio")
        if isinstance(audio, dict):
            text = text or _text_in(audio.get("transcript"))
            if isinstance(audio.get("data"), str):
                self._base64_audio_pieces.append(audio["data"])

        # Some servers send the same reasoning under both names, so only the first is taken.
        for key in ("reasoning", "reasoning_content"):
            value = message.get(key)
            if value and isinstance(value, str):
                reasoning = value
                break

        refusal = message.get("refusal")
        if isinstance(refusal, str):
            self._refusal += refusal

        added_tool_call = self._add_tool_calls(message.get("tool_calls"), streamed=streamed)
        if text or reasoning or added_tool_call:
            self.output_chunk_count += 1
            self._text_pieces.append(text)
            self._reasoning_pieces.append(reasoning)

    def _add_tool_calls(self, entries: Any, *, streamed: bool) -> bool:
        """Take in a message's `tool_calls`, and return True if it held any."""
        if not isinstance(entries, list):
            return False
        added = False
        for entry in entries:
            if not isinstance(entry, dict):
                continue
            if streamed:
                self._tool_calls.add_fragment(entry)
            else:
                self._tool_calls.add_complete_call(entry)
            added = True
            self.has_tool_calls = True
        return added


def _read_error_event(data: str) -> Any:
    """Return what an error event says: parsed if it is JSON, and otherwise as text."""
    try:
        error = parse_json(data)
    except ValueError:
        error = data
    return error or _EMPTY_ERROR_EVENT


def _repair_call(call: Call) -> Call:
    """Return the call with text that can be encoded as UTF-8 in all its fields."""
    call_id, name, arguments, extra = repair_surrogates(list(astuple(call)))
    return Call(call_id, name, arguments, extra)


def _token_count(value: Any) -> int | None:
    """Return a reported number of tokens, or None if the value cannot be one."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return math.floor(value) if 0 <= value < _MAX_TOKEN_COUNT else None


def _cost(value: Any) -> float | None:
    """Return a reported cost in dollars, or None if the value cannot be one."""
    if isinstance(value, int | float) and 0 <= value < _MAX_COST_DOLLARS:
        return float(value)
    return None


def _split_content(content: Any) -> tuple[str, str]:
    """Return the text and the reasoning in a message's `content`: a string, or a list of parts."""
    if isinstance(content, str):
        return content, ""
    if not isinstance(content, list):
        return "", ""
    text_pieces = []
    reasoning_pieces = []
    for part in content:
        part_type = part.get("type") if isinstance(part, dict) else "text"
        if part_type in ("text", "output_text"):
            text_pieces.append(_text_in(part))
        elif part_type in ("thinking", "reasoning"):
            reasoning_pieces.append(_text_in(part))
    return "".join(text_pieces), "".join(reasoning_pieces)


def _text_in(part: Any) -> str:
    """Return all the text in a part of a message, however deeply the server nested it."""
    if isinstance(part, str):
        return part
    if isinstance(part, list):
        return "".join(_text_in(element) for element in part)
    if isinstance(part, dict):
        keys = ("text", "thinking", "reasoning", "summary")
        return "".join(_text_in(part.get(key)) for key in keys)
    return ""
