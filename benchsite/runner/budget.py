"""Enforces `--max-cost`, the most that one command may spend on all its runs together."""

import threading
from collections.abc import Callable

from benchsite.errors import Exit
from benchsite.models.base import ChatRequest, Model, RouteRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.runner.stops import StopReason

# A sum of floats may fall just short of a limit that it has really reached.
_ROUNDING_DOLLARS = 1e-12


class Budget:
    """This adds up the cost of requests, and refuses new ones once the limit is reached."""

    def __init__(self, limit_dollars: float | None) -> None:
        self._limit_dollars = limit_dollars
        self._spent_dollars = 0.0
        self._lock = threading.Lock()
        self.stop_reason: StopReason | None = None
        """This is set once nothing more may be sent."""

    def meter(self, model: Model) -> Model:
        """Return the model, wrapped if there is a limit so that each request is charged.

        Charging each request, and not each attempt, stops a long conversation part-way.
        """
        if self._limit_dollars is None:
            return model
        return _MeteredModel(model, self)

    def charge(self, send: Callable[[], Outcome]) -> Outcome:
        """Call `send` and add its cost. If the budget is used up, return a fault instead."""
        if self._limit_dollars is None:
            return send()
        if self.stop_reason:
            return Outcome(fault=Fault(FaultKind.BUDGET, self.stop_reason.description))

        outcome = send()
        with self._lock:
            self._spent_dollars += outcome.usage.cost or 0
            if self._spent_dollars >= self._limit_dollars - _ROUNDING_DOLLARS:
                description = (
                    f"${self._spent_dollars:,.4f} has been spent, including any warm-up, "
                    f"and --max-cost is ${self._limit_dollars:g}."
                )
                self.stop_reason = StopReason(None, description, Exit.INCOMPLETE)
            elif outcome.usage.cost is None and outcome.turns and not outcome.fault:
                description = (
                    "--max-cost cannot be enforced, because the cost of an answer is unknown. "
                    "Set the model's `price:`."
                )
                self.stop_reason = StopReason(None, description, Exit.BAD_INPUT)
        return outcome


class _MeteredModel:
    """This wraps a model, and charges each of its requests to a budget."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        self._budget = budget
        self.secrets = model.secrets

    def chat(self, request: ChatRequest) -> Outcome:
        return self._budget.charge(lambda: self._model.chat(request))

    def post(self, request: RouteRequest) -> Outcome:
        return self._budget.charge(lambda: self._model.post(request))

    def advice(self, fault: Fault) -> str:
        return self._model.advice(fault)

    def close(self) -> None:
        self._model.close()
