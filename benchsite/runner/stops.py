"""Decides when a run should stop early because of the model's server or settings.

A fault is a request that failed, as opposed to a wrong answer. Most faults affect one attempt, and
the run goes on. Some, such as a refused key, would affect every attempt, and so would an outage or
a program that cannot work at all.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from benchsite.errors import Exit
from benchsite.records.outcome import Fault, FaultKind
from benchsite.records.result import NO_CHECKS, Attempt
from benchsite.runner.reuse.rules import ERRORS_IN_JUDGING

# One fault of these kinds stops the run, with this description and this exit code.
_FATAL_FAULTS = {
    FaultKind.AUTH: ("the server refused the key", Exit.BAD_INPUT),
    FaultKind.UNKNOWN_MODEL: ("the server does not know this model", Exit.BAD_INPUT),
    FaultKind.BAD_SETTING: ("the server refused a setting", Exit.BAD_INPUT),
    FaultKind.NO_ROUTE: ("the server has no such route", Exit.BAD_INPUT),
    FaultKind.NO_COMMAND: ("its program did not run", Exit.BAD_INPUT),
    FaultKind.BAD_TEMPLATE: ("its request cannot be filled in", Exit.BAD_INPUT),
    FaultKind.MISSING_PATH: ("its reply has another shape", Exit.BAD_INPUT),
    FaultKind.UNREACHABLE: ("the server cannot be reached", Exit.INCOMPLETE),
    FaultKind.BILLING: ("the account is out of credit", Exit.INCOMPLETE),
    FaultKind.QUOTA: ("the account has no quota left for today", Exit.INCOMPLETE),
}

# These faults may be caused by one suite's requests, so the model's other suites are still tried.
_SUITE_SPECIFIC_FAULTS = (
    FaultKind.BAD_SETTING,
    FaultKind.REJECTED,
    FaultKind.TOO_LARGE,
    FaultKind.NO_ROUTE,
    FaultKind.CRASHED,
    FaultKind.BAD_TEMPLATE,
    FaultKind.MISSING_PATH,
)

# These faults say nothing about the model's server.
_UNRELATED_FAULTS = (FaultKind.TOOL_SERVER, FaultKind.ATTACHMENT)

# An outage takes this many consecutive failures, besides those that were in flight together.
_FAILURES_TO_CONFIRM_OUTAGE = 8

# The failures must also last this long. A server that has answered before is given more time.
_OUTAGE_SECONDS_BEFORE_FIRST_ANSWER = 5.0
_OUTAGE_SECONDS = 30.0

# A program that has crashed on this many items, and answered none, is not asked the others.
_CRASHED_ITEMS_TO_STOP_EARLY = 20
# A crash on a single item may be that item's doing, even if the run has no other.
_MIN_CRASHED_ITEMS = 2


@dataclass(frozen=True)
class StopReason:
    """This says why a run has to stop before all its attempts are made."""

    fault: Fault | None
    """This is the fault that stopped the run, or None if `--max-cost` stopped it."""
    description: str
    exit_code: Exit

    @property
    def affects_other_suites(self) -> bool:
        """Return whether the model's other suites would stop for the same reason.

        A stop for `--max-cost` does not, because a suite whose answers are all stored is free.
        """
        return self.fault is not None and self.fault.kind not in _SUITE_SPECIFIC_FAULTS


def stop_reason_for(fault: Fault) -> StopReason | None:
    """Return a reason to stop if every other attempt would end with this fault too."""
    if fault.kind not in _FATAL_FAULTS:
        return None
    description, exit_code = _FATAL_FAULTS[fault.kind]
    return StopReason(fault, description, exit_code)


class OutageDetector:
    """This tells a server that is down from one that fails on only some items."""

    def __init__(self, concurrency: int) -> None:
        self._failure_limit = concurrency + _FAILURES_TO_CONFIRM_OUTAGE
        self._consecutive_failures = 0
        self._has_answered = False
        self._last_answer_time = time.monotonic()

    @property
    def is_failing(self) -> bool:
        """Return whether an attempt has failed since the server last answered."""
        return self._consecutive_failures > 0

    def observe(self, attempt: Attempt, fault: Fault | None, jobs_left: int) -> StopReason | None:
        """Take note of a finished attempt, and return a reason to stop if the server is down."""
        if fault and fault.kind in _UNRELATED_FAULTS:
            return None
        if fault is None or attempt.status != "error":
            self._consecutive_failures = 0
            self._has_answered = True
            self._last_answer_time = time.monotonic()
            return None

        self._consecutive_failures += 1
        if self._consecutive_failures < self._failure_limit:
            return None
        if jobs_left < _FAILURES_TO_CONFIRM_OUTAGE:
            return None  # So near the end, it is better to finish and store the run.
        return self._diagnose(fault)

    def _diagnose(self, fault: Fault) -> StopReason | None:
        """Return a reason to stop after many consecutive failures, or None to keep trying."""
        if fault.kind in (FaultKind.REJECTED, FaultKind.TOO_LARGE):
            # A server that rejects requests is up. If it accepted any, the items are the cause.
            if self._has_answered:
                return None
            return StopReason(fault, "the server refuses every request", Exit.BAD_INPUT)

        patience = _OUTAGE_SECONDS if self._has_answered else _OUTAGE_SECONDS_BEFORE_FIRST_ANSWER
        if time.monotonic() - self._last_answer_time < patience:
            return None
        description = f"the last {self._consecutive_failures} attempts all failed"
        return StopReason(fault, description, Exit.INCOMPLETE)


class CrashDetector:
    """This tells a program that is broken from one that crashes on only some items.

    A crash is normally a wrong answer. If the program answers nothing at all, it has measured
    nothing, and the cause is more likely a missing package or variable.
    """

    def __init__(self, earlier_attempts: Mapping[tuple[str, int], Attempt]) -> None:
        """`earlier_attempts` are those that the run already has, by item id and repeat."""
        self._crashed_items: set[str] = set()
        self._has_answered = False
        self._last_crash: Fault | None = None
        for (item_id, _repeat), attempt in earlier_attempts.items():
            self._count(item_id, attempt)

    @property
    def has_only_crashed(self) -> bool:
        """Return whether the program has crashed, and has given no answer."""
        return bool(self._crashed_items) and not self._has_answered

    def observe(
        self, item_id: str, attempt: Attempt, fault: Fault | None, *, is_last: bool
    ) -> StopReason | None:
        """Take note of a finished attempt, and return a reason to stop if the program is broken."""
        self._count(item_id, attempt)
        if fault and fault.kind is FaultKind.CRASHED:
            self._last_crash = fault
        enough_items = _MIN_CRASHED_ITEMS if is_last else _CRASHED_ITEMS_TO_STOP_EARLY
        if self._has_answered or len(self._crashed_items) < enough_items or not self._last_crash:
            return None
        description = "its program crashed on every item that it was given"
        return StopReason(self._last_crash, description, Exit.INCOMPLETE)

    def _count(self, item_id: str, attempt: Attempt) -> None:
        """Count an attempt as a crash or as an answer. An error is neither."""
        if attempt.reason == FaultKind.CRASHED.value:
            self._crashed_items.add(item_id)
        elif attempt.score is not None or attempt.reason in (*ERRORS_IN_JUDGING, NO_CHECKS):
            self._has_answered = True
