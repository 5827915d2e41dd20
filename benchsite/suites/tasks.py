"""Tasks done by commands, from either format: their arms, and the settings that are held for all arms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from pydantic.alias_generators import to_snake

from benchsite.checks.patterns import Pattern
from benchsite.checks.solved import Solved
from benchsite.config.fields import Command
from benchsite.config.models import AnyModel, ArmSettings, CommandSettings
from benchsite.errors import UserError
from benchsite.files.schema import JsonObject, Name, Spec, validate
from benchsite.processes.commands import check_template, variables_in
from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.redact import Redactor
from benchsite.records.run import Run, Setup
from benchsite.suites.suite import Case, LoadContext, Suite, SuiteMetadata, item_fingerprint
from benchsite.tasks.command import Work

HELD = (
    "modelId",
    "executorId",
    "executorCommand",
    "toolPermissions",
    "temperature",
    "reasoningEffort",
    "maxWallClockMinutes",
    "maxTurns",
    "retryLimit",
    "verificationHarness",
    "datasetVersion",
)
HELD_AS = {to_snake(name): name for name in HELD} | {name: name for name in HELD}
_BROKEN_DOWN_BY = ("level", "repo", "team_size")
_HOUR = 3600.0

Patterns = dict[
    Literal["blocked-proof", "verifier-image", "setup-harness", "harness-env", "timeout"], Pattern
]


class TaskSpec(Spec):
    id: Name
    title: str | None = None
    group: Name | None = None
    must_pass: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    prompt: str | None = None
    variables: dict[str, str] = Field(default_factory=dict)
    smoke: dict[Name, JsonObject] = Field(default_factory=dict)


class _Arm(Spec):
    execute: Command | None = None


@dataclass(frozen=True)
class CommandSpec:
    """A command, and where it was written."""

    words: Sequence[str]
    where: str


@dataclass(kw_only=True)
class TaskList:
    """Tasks from either format, before they are a Suite."""

    metadata: SuiteMetadata
    where: str
    tasks: list[tuple[TaskSpec, str]]
    arms: dict[str, CommandSpec | None]
    execute: CommandSpec | None = None
    verify: CommandSpec | None = None
    held: Mapping[str, str]
    variables: Mapping[str, str] = field(default_factory=dict)
    patterns: Mapping[Any, str] = field(default_factory=dict)
    folder: Path
    seconds: float | None = None
    unranked: str | None = None


def refuse_held(settings: Mapping[str, Any], arm: str, where: str) -> None:
    for name in (name for name in settings if name in HELD_AS):
        raise UserError(
            f'{where}: the arm "{arm}" overrides {name}, which is held for all arms. Remove it there.'
        )


def read_arm(name: str, raw: Any, where: str) -> CommandSpec | None:
    """A command, or a mapping that has one."""
    given = (
        {"execute" if key == "command" else key: value for key, value in raw.items()}
        if isinstance(raw, dict)
        else {"execute": raw}
    )
    refuse_held(given | (given["held"] if isinstance(given.get("held"), dict) else {}), name, where)
    command = validate(_Arm, given, lambda _: f'{where}: arm "{name}"').execute
    return CommandSpec(command, where) if command else None


def build_tasks(tasks: TaskList, load_context: LoadContext) -> Suite:
    if not tasks.tasks:
        raise UserError(f"{tasks.where}: there is no task. Add at least one.")
    given = load_context.given(HELD_AS)
    held = {
        HELD_AS[name]: value.strip()
        for name, value in {**tasks.held, **given}.items()
        if value.strip()
    }
    shared = {
        "benchmark_id": tasks.metadata.id,
        "benchmark_title": tasks.metadata.title or tasks.metadata.id,
    }
    shared |= {**tasks.variables, **{to_snake(name): value for name, value in held.items()}}
    own = {name for task, _ in tasks.tasks for name in task.variables}
    known = {*shared, *own, "task_id", "prompt", "arm", "scratch"}
    for name in own & HELD_AS.keys():
        raise UserError(
            f"{tasks.where}: a task sets {name}, which is held for all. Move it to `held:`."
        )
    for command in filter(None, [tasks.execute, tasks.verify, *tasks.arms.values()]):
        _check(command, known)
    seconds = tasks.seconds or _minutes(held, tasks.where)
    work = partial(
        Work,
        verify=tasks.verify.words if tasks.verify else (),
        folder=tasks.folder,
        seconds=seconds,
        patterns=tasks.patterns,
    )
    redactor = Redactor()
    check = Solved(
        type="solved",
        verify=[*map(redactor.diagnostic, tasks.verify.words if tasks.verify else ())],
        patterns=dict(tasks.patterns),
    )
    cases: dict[str, Case] = {}
    for task, where in tasks.tasks:
        if task.id in cases:
            raise UserError(f'{where}: the id "{task.id}" is already used. Give each task its own.')
        variables = (
            dict.fromkeys(own, "")
            | shared
            | {"task_id": task.id, "prompt": task.prompt or ""}
            | task.variables
        )
        cases[task.id] = Case(
            _item(task, check), [check], local=work(variables=variables, canned=task.smoke)
        )
    smoked = dict.fromkeys(arm for task, _ in tasks.tasks for arm in task.smoke)
    return Suite(
        metadata=tasks.metadata,
        cases=list(cases.values()),
        setup=Setup(
            held={name: redactor.diagnostic(held[name]) if name in held else None for name in HELD},
            options={"timeout": tasks.seconds} if tasks.seconds else {},
        ),
        settable=set(HELD_AS),
        given=given,
        arms=[*{**tasks.arms, **smoked}],
        arms_alone=bool(tasks.arms or smoked),
        adopt=partial(_adopt, tasks, known, smoked, seconds),
        conclude=lambda run, outputs: _conclude(
            _doubted(run, outputs), tasks.unranked, canned=bool(smoked)
        ),
    )


def _minutes(held: Mapping[str, str], where: str) -> float | None:
    """`maxWallClockMinutes` in seconds. It may be stated in words, such as "none"."""
    try:
        seconds = float(held.get("maxWallClockMinutes", "")) * 60
    except ValueError:
        return None
    if not 0 < seconds <= 86_400:
        raise UserError(f"{where}: maxWallClockMinutes is above 0, and at most 1440. Correct it.")
    return seconds


def _check(command: CommandSpec, known: set[str]) -> None:
    for name in variables_in(command.words):
        if name not in known and name in HELD_AS and name == to_snake(name):
            raise UserError(
                f"{command.where}: {{{name}}} is not stated. Pass --set {HELD_AS[name]}=VALUE."
            )
    check_template(command.words, known, command.where)


def _item(task: TaskSpec, check: Solved) -> Item:
    variables = {
        name: Redactor().diagnostic(value) for name, value in task.variables.items() if value
    }
    described = [check.model_dump(mode="json", exclude_defaults=True)]
    return Item(
        id=task.id,
        fingerprint=item_fingerprint(
            [task.id, task.prompt, variables, task.smoke], "command", {}, [check], described
        ),
        title=task.title,
        group=task.group,
        must_pass=task.must_pass,
        tags={name: variables[name] for name in _BROKEN_DOWN_BY if name in variables} | task.tags,
        mode="command",
        messages=[{"role": "user", "content": task.prompt}] if task.prompt else [],
        options={"variables": variables},
        checks=described,
    )


def _adopt(
    tasks: TaskList,
    known: set[str],
    smoked: Mapping[str, None],
    seconds: float | None,
    name: str,
    model: AnyModel | None,
) -> AnyModel | None:
    """The arm's command in the suite goes first, then the model's own, and then the suite's `execute`."""
    kept: dict[str, Any] = {"concurrency": 1, "timeout": seconds or _HOUR}
    if isinstance(model, CommandSettings | ArmSettings):
        refuse_held(model.params | model.labels, name, "benchsite.yaml")
        kept |= model.model_dump(exclude_unset=True, exclude={"arm"})
    elif model and name not in tasks.arms and name not in smoked:
        return None
    if not (command := tasks.arms.get(name)) and isinstance(model, CommandSettings):
        _check(CommandSpec(model.command, f'benchsite.yaml: model "{name}"'), known)
        return CommandSettings.model_validate(kept)
    if command := command or tasks.execute:
        return CommandSettings.model_validate(
            kept | {"command": command.words, "folder": str(tasks.folder)}
        )
    return ArmSettings(arm=None) if name in smoked else None


def _doubted(run: Run, outputs: Iterable[Output]) -> Run:
    """A verifier that is itself broken exits just as one that says no."""
    failed = run.summary.reasons.get("incorrect-patch", 0)
    said = {output.outcome.answer.rpartition("\n")[2] for output in outputs}
    if (
        failed < max(3, run.summary.items)
        or run.summary.score
        or len(said) > 1
        or not (words := said.pop())
    ):
        return run
    warning = (
        f"Every task failed with the same words, so check that the verifier works: {words[:200]}"
    )
    return replace(run, warnings=[*run.warnings, warning])


def _conclude(run: Run, unranked: str | None, *, canned: bool) -> Run:
    run = replace(run, kind="arms")
    if canned:
        return replace(run, partial=True, provenance=replace(run.provenance, origin="canned"))
    unstated = [name for name, value in run.settings.setup.held.items() if value is None]
    return replace(
        run,
        unranked=unranked
        or (f"held settings are not stated: {', '.join(unstated)}" if unstated else None),
    )
