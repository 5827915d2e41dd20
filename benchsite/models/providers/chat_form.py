"""Reads messages, tools and formats that are written in the form of chat completions.

The providers of the other protocols build their requests from what these functions return.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.providers.base import Untranslatable
from benchsite.models.providers.loose_json import JsonObject, object_in, objects_in, text_in
from benchsite.models.providers.vocabulary import lacking_setting
from benchsite.records.item import Message
from benchsite.records.outcome import Call, Fault, FaultKind

SYSTEM_ROLES = ("system", "developer")
NO_PARAMETERS = {"type": "object", "properties": {}}
"""This is the schema of a tool that states none."""

# The groups are the media type and the base64 content.
_DATA_URL = re.compile(r"data:([^;,]+)(?:;[^;,]+)*?;base64,(.*)", re.DOTALL)


@dataclass(frozen=True)
class InlineFile:
    """This is a file that a message holds as a `data:` URL."""

    media_type: str
    base64: str


def messages_with_echoes(request: ChatRequest, api: str) -> Iterator[tuple[Message, Any]]:
    """Yield each message with its form in the protocol `api`, or with None if it has none.

    Only a reply that the model gave in that protocol, earlier in this conversation, has one.
    """
    for index, message in enumerate(request.messages):
        echo = request.echoes.get(index)
        yield message, echo.content if echo and echo.api == api else None


def parts_of(message: Message) -> list[JsonObject]:
    """Return a message's content as a list of parts. Empty text has none."""
    content = message.get("content")
    parts = []
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            part = {"type": "text", "text": as_text(part)}
        if part.get("type") != "text" or part.get("text"):
            parts.append(part)
    return parts


def text_of(message: Message, api: str) -> str:
    """Return the text of a message. Raise Untranslatable if it holds anything else."""
    texts = []
    for part in parts_of(message):
        if part.get("type") != "text":
            raise lacking_content(api, part)
        texts.append(as_text(part["text"]))
    return "\n".join(texts)


def calls_of(message: Message) -> list[Call]:
    """Return the tool calls in a message of the model's."""
    calls = []
    for entry in objects_in(message, "tool_calls"):
        function = object_in(entry, "function")
        arguments = as_text(function.get("arguments")) or "{}"
        calls.append(Call(as_text(entry.get("id")), as_text(function.get("name")), arguments))
    return calls


def with_calls_updated(
    echoed_entries: list[JsonObject], call_type: str, calls: list[JsonObject]
) -> list[JsonObject]:
    """Return a reply's entries, with the fields of `calls` put into those of type `call_type`.

    `calls` come from the message, where a bad id or unreadable arguments have been replaced.
    """
    remaining_calls = iter(calls)
    entries = []
    for entry in echoed_entries:
        if entry.get("type") == call_type:
            entry = entry | next(remaining_calls, {})
        entries.append(entry)
    return entries


def image_of(part: JsonObject) -> tuple[str, str]:
    """Return the URL of an `image_url` part, and its `detail`."""
    url = text_in(part, "image_url")
    image = object_in(part, "image_url")
    return url or text_in(image, "url"), text_in(image, "detail") or "auto"


def plain_image_url(part: JsonObject, api: str) -> str:
    """Return an image's URL. Raise Untranslatable if it has a `detail`, which `api` lacks."""
    url, detail = image_of(part)
    if detail != "auto":
        raise lacking_setting(api, "detail")
    return url


def inline_file(url: str) -> InlineFile | None:
    """Return the file in a `data:` URL, or None for any other URL."""
    match = _DATA_URL.fullmatch(url)
    return InlineFile(match[1], match[2]) if match else None


def function_of(tool_or_choice: Any) -> JsonObject:
    """Return the function in a tool or in a `tool_choice`, or nothing if it has another form."""
    return object_in(tool_or_choice, "function") if isinstance(tool_or_choice, dict) else {}


def format_type(response_format: Any) -> str:
    """Return "text", "json_object" or "json_schema" for a valid `response_format`."""
    return text_in(response_format, "type") if isinstance(response_format, dict) else ""


def schema_of(response_format: JsonObject) -> JsonObject:
    """Return the schema of a `json_schema` format, with the description that stands beside it."""
    wrapper = object_in(response_format, "json_schema")
    schema = object_in(wrapper, "schema")
    if wrapper.get("description"):
        return {"description": wrapper["description"], **schema}
    return schema


def lacking_content(api: str, part: JsonObject) -> Untranslatable:
    """Return the exception for a part of a message that a protocol cannot carry."""
    message = f'`api: {api}` cannot send a part of the type "{part.get("type")}" in this message'
    return Untranslatable(Fault(FaultKind.UNSUPPORTED, message))


def joined_by_role(entries: list[JsonObject], parts_key: str) -> list[JsonObject]:
    """Return a conversation in which the roles alternate, and no entry is empty.

    Anthropic and Gemini need the results of parallel calls together, and refuse an empty entry.
    """
    joined: list[JsonObject] = []
    for entry in entries:
        if not entry[parts_key]:
            continue
        if joined and joined[-1]["role"] == entry["role"]:
            joined[-1] = entry | {parts_key: joined[-1][parts_key] + entry[parts_key]}
        else:
            joined.append(entry)
    return joined
