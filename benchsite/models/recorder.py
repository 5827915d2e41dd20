"""Turns what an endpoint sent into records that are safe to store."""

from base64 import b64decode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchsite.config.models import Price
from benchsite.files.media import blob_facts
from benchsite.models.base import ChatRequest
from benchsite.models.exchange import Received
from benchsite.models.faults import shortened
from benchsite.models.reply import whole_characters
from benchsite.records.item import message_text
from benchsite.records.outcome import Exchange, Fault, FaultKind, Outcome, Usage
from benchsite.records.redact import Redactor, without_folders

_LONG_PROMPT = 2000
_MOST_CHARACTERS_IN_A_TOKEN = 10


class Recorder:
    def __init__(
        self, secrets: Sequence[str], query: Iterable[str], host: str, price: Price | None
    ) -> None:
        # A query's value, such as a date, may also be a right answer, so answers lose only the secrets.
        self._redactor = Redactor([*secrets, *query], [host])
        self._answer_redactor = Redactor(secrets)
        self._price = price

    def exchange(self, route: str, fields: dict[str, Any], received: Received) -> Exchange:
        response = self._answer_redactor.data(whole_characters(received.reply.envelope))
        if "model" in response:
            response["model"] = without_folders(response["model"])
        if received.streamed:
            response["streamed"] = True
        if received.fault:
            response["error"] = self._clean(received.fault).message
        brief = {"model": without_folders(fields["model"])}
        if isinstance(tools := fields.get("tools"), list):  # the item has their schemas
            brief["tools"] = ", ".join(
                str(t.get("function", t).get("name")) for t in tools if isinstance(t, dict)
            )
        request = self._answer_redactor.data(fields | brief)
        return Exchange(route=route, request=request, status=received.status, response=response)

    def outcome(
        self, received: Received, exchanges: list[Exchange], content: Outcome | None
    ) -> Outcome:
        """`content` is what the reply held, if there was one worth keeping."""
        fault = received.fault and self._clean(received.fault)
        if content is None:
            return Outcome(fault=fault, http_status=received.status, exchanges=exchanges)
        return replace(
            content,
            fault=fault,
            http_status=received.status,
            latency_ms=_milliseconds(received.latency),
            ttft_ms=_milliseconds(received.first_token),
            first_call_ms=_milliseconds(received.first_call),
            usage=priced(content.usage, self._price),
            served_model=exchanges[-1].response.get("model"),
            backend=exchanges[-1].response.get("system_fingerprint"),
            exchanges=exchanges,
        )

    def _clean(self, fault: Fault) -> Fault:
        return replace(
            fault, message=shortened(self._redactor.diagnostic(whole_characters(fault.message)))
        )


def priced(usage: Usage, price: Price | None) -> Usage:
    if price is None or usage.input_tokens is None or usage.output_tokens is None:
        return usage
    cost = (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6
    return replace(usage, cost=round(cost, 12))


def chat_content(
    request: ChatRequest, fields: dict[str, Any], received: Received
) -> Outcome | None:
    fault, reply = received.fault, received.reply
    if fault and not (received.latency and fault.kind in (FaultKind.RUNAWAY, FaultKind.FILTERED)):
        return None
    data, usage = {}, reply.usage()
    with suppress(ValueError):
        data = {"audio": blob_facts(b"".join(map(b64decode, reply.audio)))} if reply.audio else {}
    return Outcome(
        turns=[reply.turn()], usage=usage, data=data, warnings=_doubts(request, fields, usage)
    )


def _milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000, 2)


def _doubts(request: ChatRequest, fields: dict[str, Any], usage: Usage) -> list[str]:
    """Signs that the server quietly did something other than what it was asked."""
    doubts = []
    cap_name = "max_tokens" if "max_tokens" in fields else "max_completion_tokens"
    cap = fields.get(cap_name)
    if isinstance(cap, int) and 0 < cap < (usage.output_tokens or 0):
        doubts.append(f"The server went past `{cap_name}`, so it may be ignoring that setting.")
    length = sum(len(message_text(message)) for message in request.messages)
    if (
        length > _LONG_PROMPT
        and usage.input_tokens
        and length > usage.input_tokens * _MOST_CHARACTERS_IN_A_TOKEN
    ):
        doubts.append(
            "The server counted far fewer tokens than the prompt holds, so it may have cut the prompt. "
            "Raise its context size."
        )
    return doubts
