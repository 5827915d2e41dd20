"""Makes a single attempt: asks the model about one item, and judges the response."""

from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import accept_expected_error, score_attempt
from benchsite.models.base import Model
from benchsite.records.outcome import Fault, FaultKind, Outcome, Output
from benchsite.records.redact import Redactor, without_paths, without_personal_paths
from benchsite.records.result import Attempt
from benchsite.runner.budget import Budget
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Case
from benchsite.tasks import MODES
from benchsite.tasks.base import Mode, Task


class AttemptRunner:
    """This makes the attempts of one run. Many worker threads call it at once."""

    def __init__(self, plan: Plan, model: Model, services: Services, budget: Budget) -> None:
        self._plan = plan
        self._model = budget.meter(model)
        self._budget = budget
        self._services = services
        self._redactor = Redactor([*model.secrets, *services.resources.secrets])
        # A route is one of the server's APIs, such as chat or embeddings.
        routes = {MODES[case.item.mode].route for case in plan.suite.cases}
        self._suite_uses_several_routes = len(routes) > 1

    def ask(self, case: Case) -> Outcome:
        """Return the model's response to an item. A failure is returned as the outcome's fault."""
        mode = MODES[case.item.mode]
        model_settings = self._plan.model.settings
        skip_reason = mode.skip_reason(case.item, model_settings)
        if skip_reason:
            return Outcome(fault=Fault(FaultKind.UNSUPPORTED, skip_reason))

        try:
            outcome = self._run_task(case, mode)
        except OSError as error:
            return Outcome(fault=Fault(FaultKind.ATTACHMENT, without_paths(str(error))))
        outcome = accept_expected_error(case.checks, outcome)

        # A missing route normally stops the run. If the suite also uses other routes, only the
        # items that need the missing one are skipped.
        fault = outcome.fault
        if fault and self._suite_uses_several_routes and _route_is_missing(fault, mode.route):
            outcome = replace(outcome, fault=Fault(FaultKind.UNSUPPORTED, fault.message))

        # The time that a replayed answer takes says nothing about the model.
        if model_settings.origin == "replayed":
            outcome = replace(outcome, latency_ms=None, ttft_ms=None, first_call_ms=None)
        return outcome

    def _run_task(self, case: Case, mode: Mode) -> Outcome:
        """Carry out the item in its mode, and charge the cost to the budget."""
        plan = self._plan
        task = Task(
            case.item,
            self._model,
            plan.model.name,
            plan.model.settings,
            plan.params | case.item.params,
            self._services,
            case.attachments,
            case.local,
        )
        if mode.sends_requests:
            return mode.run(task)  # The metered model charges each request itself.
        return self._budget.charge(lambda: mode.run(task))

    def judge(self, case: Case, repeat: int, outcome: Outcome) -> tuple[Attempt, Output]:
        """Run the item's checks, and return the score and the response as it will be stored.

        The response is judged as it came, and secrets are removed from it only afterwards.
        """
        attempt, verdicts = score_attempt(case.item, case.checks, outcome, self._services)
        if outcome.tools:
            outcome = _scrub_tool_results(outcome)
        # The id is kept away from the redactor, because it has to match the item's exactly.
        redacted = self._redactor.redact_record(Output("", repeat, outcome, verdicts))
        return attempt, Output(case.item.id, repeat, redacted.outcome, redacted.verdicts)


def _route_is_missing(fault: Fault, route: str) -> bool:
    """Return whether a fault means that the server does not offer this route for the model."""
    if fault.kind is FaultKind.NO_ROUTE:
        return True
    # On its other routes, a provider may call a chat model unknown.
    return fault.kind is FaultKind.UNKNOWN_MODEL and route != "chat"


def _scrub_tool_results(outcome: Outcome) -> Outcome:
    """Return the outcome without the details of this machine that a real tool may have printed."""
    turns = []
    for turn in outcome.turns:
        if turn.role == "tool":
            turns.append(replace(turn, text=without_personal_paths(turn.text)))
        else:
            turns.append(turn)
    return replace(outcome, turns=turns)
