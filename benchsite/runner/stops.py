"""Decides when faults say nothing about any item, so that the run should stop."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchsite.errors import Exit
from benchsite.models.base import ChatRequest, Model, RouteRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.result import Attempt

_FATAL = {
    FaultKind.AUTH: ("the server refused the key", Exit.BAD_INPUT),
    FaultKind.UNKNOWN_MODEL: ("the server does not know this model", Exit.BAD_INPUT),
    FaultKind.BAD_SETTING: ("the server refused a setting", Exit.BAD_INPUT),
    FaultKind.NO_ROUTE: ("the server has no such route", Exit.BAD_INPUT),
    FaultKind.NO_COMMAND: ("its command did not run", Exit.BAD_INPUT),
    FaultKind.UNREACHABLE: ("the server cannot be reached", Exit.INCOMPLETE),
    FaultKind.BILLING: ("the account is out of credit", Exit.INCOMPLETE),
}
_SCATTERED_FAILURES = 8
_PATIENCE_AT_START = 5.0
_PATIENCE = 30.0


@dataclass(frozen=True)
class Stop:
    fault: Fault | None
    """None if it is the budget."""
    what: str
    exit: Exit

    @property
    def whole_model(self) -> bool:
        """Its other suites would fare no better. A refused request or route may be this suite's alone."""
        return not self.fault or self.fault.kind not in (
            FaultKind.BAD_SETTING,
            FaultKind.REJECTED,
            FaultKind.NO_ROUTE,
        )


class Budget:
    """`--max-cost`, over all the runs of one call."""

    def __init__(self, dollars: float | None) -> None:
        self._dollars = dollars
        self._spent = 0.0
        self._lock = threading.Lock()
        self.stop: Stop | None = None

    def meter(self, model: Model) -> Model:
        return model if self._dollars is None else _Metered(model, self)

    def pay_for(self, ask: Callable[[], Outcome]) -> Outcome:
        """Each request counts, so that one long conversation cannot pass the limit."""
        if self._dollars is None:
            return ask()
        if self.stop:
            return Outcome(fault=Fault(FaultKind.BUDGET, self.stop.what))
        outcome = ask()
        with self._lock:
            self._spent += outcome.usage.cost or 0
            if self._spent >= self._dollars - 1e-12:
                what = f"${self._spent:,.4f} has been spent, warm-up included, and --max-cost is ${self._dollars:g}."
                self.stop = Stop(None, what, Exit.INCOMPLETE)
            elif outcome.usage.cost is None and outcome.turns and not outcome.fault:
                what = "--max-cost cannot be kept, since an answer's cost is unknown. Set the model's `price:`."
                self.stop = Stop(None, what, Exit.BAD_INPUT)
        return outcome


class _Metered:
    def __init__(self, model: Model, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self.secrets = model.secrets

    def chat(self, request: ChatRequest) -> Outcome:
        return self._budget.pay_for(lambda: self._model.chat(request))

    def post(self, request: RouteRequest) -> Outcome:
        return self._budget.pay_for(lambda: self._model.post(request))

    def advice(self, fault: Fault) -> str:
        return self._model.advice(fault)

    def close(self) -> None:
        self._model.close()


class Breaker:
    """Tells a server that is down from one that fails on some items.

    While `suspicious`, the scheduler draws items from all over the suite, so a long run of failures
    cannot come from a few bad items that stand together.
    """

    def __init__(self, concurrency: int) -> None:
        self._limit = concurrency + _SCATTERED_FAILURES
        self._failures = 0
        self._answered = False
        self._since = time.monotonic()

    @property
    def suspicious(self) -> bool:
        return self._failures > 0

    def fatal(self, fault: Fault | None) -> Stop | None:
        if fault is None or fault.kind not in _FATAL:
            return None
        return Stop(fault, *_FATAL[fault.kind])

    def observe(self, attempt: Attempt, fault: Fault | None, waiting: int) -> Stop | None:
        if fault and fault.kind in (
            FaultKind.TOOL_SERVER,
            FaultKind.ATTACHMENT,
        ):  # it says nothing of the model's server
            return None
        if fault is None or attempt.status != "error":
            self._failures, self._answered, self._since = 0, True, time.monotonic()
            return None
        self._failures += 1
        if self._failures < self._limit or waiting < _SCATTERED_FAILURES:  # so near the end, finish
            return None
        if fault.kind is FaultKind.REJECTED:
            return (
                None
                if self._answered
                else Stop(fault, "the server refuses every request", Exit.BAD_INPUT)
            )
        if time.monotonic() - self._since < (_PATIENCE if self._answered else _PATIENCE_AT_START):
            return None
        return Stop(fault, f"the last {self._failures} attempts all failed", Exit.INCOMPLETE)
