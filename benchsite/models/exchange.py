"""Makes one try of a request: sends it, reads and times the reply, and names any fault.

This is where a provider (which knows the protocol) meets a connection (which carries the bytes).
A *fault* is the reason why a request gave no answer. Retrying is left to the caller.
"""

import json
from dataclasses import dataclass

from benchsite.models.json_text import BYTE_ORDER_MARK, parse_json
from benchsite.models.providers.base import Provider, Reply, WireRequest
from benchsite.models.providers.sse import Event, EventParser
from benchsite.models.transport.connection import Connection
from benchsite.models.transport.errors import ConnectFailure, ReplyTooLarge, Unreachable
from benchsite.models.transport.hints import should_retry_hint, wait_hint
from benchsite.models.transport.messages import MAX_REPLY_MEGABYTES, RequestHead, Response
from benchsite.records.outcome import Fault, FaultKind

# Once the answer has ended, the token counts may still follow.
_SECONDS_TO_WAIT_FOR_USAGE = 3.0
# Once the stream has ended, waiting for the response to end lets the connection be used again.
_SECONDS_TO_WAIT_FOR_RESPONSE_END = 0.5
# A model whose latest token is older than this is no longer generating.
_MAX_SILENCE_SECONDS = 15.0
# Redirects are not followed, so they count as errors.
_LOWEST_ERROR_STATUS = 300


@dataclass(slots=True)
class TryResult:
    """What came of one try. Times are in seconds from when the request began to go out."""

    reply: Reply
    fault: Fault | None = None
    status: int | None = None
    streamed: bool = False

    content: bytes = b""
    """This is the body of a reply from a route other than chat."""
    content_type: str = ""

    first_token_time: float | None = None
    first_tool_call_time: float | None = None
    last_token_time: float | None = None
    latency: float | None = None
    """This is the time at which the answer ended."""

    connect_failure: ConnectFailure | None = None
    """This says why there was no connection, if that is what went wrong."""
    wait_hint: float | None = None
    """The server asked for a wait of this many seconds before the next request."""
    should_retry_hint: bool | None = None
    """The server said outright whether to retry."""


def try_request(
    connection: Connection,
    provider: Provider,
    head: RequestHead,
    request: WireRequest,
    timeout: float,
) -> TryResult:
    """Send the request and read its reply, within `timeout` seconds. A fault is never raised."""
    result = TryResult(provider.new_reply(request))
    network_error: OSError | None = None
    try:
        with connection.send(head, request.body, timeout) as response:
            result.status = response.status
            body_text = _read_response(connection, response, request, result)
            if response.status >= _LOWEST_ERROR_STATUS or result.reply.error is not None:
                _record_server_error(provider, request, response, body_text, result)
                return result
    except Unreachable as error:
        result.fault = Fault(FaultKind.UNREACHABLE, str(error) or "timed out while connecting")
        result.connect_failure = error.cause
        return result
    except OSError as error:
        network_error = error

    if result.reply.answer_ended:
        # A failure after the end of the answer loses at most the token counts.
        result.fault = result.reply.fault()
        return result
    result.fault = _unfinished_reply_fault(result, network_error, connection.timed_out, timeout)
    if result.fault.kind is FaultKind.RUNAWAY:
        result.latency = connection.seconds_since_sent()
    return result


def _read_response(
    connection: Connection, response: Response, request: WireRequest, result: TryResult
) -> str:
    """Read the body into `result`. Return its text, or "" for a stream or a non-chat reply."""
    if response.status >= _LOWEST_ERROR_STATUS:
        return b"".join(response.chunks()).decode(errors="replace")
    if not request.is_chat:
        _read_non_chat_body(connection, response, result)
        return ""
    # A server may answer a request for a stream with plain JSON, so go by what it says it sent.
    if "event-stream" in response.headers.get("content-type", ""):
        _read_stream(connection, response, result)
        return ""
    return _read_chat_body(connection, response, result)


def _read_non_chat_body(connection: Connection, response: Response, result: TryResult) -> None:
    """Keep the body for the caller to read, and let the provider look in it for an error."""
    result.content = b"".join(response.chunks())
    result.content_type = response.headers.get("content-type", "")
    if not connection.timed_out:
        result.latency = connection.seconds_since_sent()
        result.reply.add_non_chat_body(result.content)


def _read_chat_body(connection: Connection, response: Response, result: TryResult) -> str:
    """Read a chat reply that is not labelled as a stream, and return its text."""
    body = b"".join(response.chunks())
    text = body.decode(errors="replace")
    if connection.timed_out:
        return text
    result.latency = connection.seconds_since_sent()
    # Some servers send a stream under another content type.
    if text.lstrip(BYTE_ORDER_MARK + "\r\n").startswith(("data:", "event:", ":")):
        parser = EventParser()
        for event in parser.feed(body) + parser.finish():
            result.reply.add_event(event)
    else:
        result.reply.add_body(text)
    return text


def _read_stream(connection: Connection, response: Response, result: TryResult) -> None:
    """Read a streamed chat reply as it arrives, until it ends or reports an error."""
    result.streamed = True
    parser = EventParser()
    for chunk in response.chunks():
        _add_events(connection, parser.feed(chunk), result)
        if result.reply.error is not None:
            return
    _add_events(connection, parser.finish(), result)


def _add_events(connection: Connection, events: list[Event], result: TryResult) -> None:
    """Add events that arrived together to the reply, and update the timings and the deadline."""
    if not events:
        return
    now = connection.seconds_since_sent()
    reply = result.reply
    earlier_output_count = reply.output_chunk_count
    answer_had_ended = reply.answer_ended
    stream_had_ended = reply.stream_ended
    for event in events:
        reply.add_event(event)

    has_new_output = reply.output_chunk_count > earlier_output_count
    if has_new_output:
        result.last_token_time = now
        if result.first_token_time is None:
            result.first_token_time = now
        if result.first_tool_call_time is None and reply.has_tool_calls:
            result.first_tool_call_time = now

    # Some servers send more output after saying that the answer has ended. That counts too.
    answer_just_ended = reply.answer_ended and not answer_had_ended
    if answer_just_ended or (reply.answer_ended and has_new_output):
        result.latency = now

    # Some servers hold the response open after the answer, so do not wait out the whole time-out.
    if reply.stream_ended and not stream_had_ended:
        connection.reset_deadline(_SECONDS_TO_WAIT_FOR_RESPONSE_END)
    elif answer_just_ended:
        connection.reset_deadline(_SECONDS_TO_WAIT_FOR_USAGE)


def _record_server_error(
    provider: Provider, request: WireRequest, response: Response, body_text: str, result: TryResult
) -> None:
    """Set the fault, and the server's hints about retrying, from an error that the server sent."""
    error = result.reply.error
    if error is None:
        try:
            error = parse_json(body_text)
        except ValueError:
            error = body_text or response.reason
    elif not body_text:
        body_text = json.dumps(error)  # An error in a stream may name a time to wait too.
    result.wait_hint = wait_hint(response.status, response.headers, body_text)
    result.should_retry_hint = should_retry_hint(response.headers)
    result.fault = provider.classify_error(
        request, response.status, error, has_retry_hint=result.wait_hint is not None
    )


def _unfinished_reply_fault(
    result: TryResult, network_error: OSError | None, timed_out: bool, timeout: float
) -> Fault:
    """Return the fault for a reply that stopped before its answer ended.

    A *runaway* is a model that would not stop generating. It is scored as a failure of the model,
    whereas the other faults here are not scored.
    """
    if isinstance(network_error, ReplyTooLarge):
        kind = FaultKind.RUNAWAY if result.reply.output_chunk_count else FaultKind.BAD_REPLY
        return Fault(kind, f"the reply passed {MAX_REPLY_MEGABYTES} MB")
    if timed_out and _was_still_generating(result, timeout):
        return Fault(FaultKind.RUNAWAY, f"still generating after {timeout:g} s")
    if timed_out:
        return Fault(FaultKind.TIMEOUT, f"no complete reply within {timeout:g} s")
    if network_error:
        return Fault(FaultKind.NETWORK, str(network_error) or type(network_error).__name__)
    return Fault(FaultKind.NETWORK, "the stream ended before the answer did")


def _was_still_generating(result: TryResult, timeout: float) -> bool:
    """Return True if the model had over half of the time, and was still producing tokens.

    A model is not to blame for time that the request spent in a queue, or for a stalled server.
    """
    if result.first_token_time is None or result.last_token_time is None:
        return False
    began_early = result.first_token_time < timeout / 2
    silence = timeout - result.last_token_time
    return began_early and silence < min(_MAX_SILENCE_SECONDS, timeout / 2)
