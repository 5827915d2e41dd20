"""wave-orchestration's pilot manifests, with their command configs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, read_document
from benchsite.files.schema import JsonObject, Name, Spec, validate
from benchsite.files.text import display_path
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import About
from benchsite.suites.suite import LoadContext, Suite, SuiteFile, SuiteMetadata
from benchsite.suites.tasks import (
    HELD,
    CommandSpec,
    Patterns,
    TaskList,
    TaskSpec,
    build_tasks,
    read_arm,
    refuse_held,
)

_ADAPTERS, _ARM_TEMPLATES = "external-benchmarks.json", "arm-templates"


class _Task(Spec):
    model_config = ConfigDict(extra="ignore")

    taskId: Name | None = None
    instanceId: Name | None = None
    title: str | None = None
    repo: str = ""
    repoLanguage: str = ""
    level: str = ""
    complexityLevel: str = ""
    teamSize: int | None = None
    protocol: str = ""
    smoke: dict[Name, JsonObject] = Field(default_factory=dict)


class _Manifest(About):
    model_config = ConfigDict(extra="ignore")

    benchmarkId: Name
    split: str = ""
    reviewOnly: bool = False
    protocol: str = ""
    teamSizes: list[int] = Field(default_factory=list)
    patterns: Patterns = Field(default_factory=dict)
    tasks: list[_Task] = Field(min_length=1)


def open_pilot(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    manifest = validate(_Manifest, document.data, document.where)
    metadata = metadata_of(manifest, path)
    return SuiteFile(metadata, lambda: _load(metadata, manifest, document, load_context))


def _load(
    metadata: SuiteMetadata, manifest: _Manifest, document: Document, load_context: LoadContext
) -> Suite:
    folder, given = metadata.path.parent, load_context.given({"commands"})
    held = dict(manifest.set)
    own = folder / name if (name := held.pop("commands", None)) else None
    config = Path(given["commands"]) if given else own
    if config is None and not any(task.smoke for task in manifest.tasks):
        raise UserError(
            f"{document.where()}: a pilot needs its command config. Pass --set commands=FILE."
        )
    if unknown := [name for name in held if name not in HELD]:
        raise UserError(
            f'{document.where(["set", unknown[0]])}: "{unknown[0]}" is no held setting. {suggest(unknown[0], HELD)}'
        )
    arms = _commands(config, manifest.benchmarkId) if config else {}
    for place in (folder, folder.parent):
        for template in map(read_document, sorted((place / _ARM_TEMPLATES).glob("*.json"))):
            if isinstance(template.data, dict) and (arm := template.data.get("armId")) in arms:
                refuse_held(template.data, arm, template.where())
    adapter = _adapter(folder, manifest.benchmarkId)
    verify = arms.pop("verify", None)
    tasks = TaskList(
        metadata=metadata,
        where=document.where(["tasks"]),
        tasks=list(_tasks(manifest, document)),
        arms=arms,
        verify=verify,
        held=held,
        variables={
            "benchmark_id": manifest.benchmarkId,
            "benchmark_title": str(adapter.get("title") or manifest.benchmarkId),
            "split": manifest.split or str(adapter.get("split") or ""),
        },
        patterns=manifest.patterns,
        folder=load_context.root,
        unranked="it is for review only" if manifest.reviewOnly else None,
    )
    suite = build_tasks(tasks, load_context)
    files = [metadata.path, *filter(None, [config])]
    return replace(
        suite, files=files, settable={*suite.settable, "commands"}, given={**suite.given, **given}
    )


def _commands(path: Path, benchmark: str) -> dict[str, CommandSpec | None]:
    config = read_document(path)
    adapters = config.data.get("adapters") if isinstance(config.data, dict) else None
    if not isinstance(adapters, dict) or not isinstance(adapters.get(benchmark), dict):
        advice = (
            suggest(benchmark, adapters)
            if isinstance(adapters, dict)
            else 'Start it with "adapters".'
        )
        raise UserError(
            f'{config.where(["adapters"])}: there are no commands for "{benchmark}". {advice}'
        )
    commands = {
        name: read_arm(name, raw, config.where(("adapters", benchmark, name)))
        for name, raw in adapters[benchmark].items()
        if raw
    }
    if not commands.keys() - {"verify"}:
        raise UserError(
            f'{display_path(path)}: "{benchmark}" has no arm. Add one, with its command.'
        )
    return commands


def _adapter(folder: Path, benchmark: str) -> dict[str, Any]:
    """It gives only a title and a default split, so a manifest does without it."""
    for path in (
        place / _ADAPTERS for place in (folder, folder.parent) if (place / _ADAPTERS).exists()
    ):
        data = read_document(path).data
        for entry in (data.get("adapters") or []) if isinstance(data, dict) else []:
            if isinstance(entry, dict) and entry.get("id") == benchmark:
                return entry
    return {}


def _tasks(manifest: _Manifest, document: Document) -> Iterator[tuple[TaskSpec, str]]:
    for at, task in enumerate(manifest.tasks):
        where = document.where(("tasks", at))
        if (name := task.taskId or task.instanceId) is None:
            raise UserError(f'{where}: the task has no "taskId". Add it.')
        sizes: Sequence[int | None] = manifest.teamSizes if task.teamSize is None else []
        for size in sizes or [task.teamSize]:
            variables = {
                "task_id": name,
                "repo": task.repo,
                "repo_language": task.repoLanguage,
                "level": task.level or task.complexityLevel,
                "complexity_level": task.complexityLevel or task.level,
                "protocol": task.protocol or manifest.protocol,
                "team_size": "" if size is None else str(size),
            }
            item_id = f"{name}@{size}" if sizes else name
            yield (
                TaskSpec(
                    id=item_id,
                    title=task.title,
                    group=task.repo or None,
                    variables=variables,
                    smoke=task.smoke,
                ),
                where,
            )
