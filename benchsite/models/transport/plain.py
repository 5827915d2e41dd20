"""A lean connection for plain HTTP straight to a server, with no TLS and no proxy.

A server on the same machine or network can answer thousands of requests a second. The time that a
client takes to get to each reply is then reported as the model's latency. So this module writes to
a socket itself and parses with llhttp (through httptools), which takes far less CPU than httpx.
"""

import socket
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import SplitResult

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from benchsite.models.transport.connection import MAX_CONNECT_SECONDS, Connection
from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.errors import ConnectFailure, ReplyTooLarge, Unreachable
from benchsite.models.transport.messages import MAX_RAW_REPLY_BYTES, RequestHead, Response

_DEFAULT_PORT = 80
_READ_SIZE_BYTES = 65_536
_MAX_HEADER_BYTES = 2**20
# A lower status, such as "100 Continue", is only a notice that the real response will follow.
_LOWEST_FINAL_STATUS = 200


class PlainConnection(Connection):
    """One thread's socket to a server that speaks plain HTTP."""

    def __init__(self, watchdog: Watchdog) -> None:
        super().__init__(watchdog)
        self._socket: socket.socket | None = None

    def _send_once(self, head: RequestHead, body: bytes, timeout: float) -> Response:
        """Connect if there is no open socket, write the request and read the response's headers."""
        reused = self._socket is not None
        if self._socket is None:
            self._socket = _connect(head.url, min(MAX_CONNECT_SECONDS, timeout))
        self._start_clock(self._socket, timeout, reused=reused)
        request = b"%sContent-Length: %d\r\n\r\n%s" % (_encode_head(head), len(body), body)
        # A server may refuse a request and hang up before it has read all of it. Its response can
        # still be read, and says more than the error from writing does.
        with suppress(OSError):
            self._socket.sendall(request)
        return PlainResponse(self._socket)

    def _disconnect(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None


def _connect(url: SplitResult, timeout: float) -> socket.socket:
    """Return a blocking socket that is connected to the URL's host, or raise Unreachable."""
    try:
        new_socket = socket.create_connection((url.hostname, url.port or _DEFAULT_PORT), timeout)
    except TimeoutError as error:
        raise Unreachable(str(error), ConnectFailure.TIMED_OUT) from None
    except (OSError, UnicodeError) as error:  # UnicodeError is for a malformed host name.
        raise Unreachable(str(error), ConnectFailure.OTHER) from None
    with suppress(OSError):  # Not every system has this option, and it only saves time.
        new_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    new_socket.settimeout(None)
    return new_socket


@lru_cache(maxsize=64)
def _encode_head(head: RequestHead) -> bytes:
    """Return the request line and the headers, without the blank line that ends them."""
    target = head.url.path or "/"
    if head.url.query:
        target += f"?{head.url.query}"
    lines = [f"{head.method} {target} HTTP/1.1\r\n"]
    for name, value in head.headers:
        lines.append(f"{name}: {value}\r\n")
    return "".join(lines).encode()


class PlainResponse(Response):
    """A response that is parsed as it is read from a socket. The parser calls the `on_` methods."""

    def __init__(self, open_socket: socket.socket) -> None:
        """Read until the headers have arrived. Raise OSError if they never do."""
        self.status = 0  # It stays 0 until all the headers have arrived.
        self.reason = ""
        self.headers = {}
        self.reusable = False
        self._socket = open_socket
        self._parser = HttpResponseParser(self)
        # Some small servers end lines with a bare LF, or put spaces after a chunk's length.
        self._parser.set_dangerous_leniencies(
            lenient_optional_cr_before_lf=True, lenient_chunked_length=True
        )
        self._unread_body: list[bytes] = []
        self._bytes_received = 0
        self._complete = False
        self._parse_error: str | None = None
        while not self.status:
            self._receive()

    def close(self) -> None:
        """Drop the parser, which refers back to this object, so that both are freed at once."""
        del self._parser

    def on_status(self, reason: bytes) -> None:
        self.reason += reason.decode("latin-1")

    def on_header(self, name: bytes, value: bytes) -> None:
        """Keep a header, unless it is a trailer that follows the body."""
        if not self.status:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        """Keep the status, or discard the headers if they only announce the real response."""
        if self.status:
            return
        status = self._parser.get_status_code()
        if status >= _LOWEST_FINAL_STATUS:
            self.status = status
        else:
            self.reason = ""
            self.headers = {}

    def on_body(self, piece: bytes) -> None:
        if not self._complete:
            self._unread_body.append(piece)

    def on_message_complete(self) -> None:
        """Note that the response has ended, and whether the connection can be used again."""
        if not self.status:
            return
        # A server that sends two responses to one request cannot be trusted with another.
        is_second_response = self._complete
        self.reusable = not is_second_response and self._parser.should_keep_alive()
        self._complete = True

    def _raw_chunks(self) -> Iterator[bytes]:
        """Yield all the body that the parser has found so far, then read more, until it ends."""
        while True:
            if self._unread_body:
                chunk = b"".join(self._unread_body)
                self._unread_body = []
                yield chunk
            elif self._complete:
                return
            else:
                self._receive()

    def _receive(self) -> None:
        """Wait for more bytes from the server, and pass them to the parser."""
        if self._parse_error:
            raise OSError(self._parse_error)
        data = self._socket.recv(_READ_SIZE_BYTES)
        self._bytes_received += len(data)
        limit = MAX_RAW_REPLY_BYTES if self.status else _MAX_HEADER_BYTES
        if self._bytes_received > limit:
            raise ReplyTooLarge
        if not data:
            self._handle_end_of_stream()
            return
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            # The next call raises this, so that the body before the damage is still handed on.
            self._parse_error = f"the reply is not valid HTTP: {error}"
            self.reusable = False

    def _handle_end_of_stream(self) -> None:
        """End a body of unstated length, or raise OSError if the server promised more."""
        states_length = "content-length" in self.headers or "transfer-encoding" in self.headers
        if not self.status or states_length:
            raise OSError("the server closed the connection before its reply ended")
        self._complete = True
