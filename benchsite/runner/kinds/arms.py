"""The kind of run in which commands carry out tasks.

An arm is one way of doing the tasks, and takes the place of a model. A held setting, such as the
model or the time limit, must be the same for every arm. A canned arm runs no command: the suite's
file gives its outcomes, in order to test the suite itself.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchsite.config import FILE_NAME
from benchsite.config.models import AnyModel, ArmSettings, CommandSettings
from benchsite.records.outcome import Output
from benchsite.records.run import Run
from benchsite.runner.kinds.base import mark_as_canned
from benchsite.runner.kinds.standard import StandardKind
from benchsite.suites.tasks import (
    ArmsSpec,
    CommandSpec,
    check_command_variables,
    reject_held_settings,
)

_DEFAULT_TIMEOUT_SECONDS = 3600.0

# With fewer failures than this, identical output may well be a coincidence.
_MIN_FAILURES_TO_SUSPECT_VERIFIER = 3
_MAX_QUOTED_CHARACTERS = 200


class ArmsKind(StandardKind):
    """This kind runs a suite's tasks on its arms, and ranks them only under equal held settings."""

    spec: ArmsSpec

    stored_as = "arms"
    rescorable = False
    starts_programs = True

    def arm_names(self) -> list[str]:
        """Return the arms that the suite lists, followed by those that are only canned."""
        names = list(self.spec.task_list.arms)
        for name in self.spec.canned_arms:
            if name not in names:
                names.append(name)
        return names

    def uses_configured_models(self) -> bool:
        """Return true only if the suite has no arms of its own."""
        return not self.arm_names()

    def resolve_model(self, name: str, configured: AnyModel | None) -> AnyModel | None:
        """Return the settings that run the arm's command, or None if there is no such arm.

        The arm's command in the suite comes first, then the configured model's own command, and
        then the suite's shared `execute` command.
        """
        task_list = self.spec.task_list
        settings: dict[str, Any] = {
            "concurrency": 1,
            "timeout": self.spec.timeout_seconds or _DEFAULT_TIMEOUT_SECONDS,
        }
        if isinstance(configured, CommandSettings | ArmSettings):
            reject_held_settings(configured.params | configured.labels, name, FILE_NAME)
            settings.update(configured.model_dump(exclude_unset=True, exclude={"arm"}))
        elif configured and name not in self.arm_names():
            return None  # An endpoint or a pool cannot carry out a task.

        arm_command = task_list.arms.get(name)
        if arm_command is None and isinstance(configured, CommandSettings):
            model_command = CommandSpec(configured.command, f'{FILE_NAME}: model "{name}"')
            check_command_variables(model_command, self.spec.variable_names)
            return CommandSettings.model_validate(settings)

        suite_command = arm_command or task_list.execute
        if suite_command:
            settings["command"] = suite_command.words
            settings["folder"] = str(task_list.folder)
            return CommandSettings.model_validate(settings)

        if name in self.spec.canned_arms:
            return ArmSettings(arm=None)
        return None

    def conclude(self, run: Run, outputs: Iterable[Output]) -> Run:
        """Return the run with a warning if its verifier looks broken, and whether it is ranked."""
        run = super().conclude(run, outputs)
        warning = _broken_verifier_warning(run, outputs)
        if warning:
            run = replace(run, warnings=[*run.warnings, warning])
        if self.spec.canned_arms:
            return mark_as_canned(run)
        return replace(run, unranked=self._unranked_reason(run))

    def _unranked_reason(self, run: Run) -> str | None:
        """Return why the run must stay off leaderboards, or None if it can be ranked."""
        if self.spec.task_list.unranked_reason:
            return self.spec.task_list.unranked_reason
        unstated = [name for name, value in run.settings.setup.held.items() if value is None]
        if unstated:
            return f"held settings are not stated: {', '.join(unstated)}"
        return None


def _broken_verifier_warning(run: Run, outputs: Iterable[Output]) -> str | None:
    """Return a warning if every task failed with the same last line of output.

    The verifier is the command that judges a task. One that crashes exits just like one that
    rejects the solution, so identical output is the only sign that it is broken.
    """
    rejections = run.summary.reasons.get("incorrect-patch", 0)
    if rejections < max(_MIN_FAILURES_TO_SUSPECT_VERIFIER, run.summary.items) or run.summary.score:
        return None
    last_lines = {output.outcome.answer.rpartition("\n")[2] for output in outputs}
    if len(last_lines) > 1:
        return None
    last_line = last_lines.pop()
    if not last_line:
        return None
    return (
        "Every task failed with the same output, so check that the verifier works: "
        f"{last_line[:_MAX_QUOTED_CHARACTERS]}"
    )
