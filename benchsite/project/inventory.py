"""Finds what a project can run, and what each thing lacks."""

from pathlib import Path

from benchsite.errors import Problems
from benchsite.files.text import shown
from benchsite.models.base import lacks
from benchsite.project.project import Project
from benchsite.records.inventory import Inventory, ModelEntry, SuiteEntry
from benchsite.suites.discover import open_suite


def inventory(project: Project) -> Inventory:
    """A broken suite is listed with its problems, and hides no other."""
    return Inventory(
        [_suite(project, path) for path in project.suite_paths],
        [_model(project, name) for name in project.config.models],
    )


def _suite(project: Project, path: Path) -> SuiteEntry:
    problems, name, items = Problems(), path.stem, None
    with problems.gathering():
        file = open_suite(path)
        name = file.heading.id
        items = [case.item for case in file.load().cases]
    return SuiteEntry(
        id=name,
        path=shown(path),
        items=None if items is None else len(items),
        groups=list(dict.fromkeys(item.group for item in items or [] if item.group)),
        retired=name in project.config.retired,
        lacks=problems.found[0] if problems.found else None,
    )


def _model(project: Project, name: str) -> ModelEntry:
    settings, problems = project.config.models[name], Problems()
    with problems.gathering():
        project.subject(name)
    return ModelEntry(
        name=name,
        kind=settings.kind,
        id=settings.model or name,
        retired=name in project.config.retired,
        lacks=problems.found[0] if problems.found else lacks(settings),
    )
