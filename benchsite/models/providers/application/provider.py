"""Builds the requests of an HTTP application, and names the faults in its errors."""

import json
from typing import Any
from urllib.parse import urlencode

from benchsite.config.models import HttpSettings
from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.providers.application.reply import ApplicationReply
from benchsite.models.providers.application.request import RequestTemplate
from benchsite.models.providers.base import JSON_CONTENT_TYPE, WireRequest
from benchsite.models.providers.errors import classify_error
from benchsite.records.outcome import Fault

_FORM = "application/x-www-form-urlencoded"
_TEXT = "text/plain; charset=utf-8"


class ApplicationProvider:
    """The provider for one route of an application. It implements the `Provider` protocol."""

    def __init__(self, settings: HttpSettings) -> None:
        self._settings = settings
        self._route = settings.http
        self._template = RequestTemplate(settings.http)
        headers = {name.lower(): value for name, value in settings.http.headers.items()}
        self._stated_content_type = headers.get("content-type")

    def path(self, base_path: str, route: str) -> str:
        """Return the path as it is, since each request has a `target` of its own."""
        return base_path

    def build_chat(self, request: ChatRequest) -> WireRequest:
        """Fill in the request for one item. Raise CannotFill if the item does not suit it."""
        values = {
            "prompt": request.prompt,
            "messages": request.messages,
            "vars": request.variables,
            "params": self._settings.extra_body | request.params,
        }
        body, content_type = self._encode(self._template.fill_body(values))
        return WireRequest(
            # The route is stored, and a stored run holds no address.
            route="application",
            method=self._route.method_to_send,
            target=self._template.fill_target(values),
            body=body,
            content_type=self._stated_content_type or content_type,
            is_chat=False,
            fields_to_store={},
            setting_names=(),
            droppable_names=(),
        )

    def new_reply(self, request: WireRequest) -> ApplicationReply:
        """Return an empty reply, to be filled from the response to `request`."""
        return ApplicationReply(self._route)

    def classify_error(
        self, request: WireRequest, status: int, error: Any, *, has_retry_hint: bool
    ) -> Fault:
        """Return the fault that the same error would be if a model's server had sent it."""
        return classify_error(status, error, settings=(), has_retry_hint=has_retry_hint)

    def adapt(self, request: WireRequest, fault: Fault) -> bool:
        """Return False, since the whole request is the user's choice."""
        return False

    def _encode(self, body: Any) -> tuple[bytes, str]:
        """Return the bytes of a body that has been filled in, and their content type."""
        stated_type = (self._stated_content_type or "").lower()
        if body is None:
            return b"", JSON_CONTENT_TYPE
        if isinstance(body, dict) and stated_type.startswith(_FORM):
            fields = {name: as_text(value) for name, value in body.items()}
            return urlencode(fields).encode(), _FORM
        if isinstance(body, str) and not stated_type.startswith(JSON_CONTENT_TYPE):
            return body.encode(), _TEXT
        return json.dumps(body).encode(), JSON_CONTENT_TYPE
