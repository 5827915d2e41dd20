"""A chat server on loopback that answers "What is N + 1?" and takes almost no CPU.

It prints its port when it is ready. Two routes report on the chat requests that it has received:

- `GET /median-delay` returns the median number of milliseconds between a request's arrival and its
  reply, over the requests since the last such call.
- `GET /traffic` returns the fields of `Traffic` as JSON, counted since the last such call.

With `--rate-limit N`, it accepts at most N requests in any one second. It refuses the others at
once with HTTP 429, and gives no hint of how long to wait. A refused request does not count towards
the limit.

To stay cheap, it finds what it needs in a request with regular expressions, and builds its JSON
from templates.
"""

import argparse
import asyncio
import json
import re
import ssl
import statistics
import time
from collections import deque
from dataclasses import asdict, dataclass, field
from pathlib import Path

_QUESTION = re.compile(rb"What is (\d+) \+ 1")
_CONTENT_LENGTH_HEADER = re.compile(rb"\r\ncontent-length:\s*(\d+)", re.IGNORECASE)
_ASKS_FOR_STREAM = re.compile(rb'"stream"\s*:\s*true')

_USAGE = b'"usage":{"prompt_tokens":16,"completion_tokens":2,"total_tokens":18}'
_COMPLETION = b'{"id":"chatcmpl-1","object":"%s","created":1700000000,"model":"mock",%s}'
_MESSAGE_CHOICES = (
    b'"choices":[{"index":0,"message":{"role":"assistant","content":"%s"},"finish_reason":"stop"}]'
)
_DELTA_CHOICES = b'"choices":[{"index":0,"delta":{"content":"%s"},"finish_reason":null}]'
_FINAL_CHOICES = b'"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]'

_JSON_RESPONSE = (
    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
)
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)
_LAST_HTTP_CHUNK = b"0\r\n\r\n"
_REFUSAL_BODY = b'{"error":{"message":"Too many requests"}}'
_REFUSAL = (
    b"HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n%s" % (len(_REFUSAL_BODY), _REFUSAL_BODY)
)


@dataclass
class Traffic:
    """These are the counts of the chat requests that a server has received."""

    requests: int = 0
    """This includes the requests that were refused."""
    answers: int = 0
    peak_in_flight: int = 0
    """This is the largest number of accepted requests that were waiting for an answer at once."""


@dataclass
class Records:
    """This is what the server keeps track of, over all its connections."""

    traffic: Traffic = field(default_factory=Traffic)
    in_flight: int = 0
    actual_delays: list[float] = field(default_factory=list)


class RateLimit:
    """This accepts a fixed number of requests in any one second."""

    def __init__(self, requests_per_second: int) -> None:
        self._requests_per_second = requests_per_second
        self._accepted_times: deque[float] = deque()

    def try_accept(self, now: float) -> bool:
        """Count a request and return True, or return False if the last second is already full."""
        while self._accepted_times and self._accepted_times[0] <= now - 1:
            self._accepted_times.popleft()
        if len(self._accepted_times) >= self._requests_per_second:
            return False
        self._accepted_times.append(now)
        return True


def json_response(body: bytes) -> bytes:
    """Return an HTTP response with this body."""
    return _JSON_RESPONSE % (len(body), body)


def chat_response(request_body: bytes, padding: bytes) -> bytes:
    """Return the HTTP response that answers the request's last question, followed by `padding`."""
    number = int(_QUESTION.findall(request_body)[-1])
    answer = b"%d" % (number + 1)
    if _ASKS_FOR_STREAM.search(request_body):
        return _stream_response(answer, padding)
    choices = _MESSAGE_CHOICES % (answer + padding)
    return json_response(_COMPLETION % (b"chat.completion", choices + b"," + _USAGE))


def _stream_response(answer: bytes, padding: bytes) -> bytes:
    """Return a stream with one event for each digit, and one HTTP chunk for each event."""
    pieces = [bytes([digit]) for digit in answer]
    if padding:
        pieces.append(padding)
    chunk_fields = [_DELTA_CHOICES % piece for piece in pieces]
    chunk_fields.append(_FINAL_CHOICES + b"," + _USAGE)
    payloads = [_COMPLETION % (b"chat.completion.chunk", fields) for fields in chunk_fields]
    payloads.append(b"[DONE]")

    parts = [_STREAM_HEAD]
    for payload in payloads:
        event = b"data: %s\n\n" % payload
        parts.append(b"%x\r\n%s\r\n" % (len(event), event))
    parts.append(_LAST_HTTP_CHUNK)
    return b"".join(parts)


class Connection(asyncio.Protocol):
    """One client's connection. All the connections share one `rate_limit` and one `records`."""

    def __init__(
        self, delay_seconds: float, padding: bytes, rate_limit: RateLimit | None, records: Records
    ) -> None:
        self._delay_seconds = delay_seconds
        self._padding = padding
        self._rate_limit = rate_limit
        self._records = records
        self._buffer = b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        """Collect bytes until they make a whole request, and then answer it."""
        self._buffer += data
        head, blank_line, body = self._buffer.partition(b"\r\n\r\n")
        if not blank_line:
            return
        content_length = _CONTENT_LENGTH_HEADER.search(head)
        if content_length and len(body) < int(content_length[1]):
            return
        self._buffer = b""
        if head.startswith(b"GET /median-delay"):
            self._report_median_delay()
        elif head.startswith(b"GET /traffic"):
            self._report_traffic()
        else:
            self._answer(body)

    def _report_median_delay(self) -> None:
        milliseconds = statistics.median(self._records.actual_delays or [0]) * 1000
        self._transport.write(json_response(b"%f" % milliseconds))
        self._records.actual_delays.clear()

    def _report_traffic(self) -> None:
        body = json.dumps(asdict(self._records.traffic))
        self._transport.write(json_response(body.encode()))
        self._records.traffic = Traffic()

    def _answer(self, request_body: bytes) -> None:
        """Send the answer, at once or when the delay has passed, unless the rate is too high."""
        arrived_at = time.monotonic()
        traffic = self._records.traffic
        traffic.requests += 1
        if self._rate_limit and not self._rate_limit.try_accept(arrived_at):
            self._transport.write(_REFUSAL)
            return

        self._records.in_flight += 1
        traffic.peak_in_flight = max(traffic.peak_in_flight, self._records.in_flight)
        response = chat_response(request_body, self._padding)
        if self._delay_seconds:
            loop = asyncio.get_running_loop()
            loop.call_at(arrived_at + self._delay_seconds, self._send, response, arrived_at)
        else:
            self._send(response, arrived_at)

    def _send(self, response: bytes, arrived_at: float) -> None:
        self._records.actual_delays.append(time.monotonic() - arrived_at)
        self._records.in_flight -= 1
        self._records.traffic.answers += 1
        if not self._transport.is_closing():
            self._transport.write(response)


async def serve(
    delay_seconds: float,
    padding_bytes: int,
    requests_per_second: int | None,
    certificate: Path | None,
) -> None:
    """Listen on a free port, print it, and serve until the process is killed."""
    ssl_context = None
    if certificate:
        ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        ssl_context.load_cert_chain(certificate)
    padding = b" " * padding_bytes
    rate_limit = RateLimit(requests_per_second) if requests_per_second else None
    records = Records()
    server = await asyncio.get_running_loop().create_server(
        lambda: Connection(delay_seconds, padding, rate_limit, records),
        host="127.0.0.1",
        port=0,
        backlog=4096,
        ssl=ssl_context,
    )
    _, port = server.sockets[0].getsockname()
    print(port, flush=True)
    await server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=0, help="seconds to wait before each reply")
    parser.add_argument("--padding", type=int, default=0, help="spaces to add to each answer")
    parser.add_argument("--rate-limit", type=int, help="requests to accept in any one second")
    parser.add_argument("--certificate", type=Path, help="serve TLS with this key and certificate")
    options = parser.parse_args()
    asyncio.run(serve(options.delay, options.padding, options.rate_limit, options.certificate))


if __name__ == "__main__":
    main()
