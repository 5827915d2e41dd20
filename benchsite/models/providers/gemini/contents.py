"""Translates a conversation into the `systemInstruction` and `contents` of Gemini's protocol."""

import mimetypes
from urllib.parse import urlsplit

from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.providers import chat_form
from benchsite.models.providers.loose_json import JsonObject, object_in, text_in
from benchsite.records.item import Message

_API = "gemini"
# Gemini refuses a call with no signature. Google's manual gives this one for calls that the model
# did not make, such as those in a suite's own messages.
_SIGNATURE_OF_WRITTEN_CALL = "skip_thought_signature_validator"


def translate_conversation(request: ChatRequest) -> JsonObject:
    """Return the fields that hold the conversation. Every system message is an instruction."""
    system_parts = []
    contents = []
    # A result is matched with its call by the function's name, and by an id if Gemini gave one.
    unanswered_calls: list[tuple[str, JsonObject]] = []
    for message, echoed_parts in chat_form.messages_with_echoes(request, _API):
        if message["role"] in chat_form.SYSTEM_ROLES:
            system_parts += _content_parts(message)
        elif message["role"] == "assistant":
            parts = _written_model_parts(message) if echoed_parts is None else echoed_parts
            contents.append({"role": "model", "parts": parts})
            unanswered_calls = _calls_with_ids(message, parts)
        elif message["role"] == "tool":
            contents.append({"role": "user", "parts": [_result_part(message, unanswered_calls)]})
        else:
            contents.append({"role": "user", "parts": _content_parts(message)})

    fields: JsonObject = {"contents": chat_form.joined_by_role(contents, "parts")}
    if system_parts:
        fields["systemInstruction"] = {"parts": system_parts}
    if request.paused_reply:
        fields["continuationToken"] = request.paused_reply.continuation_token
    return fields


def _written_model_parts(message: Message) -> list[JsonObject]:
    """Return the parts of a message of the model's that did not come from Gemini."""
    call_parts: list[JsonObject] = []
    for call in chat_form.calls_of(message):
        call_parts.append({"functionCall": {"name": call.name, "args": call.parsed or {}}})
    if call_parts:
        call_parts[0]["thoughtSignature"] = _SIGNATURE_OF_WRITTEN_CALL
    return _content_parts(message) + call_parts


def _calls_with_ids(message: Message, parts: list[JsonObject]) -> list[tuple[str, JsonObject]]:
    """Return a pair for each call: its id in the message, and the call as Gemini is sent it."""
    ids = [call.id for call in chat_form.calls_of(message)]
    calls = [part["functionCall"] for part in parts if object_in(part, "functionCall")]
    return list(zip(ids, calls, strict=False))


def _result_part(message: Message, unanswered_calls: list[tuple[str, JsonObject]]) -> JsonObject:
    """Return a tool's result, and take its call off the list.

    It belongs to the call that has its id, or else to the first that is unanswered.
    """
    call: JsonObject = {"name": message.get("name")}
    if unanswered_calls:
        ids = [call_id for call_id, _call in unanswered_calls]
        wanted_id = as_text(message.get("tool_call_id"))
        position = ids.index(wanted_id) if wanted_id in ids else 0
        _id, call = unanswered_calls.pop(position)
    result = {key: call[key] for key in ("id", "name") if call.get(key)}
    result["response"] = {"output": chat_form.text_of(message, _API)}
    return {"functionResponse": result}


def _content_parts(message: Message) -> list[JsonObject]:
    """Return the text, images and sounds of a message."""
    parts: list[JsonObject] = []
    for part in chat_form.parts_of(message):
        match part.get("type"):
            case "text":
                parts.append({"text": as_text(part["text"])})
            case "image_url":
                parts.append(_image_part(part))
            case "input_audio":
                audio = object_in(part, "input_audio")
                media_type = f"audio/{text_in(audio, 'format')}"
                parts.append({"inlineData": {"mimeType": media_type, "data": audio.get("data")}})
            case _:
                raise chat_form.lacking_content(_API, part)
    return parts


def _image_part(part: JsonObject) -> JsonObject:
    url = chat_form.plain_image_url(part, _API)
    file = chat_form.inline_file(url)
    if file:
        return {"inlineData": {"mimeType": file.media_type, "data": file.base64}}
    media_type, _encoding = mimetypes.guess_type(urlsplit(url).path)
    file_data = {"fileUri": url}
    if media_type:
        file_data["mimeType"] = media_type
    return {"fileData": file_data}
