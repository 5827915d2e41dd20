"""Works out what the files of the work tree, or of a commit, would measure.

A commit is checked out to a temporary folder for this, unless its benchmarks' files are those of
the work tree. Its suites are only loaded. None of its code runs, and nothing is downloaded.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from benchsite.analysis.side_files import ConfiguredModel, SideFiles
from benchsite.errors import UserError
from benchsite.models.addresses import stored_address
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.checkouts import Checkouts, as_clause
from benchsite.project.planning import tracked_suites
from benchsite.project.project import Project
from benchsite.project.status import check_freshness, required_results
from benchsite.records.run import StoredRun, settings_fingerprint
from benchsite.records.run_set import RunSet
from benchsite.store.bundle import Bundle
from benchsite.store.results import Renames


def files_of_work_tree(project: Project, runs: Sequence[StoredRun]) -> SideFiles:
    """Return what the work tree would measure. `runs` show which other suites are in use."""
    return _read_files(project, runs, Renames())


def files_of_commit(
    project: Project, at_commit: ProjectAtCommit, bundles: Sequence[Bundle]
) -> tuple[SideFiles, Renames]:
    """Return what a commit would measure, and the renames that its own `was:` keys declare."""
    inputs = input_files(project, bundles)
    try:
        if _has_files_of_work_tree(project, at_commit, inputs):
            return files_of_work_tree(project, bundles), Renames()
        with ExitStack() as stack:
            config_file = Checkouts(project, stack).config_file(at_commit, inputs or ())
            project_then = Project(config_file, download=False)
            runs = [renamed(bundle, project_then.renames) for bundle in bundles]
            return _read_files(project_then, runs, project.renames), project_then.renames
    except UserError as error:
        return SideFiles(problem=as_clause(error)), Renames()


def renamed(bundle: Bundle, *renames: Renames) -> Bundle:
    """Return a run under the names that it gets from its stored ones, by each rename in turn."""
    key = bundle.stored_key
    for rename in renames:
        key = rename.current_key(key)
    if key == bundle.run.key:
        return bundle
    return replace(bundle, run=bundle.run.under_key(key))


def _read_files(project: Project, runs: Sequence[StoredRun], later_renames: Renames) -> SideFiles:
    """Return what a project's files would measure, under the names that came later."""
    entries = check_freshness(project, RunSet(label="", runs=runs))
    expected_by_key = {}
    for entry in entries:
        key = later_renames.current_key(entry.expected.key)
        # If two have since been given one name, the one that always had it counts.
        if key not in expected_by_key or key == entry.expected.key:
            expected_by_key[key] = replace(entry.expected, key=key)

    required_keys = set()
    for entry in required_results(project, entries):
        required_keys.add(later_renames.current_key(entry.expected.key))

    models = {}
    for name in project.active_models:
        model = project.model_under_test(name)
        models[later_renames.models.get(name, name)] = ConfiguredModel(
            settings_fingerprint(model.identity), stored_address([model.settings])
        )
    return SideFiles(expected=expected_by_key, required=frozenset(required_keys), models=models)


def input_files(project: Project, runs: Sequence[StoredRun]) -> set[Path] | None:
    """Return the work tree's files that fingerprints cover, or None if some cannot be read."""
    with suppress(UserError):
        paths = {project.file.path} if project.file.path else set()
        paths.update(project.suite_paths)
        for file in tracked_suites(project, RunSet(label="", runs=runs)):
            paths.update(file.load().files)
        for name in project.config.models:
            if name not in project.config.retired:
                paths.update(project.model_under_test(name).files)
        return paths
    return None


def _has_files_of_work_tree(
    project: Project, at_commit: ProjectAtCommit, inputs: set[Path] | None
) -> bool:
    """Return whether a commit has the work tree's `inputs` as they are, and can have no others."""
    repo = project.results.repo
    assert repo is not None
    assert at_commit.commit is not None
    if inputs is None or at_commit.config_path.parent != project.root:
        return False
    input_paths = {repo.relative_path(path) or "" for path in inputs}
    changes = repo.changes_between(at_commit.commit, None)
    changed_paths = [*changes, *repo.changed_files(untracked=input_paths)]
    return "D" not in changes.values() and input_paths.isdisjoint(changed_paths)
