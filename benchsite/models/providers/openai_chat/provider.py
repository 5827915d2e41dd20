"""Builds requests for an OpenAI-compatible server, and adapts them to what it refuses."""

import json
from collections.abc import Mapping
from typing import Any

from benchsite.config.models import EndpointSettings
from benchsite.files.values import as_text
from benchsite.models.base import CHAT_ROUTE, ChatRequest, RouteRequest
from benchsite.models.providers.base import WireRequest
from benchsite.models.providers.openai_chat.errors import classify_error
from benchsite.models.providers.openai_chat.reply import ChatReply
from benchsite.records.outcome import Fault
from benchsite.records.redact import without_folders

Fields = dict[str, Any]

_JSON = "application/json"
# A stream has no token counts unless it is asked for them.
_ASK_FOR_USAGE: Fields = {"stream_options": {"include_usage": True}}
# These fields are the request itself. An error that mentions one is not about a setting.
_CONTENT_FIELDS = ("model", "input", "prompt")


class OpenAIChat:
    """The provider for the chat completions protocol. It remembers what its server has refused."""

    def __init__(self, model_id: str, settings: EndpointSettings) -> None:
        self._model_id = model_id
        self._settings = settings
        self._refused_names: set[str] = set()
        self._uses_max_completion_tokens = False

    def path(self, base_path: str, route: str) -> str:
        """Return the route's path. A `base_url` that already ends in the chat route is accepted."""
        return base_path.rstrip("/").removesuffix(CHAT_ROUTE) + route

    def build_chat(self, request: ChatRequest) -> WireRequest:
        """Encode a request for the next turn of a conversation."""
        stream = self._settings.stream if request.stream is None else request.stream
        required = {"stream": stream} | self._settings.extra_body | request.params
        if request.tools:
            required["tools"] = list(request.tools)
        preferred = _ASK_FOR_USAGE if stream else {}
        fields = self._merge_fields(required, preferred)
        return WireRequest(
            route=CHAT_ROUTE,
            body=json.dumps({**fields, "messages": request.messages}).encode(),
            content_type=_JSON,
            is_chat=True,
            fields_to_store=_fields_to_store(fields),
            setting_names=_setting_names(fields),
            droppable_names=preferred.keys() - required.keys(),
            token_cap=_token_cap(fields),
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
            content_type = _JSON
        return WireRequest(
            route=request.route,
            body=body,
            content_type=content_type,
            is_chat=request.route == CHAT_ROUTE,
            fields_to_store=_fields_to_store(fields),
            setting_names=_setting_names(fields),
            droppable_names=request.preferred.keys() - required.keys(),
        )

    def new_reply(self) -> ChatReply:
        """Return an empty reply, to be filled from one response."""
        return ChatReply()

    def classify_error(
        self, request: WireRequest, status: int, error: Any, *, has_retry_hint: bool
    ) -> Fault:
        """Return the fault for a server's error, which is parsed JSON or else text."""
        return classify_error(
            status, error, settings=request.setting_names, has_retry_hint=has_retry_hint
        )

    def adapt(self, request: WireRequest, fault: Fault) -> bool:
        """Drop a refused field that benchsite added, or rename the token cap if the server asks.

        Return True if either was done, so that the request is worth building again.
        """
        if fault.setting and fault.setting in request.droppable_names:
            self._refused_names.add(fault.setting)
            return True
        # The old name is tried first. A server that wants the new name says so, whereas a server
        # that knows only the old name may silently ignore the new one.
        if fault.setting == "max_tokens" and "max_completion_tokens" in fault.message:
            self._uses_max_completion_tokens = True
            return True
        return False

    def _merge_fields(self, required: Fields, preferred: Fields) -> Fields:
        """Return the fields to send.

        `required` fields win over `preferred` ones, which are left out once they have been refused.
        A field whose value is None is left out too.
        """
        fields: Fields = {"model": self._model_id}
        for name, value in preferred.items():
            if name not in self._refused_names:
                fields[name] = value
        fields.update(required)
        if self._uses_max_completion_tokens and "max_tokens" in fields:
            cap = fields.pop("max_tokens")
            fields.setdefault("max_completion_tokens", cap)
        return {name: value for name, value in fields.items() if value is not None}


def _fields_to_store(fields: Fields) -> Fields:
    """Return the fields without local paths, and with only the names of the tools.

    The tools' schemas are already stored with the item.
    """
    stored = fields | {"model": without_folders(fields["model"])}
    tools = fields.get("tools")
    if isinstance(tools, list):
        names = []
        for tool in tools:
            if isinstance(tool, dict):
                definition = tool.get("function", tool)
                names.append(str(definition.get("name")))
        stored["tools"] = ", ".join(names)
    return stored


def _setting_names(fields: Fields) -> list[str]:
    """Return the names of the fields that a server might refuse as a setting."""
    names = [name for name in fields if name not in _CONTENT_FIELDS]
    # `stream: false` asks for nothing special, so it cannot be what was refused.
    if "stream" in fields and not fields["stream"]:
        names.remove("stream")
    return names


def _token_cap(fields: Fields) -> tuple[str, int] | None:
    """Return the name and value of the field that limits the output tokens, if there is one."""
    name = "max_tokens" if "max_tokens" in fields else "max_completion_tokens"
    cap = fields.get(name)
    return (name, cap) if isinstance(cap, int) else None


def _encode_form(fields: Fields, files: Mapping[str, tuple[str, bytes, str]]) -> tuple[bytes, str]:
    """Return a multipart body and its content type. httpx only encodes it, and sends nothing."""
    import httpx

    text_fields = {name: as_text(value) for name, value in fields.items()}
    form = httpx.Request("POST", "/", data=text_fields, files=files)
    return form.read(), form.headers["Content-Type"]
