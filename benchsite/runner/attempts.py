"""One attempt, from its item to what the journal keeps."""

from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import as_expected, score
from benchsite.models.base import Model
from benchsite.records.outcome import Fault, FaultKind, Outcome, Output
from benchsite.records.redact import Redactor, scrubbed, without_paths
from benchsite.records.result import Attempt
from benchsite.runner.plan import Plan
from benchsite.runner.stops import Budget
from benchsite.suites.suite import Case
from benchsite.tasks import MODES
from benchsite.tasks.base import Task


class Attempter:
    def __init__(self, plan: Plan, model: Model, services: Services, budget: Budget) -> None:
        self._plan = plan
        self._model = budget.meter(model)
        self._budget = budget
        self._services = services
        self._redactor = Redactor([*model.secrets, *services.resources.secrets])
        self._mixed = len({MODES[case.item.mode].route for case in plan.suite.cases}) > 1

    def ask(self, case: Case) -> Outcome:
        item, mode, settings = case.item, MODES[case.item.mode], self._plan.subject.settings
        if why := mode.undeclared(item, settings):
            return Outcome(fault=Fault(FaultKind.UNSUPPORTED, why))
        try:
            params, name = self._plan.params | item.params, self._plan.subject.name
            task = Task(
                item,
                self._model,
                name,
                settings,
                params,
                self._services,
                case.attachments,
                case.local,
            )
            outcome = (
                mode.run(task)
                if mode.asks_the_model
                else self._budget.pay_for(lambda: mode.run(task))
            )
        except OSError as error:
            return Outcome(fault=Fault(FaultKind.ATTACHMENT, without_paths(str(error))))
        outcome = as_expected(case.checks, outcome)
        if (fault := outcome.fault) and self._mixed and _lacks_the_route(fault, mode.route):
            outcome = replace(outcome, fault=Fault(FaultKind.UNSUPPORTED, fault.message))
        if settings.origin == "replayed":  # the time of a replay is not the model's
            outcome = replace(outcome, latency_ms=None, ttft_ms=None, first_call_ms=None)
        return outcome

    def judge(self, case: Case, repeat: int, outcome: Outcome) -> tuple[Attempt, Output]:
        attempt, verdicts = score(case.item, case.checks, outcome, self._services)
        if outcome.tools:  # a real tool may speak of this machine
            turns = [
                replace(turn, text=scrubbed(turn.text)) if turn.role == "tool" else turn
                for turn in outcome.turns
            ]
            outcome = replace(outcome, turns=turns)
        clean = self._redactor.record(Output("", repeat, outcome, verdicts))
        return attempt, Output(case.item.id, repeat, clean.outcome, clean.verdicts)


def _lacks_the_route(fault: Fault, route: str) -> bool:
    """A provider may know a chat model only on its chat route."""
    return fault.kind is FaultKind.NO_ROUTE or (
        fault.kind is FaultKind.UNKNOWN_MODEL and route != "chat"
    )
