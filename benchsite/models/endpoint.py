"""An OpenAI-compatible server: what is sent to it, and when to try again."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urljoin, urlsplit

from benchsite import __version__
from benchsite.config.models import EndpointSettings
from benchsite.errors import UserError
from benchsite.files.values import as_text
from benchsite.models.advice import advise
from benchsite.models.base import CHAT, BadMedia, Body, ChatRequest, RouteRequest
from benchsite.models.connections import MAX_REPLY_BYTES, Connections, request_head
from benchsite.models.exchange import Received, exchange
from benchsite.models.pacing import Pacer, backoff
from benchsite.models.recorder import Recorder, chat_content
from benchsite.models.route import Route
from benchsite.records.outcome import Exchange, Fault, FaultKind, Outcome

PASSING = {
    FaultKind.NETWORK,
    FaultKind.TIMEOUT,
    FaultKind.SERVER,
    FaultKind.RATE_LIMIT,
    FaultKind.BAD_REPLY,
    FaultKind.UNREACHABLE,
}
"""Faults that are worth another try."""

_ASK_FOR_USAGE = {"stream_options": {"include_usage": True}}
_Fields = dict[str, Any]


class Endpoint:
    def __init__(self, name: str, settings: EndpointSettings, pacer: Pacer, folder: Path) -> None:
        self._id = settings.model or name
        self._settings = settings
        self._pacer = pacer
        values = {variable: os.environ[variable].strip() for variable in settings.variables}
        query = settings.query | {
            key: values[variable] for key, variable in settings.query_env.items()
        }
        try:
            base = urlsplit(settings.base_url)
            query = dict(parse_qsl(base.query, keep_blank_values=True)) | query
            self._base = base._replace(query=urlencode(query), fragment="")
            self._way = Route(
                self._base, settings.proxy, folder / settings.ca_file if settings.ca_file else None
            )
        except (ValueError, OSError) as error:
            raise UserError(
                f'model "{name}": {error}. Check `base_url`, `proxy`, `ca_file` and the variables for those.'
            ) from None
        self._connections = Connections(self._way)
        self._headers = {
            **self._way.headers,
            "User-Agent": f"benchsite/{__version__}",
            **settings.headers,
        }
        self._headers |= {
            header: values[variable] for header, variable in settings.headers_env.items()
        }
        if key := values.get(settings.api_key_env or ""):
            bearer = settings.api_key_header.lower() == "authorization"
            self._headers[settings.api_key_header] = f"Bearer {key}" if bearer else key
        # A version in a query is no secret, and may well be in an answer.
        public = {variable for name, variable in settings.query_env.items() if "version" in name}
        self.secrets: Sequence[str] = [
            value.removeprefix("Bearer ") for v, value in values.items() if v not in public
        ]
        self._recorder = Recorder(self.secrets, query.values(), str(base.hostname), settings.price)
        self._head = lru_cache(maxsize=16)(self._make_head)
        self._route = CHAT
        self._has_answered = False
        self._refused: set[str] = set()
        self._renamed_cap = False

    def chat(self, request: ChatRequest) -> Outcome:
        stream = self._settings.stream if request.stream is None else request.stream
        given = {"stream": stream} | self._settings.extra_body | request.params
        given |= {"tools": list(request.tools)} if request.tools else {}

        def attempt(fields: _Fields) -> tuple[Received, Outcome | None]:
            body = json.dumps({**fields, "messages": request.messages}).encode()
            received = self._send(CHAT, fields, body, "application/json", request.timeout)
            return received, chat_content(request, fields, received)

        return self._with_retries(CHAT, given, _ASK_FOR_USAGE if stream else {}, attempt)

    def post(self, request: RouteRequest) -> Outcome:
        given = (self._settings.extra_body if request.generates_text else {}) | request.fields

        def attempt(fields: _Fields) -> tuple[Received, Outcome | None]:
            received = self._send(
                request.route, fields, *_encoded(fields, request.files), request.timeout
            )
            return received, None if received.fault else self._read(request, received)

        return self._with_retries(request.route, given, request.preferred, attempt)

    def advice(self, fault: Fault) -> str:
        return advise(fault, self._settings, self._id, self._url(self._route))

    def close(self) -> None:
        self._connections.close()

    def _url(self, route: str) -> SplitResult:
        return self._base._replace(path=self._base.path.rstrip("/").removesuffix(CHAT) + route)

    def _make_head(self, route: str, content_type: str) -> bytes:
        return request_head(
            self._way.target(self._url(route)), self._headers | {"Content-Type": content_type}
        )

    def _with_retries(
        self,
        route: str,
        given: _Fields,
        preferred: _Fields,
        attempt: Callable[[_Fields], tuple[Received, Outcome | None]],
    ) -> Outcome:
        exchanges: list[Exchange] = []
        retries, closed = 0, self._connections.closed
        while True:
            self._pacer.wait(closed)
            fields = self._fields(given, preferred)
            received, content = attempt(fields)
            exchanges.append(self._recorder.exchange(route, fields, received))
            if received.fault is None or closed.is_set():
                break
            self._route = route
            if self._adapt(received.fault, preferred.keys() - given.keys()):
                continue
            wait = self._wait_before_retry(received, retries)
            if wait is None or closed.wait(wait):
                break
            retries += 1
        return self._recorder.outcome(received, exchanges, content)

    def _fields(self, given: _Fields, preferred: _Fields) -> _Fields:
        fields = (
            {"model": self._id}
            | {k: v for k, v in preferred.items() if k not in self._refused}
            | given
        )
        if self._renamed_cap and "max_tokens" in fields:
            fields.setdefault("max_completion_tokens", fields.pop("max_tokens"))
        return {name: value for name, value in fields.items() if value is not None}

    def _send(
        self, route: str, fields: _Fields, body: bytes, content_type: str, timeout: float | None
    ) -> Received:
        if self._connections.closed.is_set():
            return Received(fault=Fault(FaultKind.NETWORK, "the run was stopped"))
        received = exchange(
            self._connections.mine(),
            self._head(route, content_type),
            body,
            timeout=timeout or self._settings.timeout,
            settings=[
                n
                for n in fields
                if n not in ("model", "input", "prompt") and (n != "stream" or fields[n])
            ],
            chat=route == CHAT,
        )
        if (
            received.found_closed
        ):  # the next try opens a new connection, so this cannot happen twice
            return self._send(route, fields, body, content_type, timeout)
        if received.status is not None:
            self._has_answered = True
        return received

    def _read(self, request: RouteRequest, received: Received) -> Outcome | None:
        """Sets the fault, if the reply is not what was asked for."""
        try:
            content = request.read(Body(received.content, received.content_type, self._fetch))
        except BadMedia as error:
            received.fault, content = Fault(FaultKind.BAD_MEDIA, str(error)), Outcome()
        except (ValueError, LookupError, TypeError, AttributeError):
            opening = " ".join(received.content[:200].decode(errors="replace").split())
            received.fault = Fault(
                FaultKind.BAD_REPLY, f"the reply is not in this route's form: {opening}"
            )
            return None
        except OSError as error:
            received.fault = Fault(
                FaultKind.NETWORK, f"what the reply points to cannot be had: {error}"
            )
            return None
        usage = received.reply.usage()
        # A route that makes no text has no output tokens, which is not the same as not counting them.
        unwritten = usage.input_tokens and usage.output_tokens is None and not content.turns
        return replace(content, usage=replace(usage, output_tokens=0) if unwritten else usage)

    def _fetch(self, address: str) -> bytes:
        url = urlsplit(urljoin(self._base.geturl(), address))
        if url.scheme != "https" and url.hostname != self._base.hostname:
            raise OSError("it is plain HTTP on another host")
        way = self._way if url.hostname == self._base.hostname else Route(url, self._settings.proxy)
        return way.fetch(url.geturl(), MAX_REPLY_BYTES, self._settings.timeout)

    def _adapt(self, fault: Fault, own: set[str]) -> bool:
        """Changes how a thing is asked for, if that was refused. What the user set is never dropped."""
        if fault.setting and fault.setting in own:
            self._refused.add(fault.setting)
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
        retry = kind in PASSING if received.should_retry is None else received.should_retry
        if retry and received.wait is not None:
            self._pacer.pause(received.wait)
        if not retry or retries >= allowed:
            return None
        return backoff(retries) if received.wait is None else 0.0


def _encoded(fields: _Fields, files: Mapping[str, tuple[str, bytes, str]]) -> tuple[bytes, str]:
    """A body and its type."""
    if not files:
        return json.dumps(fields, separators=(",", ":")).encode(), "application/json"
    import httpx

    form = httpx.Request(
        "POST", "/", data={name: as_text(value) for name, value in fields.items()}, files=files
    )
    return form.read(), form.headers["Content-Type"]
