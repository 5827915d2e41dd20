"""Translates a conversation into the `instructions` and the `input` of the Responses protocol."""

from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.providers import chat_form
from benchsite.models.providers.loose_json import JsonObject, object_in
from benchsite.records.item import Message
from benchsite.records.outcome import Call

_API = "responses"


def translate_conversation(request: ChatRequest, *, has_instructions: bool) -> JsonObject:
    """Return the fields that hold the conversation.

    An opening system message becomes the `instructions`, unless the request has others already.
    """
    messages = list(chat_form.messages_with_echoes(request, _API))
    fields: JsonObject = {}
    if len(messages) > 1 and request.messages[0]["role"] == "system" and not has_instructions:
        system_message, _no_echo = messages.pop(0)
        fields["instructions"] = chat_form.text_of(system_message, _API)

    items: list[JsonObject] = []
    for message, echoed_items in messages:
        items += _translate_message(message, echoed_items)
    is_one_question = len(items) == 1 and items[0].get("role") == "user"
    if is_one_question and isinstance(items[0]["content"], str):
        return fields | {"input": items[0]["content"]}
    return fields | {"input": items}


def _translate_message(message: Message, echoed_items: list[JsonObject] | None) -> list[JsonObject]:
    """Return the items that stand for one message."""
    if message["role"] == "tool":
        call_id = as_text(message.get("tool_call_id"))
        return [{"type": "function_call_output", "call_id": call_id, "output": _content(message)}]
    if message["role"] != "assistant":
        return [{"role": message["role"], "content": _content(message)}]

    call_items = [_call_item(call) for call in chat_form.calls_of(message)]
    if echoed_items is None:
        text = chat_form.text_of(message, _API)
        text_items = [{"type": "message", "role": "assistant", "content": text}] if text else []
        return text_items + call_items
    return chat_form.with_calls_updated(echoed_items, "function_call", call_items)


def _call_item(call: Call) -> JsonObject:
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments,
    }


def _content(message: Message) -> str | list[JsonObject]:
    """Return a message's content: its text, or else its parts."""
    if not isinstance(message.get("content"), list):
        return as_text(message.get("content"))
    return [_translate_part(part) for part in chat_form.parts_of(message)]


def _translate_part(part: JsonObject) -> JsonObject:
    """Return one part. One of an unknown type is taken to be in this protocol's form already."""
    match part.get("type"):
        case "text":
            # Anthropic's mark for its cache changes no answer, and OpenAI would refuse it.
            own_keys = {key: value for key, value in part.items() if key != "cache_control"}
            return own_keys | {"type": "input_text"}
        case "image_url":
            url, detail = chat_form.image_of(part)
            return {"type": "input_image", "image_url": url, "detail": detail}
        case "file":
            return {"type": "input_file", **object_in(part, "file")}
        case "input_audio" | "audio_url" | "video_url":
            raise chat_form.lacking_content(_API, part)
        case _:
            return part
