"""Decides when the next request to a server may be sent."""

import random
import threading
import time

# Threads that were paused together each wait a little longer, by a random amount, so that they do
# not all come back at the same moment.
_JITTER_SHARE = 0.1
_MAX_JITTER_SECONDS = 1.0


class Pacer:
    """Holds requests back, to keep to `requests_per_minute` and to any wait that the server names.

    All the threads that call one server share one pacer, and it lasts from one suite to the next.
    """

    def __init__(self, requests_per_minute: float | None) -> None:
        self.paused_until = 0.0
        """No request is sent before this time, which is on the `time.monotonic` clock."""
        self._gap_seconds = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_turn_at = 0.0
        self._lock = threading.Lock()

    def pause(self, seconds: float) -> None:
        """Hold back every request for at least `seconds` from now."""
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def wait_for_turn(self, cancelled: threading.Event) -> None:
        """Block until this thread may send a request, or until `cancelled` is set.

        Turns are spaced evenly, so that not even a short burst passes the cap.
        """
        while not cancelled.is_set():
            with self._lock:
                now = time.monotonic()
                seconds_left = max(self.paused_until, self._next_turn_at) - now
                if seconds_left <= 0:
                    self._next_turn_at = now + self._gap_seconds
                    return
            if self.paused_until > now:
                max_jitter = min(seconds_left * _JITTER_SHARE, _MAX_JITTER_SECONDS)
                seconds_left += random.uniform(0, max_jitter)
            cancelled.wait(seconds_left)
