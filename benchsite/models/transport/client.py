"""Holds what many threads need to send requests to one server: connections, pacing and retries.

A *pacer* spaces requests out, and a *watchdog* ends those whose time is up.
"""

import threading
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urljoin, urlsplit

from benchsite.models.transport.connection import Connection
from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.messages import MAX_REPLY_BYTES
from benchsite.models.transport.pacing import Pacer
from benchsite.models.transport.plain import PlainConnection
from benchsite.models.transport.retry_rules import FailedTry, seconds_before_retry
from benchsite.models.transport.route import Route, find_route
from benchsite.retrying import Retries

if TYPE_CHECKING:
    from benchsite.models.transport.via_httpx import HttpxOptions


class Transport:
    """The connections to one server, one for each thread, with pacing and retries.

    A caller builds and reads each request itself, in a loop like this:

        retries = transport.new_retries()
        while True:
            transport.wait_for_turn()
            with transport.connection().send(head, body, timeout) as response:
                ...
            if succeeded:
                break
            transport.follow_hint(failure)
            if not transport.wait_before_retry(retries, failure):
                break
    """

    def __init__(
        self,
        url: SplitResult,
        pacer: Pacer,
        *,
        max_retries: int,
        proxy: str | None = None,
        ca_file: Path | None = None,
    ) -> None:
        """Raise ValueError or OSError if the proxy or `ca_file` is unusable. Nothing is sent."""
        self.route = find_route(url, proxy, ca_file)
        self._proxy_setting = proxy
        self._httpx_options: HttpxOptions | None = None
        if not self.route.is_direct_plain_http:
            self._httpx_options = _load_httpx_options(self.route)
        elif ca_file:
            _check_ca_file(ca_file)
        self._pacer = pacer
        self._max_retries = max_retries
        self._this_thread = threading.local()
        self._connections: list[Connection] = []
        self._watchdog = Watchdog()

    @property
    def closed(self) -> threading.Event:
        """Return the event that is set when the transport is closed."""
        return self._watchdog.closed

    @property
    def is_closed(self) -> bool:
        return self._watchdog.closed.is_set()

    def connection(self) -> Connection:
        """Return the calling thread's connection."""
        connection: Connection | None = getattr(self._this_thread, "connection", None)
        if connection is None:
            connection = self._new_connection()
            self._this_thread.connection = connection
            self._connections.append(connection)
        return connection

    def wait_for_turn(self) -> None:
        """Block until the pacer lets a request go, or the transport is closed."""
        self._pacer.wait_for_turn(self._watchdog.closed)

    def new_retries(self) -> Retries:
        """Return a fresh count of retries, for one request."""
        return Retries(limit=self._max_retries, cancelled=self._watchdog.closed)

    def follow_hint(self, failure: FailedTry) -> None:
        """Hold back every thread for as long as the server asked, even if this one gives up."""
        if failure.is_worth_retrying and failure.wait_hint is not None:
            self._pacer.pause(failure.wait_hint)

    def wait_before_retry(self, retries: Retries, failure: FailedTry) -> bool:
        """Wait before the next try and count it. Return False if there must be no further try."""
        has_responded = any(connection.has_had_response for connection in self._connections)
        seconds = seconds_before_retry(failure, retries.used, server_has_responded=has_responded)
        return seconds is not None and retries.wait_for_next(seconds)

    def download(self, address: str, timeout: float) -> bytes:
        """Return the file at an address that the server gave, which may be relative.

        No key is sent and no redirect is followed. Raise OSError if the file cannot be downloaded.
        """
        from benchsite.models.transport.download import download

        url = urlsplit(urljoin(self.route.url.geturl(), address))
        if url.hostname == self.route.url.hostname:
            options = self._httpx_options or _load_httpx_options(self.route)
        elif url.scheme == "https":
            options = _load_httpx_options(find_route(url, self._proxy_setting))
        else:
            # Otherwise a server could point benchsite at any service on the local network.
            raise OSError("it is plain HTTP on another host")
        return download(
            url.geturl(), options, self._watchdog, max_bytes=MAX_REPLY_BYTES, timeout=timeout
        )

    def close(self) -> None:
        """End the requests and waits that are in progress at once, and close the connections."""
        self._watchdog.close()
        # A connection that is in use is closed by its own thread, which the watchdog has woken.
        for connection in self._connections.copy():
            connection.close_if_idle()

    def _new_connection(self) -> Connection:
        """Return a lean connection for direct plain HTTP, and an httpx one for anything else."""
        if self._httpx_options is None:
            return PlainConnection(self._watchdog)
        from benchsite.models.transport.via_httpx import HttpxConnection

        return HttpxConnection(self._watchdog, self._httpx_options)


def _load_httpx_options(route: Route) -> "HttpxOptions":
    """Import httpx, and load the route's certificates."""
    from benchsite.models.transport.via_httpx import HttpxOptions

    return HttpxOptions(route)


def _check_ca_file(ca_file: Path) -> None:
    """Raise OSError if the file is missing or holds no certificate."""
    import ssl

    ssl.create_default_context(cafile=ca_file)
