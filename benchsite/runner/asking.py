"""Asks the model about one item, and returns its answer unjudged."""

from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import accept_expected_error
from benchsite.models.base import Model
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.redact import without_paths
from benchsite.runner.answer import Answer
from benchsite.runner.budget import Meter, MeteredModel
from benchsite.runner.jobs import Job
from benchsite.runner.plan import Plan
from benchsite.runner.reuse.requests import RequestFingerprints
from benchsite.suites.suite import Case
from benchsite.tasks import MODES
from benchsite.tasks.base import Mode, Task


class Asker:
    """This gets the fresh answers of one run. Many worker threads call it at once."""

    def __init__(self, plan: Plan, model: Model, services: Services) -> None:
        self._plan = plan
        self._model = model
        self._services = services
        tool_servers = services.resources.config.mcp_servers
        self._fingerprints = RequestFingerprints(plan.settings, plan.model.settings, tool_servers)
        # A route is one of the server's APIs, such as chat or embeddings.
        routes = {MODES[case.item.mode].route for case in plan.suite.cases}
        self._suite_uses_several_routes = len(routes) > 1

    def ask(self, job: Job, meter: Meter) -> Answer:
        """Return the model's answer to an item. A failure is returned as the outcome's fault."""
        outcome = self._get_outcome(job.case, meter)
        return Answer(outcome, self._fingerprints.of(job.case.item, job.repeat))

    def _get_outcome(self, case: Case, meter: Meter) -> Outcome:
        """Return the model's response, or the fault that kept it from giving one."""
        mode = MODES[case.item.mode]
        model_settings = self._plan.model.settings
        skip_reason = mode.skip_reason(case.item, model_settings)
        if skip_reason:
            return Outcome(fault=Fault(FaultKind.UNSUPPORTED, skip_reason))

        try:
            outcome = self._run_task(case, mode, meter)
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

    def _run_task(self, case: Case, mode: Mode, meter: Meter) -> Outcome:
        """Carry out the item in its mode, and charge the cost to the meter."""
        plan = self._plan
        task = Task(
            case.item,
            MeteredModel(self._model, meter),
            plan.model.name,
            plan.model.settings,
            plan.params | case.item.params,
            self._services,
            case.attachments,
            case.local,
        )
        if mode.sends_requests:
            return mode.run(task)  # The metered model charges each request itself.
        return meter.send(lambda: mode.run(task))


def _route_is_missing(fault: Fault, route: str) -> bool:
    """Return whether a fault means that the server does not offer this route for the model."""
    if fault.kind is FaultKind.NO_ROUTE:
        return True
    # On its other routes, a provider may call a chat model unknown.
    return fault.kind is FaultKind.UNKNOWN_MODEL and route != "chat"
