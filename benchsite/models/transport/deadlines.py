"""Ends a request when its time is up or the run is stopped, whatever the server is doing.

A socket's own time-out limits one read or write, so a server that sends a byte every second would
never trip it. Instead, a watchdog thread shuts the socket down. That wakes the thread that is
blocked on the socket, which then sees an error or the end of the stream.
"""

import socket
import threading
import time
from contextlib import suppress

_CHECK_INTERVAL_SECONDS = 0.05


class Deadline:
    """A time at which one socket is shut down. It is used again for one request after another."""

    def __init__(self, closed: threading.Event) -> None:
        self.expired = False
        """This is set when the socket has been shut down. Its owner clears it."""
        self._closed = closed
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._due_at = 0.0

    def start(self, watched_socket: socket.socket, seconds: float) -> None:
        """Shut the socket down in `seconds` from now, or at once if the watchdog is closed."""
        with self._lock:
            self._socket = watched_socket
            self.reset(seconds)
        if self._closed.is_set():
            self.expire()

    def reset(self, seconds: float) -> None:
        """Move the deadline to `seconds` from now."""
        self._due_at = time.perf_counter() + seconds

    def cancel(self) -> None:
        """Stop watching the socket.

        Call this before closing the socket. Otherwise the watchdog could shut down another socket
        that has just been given the same file descriptor.
        """
        with self._lock:
            self._socket = None

    def expire(self) -> None:
        """Shut the watched socket down at once, if there is one."""
        self.expire_if_due(float("inf"))

    def expire_if_due(self, now: float) -> None:
        """Shut the watched socket down if the deadline is not later than `now`."""
        with self._lock:
            if self._socket is None or now < self._due_at:
                return
            self.expired = True
            # Unlike close(), shutdown() wakes a blocked thread. SSLSocket's own version would also
            # discard the TLS state that the thread is using, so the base class's is called.
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class Watchdog:
    """A thread that enforces deadlines until it is closed."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        # Other threads change this set, so it is always copied before it is iterated.
        self._deadlines: set[Deadline] = set()
        threading.Thread(target=self._watch, daemon=True).start()

    def new_deadline(self) -> Deadline:
        """Return a deadline that will be enforced once it is started."""
        deadline = Deadline(self.closed)
        self._deadlines.add(deadline)
        return deadline

    def forget(self, deadline: Deadline) -> None:
        """Stop checking a deadline that will not be used again."""
        self._deadlines.discard(deadline)

    def close(self) -> None:
        """Expire every deadline at once, and end the thread."""
        self.closed.set()
        for deadline in self._deadlines.copy():
            deadline.expire()

    def _watch(self) -> None:
        """Expire the deadlines that are due, many times a second, until the watchdog is closed."""
        while not self.closed.wait(_CHECK_INTERVAL_SECONDS):
            now = time.perf_counter()
            for deadline in self._deadlines.copy():
                deadline.expire_if_due(now)
