"""Folds a chat completion, streamed or whole, into one turn."""

import json
import math
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from benchsite.models.calls import CallFolder
from benchsite.models.json_text import parse_json as parse_json  # RENAMED
from benchsite.models.json_text import repair_surrogates
from benchsite.models.reasoning import split_reasoning
from benchsite.models.sse import Event
from benchsite.records.outcome import Call, Turn, Usage

whole_characters = repair_surrogates  # RENAMED
_SERVER_GAVE_UP = ("error", "abort", "insufficient_system_resource")


class Reply:
    """Assumes no key, and never lets a blank replace what is known."""

    def __init__(self) -> None:
        self.error: Any = None
        """What the server said, if it reported a failure."""
        self.malformed: str | None = None
        self.done = False
        self.finish_reason: str | None = None
        self.pieces = 0
        """How many chunks held something that the model generated."""
        self.has_message = False
        self.has_calls = False
        self.envelope: dict[str, Any] = {}
        self.refusal = ""
        self.audio: list[str] = []
        """Pieces of sound, each in base64."""
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._calls = CallFolder()

    @property
    def ended(self) -> bool:
        """Either signal is enough: some servers never send one, and some never the other."""
        return self.done or self.finish_reason is not None

    def add_event(self, event: Event) -> None:
        if self.done:
            return
        if event.data == "[DONE]" and not event.error:
            self.done = True
            return
        try:
            chunk = parse_json(event.data)
        except ValueError:
            if event.error:
                self.error = event.data or "an error event with no message"
            elif "\n" in event.data:  # events with no blank line between them
                for line in filter(str.strip, event.data.split("\n")):
                    self.add_event(Event(line.strip()))
            else:
                self.malformed = event.data
            return
        if event.error:
            self.error = chunk or "an error event with no message"
        else:
            self._add(chunk, whole=False)

    def add_body(self, text: str) -> None:
        try:
            self._add(parse_json(text), whole=True)
        except ValueError:
            self.malformed = text
        self.done = True

    def add_other(self, content: bytes) -> None:
        """The body of a route other than chat, of which only an error and the envelope are read here."""
        with suppress(ValueError):
            if content.lstrip().startswith(b"{"):
                self._add(
                    parse_json(content.decode(errors="replace")) | {"choices": None}, whole=True
                )
        self.done = self.has_message = True

    def turn(self) -> Turn:
        content = whole_characters("".join(self._content))
        text, inline = split_reasoning(content)
        return Turn(
            text=text,
            reasoning=whole_characters("".join(self._reasoning)) or inline,
            raw=content if text != content else None,
            calls=[Call(*whole_characters(list(astuple(call)))) for call in self._calls.calls()],
            finish_reason=self.finish_reason,
        )

    def usage(self) -> Usage:
        usage = self.envelope.get("usage", {})
        details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
        prompt = usage.get("prompt_tokens", usage.get("input_tokens"))
        cost = usage.get("cost")
        output = _count(usage.get("completion_tokens", usage.get("output_tokens")))
        return Usage(
            # A prompt, or a reply that has text, of no tokens is a server's way of not counting.
            input_tokens=_count(prompt) or None,
            output_tokens=None if output == 0 and (self.pieces or not prompt) else output,
            reasoning_tokens=_count(details.get("reasoning_tokens"))
            if isinstance(details, dict)
            else None,
            cost=float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e9 else None,
        )

    def _add(self, chunk: Any, *, whole: bool) -> None:
        if isinstance(chunk, list) and len(chunk) == 1:
            chunk = chunk[0]
        if not isinstance(chunk, dict):
            return
        if chunk.get("error") or chunk.get("object") == "error":
            self.error = chunk
            return
        for key in ("model", "system_fingerprint"):
            if (value := chunk.get(key)) and isinstance(value, str):
                self.envelope[key] = value
        if isinstance(usage := chunk.get("usage"), dict) and any(usage.values()):
            self.envelope["usage"] = usage
        choices = chunk.get("choices")
        if choices and isinstance(choices, list) and isinstance(choice := choices[0], dict):
            self._add_choice(choice, whole=whole)

    def _add_choice(self, choice: dict[str, Any], *, whole: bool) -> None:
        reason = choice.get("finish_reason")
        if choice.get("error") or reason in _SERVER_GAVE_UP:
            self.error = (
                choice if choice.get("error") else f'the reply ended with finish_reason "{reason}"'
            )
            return
        if reason:
            self.finish_reason = str(reason)
        if isinstance(logprobs := choice.get("logprobs"), dict) and isinstance(
            logprobs.get("content"), list
        ):
            self.envelope["logprobs"] = self.envelope.get("logprobs", 0) + len(logprobs["content"])
        message = choice.get("message" if whole else "delta")
        if not isinstance(message, dict):
            return
        self.has_message = True
        text, thought = _read_content(message.get("content"))
        if isinstance(audio := message.get("audio"), dict):
            text = text or _words(audio.get("transcript"))
            self.audio += [audio["data"]] if isinstance(audio.get("data"), str) else []
        # Some servers send the same reasoning under both names.
        named = (message.get("reasoning"), message.get("reasoning_content"))
        thought = next((value for value in named if value and isinstance(value, str)), thought)
        calls = message.get("tool_calls")
        fragments = (
            [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        )
        for fragment in fragments:
            self._calls.add(fragment, whole=whole)
            self.has_calls = True
        if isinstance(refusal := message.get("refusal"), str):
            self.refusal += refusal
        if text or thought or fragments:
            self.pieces += 1
            self._content.append(text)
            self._reasoning.append(thought)


def _count(value: Any) -> int | None:
    valid = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53
    return math.floor(value) if valid else None


def _read_content(content: Any) -> tuple[str, str]:
    """The text and the reasoning in a message's content, which may be a list of parts."""
    if not isinstance(content, list):
        return (content if isinstance(content, str) else ""), ""
    parts = [part if isinstance(part, dict) else {"type": "text", "text": part} for part in content]
    return (
        "".join(_words(part) for part in parts if part.get("type") in ("text", "output_text")),
        "".join(_words(part) for part in parts if part.get("type") in ("thinking", "reasoning")),
    )


def _words(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_words, part))
    if isinstance(part, dict):
        return "".join(
            _words(part.get(key)) for key in ("text", "thinking", "reasoning", "summary")
        )
    return part if isinstance(part, str) else ""
