"""Downloads a file with httpx, within limits on its size and its total time.

httpx's time-outs limit each read, so they never stop a server that sends a byte every second. The
total time is enforced by a *watchdog* instead: a thread that shuts down a socket when the socket's
*deadline* passes.
"""

import socket
import time
from typing import Any

import httpx

from benchsite.models.transport.connection import MAX_CONNECT_SECONDS
from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.via_httpx import (
    HTTPX_ERRORS,
    TCP_CONNECTED_EVENTS,
    HttpxOptions,
    socket_from_trace,
)


def download(
    url: str,
    options: HttpxOptions,
    watchdog: Watchdog,
    *,
    max_bytes: int,
    timeout: float,
    follow_redirects: bool = False,
) -> bytes:
    """Return the body at `url`. No API key is sent.

    Raise OSError if the download fails, exceeds `max_bytes` or takes over `timeout` seconds.
    Closing the watchdog stops the download at once, with the same error as for a time-out.
    """
    time_limit = _TimeLimit(watchdog, timeout)
    client = httpx.Client(
        verify=options.ssl_context,
        proxy=options.proxy,
        trust_env=False,  # `options` already reflects the proxy and certificate variables.
        follow_redirects=follow_redirects,
        timeout=httpx.Timeout(None, connect=min(MAX_CONNECT_SECONDS, timeout)),
        # Each redirect must open a new connection, because only the newest socket is watched.
        limits=httpx.Limits(max_keepalive_connections=0),
    )
    try:
        with client, client.stream("GET", url, extensions={"trace": time_limit.on_trace}) as reply:
            content = _read_body(reply, max_bytes)
    except HTTPX_ERRORS as error:
        # If the time ran out, this error is only a symptom. The time-out is raised below.
        if not time_limit.expired:
            raise OSError(str(error) or type(error).__name__) from None
    finally:
        time_limit.close()
    # This is checked after a success too: a body of unstated length just ends when it is cut off.
    if time_limit.expired:
        raise OSError(f"it did not finish within {timeout:g} s")
    return content


def _read_body(response: httpx.Response, max_bytes: int) -> bytes:
    """Return the body of a successful response, or raise OSError."""
    if not response.is_success:
        raise OSError(f"HTTP {response.status_code} {response.reason_phrase}".strip())
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > max_bytes:
            raise OSError(f"it is larger than {max_bytes / 2**20:g} MB")
    return bytes(content)


class _TimeLimit:
    """One deadline for all the connections that a download makes, one after another."""

    def __init__(self, watchdog: Watchdog, seconds: float) -> None:
        self._watchdog = watchdog
        self._deadline = watchdog.new_deadline()
        self._ends_at = time.monotonic() + seconds
        self._duplicates: list[socket.socket] = []

    @property
    def expired(self) -> bool:
        return self._deadline.expired

    def on_trace(self, event: str, details: dict[str, Any]) -> None:
        """Point the deadline at each new socket that httpx connects, with the time that remains.

        Starting TLS detaches the original socket object from its connection. So the deadline gets
        a duplicate of the socket, which can still shut that connection down.
        """
        if event in TCP_CONNECTED_EVENTS:
            duplicate = socket_from_trace(details).dup()
            self._duplicates.append(duplicate)
            self._deadline.start(duplicate, self._ends_at - time.monotonic())

    def close(self) -> None:
        """Cancel the deadline and close the duplicate sockets."""
        self._deadline.cancel()
        self._watchdog.forget(self._deadline)
        for duplicate in self._duplicates:
            duplicate.close()
