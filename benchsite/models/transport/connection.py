"""What both kinds of connection share: the deadline, the clock, and keeping the socket open.

A connection belongs to one thread and carries one request at a time. It connects when it needs to,
and keeps its socket open for the next request if it can.
"""

import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.errors import ReplyTooLarge
from benchsite.models.transport.messages import RequestHead, Response

MAX_CONNECT_SECONDS = 6.0
# Many servers close a connection that has been idle for five seconds.
_MAX_IDLE_SECONDS = 4.0


class Connection(ABC):
    """One thread's connection to a server. A subclass does the connecting, writing and reading."""

    def __init__(self, watchdog: Watchdog) -> None:
        self.has_had_response = False
        """This is true once the server has answered any request, with any status."""
        self._deadline = watchdog.new_deadline()
        self._closed = watchdog.closed
        self._in_use = threading.Lock()
        self._idle_since = 0.0
        self._sent_at = 0.0
        self._sent_on_reused_socket = False

    @contextmanager
    def send(self, head: RequestHead, body: bytes, timeout: float) -> Iterator[Response]:
        """Send a request, and yield its response as soon as the headers have arrived.

        `timeout` is the limit in seconds from the start of sending to the end of the `with` block.
        When it passes, reading either raises OSError or ends early, and `timed_out` is true.

        Raise Unreachable if there is no connection, and OSError for any later failure.
        """
        response = None
        with self._in_use:
            if time.perf_counter() - self._idle_since > _MAX_IDLE_SECONDS:
                self._disconnect()
            try:
                response = self._send_or_resend(head, body, timeout)
                self.has_had_response = True
                yield response
            finally:
                self._finish_request(response)

    @property
    def timed_out(self) -> bool:
        """Return True if the latest request was cut off by its deadline, or by the run's end."""
        return self._deadline.expired

    def seconds_since_sent(self) -> float:
        """Return the time since the latest request began to go out.

        Connecting comes before that moment, because it is no part of a model's latency.
        """
        return time.perf_counter() - self._sent_at

    def reset_deadline(self, seconds: float) -> None:
        """Give the request in progress `seconds` from now, in place of the time it had left."""
        self._deadline.reset(seconds)

    def close_if_idle(self) -> None:
        """Close the socket, from any thread, unless a request is using it."""
        if self._in_use.acquire(blocking=False):
            try:
                self._disconnect()
            finally:
                self._in_use.release()

    def _send_or_resend(self, head: RequestHead, body: bytes, timeout: float) -> Response:
        """Send the request, and send it again if the server had closed the reused socket.

        A server may close an idle connection at any moment, so that is not a failure of the server.
        """
        self._deadline.expired = False
        self._sent_on_reused_socket = False
        try:
            return self._send_once(head, body, timeout)
        except ReplyTooLarge:
            raise
        except OSError:
            if self.timed_out or not self._sent_on_reused_socket:
                raise
        self._deadline.cancel()
        self._disconnect()
        self._deadline.expired = False
        return self._send_once(head, body, timeout)

    def _start_clock(self, open_socket: socket.socket, timeout: float, *, reused: bool) -> None:
        """Start the latency clock and the deadline. A subclass calls this just before it writes."""
        self._sent_on_reused_socket = reused
        self._sent_at = time.perf_counter()
        self._deadline.start(open_socket, timeout)

    def _finish_request(self, response: Response | None) -> None:
        """Release the response, and close the socket unless it can carry another request."""
        self._deadline.cancel()
        self._idle_since = time.perf_counter()
        if response is not None:
            response.close()
        if response is None or not response.reusable or self.timed_out or self._closed.is_set():
            self._disconnect()

    @abstractmethod
    def _send_once(self, head: RequestHead, body: bytes, timeout: float) -> Response:
        """Connect if need be, call `_start_clock`, write the request and read the headers."""

    @abstractmethod
    def _disconnect(self) -> None:
        """Close the socket, if one is open."""
