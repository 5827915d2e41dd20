"""An OpenAI-compatible server: what is sent to it, and when to try again."""

import json
import os
import random
import time
from collections.abc import Sequence
from typing import Any

import httpx

from benchsite import __version__
from benchsite.config import EndpointSettings
from benchsite.errors import UserError
from benchsite.models.base import ChatRequest, lacks
from benchsite.models.connections import Connections
from benchsite.models.exchange import Received, exchange
from benchsite.models.recorder import Recorder
from benchsite.records.outcome import Exchange, Fault, FaultKind, Outcome

_ROUTE = "/chat/completions"
_ASK_FOR_USAGE = {"include_usage": True}
_WORTH_RETRYING = {
    FaultKind.NETWORK,
    FaultKind.TIMEOUT,
    FaultKind.SERVER,
    FaultKind.RATE_LIMIT,
    FaultKind.BAD_REPLY,
    FaultKind.UNREACHABLE,
}
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0


class Endpoint:
    def __init__(self, name: str, settings: EndpointSettings) -> None:
        if lacking := lacks(settings):
            raise UserError(f'model "{name}": {lacking}')
        self._id = settings.model or name
        self._settings = settings
        key = os.environ[settings.api_key_env].strip() if settings.api_key_env else ""
        try:
            base = httpx.URL(settings.base_url)
            path = base.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE
            self._url = base.copy_with(path=path).copy_merge_params(settings.query)
            self._connections = Connections(self._url)
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise UserError(
                f'model "{name}": {error}. Check `base_url`, and the proxy and SSL_CERT variables.'
            ) from None
        self._headers = {"Content-Type": "application/json", "User-Agent": f"benchsite/{__version__}"}
        if key:
            bearer = settings.api_key_header.lower() == "authorization"
            self._headers[settings.api_key_header] = f"Bearer {key}" if bearer else key
        self.secrets: Sequence[str] = [key]
        self._recorder = Recorder(key, self._url, settings.price)
        self._paused_until = 0.0
        self._has_answered = False
        self._ask_for_usage = True
        self._renamed_cap = False

    def chat(self, request: ChatRequest) -> Outcome:
        exchanges: list[Exchange] = []
        retries = 0
        while True:
            self._wait_out_pause()
            fields = self._fields(request)
            received = self._send(request, fields)
            exchanges.append(self._recorder.exchange(_ROUTE, fields, received))
            if received.fault is None or self._connections.closed.is_set():
                break
            if self._adapt(received.fault, fields):
                continue
            wait = self._wait_before_retry(received, retries)
            if wait is None or self._connections.closed.wait(wait):
                break
            retries += 1
        return self._recorder.outcome(request, fields, received, exchanges)

    def advice(self, fault: Fault) -> str:
        address = self._url.copy_with(query=None, userinfo=b"")
        variable = self._settings.api_key_env
        versioned = "" if "/v1" in self._url.path else " It usually ends in /v1."
        match fault.kind:
            case FaultKind.AUTH if variable:
                return f"Check the key in {variable}."
            case FaultKind.AUTH:
                return "No key was sent. Name its variable with `api_key_env:` or --api-key-env."
            case FaultKind.BILLING:
                return "Add credit to the account, or raise its limit."
            case FaultKind.UNKNOWN_MODEL:
                return f'The id sent was "{self._id}". Set `model:` to one that the server has.'
            case FaultKind.BAD_SETTING if fault.setting == "stream":
                return "Set `stream: false` for this model, or pass --no-stream."
            case FaultKind.BAD_SETTING if fault.setting in self._settings.extra_body:
                return f"Change or remove `{fault.setting}` in the model's `extra_body`."
            case FaultKind.BAD_SETTING:
                return (
                    f"Change `{fault.setting}`, or leave it out with --param {fault.setting}=null "
                    f"or `{fault.setting}: null` in the model's `params`."
                )
            case FaultKind.NO_ROUTE | FaultKind.BAD_REPLY:
                return f"The request went to {address}. Check `base_url`.{versioned}"
            case FaultKind.UNREACHABLE if "CERTIFICATE" in fault.message:
                return f"If {address} has a private certificate authority, name its file in SSL_CERT_FILE."
            case FaultKind.UNREACHABLE:
                return f"Start the server at {address}, or correct `base_url`."
            case FaultKind.RATE_LIMIT:
                return "Wait for the limit to reset, or lower --concurrency."
            case FaultKind.TIMEOUT:
                return f"Check the server at {address}. If it is only slow, raise --timeout."
            case _:
                return f"Check the server at {address}, and its log."

    def close(self) -> None:
        self._connections.close()

    def _fields(self, request: ChatRequest) -> dict[str, Any]:
        fields: dict[str, Any] = {"model": self._id, "stream": self._settings.stream}
        if self._settings.stream and self._ask_for_usage:
            fields["stream_options"] = _ASK_FOR_USAGE
        fields |= self._settings.extra_body | request.params | ({"tools": list(request.tools)} if request.tools else {})
        if self._renamed_cap and "max_tokens" in fields:
            fields.setdefault("max_completion_tokens", fields.pop("max_tokens"))
        return {name: value for name, value in fields.items() if value is not None}

    def _send(self, request: ChatRequest, fields: dict[str, Any]) -> Received:
        if self._connections.closed.is_set():
            return Received(fault=Fault(FaultKind.NETWORK, "the run was stopped"))
        received = exchange(
            self._connections.mine(),
            self._url,
            self._headers,
            json.dumps({**fields, "messages": request.messages}).encode(),
            timeout=self._settings.timeout,
            settings=[name for name in fields if name != "model" and (name != "stream" or fields[name])],
        )
        if received.found_closed:  # the next try opens a new connection, so this cannot happen twice
            return self._send(request, fields)
        if received.status is not None:
            self._has_answered = True
        return received

    def _adapt(self, fault: Fault, fields: dict[str, Any]) -> bool:
        """Changes how a thing is asked for, if that was refused. What the user set is never dropped."""
        if fault.setting == "stream_options" and fields["stream_options"] is _ASK_FOR_USAGE:
            self._ask_for_usage = False
            return True
        # `max_tokens` goes first because refusing it is loud, while some servers ignore the new name.
        if fault.setting == "max_tokens" and "max_completion_tokens" in fault.message:
            self._renamed_cap = True
            return True
        return False

    def _wait_before_retry(self, received: Received, retries: int) -> float | None:
        assert received.fault
        kind, allowed = received.fault.kind, self._settings.retries
        if kind is FaultKind.UNREACHABLE and not self._has_answered:
            allowed = 0 if "timed out" in received.fault.message else min(allowed, 1)
        elif kind is FaultKind.TIMEOUT:
            allowed = min(allowed, 1)
        retry = kind in _WORTH_RETRYING if received.should_retry is None else received.should_retry
        if retry and received.wait is not None:
            self._paused_until = max(self._paused_until, time.monotonic() + received.wait)
        if not retry or retries >= allowed:
            return None
        if received.wait is not None:
            return 0.0
        return min(_FIRST_BACKOFF * 2.0**retries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)

    def _wait_out_pause(self) -> None:
        """A hint holds back every thread, not only the one that was told."""
        while (left := self._paused_until - time.monotonic()) > 0:
            if self._connections.closed.wait(left + random.uniform(0, min(left / 10, 1))):
                return
