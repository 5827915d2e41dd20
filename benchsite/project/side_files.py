"""Works out what the files of the work tree, or of a commit, would measure.

A commit is checked out to a temporary folder for this, unless its benchmarks' files are those of
the work tree. Its suites are only loaded. None of its code runs, and nothing is downloaded.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import benchsite
from benchsite.analysis.side_files import ConfiguredModel, SideFiles
from benchsite.errors import UserError
from benchsite.models.addresses import stored_address
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.checkouts import Checkouts
from benchsite.project.planning import tracked_suites
from benchsite.project.privacy import as_public_clause
from benchsite.project.project import Project
from benchsite.project.status import check_freshness, required_results
from benchsite.project.suite_limits import require_known_suites
from benchsite.records.run import RunKey, StoredRun, settings_fingerprint
from benchsite.records.run_set import RunSet
from benchsite.store.bundle import Bundle
from benchsite.store.results import Renames

_PACKAGE_FOLDER = Path(benchsite.__file__).parent


def files_of_work_tree(project: Project, runs: Sequence[StoredRun]) -> SideFiles:
    """Return what the work tree would measure. `runs` show which other suites are in use."""
    require_known_suites(project)
    return _read_files(project, runs, Renames())


def files_of_commit(
    project: Project, at_commit: ProjectAtCommit, bundles: Sequence[Bundle]
) -> tuple[SideFiles, Renames]:
    """Return what a commit would measure, and the renames that its own `was:` keys declare."""
    inputs = input_files(project, bundles)
    try:
        has_same_files = _has_files_of_work_tree(project, at_commit, inputs)
        if has_same_files:
            files = files_of_work_tree(project, bundles)
            own_renames = Renames()
        else:
            files, own_renames = _files_of_checkout(project, at_commit, bundles, inputs or set())
    except UserError as error:
        return SideFiles(problem=as_public_clause(project, error, bundles)), Renames()
    if not inputs:
        return files, own_renames

    work_tree_files = files if has_same_files else files_of_work_tree(project, bundles)
    uncertain = _keys_with_untracked_inputs(project, work_tree_files)
    return replace(files, uncertain=uncertain), own_renames


def _files_of_checkout(
    project: Project, at_commit: ProjectAtCommit, bundles: Sequence[Bundle], inputs: set[Path]
) -> tuple[SideFiles, Renames]:
    """Check a commit out, and return what it would measure and the renames that it declares."""
    with ExitStack() as stack:
        config_file = Checkouts(project, stack).config_file(at_commit, inputs)
        project_then = Project(config_file, download=False)
        runs = [renamed(bundle, project_then.renames) for bundle in bundles]
        return _read_files(project_then, runs, project.renames), project_then.renames


def _keys_with_untracked_inputs(project: Project, work_tree_files: SideFiles) -> frozenset[RunKey]:
    """Return the keys that read a file which no commit has, such as a build or a submodule's."""
    repo = project.results.repo
    assert repo is not None
    tracked_paths = repo.tracked_files()
    keys = set()
    for key, expected in work_tree_files.expected.items():
        for path in map(Path, expected.input_paths):
            is_built_in = path.is_relative_to(_PACKAGE_FOLDER)
            if is_built_in or path.is_dir():
                continue
            if repo.relative_path(path) not in tracked_paths:
                keys.add(key)
    return frozenset(keys)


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
        paths.update(project.file.model_paths)
        paths.update(project.suite_paths)
        for file in tracked_suites(project, RunSet(label="", runs=runs)):
            paths.update(file.load().files)
        for name in project.config.models:
            if name not in project.config.retired:
                paths.update(_files_of_model(project, name))
        return paths
    return None


def _files_of_model(project: Project, name: str) -> Sequence[Path]:
    """Return the files that define a model. Those of an external one need not all be here."""
    try:
        return project.model_under_test(name).files
    except UserError:
        if project.config.is_external(name):
            return []
        raise


def _has_files_of_work_tree(
    project: Project, at_commit: ProjectAtCommit, inputs: set[Path] | None
) -> bool:
    """Return whether a commit has the work tree's `inputs` as they are, and can have no others."""
    repo = project.results.repo
    assert repo is not None
    assert at_commit.commit is not None
    if inputs is None or at_commit.config_path.parent != project.root:
        return False
    if at_commit.model_paths != project.file.model_paths:
        return False
    if any(path.is_relative_to(project.results.folder) for path in inputs):
        return False  # A suite replays a stored run, so a change to the results matters too.
    input_paths = {repo.relative_path(path) or "" for path in inputs}
    changes = repo.changes_between(at_commit.commit, None, leave_out=project.results.git_folder)
    for git_path, letter in changes.items():
        path = repo.top / git_path
        # What was deleted may have been an input, and a link or a submodule may lead to one.
        if letter not in ("A", "M") or path.is_symlink() or path.is_dir():
            return False
    return input_paths.isdisjoint([*changes, *repo.untracked_files()])
