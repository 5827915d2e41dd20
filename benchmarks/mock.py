"""A chat endpoint that adds, on loopback, and costs next to nothing. It prints its port.

python -m benchmarks.mock DELAY PADDING

`GET /held` gives the median milliseconds for which it held the requests since the last such call.
"""

import asyncio
import re
import statistics
import sys
import time

_SUM = re.compile(rb"What is (\d+) \+ 1")
_LENGTH = re.compile(rb"\r\ncontent-length:\s*(\d+)", re.IGNORECASE)
_STREAM = re.compile(rb'"stream"\s*:\s*true')
_USAGE = b'"usage":{"prompt_tokens":16,"completion_tokens":2,"total_tokens":18}'
_ENVELOPE = (
    b'{"id":"chatcmpl-1","object":"chat.completion%s","created":1700000000,"model":"mock",%s}'
)


def whole(body: bytes) -> bytes:
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )


def reply(request: bytes, padding: bytes) -> bytes:
    """A stream has an event for each digit."""
    answer = b"%d" % (int(_SUM.findall(request)[-1]) + 1)
    if not _STREAM.search(request):
        message = b'"message":{"role":"assistant","content":"%s"}' % (answer + padding)
        return whole(
            _ENVELOPE
            % (b"", b'"choices":[{"index":0,%s,"finish_reason":"stop"}],%s' % (message, _USAGE))
        )
    pieces = filter(None, [*(b"%c" % digit for digit in answer), padding])
    deltas = [
        b'"choices":[{"index":0,"delta":{"content":"%s"},"finish_reason":null}]' % piece
        for piece in pieces
    ]
    deltas.append(b'"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],' + _USAGE)
    events = [
        b"data: %s\n\n" % data
        for data in (*(_ENVELOPE % (b".chunk", delta) for delta in deltas), b"[DONE]")
    ]
    head = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    return head + b"".join(b"%x\r\n%s\r\n" % (len(event), event) for event in (*events, b""))


class Connection(asyncio.Protocol):
    def __init__(self, delay: float, padding: bytes, held: list[float]) -> None:
        self._delay, self._padding, self._held = delay, padding, held
        self._buffer = b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        head, blank, body = self._buffer.partition(b"\r\n\r\n")
        if not blank or ((length := _LENGTH.search(head)) and len(body) < int(length[1])):
            return
        self._buffer, came = b"", time.monotonic()
        if head.startswith(b"GET /held"):
            self._transport.write(whole(b"%f" % (statistics.median(self._held or [0]) * 1000)))
            self._held.clear()
        elif self._delay:
            asyncio.get_running_loop().call_at(
                came + self._delay, self._send, reply(body, self._padding), came
            )
        else:
            self._send(reply(body, self._padding), came)

    def _send(self, response: bytes, came: float) -> None:
        self._held.append(time.monotonic() - came)
        if not self._transport.is_closing():
            self._transport.write(response)


async def serve(delay: float, padding: int) -> None:
    held, spaces = [], b" " * padding
    loop = asyncio.get_running_loop()
    server = await loop.create_server(
        lambda: Connection(delay, spaces, held), "127.0.0.1", 0, backlog=4096
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]), int(sys.argv[2])))
