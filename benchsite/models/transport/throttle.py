"""Makes the threads that call one model wait out its rate limit together.

A *refusal* is a reply that says that a rate limit was passed. The rules for how much to slow down
are in `rate_control`. This module does the waiting, and decides when to give up.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from benchsite.models.transport.rate_control import RateControl
from benchsite.retrying import backoff

# A waiting thread looks this often at whether its request has been cancelled.
_POLL_SECONDS = 0.1

# A request that is refused this many times in a row, while others are answered in between, may be
# too large for the limit. It then waits by itself, so that it does not slow the others down.
_REFUSALS_BEFORE_WAITING_ALONE = 4
_LONGEST_WAIT_ALONE_SECONDS = 10.0

Ending = Literal["answered", "refused", "failed"]
"""This says how a try ended. "failed" covers every fault that is not a refusal."""


@dataclass(slots=True)
class ThrottledRequest:
    """This is what a throttle remembers about one request, from one try to the next."""

    cancelled: threading.Event
    """Setting this ends any wait at once."""
    ending: Ending = "failed"
    """The caller sets this during each try."""
    is_waiting_out_limit: bool = False
    """After a try, this is True if the caller should try again, without counting a retry."""
    refusals_while_others_were_answered: int = 0
    last_refused_at: float | None = None


class Throttle:
    """This slows a model's requests down after a refusal, and lets them speed up gradually.

    All the threads that call the model share one throttle, and it lasts from suite to suite.
    """

    def __init__(
        self, patience_seconds: float, on_first_refusal: Callable[[], None] = lambda: None
    ) -> None:
        """Wait out refusals until nothing has been answered for `patience_seconds`.

        With no patience, the throttle holds nothing back.
        """
        self._patience_seconds = patience_seconds
        self._on_first_refusal = on_first_refusal
        self._control = RateControl()
        self._has_been_refused = False
        self._last_answered_at = 0.0
        self._refused_since: float | None = None
        # The condition guards the state above. The lock makes the threads queue for it, so that
        # only the first in the queue has to watch the clock.
        self._state_changed = threading.Condition()
        self._queue_lock = threading.Lock()

    @contextmanager
    def one_try(self, request: ThrottledRequest) -> Iterator[None]:
        """Wait until the request may be sent. The `with` block sends it, and sets its `ending`."""
        if _waits_alone(request):
            refusals = request.refusals_while_others_were_answered - _REFUSALS_BEFORE_WAITING_ALONE
            request.cancelled.wait(backoff(refusals, longest=_LONGEST_WAIT_ALONE_SECONDS))
        request.ending = "failed"
        sent_at = self._wait_for_turn(request.cancelled)
        try:
            yield
        finally:
            self._end_try(request, sent_at)

    def _wait_for_turn(self, cancelled: threading.Event) -> float:
        """Block until a request may be sent, count it as in flight, and return the time."""
        with self._queue_lock, self._state_changed:
            while True:
                now = time.monotonic()
                seconds_left = self._control.seconds_until_turn(now)
                if not seconds_left or cancelled.is_set() or not self._has_patience(now):
                    self._control.note_sent(now)
                    return now
                self._state_changed.wait(min(seconds_left, _POLL_SECONDS))

    def _end_try(self, request: ThrottledRequest, sent_at: float) -> None:
        """Adjust the speed to how the try ended, and decide whether the request goes on waiting."""
        with self._state_changed:
            now = time.monotonic()
            request.is_waiting_out_limit = False
            if request.ending == "answered":
                self._control.note_answered()
                self._last_answered_at = now
                self._refused_since = None
            elif request.ending == "refused":
                self._note_refusal(request, sent_at, now)
            else:
                self._control.note_failed()
            self._state_changed.notify()

            is_first_refusal = request.is_waiting_out_limit and not self._has_been_refused
            if is_first_refusal:
                self._has_been_refused = True
        if is_first_refusal:
            self._on_first_refusal()

    def _note_refusal(self, request: ThrottledRequest, sent_at: float, now: float) -> None:
        """Slow down after a refusal. The caller holds the condition's lock."""
        if self._refused_since is None:
            self._refused_since = now
        if request.last_refused_at is not None and request.last_refused_at < self._last_answered_at:
            request.refusals_while_others_were_answered += 1
        request.last_refused_at = now

        if _waits_alone(request):
            self._control.note_failed()
        else:
            self._control.note_refused(sent_at, now)
        request.is_waiting_out_limit = self._has_patience(now) and not request.cancelled.is_set()

    def _has_patience(self, now: float) -> bool:
        """Return False once the server has answered nothing for too long since it first refused."""
        refused_since = now if self._refused_since is None else self._refused_since
        return now - refused_since < self._patience_seconds


def _waits_alone(request: ThrottledRequest) -> bool:
    """Return whether the request is refused so often that the fault seems to be its own."""
    return request.refusals_while_others_were_answered >= _REFUSALS_BEFORE_WAITING_ALONE
