"""Reads a reply in the Responses protocol, streamed or not, into one turn with its token counts.

A stream adds each item, sends *deltas* of its text, and repeats the item once it is done. Its last
event has the whole response, though some hosts leave the items out of that.
"""

from dataclasses import replace

from benchsite.files.values import as_text
from benchsite.models.json_text import repair_surrogates
from benchsite.models.providers.finish_reasons import RESPONSES_ENDINGS, Ending
from benchsite.models.providers.json_reply import Content, JsonReply
from benchsite.models.providers.loose_json import JsonObject, object_in, objects_in, text_in
from benchsite.models.providers.openai_usage import read_usage
from benchsite.records.outcome import Call, Echo, Turn, Usage


class ResponsesReply(JsonReply):
    """Builds up one response."""

    endings = RESPONSES_ENDINGS

    def __init__(self, token_cap: int | None = None) -> None:
        """`token_cap` is the limit on output tokens that the request had, if it had one."""
        super().__init__()
        self._token_cap = token_cap
        self._items: list[JsonObject] = []
        self._done_items_by_id: dict[str, JsonObject] = {}
        # These are used only if the items do not have the text, as when a stream is cut off.
        self._text_pieces: list[str] = []
        self._reasoning_pieces: list[str] = []

    def usage(self) -> Usage:
        """Return the token counts and the cost that the server reported. None means unknown."""
        return read_usage(self.metadata.get("usage", {}), has_output=self.output_chunk_count > 0)

    def _content(self) -> Content:
        content = _read_items(self._items)
        return replace(
            content,
            text=content.text or "".join(self._text_pieces),
            reasoning=content.reasoning or "".join(self._reasoning_pieces),
        )

    def _echo(self, turn: Turn) -> Echo:
        items = list(self._items)
        text = "".join(self._text_pieces)
        if text and not _read_items(items).text:
            items = [item for item in items if item.get("type") != "message"]
            items.append({"type": "message", "role": "assistant", "content": text})
        while items and items[-1].get("type") == "reasoning":
            items.pop()  # OpenAI refuses reasoning that no message or call follows.
        is_signed = any(item.get("encrypted_content") for item in items)
        return Echo(api="responses", content=repair_surrogates(items), is_signed=is_signed)

    def _may_lack_finish_reason(self) -> bool:
        """Return True for a whole response, to which some servers give no `status`."""
        return not self._is_stream

    def _ending(self) -> Ending | None:
        """Return how the reply ended. llama.cpp calls one that it has cut off "completed"."""
        ending = super()._ending()
        if ending is None:
            return None
        output_tokens = self.usage().output_tokens
        if self._finish_reason == "incomplete" and not (output_tokens or self.output_chunk_count):
            return Ending.FAILED  # With no output, no limit on it can have been the reason.
        reached_cap = self._token_cap and output_tokens == self._token_cap
        return Ending.TRUNCATED if ending is Ending.NORMAL and reached_cap else ending

    def _add_chunk(self, chunk: JsonObject) -> None:
        event_type = text_in(chunk, "type")
        if chunk.get("error") or event_type == "error":
            self._note_metadata("usage", chunk.get("usage"), dict)
            self.error = chunk
        elif not event_type.startswith("response."):
            if "output" in chunk or "output_text" in chunk or "status" in chunk:
                self._add_response(chunk)
        else:
            self._add_event_of_stream(event_type.removeprefix("response."), chunk)

    def _add_event_of_stream(self, name: str, event: JsonObject) -> None:
        match name:
            case "output_item.added":
                self._add_item(object_in(event, "item"))
            case "output_item.done":
                self._finish_item(object_in(event, "item"))
            case "output_text.delta":
                self._add_piece(self._text_pieces, text_in(event, "delta"))
            case "reasoning_text.delta" | "reasoning_summary_text.delta":
                self._add_piece(self._reasoning_pieces, text_in(event, "delta"))
            case "refusal.delta":
                self._refusal += text_in(event, "delta")
            case "function_call_arguments.delta":
                self._add_arguments(event)
            case "completed" | "incomplete" | "failed":
                self._add_response({"status": name} | object_in(event, "response"))
                self._end_stream()

    def _add_piece(self, pieces: list[str], text: str) -> None:
        if text:
            self._has_message = True
            self.output_chunk_count += 1
            pieces.append(text)

    def _add_item(self, item: JsonObject) -> None:
        self._has_message = True
        self._items.append(dict(item))
        if item.get("type") == "function_call":
            self.has_tool_calls = True
            self.output_chunk_count += 1

    def _finish_item(self, item: JsonObject) -> None:
        """Put a finished item in the place of the one that was added for it."""
        if text_in(item, "id"):
            self._done_items_by_id[item["id"]] = item
        for earlier in reversed(self._items):
            if _is_same_item(earlier, item):
                earlier.clear()
                earlier.update(item)
                return
        self._add_item(item)

    def _add_arguments(self, event: JsonObject) -> None:
        """Add a piece of the arguments to the call that it names, or else to the latest."""
        calls = [item for item in self._items if item.get("type") == "function_call"]
        named_calls = [call for call in calls if call.get("id") == event.get("item_id")]
        if calls:
            call = (named_calls or calls)[-1]
            call["arguments"] = text_in(call, "arguments") + text_in(event, "delta")
            self.output_chunk_count += 1

    def _add_response(self, response: JsonObject) -> None:
        """Take in a whole response: a reply that was not streamed, or the end of a stream."""
        self._note_metadata("model", response.get("model"), str)
        self._note_metadata("usage", response.get("usage"), dict)
        if response.get("error"):
            self.error = response
            return
        self._has_message = True
        reason = object_in(response, "incomplete_details").get("reason")
        self._note_finish_reason(reason or response.get("status"))

        output = objects_in(response, "output")
        if output:
            self._items = [self._with_encrypted_content(item) for item in output]
        if not self._text_pieces:  # Some servers send only this, in place of the items.
            self._add_piece(self._text_pieces, text_in(response, "output_text"))

        parts = [part for item in self._items for part in objects_in(item, "content")]
        self._refusal = "".join(text_in(part, "refusal") for part in parts) or self._refusal
        for part in parts:
            self._count_logprobs(part.get("logprobs") or None)
        content = self._content()
        self.has_tool_calls = bool(content.calls)
        has_output = bool(content.text or content.reasoning or content.calls)
        if has_output and not self.output_chunk_count:
            self.output_chunk_count = 1

    def _with_encrypted_content(self, item: JsonObject) -> JsonObject:
        """Return an item with any encrypted reasoning that it had when it was done."""
        done_item = self._done_items_by_id.get(text_in(item, "id"), {})
        if done_item.get("encrypted_content"):
            return item | {"encrypted_content": done_item["encrypted_content"]}
        return item


def _is_same_item(added: JsonObject, done: JsonObject) -> bool:
    """Return whether two forms are of one item. llama.cpp gives a call an id only at the end."""
    if added.get("type") != done.get("type"):
        return False
    for key in ("id", "call_id"):
        if added.get(key) and done.get(key):
            return bool(added[key] == done[key])
    return added.get("status") != "completed"


def _read_items(items: list[JsonObject]) -> Content:
    """Return the text, the reasoning and the calls in a response's items."""
    texts: list[str] = []
    reasonings: list[str] = []
    calls = []
    for item in items:
        match item.get("type"):
            case "message":
                texts.extend(text_in(part, "text") for part in objects_in(item, "content"))
            case "reasoning":
                # Such an item may have only a summary of the reasoning.
                parts = objects_in(item, "content") or objects_in(item, "summary")
                reasonings.extend(text_in(part, "text") for part in parts)
            case "function_call":
                call_id = as_text(item.get("call_id"))
                name = as_text(item.get("name"))
                arguments = as_text(item.get("arguments"))
                calls.append(Call(call_id, name, arguments))
    return Content("".join(texts), "".join(reasonings), calls)
