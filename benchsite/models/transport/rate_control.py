"""Finds how fast a server accepts requests, from the ones that it refuses.

A *refusal* is a reply that says that a rate limit was passed, usually with HTTP status 429. Servers
limit either the requests in flight or the requests in a period, and seldom say which. So two things
are controlled: how many requests may be in flight, and the *gap* between sending one and the next.
Refusals tighten both, and each answer loosens them a little.

Nothing here waits or reads a clock. The caller passes the time, in seconds, so that the rules can
be tested in a simulation.
"""

import math
from collections import deque

# The server's rate is estimated from this many of the latest requests.
_RECENT_REQUESTS = 30

# A server that refuses less than this share of recent requests may only be shedding load at random.
# A wider gap would then slow the run down without preventing any refusal.
_REFUSED_SHARE_OF_A_REAL_LIMIT = 0.2

# After a refusal, all requests pause. The pause grows for as long as nothing is answered.
_FIRST_PAUSE_SECONDS = 0.05
_PAUSE_GROWTH = 1.5
_LONGEST_PAUSE_SECONDS = 5.0

# A gap that is far too narrow jumps to the estimate. One that is close grows by a small step.
_SHARE_OF_A_GAP_THAT_IS_CLOSE = 0.6
_GAP_GROWTH = 1.08
# Some servers refuse many requests however slowly they come, so the gap needs a bound.
_WIDEST_GAP_SECONDS = 1.0

_GAP_SHRINK_PER_ANSWER = 0.02
_LARGEST_GAP_SHRINK = 0.5
# After this many answers with no refusal, the limit may have been lifted. The gap shrinks faster.
_ANSWERS_BEFORE_SPEEDING_UP = 15
_ANSWERS_PER_SPEED_STEP = 3


class RateControl:
    """This decides when the next request may be sent. It is not thread-safe.

    Until the first refusal, it holds nothing back.
    """

    def __init__(self) -> None:
        self._in_flight = 0
        self._most_in_flight = math.inf
        self._gap_seconds = 0.0
        self._pause_seconds = 0.0
        self._next_send_at = -math.inf
        self._last_slowdown_at: float | None = None
        self._answers_since_slowdown = 0
        self._unrefused_send_times: deque[float] = deque(maxlen=_RECENT_REQUESTS)
        self._recent_were_refused: deque[bool] = deque(maxlen=_RECENT_REQUESTS)

    def seconds_until_turn(self, now: float) -> float:
        """Return how long the next request must wait. Infinity means until another has ended."""
        if self._in_flight >= self._most_in_flight:
            return math.inf
        return max(0.0, self._next_send_at - now)

    def note_sent(self, now: float) -> None:
        """Take note that a request is being sent."""
        self._in_flight += 1
        self._next_send_at = now + self._gap_seconds
        self._unrefused_send_times.append(now)

    def note_failed(self) -> None:
        """Take note that a request ended in a way that says nothing about the rate limit."""
        self._in_flight -= 1

    def note_answered(self) -> None:
        """Take note that a request was answered, and speed up a little."""
        self._in_flight -= 1
        self._recent_were_refused.append(False)
        self._answers_since_slowdown += 1
        self._pause_seconds = 0.0
        self._most_in_flight += 1

        further_answers = max(0, self._answers_since_slowdown - _ANSWERS_BEFORE_SPEEDING_UP)
        speed = 1 + further_answers / _ANSWERS_PER_SPEED_STEP
        self._gap_seconds *= 1 - min(_GAP_SHRINK_PER_ANSWER * speed, _LARGEST_GAP_SHRINK)

    def note_refused(self, sent_at: float, now: float) -> None:
        """Take note that the request that was sent at `sent_at` was refused, and slow down."""
        self._in_flight -= 1
        self._recent_were_refused.append(True)
        if sent_at in self._unrefused_send_times:
            self._unrefused_send_times.remove(sent_at)
        # The requests that are still in flight are as many as the server is known to accept.
        self._most_in_flight = max(1, self._in_flight)

        if self._last_slowdown_at is not None:
            if sent_at <= self._last_slowdown_at:
                return  # It was sent at the old speed, which has already been cut.
            if self._answers_since_slowdown:
                self._widen_gap(now)
        self._last_slowdown_at = now
        self._answers_since_slowdown = 0
        self._pause(now)

    def _widen_gap(self, now: float) -> None:
        """Bring the gap close to the mean time between the requests that the server accepted."""
        refused_share = sum(self._recent_were_refused) / len(self._recent_were_refused)
        if refused_share < _REFUSED_SHARE_OF_A_REAL_LIMIT or not self._unrefused_send_times:
            return
        period = now - self._unrefused_send_times[0]
        accepted_gap = period / len(self._unrefused_send_times)
        if self._gap_seconds < accepted_gap * _SHARE_OF_A_GAP_THAT_IS_CLOSE:
            wider_gap = accepted_gap
        else:
            wider_gap = min(self._gap_seconds, accepted_gap) * _GAP_GROWTH
        self._gap_seconds = min(wider_gap, _WIDEST_GAP_SECONDS)

    def _pause(self, now: float) -> None:
        """Hold back every request, for longer than last time if nothing was answered since."""
        longer_pause = max(_FIRST_PAUSE_SECONDS, self._pause_seconds * _PAUSE_GROWTH)
        self._pause_seconds = min(longer_pause, _LONGEST_PAUSE_SECONDS)
        self._next_send_at = max(self._next_send_at, now + self._pause_seconds)
