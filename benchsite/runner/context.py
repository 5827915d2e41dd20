"""What a session hands to a run kind, so that the kind can carry out one run."""

from dataclasses import dataclass

from benchsite.checks.base import Services
from benchsite.models.base import Model
from benchsite.models.resources import RunResources
from benchsite.runner.budget import Budget
from benchsite.runner.events import Subscriber
from benchsite.runner.journal import Journal
from benchsite.runner.lane import Lane
from benchsite.runner.plan import Plan
from benchsite.runner.scorer import Scorer
from benchsite.store.results import Results


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """This holds everything that one run of one suite on one model needs."""

    plan: Plan
    model: Model
    """This is the connected model. The session closes it."""
    journal: Journal
    """The journal is locked and started. It holds any earlier attempts and reused answers."""
    services: Services
    """Checks and tasks reach the suite's folder, judges and the sandbox through this."""
    resources: RunResources
    """These clients and launchers are shared by all the runs of the session."""
    budget: Budget
    """This enforces `--max-cost` over all the runs of the session."""
    lane: Lane
    """This keeps the run in step with the other runs that go on at the same time."""
    scorer: Scorer
    """This judges the run's answers."""
    results: Results
    """The finished run is stored here."""
    emit: Subscriber
    """This reports an event to whoever is showing the progress."""
    keep_journal: bool = False
    """If true, the journal stays after the run is stored."""
