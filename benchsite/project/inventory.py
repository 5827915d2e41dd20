"""Finds what a project can run, and what each thing lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from benchsite.checks.base import Services
from benchsite.errors import Problems, UserError
from benchsite.files.text import display_path
from benchsite.models.base import lacks
from benchsite.models.resources import RunResources
from benchsite.project.project import Project
from benchsite.records.inventory import Inventory, ModelEntry, SuiteEntry
from benchsite.suites.discover import builtin_names, open_builtin
from benchsite.suites.suite import SuiteFile
from benchsite.tasks import MODES


def inventory(project: Project) -> Inventory:
    """A broken suite is listed with its problems, and hides no other."""
    offline = replace(project.load_context, download=False)
    own = [
        _suite(project, display_path(path), path.stem, partial(project.open_suite, path))
        for path in project.suite_paths
    ]
    return Inventory(
        own,
        [_model(project, name) for name in project.config.models],
        [
            _suite(project, "built in", name, partial(open_builtin, name, offline))
            for name in builtin_names()
        ],
    )


def _suite(project: Project, place: str, name: str, opening: Callable[[], SuiteFile]) -> SuiteEntry:
    problems, cases = Problems(), None
    needs: list[str] = []
    with problems.gathering():
        file = opening()
        name = file.metadata.id
        suite = file.load()
        cases, needs = (None, list(suite.harness.lacks())) if suite.harness else (suite.cases, [])
    broken = bool(problems.found)
    with problems.gathering(), closing(RunResources(project.file)) as resources:
        for case in cases or []:
            if case.problem:
                raise UserError(case.problem)
            MODES[case.item.mode].prepare(case.item, Services(project.root, resources))
            if any(check.needs_sandbox for check in case.checks):
                resources.sandbox.require()
    return SuiteEntry(
        id=name,
        path=place,
        items=None if cases is None else len(cases),
        checks=None if cases is None else sum(len(case.checks) for case in cases),
        groups=list(dict.fromkeys(case.item.group for case in cases or [] if case.item.group)),
        retired=name in project.config.retired,
        broken=broken,
        lacks=problems.found[0]
        if problems.found
        else " ".join(need[0].upper() + need[1:] for need in needs) or None,
    )


def _model(project: Project, name: str) -> ModelEntry:
    settings, problems = project.config.models[name], Problems()
    with problems.gathering():
        project.subject(name)
    return ModelEntry(
        name=name,
        kind=settings.kind,
        id=", ".join(settings.ids(name)),
        retired=name in project.config.retired,
        lacks=problems.found[0] if problems.found else lacks(settings, project.root),
    )
