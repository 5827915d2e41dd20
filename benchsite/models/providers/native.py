"""The base of each provider that translates chat completions into a vendor's own protocol."""

import json
from abc import abstractmethod
from typing import ClassVar

from benchsite.files.dotted_paths import optional_value_at
from benchsite.models.base import ChatRequest
from benchsite.models.providers.base import (
    JSON_CONTENT_TYPE,
    EndpointProvider,
    Untranslatable,
    WireRequest,
)
from benchsite.models.providers.loose_json import JsonObject
from benchsite.models.providers.stored_fields import fields_to_store
from benchsite.models.providers.vocabulary import Body, Vocabulary
from benchsite.records.outcome import Fault, FaultKind


class NativeProvider(EndpointProvider):
    """This builds a request from `extra_body`, the translated settings, and the conversation."""

    vocabulary: ClassVar[Vocabulary]
    token_cap_path: ClassVar[str]
    """This is the path of the field that limits the output tokens."""

    def build_chat(self, request: ChatRequest) -> WireRequest:
        """Encode a request for the next turn of a conversation. It may raise Untranslatable."""
        stream = self._streams(request)
        params = dict(request.params)
        if request.tools:
            params["tools"] = list(request.tools)

        body = Body(self._base_fields(stream=stream))
        for name, value in self._settings.extra_body.items():
            body.put(name, value, setting=name)
        self.vocabulary.add_params(body, params)
        conversation = self._conversation(request)
        _require_no_shared_field(body, conversation)
        self._add_required_fields(body)
        droppable_names = self._add_preferred_fields(body)

        users_names = self._users_names(body)
        setting_names = [*users_names, *droppable_names]
        if body.fields.get("stream"):
            setting_names.append("stream")
        route, query = self._route_and_query(stream=stream)
        return WireRequest(
            route=route,
            query=query,
            body=json.dumps(body.fields | conversation).encode(),
            content_type=JSON_CONTENT_TYPE,
            is_chat=True,
            fields_to_store=fields_to_store(body.fields),
            setting_names=setting_names,
            droppable_names=droppable_names,
            token_cap=self._token_cap(body),
            users_names=users_names,
        )

    @abstractmethod
    def _conversation(self, request: ChatRequest) -> JsonObject:
        """Return the fields that hold the system prompt and the messages."""

    def _base_fields(self, *, stream: bool) -> JsonObject:
        """Return the fields that are sent unless the user's settings replace them."""
        return {"model": self._model_id, "stream": stream}

    def _add_required_fields(self, body: Body) -> None:
        """Add whatever the protocol requires and the user's settings have left out."""

    def _add_preferred_fields(self, body: Body) -> list[str]:
        """Add the fields that may be dropped if they are refused, and return their names."""
        return []

    def _route_and_query(self, *, stream: bool) -> tuple[str, str]:
        """Return where the request goes."""
        return self.chat_routes[0], ""

    def _users_names(self, body: Body) -> dict[str, str]:
        """Return the user's name for each setting, by the names that an error may give it."""
        return body.setting_by_path

    def _token_cap(self, body: Body) -> tuple[str, int] | None:
        """Return the user's name for the limit on output tokens, and its value, if one is sent."""
        cap = optional_value_at(body.fields, self.token_cap_path)
        name = body.setting_by_path.get(self.token_cap_path, "max_tokens")
        return (name, cap) if isinstance(cap, int) else None


def _require_no_shared_field(body: Body, conversation: JsonObject) -> None:
    """Raise Untranslatable if the conversation would replace a field of `extra_body`."""
    for name in conversation:
        if name in body.fields:
            message = f"the suite's prompt and the model's `extra_body` both set `{name}`"
            raise Untranslatable(Fault(FaultKind.BAD_SETTING, message, name))
