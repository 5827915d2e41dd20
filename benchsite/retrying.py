"""Counts retries and waits between them, for every loop in benchsite that tries something again.

The caller decides what is worth another try, and how long to wait. A typical loop looks like this:

    retries = Retries(limit=3)
    while True:
        result = try_once()
        if result.succeeded:
            break
        if not retries.wait_for_next(backoff(retries.used)):
            break
"""

import random
import threading
import time

# Any wait has reached its limit long before this, and a far larger power of two would overflow.
_MAX_DOUBLINGS = 64


def backoff(
    retries_used: int, *, first: float = 0.5, longest: float = 30.0, jitter: float = 0.25
) -> float:
    """Return the seconds to wait before a retry. The wait doubles each time, up to `longest`.

    A random share of the wait, up to `jitter`, is taken off, so that callers that failed together
    do not all try again together.
    """
    doublings = min(retries_used, _MAX_DOUBLINGS)
    seconds = min(first * 2.0**doublings, longest)
    return seconds * random.uniform(1 - jitter, 1)


class Retries:
    """This counts the retries of one operation, and enforces its limits."""

    def __init__(
        self,
        *,
        limit: int | None = None,
        within_seconds: float | None = None,
        cancelled: threading.Event | None = None,
    ) -> None:
        """Allow at most `limit` retries, and none once `within_seconds` have passed from now.

        Setting the event `cancelled`, from any thread, ends a wait at once and refuses the retry.
        """
        self.used = 0
        self.seconds_waited = 0.0
        self._limit = limit
        self._deadline = None if within_seconds is None else time.monotonic() + within_seconds
        self._cancelled = cancelled

    @property
    def exhausted(self) -> bool:
        """Return True if the limits allow no further retry."""
        if self._limit is not None and self.used >= self._limit:
            return True
        return self._deadline is not None and time.monotonic() >= self._deadline

    def wait_for_next(self, seconds: float) -> bool:
        """Wait before a retry and count it. Return False if there must be no further try."""
        if self.exhausted:
            return False
        if self._cancelled is None:
            time.sleep(seconds)
        elif self._cancelled.wait(seconds):
            return False
        self.used += 1
        self.seconds_waited += seconds
        return True
