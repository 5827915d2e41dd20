"""Makes one fresh attempt in a trial, on either of its sides.

A *trial* asks an item again as it was before a change (the *base*), and as it is after it (the
*head*). Each side is asked with its own prompts, programs and model. The item's checks are the same
on both, and the head's copy of them judges every answer.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from benchsite.checks.base import Services
from benchsite.errors import UserError
from benchsite.models.base import Model
from benchsite.models.resources import RunResources
from benchsite.records.outcome import Fault, Output
from benchsite.records.redact import Redactor
from benchsite.records.result import Attempt
from benchsite.records.trial import SideName
from benchsite.runner.answer import Answer
from benchsite.runner.asking import Asker
from benchsite.runner.budget import Meter
from benchsite.runner.jobs import Job
from benchsite.runner.judging import Judges
from benchsite.runner.plan import Plan
from benchsite.runner.readiness import require_ready
from benchsite.runner.reuse.rules import is_sound_answer
from benchsite.runner.scorer import Scorer
from benchsite.tasks import MODES

# If only the judging of an answer fails, it is tried this many times in all.
_JUDGING_TRIES = 2


class BaseNotReady(UserError):
    """The base needs something that this machine no longer has, such as a key."""


@dataclass(frozen=True)
class SidePlan:
    """This says how one side is asked. The plan's cases are the items on trial."""

    plan: Plan
    resources: RunResources
    served_models: Sequence[str]
    """These are the model names that the server reported in this side's run."""

    def make_services(self) -> Services:
        """Return what this side's tasks and checks can use."""
        return Services(self.plan.suite.metadata.path.parent, self.resources)


class ConnectedSide:
    """This is one side with its model. Many worker threads call it at once."""

    def __init__(self, side: SidePlan, model: Model, services: Services) -> None:
        plan = side.plan
        self.model = model
        self.served_models = side.served_models
        self.connections = [
            (connection.base_url, connection.variables)
            for connection in plan.model.settings.connections
        ]
        self.concurrency = plan.model.settings.concurrency
        self._asker = Asker(plan, model, services)
        self._case_by_id = {case.item.id: case for case in plan.cases}

    def job(self, item_id: str, round_index: int) -> Job:
        """Return the job of asking an item in one round."""
        return Job(self._case_by_id[item_id], round_index)

    def ask(self, item_id: str, round_index: int, meter: Meter) -> Answer:
        """Return a fresh answer to an item."""
        return self._asker.ask(self.job(item_id, round_index), meter)


class TrialSides:
    """These are both sides of one comparison, ready to be asked."""

    def __init__(
        self,
        sides: Mapping[SideName, ConnectedSide],
        scorer: Scorer,
        secrets: Sequence[str],
        *,
        private: bool,
    ) -> None:
        self.private = private
        self._sides = sides
        self._scorer = scorer
        self._redactor = Redactor(secrets)
        self.concurrency = min(side.concurrency for side in sides.values())

    def attempt(
        self, side: SideName, item_id: str, round_index: int, meter: Meter
    ) -> tuple[Attempt, Output]:
        """Ask one side for a fresh answer, and judge it."""
        answer = self._sides[side].ask(item_id, round_index, meter)
        job = self._sides["head"].job(item_id, round_index)
        for _ in range(_JUDGING_TRIES):
            attempt, output = self._scorer.score(job, answer, meter)
            if attempt.status != "error" or not is_sound_answer(attempt, output):
                break
        return attempt, output

    @property
    def share_a_server(self) -> bool:
        """Return whether both sides call the same addresses, with the same keys."""
        return self._sides["base"].connections == self._sides["head"].connections

    def was_served_only_to_head(self, served_model: str | None) -> bool:
        """Return whether a model name was reported in the head's run, and another in the base's."""
        base_models = self._sides["base"].served_models
        if not base_models or served_model in base_models:
            return False
        return served_model in self._sides["head"].served_models

    def advice(self, side: SideName, fault: Fault) -> str:
        """Return a sentence that says how to fix a fault that stopped one side."""
        return self._sides[side].model.advice(fault)

    def safe_to_store(self, message: str) -> str:
        """Return a message without keys, addresses or local paths."""
        return self._redactor.redact_error(message)


@contextmanager
def connect_sides(
    base: SidePlan, head: SidePlan, max_cost: float | None, *, private: bool
) -> Iterator[TrialSides]:
    """Yield both sides, connected. Raise UserError, or BaseNotReady, if one cannot run here."""
    head_services = head.make_services()
    base_services = base.make_services()
    services_by_suite = {head.plan.suite.id: head_services}
    require_ready([head.plan], services_by_suite, max_cost=max_cost, dry_run=False)

    with ExitStack() as stack:
        head_model = stack.enter_context(closing(_connect(head)))
        try:
            base_model = stack.enter_context(closing(_connect(base)))
            for case in base.plan.cases:
                MODES[case.item.mode].prepare(case.item, base_services)
        except UserError as error:
            raise BaseNotReady(str(error)) from None

        secrets = [*head_model.secrets, *base_model.secrets, *base.resources.secrets]
        # A judge's stored reply is never used, as a fall may be the judge's own noise.
        judges = Judges(head.plan.judges, head.resources, find_replies=lambda request: ())
        sides: dict[SideName, ConnectedSide] = {
            "base": ConnectedSide(base, base_model, base_services),
            "head": ConnectedSide(head, head_model, head_services),
        }
        yield TrialSides(sides, Scorer(head_services, judges, secrets), secrets, private=private)


def _connect(side: SidePlan) -> Model:
    return side.resources.connect(side.plan.model.name, side.plan.model.settings)
