"""Counts what each attempt spends, and enforces `--max-cost` over all the runs of one command."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from benchsite.errors import Exit
from benchsite.models.base import ChatRequest, Model, RouteRequest
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.summary import COST_DECIMALS
from benchsite.runner.stops import StopReason

# A sum of floats may fall just short of a limit that it has really reached.
_ROUNDING_DOLLARS = 1e-12

# After these faults, no call reached the model.
_FAULTS_BEFORE_ANY_CALL = (FaultKind.UNREACHABLE, FaultKind.NO_COMMAND, FaultKind.BAD_TEMPLATE)


@dataclass(slots=True)
class Bill:
    """This is what an attempt or a whole run has spent."""

    calls: int = 0
    """This counts the calls to the model under test, and not those to judges."""
    dollars: float = 0.0
    has_unknown_cost: bool = False
    """This is True if the cost of some reply is unknown."""

    @property
    def spent(self) -> float | None:
        """Return the dollars, or None if they are not all that was paid."""
        return None if self.has_unknown_cost else round(self.dollars, COST_DECIMALS)

    def add(self, other: "Bill") -> None:
        """Add another bill to this one."""
        self.calls += other.calls
        self.dollars += other.dollars
        self.has_unknown_cost = self.has_unknown_cost or other.has_unknown_cost


class Budget:
    """This adds up the cost of requests, and refuses new ones once the limit is reached."""

    def __init__(self, limit_dollars: float | None) -> None:
        self._limit_dollars = limit_dollars
        self._spent_dollars = 0.0
        self._lock = threading.Lock()
        self.stop_reason: StopReason | None = None
        """This is set once nothing more may be sent."""

    def charge(self, outcome: Outcome, judge_name: str | None) -> None:
        """Add the cost of a reply from the model under test, or from the judge that is named."""
        if self._limit_dollars is None:
            return
        with self._lock:
            self._spent_dollars += (outcome.usage.cost or 0) + outcome.extra_charge
            if self._spent_dollars >= self._limit_dollars - _ROUNDING_DOLLARS:
                description = (
                    f"${self._spent_dollars:,.4f} has been spent, including any warm-up and "
                    f"judges, and --max-cost is ${self._limit_dollars:g}."
                )
                self.stop_reason = StopReason(None, description, Exit.INCOMPLETE)
            elif outcome.usage.cost is None and outcome.turns and not outcome.fault:
                self.stop_reason = StopReason(None, _unknown_cost(judge_name), Exit.BAD_INPUT)


def _unknown_cost(judge_name: str | None) -> str:
    """Return why a reply of unknown cost stops the run, and how to fix that."""
    if judge_name is None:
        return (
            "--max-cost cannot be enforced, because the cost of an answer is unknown. "
            "Set the model's `price:`. If it has one, its replies do not count their tokens."
        )
    return (
        f'--max-cost cannot be enforced, because the cost of the judge "{judge_name}" is unknown. '
        "Set its `price:`, which is {input: 0, output: 0} if it is free."
    )


class Meter:
    """This sends the requests of one attempt, if the budget allows, and keeps its bill.

    Charging each request, and not each attempt, stops a long conversation part-way.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._bill = Bill()
        self.was_refused = False
        """This is True if the budget did not allow one of the attempt's requests."""

    def send(self, send: Callable[[], Outcome], judge_name: str | None = None) -> Outcome:
        """Call `send` and charge for it. If the budget is used up, return a fault instead."""
        stop_reason = self._budget.stop_reason
        if stop_reason:
            self.was_refused = True
            return Outcome(fault=Fault(FaultKind.BUDGET, stop_reason.description))

        outcome = send()
        self._budget.charge(outcome, judge_name)
        fault = outcome.fault
        reached_the_model = fault is None or fault.kind not in _FAULTS_BEFORE_ANY_CALL
        if judge_name is None and reached_the_model:
            self._bill.calls += 1
        self._bill.dollars += outcome.extra_charge
        if outcome.usage.cost is not None:
            self._bill.dollars += outcome.usage.cost
        elif fault is None:
            self._bill.has_unknown_cost = True
        return outcome

    def take_bill(self) -> Bill:
        """Return what has been spent since the last call of this method."""
        bill = self._bill
        self._bill = Bill()
        return bill


class MeteredModel:
    """This wraps a model, and passes each of its requests through a meter."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self._model = model
        self._meter = meter
        self.secrets = model.secrets

    def chat(self, request: ChatRequest) -> Outcome:
        return self._meter.send(lambda: self._model.chat(request))

    def post(self, request: RouteRequest) -> Outcome:
        return self._meter.send(lambda: self._model.post(request))

    def advice(self, fault: Fault) -> str:
        return self._model.advice(fault)

    def close(self) -> None:
        self._model.close()
