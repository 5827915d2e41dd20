"""HTTP connections: one for each thread, with a deadline that holds whatever the server does.

What a client spends between a reply's arrival and its reading is reported as the model's latency. So requests go
straight to a socket and replies to llhttp, at a thirtieth of the CPU that a general client takes.
"""

import socket
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from benchsite.models.route import Route

MAX_REPLY_BYTES = 64 * 2**20
_WATCH_INTERVAL = 0.05
_KEPT_IDLE = 4.0
"""Seconds. Many servers close an idle connection after five."""


class Unreachable(OSError):
    pass


class TooLarge(OSError):
    pass


class Response:
    """Reads until the headers have come. It and `chunks` raise OSError. The `on_` methods are llhttp's."""

    def __init__(self, connected: socket.socket) -> None:
        self.status = 0
        self.reason = ""
        self.headers: dict[str, str] = {}
        """By their names in lower case."""
        self.reusable = False
        self._socket = connected
        self._parser: HttpResponseParser | None = HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(
            lenient_optional_cr_before_lf=True, lenient_chunked_length=True
        )
        self._body: list[bytes] = []
        self._size = 0
        self._complete = False
        self._broken: str | None = None
        while not self.status:
            self._receive()

    def on_status(self, reason: bytes) -> None:
        self.reason += reason.decode("latin-1")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        assert self._parser
        if (status := self._parser.get_status_code()) < 200:  # the real response follows
            self.reason, self.headers = "", {}
        self.status = self.status or status * (status >= 200)

    def on_body(self, piece: bytes) -> None:
        if not self._complete:
            self._body.append(piece)

    def on_message_complete(self) -> None:
        assert self._parser
        self.reusable = (
            bool(self.status) and not self._complete and self._parser.should_keep_alive()
        )
        self._complete = bool(self.status)

    def chunks(self) -> Iterator[bytes]:
        packed = self.headers.get("content-encoding") in ("gzip", "deflate")
        unpacker, unpacked = zlib.decompressobj(zlib.MAX_WBITS | 32) if packed else None, 0
        while self._body or not self._complete:
            if not self._body:
                self._receive()
                continue
            chunk, self._body = b"".join(self._body), []
            try:
                chunk = (
                    unpacker.decompress(chunk, MAX_REPLY_BYTES + 1 - unpacked)
                    if unpacker
                    else chunk
                )
            except zlib.error as error:
                raise OSError(f"the reply cannot be unpacked: {error}") from None
            if (unpacked := unpacked + len(chunk)) > MAX_REPLY_BYTES:
                raise TooLarge
            yield chunk

    def release(self) -> None:
        """The parser refers back to this, and would wait for the collector."""
        self._parser = None

    def _receive(self) -> None:
        assert self._parser
        if self._broken:
            raise OSError(self._broken)
        data = self._socket.recv(65_536)
        self._size += len(data)
        if self._size > (2 * MAX_REPLY_BYTES if self.status else 2**20):
            raise TooLarge
        if not data:
            if not self.status or self.headers.keys() & {"content-length", "transfer-encoding"}:
                raise OSError("the server closed the connection before its reply ended")
            self._complete = True
        try:
            self._parser.feed_data(data)
        except (
            HttpParserError,
            HttpParserUpgrade,
        ) as error:  # what came before the fault is still handed on
            self._broken, self.reusable = f"the reply is not valid HTTP: {error}", False


class Connection:
    def __init__(self, route: Route, closed: threading.Event) -> None:
        self._route = route
        self._closed = closed
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()
        self._deadline: float | None = None
        self._idle_since = 0.0
        self.sent_at = 0.0
        """When the request began to go out. Connecting is no part of a model's latency."""
        self.expired = False
        self.reused = False
        """The latest request went out on a connection that an earlier one had left open."""

    @contextmanager
    def post(self, head: bytes, body: bytes, timeout: float) -> Iterator[Response]:
        """`head` is from `request_head`. Raises OSError."""
        if time.perf_counter() - self._idle_since > _KEPT_IDLE:
            self._drop()
        self.expired, self.reused, response = False, self._socket is not None, None
        try:
            connected = self._socket = self._socket or self._route.connect(timeout)
        except OSError as error:
            raise Unreachable(str(error)) from None
        try:
            self.sent_at = time.perf_counter()
            self.allow(timeout)
            if self._closed.is_set():
                raise OSError("the run was stopped")
            with suppress(
                OSError
            ):  # a server may refuse a request, and hang up, before it has all of it
                connected.sendall(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
            yield (response := Response(connected))
        finally:
            with self._lock:
                self._deadline, self._idle_since = None, time.perf_counter()
            if response:
                response.release()
            if self.expired or not (response and response.reusable):
                self._drop()

    def allow(self, seconds: float) -> None:
        """Moves the deadline of the request in progress."""
        self._deadline = time.perf_counter() + seconds

    def cut_if_due(self, now: float) -> None:
        with self._lock:
            if self._deadline is not None and self._deadline <= now and self._socket is not None:
                self.expired = True
                # Unlike close, shutdown wakes a blocked read. The base class's leaves TLS state alone.
                with suppress(OSError):
                    socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self.cut_if_due(float("inf"))
        if self._deadline is None:
            self._drop()

    def _drop(self) -> None:
        with self._lock:
            connected, self._socket = self._socket, None
        if connected:
            connected.close()


def request_head(target: str, headers: Mapping[str, str]) -> bytes:
    """Of two headers with one name, the later stands. The settings allow no line break in either part."""
    lines = {name.lower(): f"{name}: {value}\r\n" for name, value in headers.items()}
    own = (
        line for name, line in lines.items() if name not in ("content-length", "transfer-encoding")
    )
    return f"POST {target} HTTP/1.1\r\n{''.join(own)}".encode()


class Connections:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._local = threading.local()
        self._all: list[Connection] = []
        self.closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def mine(self) -> Connection:
        connection: Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = Connection(self._route, self.closed)
            self._all.append(connection)
        return connection

    def close(self) -> None:
        self.closed.set()
        for connection in list(self._all):
            connection.close()

    def _watch(self) -> None:
        while not self.closed.wait(_WATCH_INTERVAL):
            now = time.perf_counter()
            for connection in list(self._all):
                connection.cut_if_due(now)
