"""A task that one command does and another judges."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchsite.config.models import AnyModel, CommandSettings
from benchsite.processes.commands import fill, missing
from benchsite.records.outcome import Fault, FaultKind, Outcome, Turn
from benchsite.records.redact import Redactor
from benchsite.tasks.base import Mode, Task
from benchsite.tasks.reports import PATHS, PLAN, Report, read_report, stated_report


@dataclass(frozen=True, kw_only=True)
class CommandTask:
    """A task's `local`."""

    variables: Mapping[str, str]
    verify: Sequence[str]
    folder: Path
    """The verifier's. An executor has its own."""
    seconds: float | None
    patterns: Mapping[str, str]
    canned: Mapping[str, Mapping[str, Any]]
    """By arm."""


def commands(
    name: str, settings: AnyModel, work: CommandTask, scratch: str = "{scratch}"
) -> list[list[str]]:
    """The executor, and the verifier if there is one."""
    if name in work.canned or not isinstance(settings, CommandSettings):
        return []
    values = {**work.variables, "arm": name, "scratch": scratch}
    return [
        [fill(word, values) for word in command]
        for command in (settings.command, work.verify)
        if command
    ]


def perform(task: Task) -> Outcome:
    work: CommandTask = task.local
    if task.name in work.canned:
        return _outcome(task, stated_report(work.canned[task.name]), None)
    if not isinstance(task.settings, CommandSettings):
        return Outcome(
            fault=Fault(FaultKind.UNSUPPORTED, "this arm has no command, and no smoke outcome")
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        execute, *verify = commands(task.name, task.settings, work, scratch)
        given = {
            "id": task.item.id,
            "arm": task.name,
            "variables": dict(work.variables),
            "scratch": scratch,
        }
        folder = task.services.resources.folder / task.settings.folder
        report, seconds = _run(task, execute, folder, given, executor=True)
        if verify and not report.mistake() and report.leaves_work_to_judge:
            verdict, _ = _run(
                task, verify[0], work.folder, given | {"outcome": report.stated}, executor=False
            )
            report = report.overridden_by(verdict)
    return _outcome(task, report, seconds)


def _run(
    task: Task, command: list[str], folder: Path, given: dict[str, Any], *, executor: bool
) -> tuple[Report, float]:
    from benchsite.processes.launcher import Limits

    limits = Limits(seconds=min(filter(None, (task.local.seconds, task.settings.timeout))))
    if not (why := missing(command, folder)):
        try:
            stdin = json.dumps(given).encode() + b"\n"
            done = task.services.resources.launcher.run(command, limits, stdin=stdin, folder=folder)
            return read_report(done, executor=executor), done.seconds
        except (OSError, ValueError) as error:
            why = str(error)
    return Report(
        {"reviewCategory": "setup-harness" if executor else "harness-env", "detail": why}
    ), 0.0


def _outcome(task: Task, report: Report, seconds: float | None) -> Outcome:
    if mistake := report.mistake():
        report = Report(
            {"reviewCategory": "harness-env", "detail": f"the outcome is not valid: {mistake}"}
        )
    if (category := report.category(task.local.patterns)) == PLAN:
        return Outcome(
            fault=Fault(
                FaultKind.NO_COMMAND, "it only made a plan. Take it out of its own dry-run mode"
            )
        )
    redactor, root = (
        Redactor(Redactor.secrets_in(os.environ)),
        f"{task.services.resources.folder}{os.sep}",
    )

    def clean(text: str) -> str:
        return redactor.diagnostic(text.replace(root, "")).replace("\0", "")

    paths = {name: clean(str(report.stated[name])) for name in PATHS if name in report.stated}
    usage, metrics = report.usage()
    milliseconds = report.stated.get("wallClockMs", None if seconds is None else seconds * 1000)
    return Outcome(
        turns=[Turn(text=clean(report.detail)[:4000])],
        data={"task": {"category": category, "paths": paths}},
        latency_ms=None if milliseconds is None else round(milliseconds, 2),
        usage=replace(usage, cost=None if usage.cost is None else float(usage.cost)),
        metrics=metrics,
    )


COMMAND = Mode(
    run=perform, internal=True, needs=(), route="command", asks_the_model=False, preview=commands
)


Work = CommandTask  # RENAMED
