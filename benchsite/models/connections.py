"""HTTP connections: one for each thread, with a deadline that holds whatever the server does.

One pool shared by all threads does work in the square of its connections, and the time that takes
would be reported as the model's latency.
"""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

CONNECT_TIMEOUT = 6.0
_WATCH_INTERVAL = 0.05


class Connection:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()
        self._deadline: float | None = None
        self.sent_at = 0.0
        """When the request began to go out. Connecting is no part of a model's latency."""
        self.expired = False
        self.reused = False
        """The latest request went out on a connection that an earlier one had left open."""

    @contextmanager
    def post(self, url: httpx.URL, headers: dict[str, str], body: bytes, timeout: float) -> Iterator[httpx.Response]:
        self.sent_at = time.perf_counter()
        self.expired, self.reused = False, True
        self.allow(timeout)
        # The watchdog enforces the deadline. The limit on each read only backs it up.
        limits = httpx.Timeout(timeout + 1, connect=min(CONNECT_TIMEOUT, timeout)).as_dict()
        extensions = {"timeout": limits, "trace": self._trace}
        try:
            request = httpx.Request("POST", url, headers=headers, content=body, extensions=extensions)
            response = self._client.send(request, stream=True)
            try:
                yield response
            finally:
                response.close()
        finally:
            with self._lock:
                self._deadline = None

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
            self._client.close()

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("send_request_headers.started"):
            self.sent_at = time.perf_counter()
        elif event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            self.reused = False


class Connections:
    def __init__(self, url: httpx.URL, proxy: str | None = None, ca_file: Path | None = None) -> None:
        # Loading certificates is slow, so it is done once, and only when they can be needed.
        if ca_file:
            self._tls = ssl.create_default_context(cafile=ca_file)
        else:
            self._tls = httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._proxy = proxy
        self._use_proxies = not _is_loopback(url.host)
        self._local = threading.local()
        self._all: list[Connection] = []
        self.closed = threading.Event()
        self.mine()  # so that a bad proxy setting is found now
        threading.Thread(target=self._watch, daemon=True).start()

    def mine(self) -> Connection:
        connection: Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            client = httpx.Client(verify=self._tls, trust_env=self._use_proxies, proxy=self._proxy)
            connection = self._local.connection = Connection(client)
            self._all.append(connection)
        return connection

    def fetch(self, url: str, most: int, seconds: float, *, follow: bool = False) -> bytes:
        """Raises OSError."""
        content, deadline = bytearray(), time.monotonic() + seconds
        options: dict[str, Any] = {"proxy": self._proxy, "follow_redirects": follow, "trust_env": self._use_proxies}
        options["timeout"] = httpx.Timeout(seconds, connect=CONNECT_TIMEOUT)
        try:
            with httpx.stream(
                "GET", url, verify=self._tls if self._tls.get_ca_certs() else True, **options
            ) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    content += chunk
                    if len(content) > most or time.monotonic() > deadline:
                        raise OSError("it is too large, or too slow")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise OSError(str(error)) from None
        return bytes(content)

    def close(self) -> None:
        self.closed.set()
        for connection in list(self._all):
            connection.close()

    def _watch(self) -> None:
        while not self.closed.wait(_WATCH_INTERVAL):
            now = time.perf_counter()
            for connection in list(self._all):
                connection.cut_if_due(now)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
