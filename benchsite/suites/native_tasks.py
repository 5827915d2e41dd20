"""benchsite's own format for tasks: a suite of `mode: command`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from benchsite.config.fields import Command
from benchsite.errors import Problems, suggest
from benchsite.files.document import Document
from benchsite.files.schema import Name, validate
from benchsite.files.table import read_table
from benchsite.files.values import as_text
from benchsite.files.watch import watched_files
from benchsite.suites.native import metadata_of
from benchsite.suites.native_spec import About
from benchsite.suites.suite import LoadContext, Suite, SuiteFile
from benchsite.suites.tasks import (
    HELD,
    HELD_AS,
    CommandSpec,
    Patterns,
    TaskList,
    TaskSpec,
    build_tasks,
    read_arm,
)


class TasksSpec(About):
    mode: Literal["command"]
    execute: Command | None = None
    verify: Command | None = None
    arms: Annotated[
        dict[Name, Any],
        BeforeValidator(
            lambda arms: dict.fromkeys(map(str, arms)) if isinstance(arms, list) else arms
        ),
    ] = Field(default_factory=dict)
    held: dict[str, str] = Field(default_factory=dict)
    patterns: Patterns = Field(default_factory=dict)
    folder: str = "."
    timeout: float | None = Field(None, gt=0, le=86_400)
    repeats: int = Field(1, ge=1, le=10_000)
    items: list[Any] = Field(default_factory=list)
    dataset: Name | None = None


def open_tasks(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    spec = validate(TasksSpec, document.data, where := document.where)
    metadata = metadata_of(spec, path)

    def load() -> Suite:
        problems, files = Problems(), [path.parent / spec.dataset] if spec.dataset else []
        tasks = TaskList(
            metadata=metadata,
            where=where(["items"]),
            tasks=list(_tasks(spec, document, files, problems)),
            arms={
                name: read_arm(name, raw, where(["arms", name])) for name, raw in spec.arms.items()
            },
            execute=CommandSpec(spec.execute, where(["execute"])) if spec.execute else None,
            verify=CommandSpec(spec.verify, where(["verify"])) if spec.verify else None,
            held=spec.set | spec.held,
            patterns=spec.patterns,
            folder=path.parent / spec.folder,
            seconds=spec.timeout,
        )
        if "verify" in spec.model_fields_set and not spec.verify:
            problems.add(
                f'{where(["verify"])}: "verify" is empty, so nothing would judge the tasks. Fill or remove it.'
            )
        for name in (name for name in tasks.held if name not in HELD_AS):
            problems.add(
                f'{where(["held", name])}: "{name}" is no held setting. {suggest(name, HELD)}'
            )
        for name in (name for name, own in tasks.arms.items() if not own and not spec.execute):
            if name not in load_context.config.models and not any(
                name in task.smoke for task, _ in tasks.tasks
            ):
                problems.add(
                    f'{where(["arms", name])}: the arm "{name}" has no command. Give it one, or add `execute:`.'
                )
        problems.raise_any()
        suite, watched = (
            build_tasks(tasks, load_context),
            watched_files(spec.watch, path.parent, where(["watch"])),
        )
        files += [path, *(path.parent / name for name in watched)]
        return replace(
            suite, setup=replace(suite.setup, watch=watched), repeats=spec.repeats, files=files
        )

    return SuiteFile(metadata, load)


def _tasks(
    spec: TasksSpec, document: Document, datasets: list[Path], problems: Problems
) -> Iterator[tuple[TaskSpec, str]]:
    for at, raw in enumerate(spec.items):
        with problems.gathering():
            task = validate(
                TaskSpec, {"id": raw} if isinstance(raw, str) else raw, document.inside("items", at)
            )
            yield task, document.where(("items", at))
    for table in (read_table(path, {"id"}) for path in datasets):
        for row in table.rows:
            cells, place = (
                {name: as_text(cell) for name, cell in row.cells.items()},
                f"{table.name}:{row.line}",
            )
            own = {
                name: text
                for name in ("id", "group", "must_pass", "prompt")
                if (text := cells.pop(name, ""))
            }
            with problems.gathering():
                yield validate(TaskSpec, {**own, "variables": cells}, partial(_at, place)), place


def _at(place: str, location: object) -> str:
    return place
