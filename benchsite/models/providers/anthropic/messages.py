"""Translates a conversation into the `system` and the `messages` of Anthropic's protocol."""

import re

from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.providers import chat_form
from benchsite.models.providers.loose_json import JsonObject
from benchsite.records.item import Message
from benchsite.records.outcome import Call

_API = "anthropic"
# These parts of chat completions have no block. Any other part is taken to be a block already.
_PARTS_WITHOUT_A_BLOCK = ("input_audio", "audio_url", "video_url", "file")
_FORBIDDEN_IN_CALL_ID = re.compile(r"[^A-Za-z0-9_-]")


def translate_conversation(request: ChatRequest) -> JsonObject:
    """Return the fields that hold the conversation. Every system message goes into `system`."""
    system_blocks = []
    messages = []
    for message, echoed_blocks in chat_form.messages_with_echoes(request, _API):
        if message["role"] in chat_form.SYSTEM_ROLES:
            system_blocks += _content_blocks(message)
        else:
            messages.append(_translate_message(message, echoed_blocks))
    if request.paused_reply:
        messages.append({"role": "assistant", "content": request.paused_reply.content})

    fields: JsonObject = {"messages": []}
    for message in chat_form.joined_by_role(messages, "content"):
        fields["messages"].append(message | {"content": _in_short_form(message["content"])})
    if system_blocks:
        fields["system"] = _in_short_form(system_blocks)
    return fields


def _translate_message(message: Message, echoed_blocks: list[JsonObject] | None) -> JsonObject:
    """Return one message. A tool's result is a block in a message of the user's."""
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": _call_id(message.get("tool_call_id"))}
        blocks = _content_blocks(message)
        content = {"content": _in_short_form(blocks)} if blocks else {}
        return {"role": "user", "content": [result | content]}
    if message["role"] != "assistant":
        return {"role": "user", "content": _content_blocks(message)}

    call_blocks = [_call_block(call) for call in chat_form.calls_of(message)]
    if echoed_blocks is None:
        return {"role": "assistant", "content": _content_blocks(message) + call_blocks}
    blocks = chat_form.with_calls_updated(echoed_blocks, "tool_use", call_blocks)
    return {"role": "assistant", "content": blocks}


def _content_blocks(message: Message) -> list[JsonObject]:
    """Return a message's text and images. A key such as `cache_control` stays on its part."""
    blocks = []
    for part in chat_form.parts_of(message):
        if part.get("type") in _PARTS_WITHOUT_A_BLOCK:
            raise chat_form.lacking_content(_API, part)
        blocks.append(_image_block(part) if part.get("type") == "image_url" else part)
    return blocks


def _image_block(part: JsonObject) -> JsonObject:
    url = chat_form.plain_image_url(part, _API)
    file = chat_form.inline_file(url)
    source = {"type": "url", "url": url}
    if file:
        source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    other_keys = {key: value for key, value in part.items() if key != "image_url"}
    return other_keys | {"type": "image", "source": source}


def _call_block(call: Call) -> JsonObject:
    arguments = call.parsed or {}
    return {"type": "tool_use", "id": _call_id(call.id), "name": call.name, "input": arguments}


def _call_id(written_id: object) -> str:
    """Return a call's id with only the characters that Anthropic allows."""
    return _FORBIDDEN_IN_CALL_ID.sub("_", as_text(written_id))


def _in_short_form(blocks: list[JsonObject]) -> str | list[JsonObject]:
    """Return the text of a single plain block, and any other blocks as they are."""
    if len(blocks) == 1 and blocks[0].keys() == {"type", "text"}:
        return as_text(blocks[0]["text"])
    return blocks
