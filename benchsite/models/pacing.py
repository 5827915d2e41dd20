"""When the next request may go."""

import random
import threading
import time

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0


def backoff(retries: int) -> float:
    return min(_FIRST_BACKOFF * 2.0**retries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)


class Pacer:
    """One server's hints and cap. They hold back every thread, and last from one suite to the next."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._lock = threading.Lock()
        self._next = 0.0
        self.paused_until = 0.0

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def wait(self, closed: threading.Event) -> None:
        """Requests are spaced evenly, so that no burst passes the cap."""
        while not closed.is_set():
            with self._lock:
                now = time.monotonic()
                if (left := max(self.paused_until, self._next) - now) <= 0:
                    self._next = now + self._gap
                    return
            closed.wait(
                left + (random.uniform(0, min(left / 10, 1)) if self.paused_until > now else 0)
            )
