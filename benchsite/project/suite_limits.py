"""Applies `suites:`, with which a model is limited to some suites.

An entry is a suite's id, one of its former ids, the name of its file in suites/, the name of a
built-in suite, or a path from the project's folder.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from benchsite.config.models import AnyModel
from benchsite.errors import Problems, UserError, suggest
from benchsite.project.project import Project
from benchsite.records.run import BUILTIN_PREFIX, Run
from benchsite.suites.discover import builtin_names
from benchsite.suites.suite import Suite, SuiteFile


def allows_suite(project: Project, model_name: str, suite: Suite | SuiteFile) -> bool:
    """Return whether a model may be run on a suite. One that is not configured has no limit."""
    settings = project.config.models.get(model_name)
    if settings is None or not settings.suites:
        return True
    return not _names_of(project, suite).isdisjoint(_entries_of(settings))


def allows_run(project: Project, run: Run, settings: AnyModel | None = None) -> bool:
    """Return whether a run is within its model's limit, in today's settings or else in these."""
    settings = settings or project.config.models.get(run.model)
    if settings is None or not settings.suites:
        return True
    names = {run.suite}
    with suppress(UserError):
        file = project.find_suite_file(run.suite, run.settings.source)
        if file:
            names |= _names_of(project, file)
    return not names.isdisjoint(_entries_of(settings))


def _entries_of(settings: AnyModel) -> list[str]:
    """Return the entries of a model's `suites`, each in the form that `_names_of` gives."""
    entries = []
    for entry in settings.suites:
        plain_entry = entry.strip().removeprefix(BUILTIN_PREFIX).replace("\\", "/")
        entries.append(plain_entry.removeprefix("./").removesuffix("/"))
    return entries


def _names_of(project: Project, suite: Suite | SuiteFile) -> set[str]:
    """Return every entry that stands for a suite."""
    metadata = suite.metadata
    names = {metadata.id, *metadata.was}
    if metadata.builtin:
        return names | {metadata.builtin}
    path = metadata.path.resolve()
    if path.is_relative_to(project.root):
        names.add(path.relative_to(project.root).as_posix())
    is_in_suites_folder = metadata.id in project.openable_suite_files
    if is_in_suites_folder and path.stem not in project.openable_suite_files:
        names.add(path.stem)
    return names


def require_known_suites(project: Project, other_suites: Sequence[Suite] = ()) -> None:
    """Raise UserError if a model's `suites` has an entry that stands for no suite.

    A suite outside suites/ is known by its id once it has results, or if it is in `other_suites`.
    """
    limited_models = {}
    for name, settings in project.config.models.items():
        if settings.suites and name not in project.config.retired:
            limited_models[name] = settings
    if not limited_models:
        return

    known_names = {*builtin_names(), *project.config.retired}
    suites: list[Suite | SuiteFile] = [*project.openable_suite_files.values(), *other_suites]
    for suite in suites:
        known_names |= _names_of(project, suite)
    if not all(known_names.issuperset(_entries_of(model)) for model in limited_models.values()):
        project.require_openable_suites()  # An entry may be the id of a file with a mistake.
        known_names.update(_names_of_stored_suites(project))

    problems = Problems()
    for name, settings in limited_models.items():
        for index, entry in enumerate(_entries_of(settings)):
            if entry in known_names or _is_path_of_suite(project, entry):
                continue
            where = project.file.model_locator(name)(["suites", index])
            advice = suggest(entry, [known for known in known_names if "/" not in known])
            problems.add(
                f'{where}: model "{name}": there is no suite "{entry}". {advice} '
                "Name a suite outside suites/ by its path."
            )
    problems.raise_any()


def _names_of_stored_suites(project: Project) -> Iterable[str]:
    """Yield the names of the suites that have results, which may have been imported."""
    runs_by_suite = {bundle.run.suite: bundle.run for bundle in project.results.stored().bundles}
    for suite_id, run in runs_by_suite.items():
        yield suite_id
        with suppress(UserError):
            file = project.find_suite_file(suite_id, run.settings.source)
            if file:
                yield from _names_of(project, file)


def _is_path_of_suite(project: Project, entry: str) -> bool:
    """Return whether an entry is the plain path of a suite inside the project."""
    path = project.root / entry
    if not entry or not entry.isprintable() or not path.exists():
        return False
    if not path.resolve().is_relative_to(project.root):
        return False
    try:
        return entry in _names_of(project, project.open_suite(path))
    except UserError:
        return False


def outside_limit_error(project: Project, model_name: str, suite_ids: Sequence[str]) -> UserError:
    """Return the error for a `--model` that was asked to run suites outside its limit."""
    where = project.file.model_locator(model_name)(["suites"])
    allowed = ", ".join(project.config.models[model_name].suites)
    return UserError(
        f'{where}: the model "{model_name}" is limited to {allowed}, so it is not run on '
        f"{', '.join(suite_ids)}. Name one of its suites, or add to its `suites`."
    )
