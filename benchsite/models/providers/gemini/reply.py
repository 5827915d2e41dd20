"""Reads a reply in Gemini's protocol, streamed or not, into one turn with its token counts.

Each chunk of a stream is a whole response that has the next parts. A call is never split. Nothing
marks the end of a stream, so a reply is complete only if it has a finish reason.
"""

import json

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.models.providers.finish_reasons import GEMINI_ENDINGS, Ending
from benchsite.models.providers.json_reply import Content, JsonReply
from benchsite.models.providers.loose_json import (
    JsonObject,
    count_in,
    object_in,
    objects_in,
    text_in,
)
from benchsite.records.outcome import Call, Echo, Turn, Usage


class GeminiReply(JsonReply):
    """Builds up one response, of which only the first candidate is read."""

    endings = GEMINI_ENDINGS

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[JsonObject] = []
        self._continuation_token: str | None = None

    def usage(self) -> Usage:
        """Return the token counts. Gemini counts thoughts apart, and leaves out a count of 0."""
        usage = self.metadata.get("usage", {})
        prompt_tokens = count_in(usage, "promptTokenCount") or 0
        input_tokens = prompt_tokens + (count_in(usage, "toolUsePromptTokenCount") or 0)
        reasoning_tokens = count_in(usage, "thoughtsTokenCount")
        output_tokens = (count_in(usage, "candidatesTokenCount") or 0) + (reasoning_tokens or 0)
        is_output_unknown = not output_tokens and (self.output_chunk_count or not input_tokens)
        return Usage(
            input_tokens=input_tokens or None,
            cached_input_tokens=count_in(usage, "cachedContentTokenCount") or None,
            output_tokens=None if is_output_unknown else output_tokens,
            reasoning_tokens=reasoning_tokens,
        )

    def _content(self) -> Content:
        texts = []
        thoughts = []
        calls = []
        for part in self._parts:
            if part.get("thought"):
                thoughts.append(text_in(part, "text"))
            else:
                texts.append(text_in(part, "text"))
            call = object_in(part, "functionCall")
            if call:
                arguments = json.dumps(call.get("args") or {}, ensure_ascii=False)
                calls.append(Call(as_text(call.get("id")), as_text(call.get("name")), arguments))
        return Content("".join(texts), "".join(thoughts), calls)

    def _echo(self, turn: Turn) -> Echo:
        """Return every part as it came, since a signature must stay on its own part."""
        parts = [part for part in self._parts if part and part != {"text": ""}]
        return Echo(
            api="gemini",
            content=repair_surrogates(parts),
            is_signed=any(part.get("thoughtSignature") for part in parts),
            continuation_token=self._continuation_token,
        )

    def _ending(self) -> Ending | None:
        ending = super()._ending()
        if ending is Ending.PAUSED and not self._continuation_token:
            return Ending.FAILED
        return ending

    def _add_chunk(self, chunk: JsonObject) -> None:
        if chunk.get("error"):
            self.error = chunk
            return
        self._note_metadata("model", chunk.get("modelVersion"), str)
        usage = object_in(chunk, "usageMetadata")
        if count_in(usage, "promptTokenCount", "candidatesTokenCount"):
            self.metadata["usage"] = usage

        block_reason = text_in(object_in(chunk, "promptFeedback"), "blockReason")
        if block_reason:
            self._refusal = f'the server blocked the prompt, with the reason "{block_reason}"'
            self.answer_ended = True
        candidates = objects_in(chunk, "candidates")
        if candidates:
            self._add_candidate(candidates[0])

    def _add_candidate(self, candidate: JsonObject) -> None:
        self._has_message = True
        for part in objects_in(object_in(candidate, "content"), "parts"):
            self._parts.append(part)
            is_call = bool(object_in(part, "functionCall"))
            if is_call:
                self.has_tool_calls = True
            if is_call or part.get("text"):
                self.output_chunk_count += 1
        self._count_logprobs(object_in(candidate, "logprobsResult").get("chosenCandidates"))
        self._continuation_token = (
            text_in(candidate, "continuationToken") or self._continuation_token
        )
        if candidate.get("finishReason") != "FINISH_REASON_UNSPECIFIED":
            self._note_finish_reason(candidate.get("finishReason"))
