"""The standard kind of run, in which a model answers each item and checks judge the answers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from benchsite.config.models import AnyModel, ArmSettings
from benchsite.records.run import RunKind as StoredKind
from benchsite.runner.kinds.base import RunKind
from benchsite.runner.plan import Plan
from benchsite.suites.suite import Case
from benchsite.tasks import MODES

if TYPE_CHECKING:
    from benchsite.runner.context import RunContext
    from benchsite.runner.events import FinalEvent


class StandardKind(RunKind):
    """This kind attempts the items one by one. Other kinds that do so are its subclasses."""

    stored_as: ClassVar[StoredKind] = "standard"
    rescorable = True

    def resolve_model(self, name: str, configured: AnyModel | None) -> AnyModel | None:
        """Return the configured settings, unless they are those of an arm, which cannot chat."""
        if isinstance(configured, ArmSettings):
            return None
        return configured

    def preview_commands(self, plan: Plan, cases: Sequence[Case]) -> list[list[str]]:
        """Return the commands of the cases whose mode runs commands."""
        commands = []
        for case in cases:
            preview = MODES[case.item.mode].preview
            if preview:
                commands.extend(preview(plan.model.name, plan.model.settings, case.local))
        return commands

    def execute(self, context: "RunContext") -> "FinalEvent":
        """Make every attempt that is not in the journal yet, and store the run."""
        from benchsite.runner.execution import attempt_all_items

        return attempt_all_items(context, self.conclude)
