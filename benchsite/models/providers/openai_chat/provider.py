"""Builds requests for an OpenAI-compatible server, and adapts them to what it refuses."""

import json
import re
from collections.abc import Mapping

from benchsite.config.models import EndpointSettings
from benchsite.files.values import as_text
from benchsite.models.base import CHAT_ROUTE, ChatRequest, RouteRequest
from benchsite.models.providers.base import JSON_CONTENT_TYPE, EndpointProvider, WireRequest
from benchsite.models.providers.loose_json import JsonObject
from benchsite.models.providers.openai_chat.reasoning import PLAIN_FIELDS, SIGNED_FIELDS
from benchsite.models.providers.openai_chat.reply import ChatReply
from benchsite.models.providers.stored_fields import fields_to_store
from benchsite.records.item import Message
from benchsite.records.outcome import Fault, FaultKind

# A stream has no token counts unless it is asked for them.
_ASK_FOR_USAGE: JsonObject = {"stream_options": {"include_usage": True}}
# These fields are the request itself. An error that mentions one is not about a setting.
_CONTENT_FIELDS = ("model", "input", "prompt")

# The ways in which servers refuse a field of a message that they do not know.
_UNKNOWN_FIELD_WORDS = re.compile(
    r"unsupported|extra_forbidden|not (permitted|allowed|supported)|unknown|unrecogni[sz]ed",
    re.IGNORECASE,
)
# DeepSeek says this if a message of the model's comes back with no `reasoning_content`.
_REASONING_NEEDED_WORDS = re.compile(
    r"reasoning_content.{0,60}(must be passed back|is missing)|Missing `?reasoning_content"
)


class OpenAIChat(EndpointProvider):
    """The provider for the chat completions protocol. It remembers what its server has refused."""

    chat_routes = (CHAT_ROUTE,)

    def __init__(self, model_id: str, settings: EndpointSettings) -> None:
        super().__init__(model_id, settings)
        self._uses_max_completion_tokens = False
        self._refused_message_fields: set[str] = set()
        self._needs_reasoning_content = False

    def path(self, base_path: str, route: str) -> str:
        """Return the route's path. A `base_url` that already ends in the chat route is accepted."""
        return base_path.rstrip("/").removesuffix(CHAT_ROUTE) + route

    def build_chat(self, request: ChatRequest) -> WireRequest:
        """Encode a request for the next turn of a conversation."""
        stream = self._streams(request)
        required = {"stream": stream} | self._settings.extra_body | request.params
        if request.tools:
            required["tools"] = list(request.tools)
        preferred = _ASK_FOR_USAGE if stream else {}
        fields = self._merge_fields(required, preferred)
        messages = self._messages_to_send(request)
        return WireRequest(
            route=CHAT_ROUTE,
            body=json.dumps({**fields, "messages": messages}).encode(),
            content_type=JSON_CONTENT_TYPE,
            is_chat=True,
            fields_to_store=fields_to_store(fields),
            setting_names=_setting_names(fields),
            droppable_names=preferred.keys() - required.keys(),
            token_cap=_token_cap(fields),
            echoed_names=_echoed_names(messages, request),
            has_unsigned_calls=self._has_unsigned_calls(request),
            lacks_reasoning_content=any(_lacks_reasoning_content(message) for message in messages),
        )

    def build_post(self, request: RouteRequest) -> WireRequest:
        """Encode a request to another route: as a multipart form if it has files, else as JSON."""
        required = request.fields
        if request.generates_text:
            required = self._settings.extra_body | required
        fields = self._merge_fields(required, request.preferred)
        if request.files:
            body, content_type = _encode_form(fields, request.files)
        else:
            body = json.dumps(fields, separators=(",", ":")).encode()
            content_type = JSON_CONTENT_TYPE
        return WireRequest(
            route=request.route,
            body=body,
            content_type=content_type,
            is_chat=request.route == CHAT_ROUTE,
            fields_to_store=fields_to_store(fields),
            setting_names=_setting_names(fields),
            droppable_names=request.preferred.keys() - required.keys(),
        )

    def new_reply(self, request: WireRequest) -> ChatReply:
        """Return an empty reply, to be filled from the response to `request`."""
        return ChatReply(follows_unsigned_calls=request.has_unsigned_calls)

    def adapt(self, request: WireRequest, fault: Fault) -> bool:
        """Change what benchsite added to the request, or rename the token cap, as the server asks.

        Return True if anything was changed, so that the request is worth building again.
        """
        if super().adapt(request, fault) or self._adapt_reasoning(request, fault):
            return True
        # The old name is tried first. A server that wants the new name says so, whereas a server
        # that knows only the old name may silently ignore the new one.
        if fault.setting == "max_tokens" and "max_completion_tokens" in fault.message:
            self._uses_max_completion_tokens = True
            return True
        return False

    def _adapt_reasoning(self, request: WireRequest, fault: Fault) -> bool:
        """Learn in which fields the server wants reasoning sent back. Return True if it said."""
        if fault.kind not in (FaultKind.REJECTED, FaultKind.BAD_SETTING):
            return False
        if _REASONING_NEEDED_WORDS.search(fault.message):
            self._needs_reasoning_content = True
            was_refused = "reasoning_content" in self._refused_message_fields
            return request.lacks_reasoning_content and not was_refused
        if not _UNKNOWN_FIELD_WORDS.search(fault.message):
            return False
        words = set(re.findall(r"\w+", fault.message))
        refused_names = words.intersection(request.echoed_names)
        self._refused_message_fields |= refused_names
        return bool(refused_names)

    def _messages_to_send(self, request: ChatRequest) -> list[Message]:
        """Return the messages, with the model's earlier reasoning in the form that it came in."""
        messages = []
        for index, message in enumerate(request.messages):
            echo = request.echoes.get(index)
            if echo and echo.api == "chat":
                message = _without(message, set(PLAIN_FIELDS)) | echo.content
            if self._needs_reasoning_content and _lacks_reasoning_content(message):
                message = message | {"reasoning_content": message.get("reasoning") or ""}
            if echo:
                message = _without(message, self._refused_message_fields)
            messages.append(message)
        return messages

    def _has_unsigned_calls(self, request: ChatRequest) -> bool:
        """Return whether any tool call is sent without the signature that it may have come with."""
        sends_signatures = "reasoning_details" not in self._refused_message_fields
        for index, message in enumerate(request.messages):
            if message.get("tool_calls") and not (index in request.echoes and sends_signatures):
                return True
        return False

    def _merge_fields(self, required: JsonObject, preferred: JsonObject) -> JsonObject:
        """Return the fields to send.

        `required` fields win over `preferred` ones, which are left out once they have been refused.
        A field whose value is None is left out too.
        """
        fields: JsonObject = {"model": self._model_id}
        for name, value in preferred.items():
            if name not in self._refused_names:
                fields[name] = value
        fields.update(required)
        if self._uses_max_completion_tokens and "max_tokens" in fields:
            cap = fields.pop("max_tokens")
            fields.setdefault("max_completion_tokens", cap)
        return {name: value for name, value in fields.items() if value is not None}


def _without(message: Message, names: set[str]) -> Message:
    return {name: value for name, value in message.items() if name not in names}


def _lacks_reasoning_content(message: Message) -> bool:
    return message.get("role") == "assistant" and message.get("reasoning_content") is None


def _echoed_names(messages: list[Message], request: ChatRequest) -> set[str]:
    """Return the names of the fields in which benchsite sends the model's reasoning back."""
    names: set[str] = set()
    for index in request.echoes:
        names |= messages[index].keys() & {*PLAIN_FIELDS, *SIGNED_FIELDS}
    return names


def _setting_names(fields: JsonObject) -> list[str]:
    """Return the names of the fields that a server might refuse as a setting."""
    names = [name for name in fields if name not in _CONTENT_FIELDS]
    # `stream: false` asks for nothing special, so it cannot be what was refused.
    if "stream" in fields and not fields["stream"]:
        names.remove("stream")
    return names


def _token_cap(fields: JsonObject) -> tuple[str, int] | None:
    """Return the name and value of the field that limits the output tokens, if there is one."""
    name = "max_tokens" if "max_tokens" in fields else "max_completion_tokens"
    cap = fields.get(name)
    return (name, cap) if isinstance(cap, int) else None


def _encode_form(
    fields: JsonObject, files: Mapping[str, tuple[str, bytes, str]]
) -> tuple[bytes, str]:
    """Return a multipart body and its content type. httpx only encodes it, and sends nothing."""
    import httpx

    text_fields = {name: as_text(value) for name, value in fields.items()}
    form = httpx.Request("POST", "/", data=text_fields, files=files)
    return form.read(), form.headers["Content-Type"]
