"""Decides whether a failed request to one server is tried again, and after how long."""

from dataclasses import dataclass

from benchsite.models.transport.errors import ConnectFailure
from benchsite.records.outcome import FaultKind
from benchsite.retrying import backoff

TRANSIENT_FAULTS = frozenset(
    {
        FaultKind.NETWORK,
        FaultKind.TIMEOUT,
        FaultKind.SERVER,
        FaultKind.RATE_LIMIT,
        FaultKind.BAD_REPLY,
        FaultKind.UNREACHABLE,
    }
)
"""These faults may go away by themselves, so they are worth another try."""

# These are not retried even if the server asks. Another try would either give the model a second
# chance, or meet the same limit.
_FINAL_FAULTS = frozenset(
    {
        FaultKind.MALFORMED,
        FaultKind.FILTERED,
        FaultKind.TOO_LARGE,
        FaultKind.QUOTA,
        FaultKind.BILLING,
    }
)


@dataclass(frozen=True, slots=True)
class FailedTry:
    """What is known about one failed try that bears on whether to make another."""

    kind: FaultKind
    connect_failure: ConnectFailure | None = None
    """This says why there was no connection, if that is what went wrong."""
    wait_hint: float | None = None
    """The server asked for a wait of this many seconds."""
    should_retry_hint: bool | None = None
    """The server said outright whether to retry."""

    @property
    def is_worth_retrying(self) -> bool:
        """Return True if the server asks for a retry or, if it is silent, the fault may pass."""
        if self.kind in _FINAL_FAULTS:
            return False
        if self.should_retry_hint is not None:
            return self.should_retry_hint
        return self.kind in TRANSIENT_FAULTS

    @property
    def is_rate_limit(self) -> bool:
        """Return True if the server only wants fewer requests, so that waiting will help."""
        return self.kind is FaultKind.RATE_LIMIT and self.is_worth_retrying


def seconds_before_retry(
    failure: FailedTry, retries_used: int, *, server_has_responded: bool
) -> float | None:
    """Return how long to wait before the next try, or None if this failure allows no more.

    The model's `retries` setting is a further limit, which the caller applies.
    """
    if not failure.is_worth_retrying:
        return None
    limit = _retry_limit(failure, server_has_responded=server_has_responded)
    if limit is not None and retries_used >= limit:
        return None
    if failure.wait_hint is not None:
        return 0.0  # The pacer makes every thread wait out a hint, this one included.
    return backoff(retries_used)


def _retry_limit(failure: FailedTry, *, server_has_responded: bool) -> int | None:
    """Return the most retries that this kind of failure is worth, or None for no special limit."""
    if failure.kind is FaultKind.UNREACHABLE and not server_has_responded:
        # The address is probably wrong, and the user should hear that quickly.
        return 0 if failure.connect_failure is ConnectFailure.TIMED_OUT else 1
    if failure.kind is FaultKind.TIMEOUT:
        return 1  # Each further try could take the whole time-out again.
    return None
