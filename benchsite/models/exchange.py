"""One request and what came of it. Retrying is the caller's business."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from benchsite.models.connections import (
    MAX_REPLY_BYTES,
    Connection,
    Response,
    TooLarge,
    Unreachable,
)
from benchsite.models.faults import classify
from benchsite.models.hints import retry_hint
from benchsite.models.reply import Reply, parse_json
from benchsite.models.sse import Event, EventParser
from benchsite.records.outcome import Fault, FaultKind

_AFTER_DONE = 0.5
"""Seconds to wait for the stream to close, which lets the connection be used again."""
_AFTER_FINISH = 3.0
"""Seconds to wait for the usage that may follow the finish reason."""
_STILL_GENERATING = 15.0
"""A model whose last token is more seconds old than this has gone silent."""


@dataclass
class Received:
    reply: Reply = field(default_factory=Reply)
    fault: Fault | None = None
    status: int | None = None
    streamed: bool = False
    content: bytes = b""
    """For a route other than chat, as is its type."""
    content_type: str = ""
    wait: float | None = None
    """The server's hint, in seconds."""
    should_retry: bool | None = None
    found_closed: bool = False
    """The server had closed a kept connection. It may do so at any time, so that is no fault of its own."""
    first_token: float | None = None
    """Seconds after the request was sent, as are the next three."""
    first_call: float | None = None
    last_token: float | None = None
    latency: float | None = None


def exchange(
    connection: Connection,
    head: bytes,
    body: bytes,
    *,
    timeout: float,
    settings: Collection[str],
    chat: bool = True,
) -> Received:
    received = Received()
    reply = received.reply
    broken: Exception | None = None
    try:
        with connection.post(head, body, timeout) as response:
            received.status = response.status
            text = (_read if chat or response.status >= 300 else _read_other)(
                connection, response, received
            )
            if response.status >= 300 or reply.error is not None:
                _read_error(response, text, received, settings)
                return received
    except Unreachable as error:
        received.fault = Fault(FaultKind.UNREACHABLE, str(error) or "timed out while connecting")
        return received
    except OSError as error:
        broken = error
    received.fault = _fault_of(received, broken, timeout, expired=connection.expired)
    received.found_closed = (
        received.status is None
        and connection.reused
        and not (connection.expired or isinstance(broken, TooLarge))
    )
    if received.fault and received.fault.kind is FaultKind.RUNAWAY:
        received.latency = time.perf_counter() - connection.sent_at
    return received


def _read_other(connection: Connection, response: Response, received: Received) -> str:
    """Keeps the body for the task to read, unless it is an error under a 200."""
    received.content, received.content_type = (
        b"".join(response.chunks()),
        response.headers.get("content-type", ""),
    )
    if not connection.expired:
        received.latency = time.perf_counter() - connection.sent_at
        received.reply.add_other(received.content)
    return ""


def _read(connection: Connection, response: Response, received: Received) -> str:
    """Folds a successful response into the reply. Returns the body, unless it was a stream."""
    # A server may answer `stream: true` with JSON, so go by what it says that it sent.
    streamed = response.status < 300 and "event-stream" in response.headers.get("content-type", "")
    reply, parser, received.streamed = received.reply, EventParser(), streamed
    chunks = []
    for chunk in response.chunks():
        if not streamed:
            chunks.append(chunk)
            continue
        _fold(connection, parser.feed(chunk), received)
        if reply.error is not None:
            return ""
    if streamed:
        _fold(connection, parser.finish(), received)
        return ""
    body = b"".join(chunks)
    text = body.decode(errors="replace")
    if response.status < 300 and not connection.expired:
        received.latency = time.perf_counter() - connection.sent_at
        if text.lstrip("\ufeff\r\n").startswith(
            ("data:", "event:", ":")
        ):  # a stream under another type
            for event in parser.feed(body) + parser.finish():
                reply.add_event(event)
        else:
            reply.add_body(text)
    return text


def _fold(connection: Connection, events: list[Event], received: Received) -> None:
    reply = received.reply
    now = time.perf_counter() - connection.sent_at
    pieces, ended, done = reply.pieces, reply.ended, reply.done
    for event in events:
        reply.add_event(event)
    if generated := reply.pieces > pieces:
        received.last_token = now
        if received.first_token is None:
            received.first_token = now
        if received.first_call is None and reply.has_calls:
            received.first_call = now
    if reply.ended and (generated or not ended):
        received.latency = now
    if reply.done != done or reply.ended != ended:
        connection.allow(_AFTER_DONE if reply.done else _AFTER_FINISH)


def _read_error(
    response: Response, text: str, received: Received, settings: Collection[str]
) -> None:
    body = received.reply.error
    if body is None:
        try:
            body = parse_json(text)
        except ValueError:
            body = text or response.reason
    received.wait = retry_hint(response.status, response.headers, text)
    received.should_retry = {"true": True, "false": False}.get(
        response.headers.get("x-should-retry", "")
    )
    received.fault = classify(
        response.status, body, settings=settings, has_retry_hint=received.wait is not None
    )


def _fault_of(
    received: Received, broken: Exception | None, timeout: float, *, expired: bool
) -> Fault | None:
    reply = received.reply
    if reply.ended:
        if reply.malformed is not None:
            return Fault(
                FaultKind.BAD_REPLY, f"the reply is not JSON: {' '.join(reply.malformed.split())}"
            )
        if reply.finish_reason == "content_filter" or reply.refusal:
            return Fault(
                FaultKind.FILTERED,
                reply.refusal or "the server's content filter stopped the answer",
            )
        if not reply.has_message and reply.finish_reason is None:
            return Fault(FaultKind.BAD_REPLY, "the reply has no choices")
        return None
    if isinstance(broken, TooLarge):
        kind = FaultKind.RUNAWAY if reply.pieces else FaultKind.BAD_REPLY
        return Fault(kind, f"the reply passed {MAX_REPLY_BYTES // 2**20} MB")
    if expired:
        if _was_generating(received, timeout):
            return Fault(FaultKind.RUNAWAY, f"still generating after {timeout:g} s")
        return Fault(FaultKind.TIMEOUT, f"no complete reply within {timeout:g} s")
    if broken:
        return Fault(FaultKind.NETWORK, str(broken) or type(broken).__name__)
    return Fault(FaultKind.NETWORK, "the stream ended before the answer did")


def _was_generating(received: Received, timeout: float) -> bool:
    """The model's doing only if it had most of the time, and had not gone silent: a queue is not its fault."""
    if received.first_token is None or received.last_token is None:
        return False
    silence = timeout - received.last_token
    return received.first_token < timeout / 2 and silence < min(_STILL_GENERATING, timeout / 2)
