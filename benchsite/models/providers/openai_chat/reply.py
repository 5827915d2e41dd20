"""Reads a chat completion, streamed or not, into one turn with its token counts.

Each chunk of a stream has a `delta` to add to the message. A completion that is not streamed has
the whole `message`.
"""

from base64 import b64decode
from typing import Any

from benchsite.models.json_text import repair_surrogates
from benchsite.models.providers.finish_reasons import CHAT_ENDINGS, Ending, ending_of
from benchsite.models.providers.json_reply import Content, JsonReply
from benchsite.models.providers.loose_json import JsonObject, object_in, objects_in, text_in
from benchsite.models.providers.openai_chat.reasoning import PLAIN_FIELDS, ReasoningForms
from benchsite.models.providers.openai_chat.tool_calls import ToolCallAssembler
from benchsite.models.providers.openai_usage import read_usage
from benchsite.records.outcome import Echo, Fault, FaultKind, Turn, Usage


class ChatReply(JsonReply):
    """Builds up one chat completion."""

    endings = CHAT_ENDINGS

    def __init__(self, *, follows_unsigned_calls: bool = False) -> None:
        """`follows_unsigned_calls` says that the request had tool calls without signatures."""
        super().__init__()
        self._follows_unsigned_calls = follows_unsigned_calls
        self._has_vendors_reason = False
        self._text_pieces: list[str] = []
        self._reasoning_pieces: list[str] = []
        self._base64_audio_pieces: list[str] = []
        self._tool_calls = ToolCallAssembler()
        self._reasoning_forms = ReasoningForms()

    def fault(self) -> Fault | None:
        """Return what is wrong with a reply whose answer has ended, or None if it is usable."""
        fault = super().fault()
        is_malformed = fault is not None and fault.kind is FaultKind.MALFORMED
        # Through OpenRouter, Gemini also calls its reply malformed if a signature was missing.
        if is_malformed and self._has_vendors_reason and self._follows_unsigned_calls:
            message = (
                f'the reply ended with "{self._finish_reason}", perhaps only because an earlier '
                "tool call in the conversation has no signature"
            )
            return Fault(FaultKind.REJECTED, message)
        return fault

    def usage(self) -> Usage:
        """Return the token counts and the cost that the server reported. None means unknown."""
        return read_usage(self.metadata.get("usage", {}), has_output=self.output_chunk_count > 0)

    def audio(self) -> bytes | None:
        """Return the sound that came with the answer, or None if there is none or it is damaged."""
        if not self._base64_audio_pieces:
            return None
        try:
            return b"".join(b64decode(piece) for piece in self._base64_audio_pieces)
        except ValueError:
            return None

    def _content(self) -> Content:
        text = "".join(self._text_pieces)
        return Content(text, "".join(self._reasoning_pieces), self._tool_calls.calls())

    def _echo(self, turn: Turn) -> Echo:
        forms = self._reasoning_forms
        fields = forms.fields_to_send_back(turn.text, turn.reasoning)
        has_signed_call = any("extra_content" in call.extra for call in turn.calls)
        is_signed = forms.is_signed or has_signed_call
        return Echo(api="chat", content=repair_surrogates(fields), is_signed=is_signed)

    def _may_lack_finish_reason(self) -> bool:
        return True

    def _stored_finish_reason(self, content: Content) -> str | None:
        """Return the finish reason. That of a reply which ended normally is kept as it came."""
        if self._ending() is Ending.NORMAL:
            return self._finish_reason
        return super()._stored_finish_reason(content)

    def _add_chunk(self, chunk: JsonObject) -> None:
        """Take in a chunk's metadata, and then its error or else its first choice."""
        for name in ("model", "system_fingerprint"):
            self._note_metadata(name, chunk.get(name), str)
        groq_fields = object_in(chunk, "x_groq")
        usage = object_in(chunk, "usage") or object_in(groq_fields, "usage")
        if any(usage.values()):
            self.metadata["usage"] = usage

        choices = objects_in(chunk, "choices")
        choice = choices[0] if choices else {}
        if self._note_vendors_reason(choice):
            return
        if chunk.get("error") or chunk.get("object") == "error":
            self.error = chunk
        elif groq_fields.get("error"):
            self.error = groq_fields
        elif choice.get("error"):
            self.error = choice
        else:
            self._add_choice(choice)

    def _note_vendors_reason(self, choice: JsonObject) -> bool:
        """Return True if OpenRouter's "error" stands for a reason that is the model's doing."""
        if choice.get("finish_reason") != "error":
            return False
        vendors_reason = text_in(choice, "native_finish_reason")
        if ending_of(vendors_reason, self.endings) not in (Ending.MALFORMED, Ending.FILTERED):
            return False
        self._has_vendors_reason = True
        self._note_finish_reason(vendors_reason)
        return True

    def _add_choice(self, choice: JsonObject) -> None:
        """Take in a choice's finish reason, logprobs and message."""
        self._note_finish_reason(choice.get("finish_reason"))
        self._count_logprobs(object_in(choice, "logprobs").get("content"))
        message = choice.get("delta" if self._is_stream else "message")
        if isinstance(message, dict):
            self._add_message(message)

    def _add_message(self, message: JsonObject) -> None:
        """Take in the text, reasoning, audio, tool calls and refusal of a message or a delta."""
        self._has_message = True
        # Nearly every delta of a stream is only a piece of text, so that case is kept quick.
        if len(message) == 1 and text_in(message, "content"):
            self.output_chunk_count += 1
            self._text_pieces.append(message["content"])
            return
        text, reasoning = _split_content(message.get("content"))

        audio = message.get("audio")
        if isinstance(audio, dict):
            text = text or _all_text_in(audio.get("transcript"))
            if isinstance(audio.get("data"), str):
                self._base64_audio_pieces.append(audio["data"])

        # Some servers send the same reasoning under both names, so only the first is taken.
        for name in PLAIN_FIELDS:
            if text_in(message, name):
                reasoning = message[name]
                break
        self._reasoning_forms.add(message, is_delta=self._is_stream)
        self._refusal += text_in(message, "refusal")

        call_entries = objects_in(message, "tool_calls")
        for entry in call_entries:
            self.has_tool_calls = True
            if self._is_stream:
                self._tool_calls.add_fragment(entry)
            else:
                self._tool_calls.add_complete_call(entry)
        if text or reasoning or call_entries:
            self.output_chunk_count += 1
            self._text_pieces.append(text)
            self._reasoning_pieces.append(reasoning)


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
            text_pieces.append(_all_text_in(part))
        elif part_type in ("thinking", "reasoning"):
            reasoning_pieces.append(_all_text_in(part))
    return "".join(text_pieces), "".join(reasoning_pieces)


def _all_text_in(part: Any) -> str:
    """Return all the text in a part of a message, however deeply the server nested it."""
    if isinstance(part, str):
        return part
    if isinstance(part, list):
        return "".join(_all_text_in(element) for element in part)
    if isinstance(part, dict):
        keys = ("text", "thinking", "reasoning", "summary")
        return "".join(_all_text_in(part.get(key)) for key in keys)
    return ""
