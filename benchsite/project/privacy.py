"""Tells which of a project's suites are private today, whatever they were when they were run."""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.analysis.comparison import Match
from benchsite.errors import UserError
from benchsite.project.checkouts import as_clause
from benchsite.project.project import Project
from benchsite.records.privacy import as_private
from benchsite.records.run import Run, StoredRun
from benchsite.suites.suite import SuiteMetadata


def is_private(project: Project, run: Run) -> bool:
    """Return whether a run was stored as private, or its suite has become private since.

    A suite whose file is gone stays private if any of its runs is.
    """
    if run.private:
        return True
    try:
        suite_file = project.find_suite_file(run.suite, run.settings.source)
    except UserError:
        return may_have_private_suites(project)
    if suite_file is None:
        return run.suite in project.suites_with_private_runs
    return suite_file.metadata.private


def as_published(project: Project, stored: StoredRun) -> StoredRun:
    """Return a run as a report may show it, which is without its text if it is private."""
    return as_private(stored) if is_private(project, stored.run) else stored


def with_privacy(project: Project, matches: Sequence[Match]) -> list[Match]:
    """Return the matches, with those marked as private whose suites are private today."""
    marked = []
    for match in matches:
        has_private_run = any(is_private(project, stored.run) for stored in match.runs)
        marked.append(replace(match, is_private=has_private_run))
    return marked


def may_have_private_suites(project: Project) -> bool:
    """Return whether any suite is private, or may be but cannot be opened."""
    for path in project.suite_paths:
        try:
            if project.open_suite(path).metadata.private:
                return True
        except UserError:
            if path.is_file() and b"private" in path.read_bytes():
                return True
    # A suite outside suites/ is known only from its runs.
    try:
        return any(bundle.run.private for bundle in project.results.stored().bundles)
    except UserError:
        return False


def as_public_clause(project: Project, error: UserError, runs: Sequence[StoredRun]) -> str:
    """Return an error in some revision's files as a clause that may be shared.

    An error in a suite quotes the text at fault, so it is withheld if that text may be private.
    """
    if may_have_private_suites(project) or any(stored.run.private for stored in runs):
        return "the error may quote a private suite; `benchsite status` on those files prints it"
    return as_clause(error)


def is_private_suite_id(project: Project, suite_id: str) -> bool:
    """Return whether another tool's results must be private if they are stored under this id.

    The suite's file decides. If there is none, the suite stays as private as its runs have been.
    """
    current_id = project.renames.suites.get(suite_id, suite_id)
    suite_file = project.openable_suite_files.get(current_id)
    if suite_file:
        return suite_file.metadata.private
    try:
        project.require_openable_suites()
    except UserError:
        if may_have_private_suites(project):
            raise  # The id may be that of the file that cannot be opened.
    runs = [bundle.run for bundle in project.results.stored().bundles]
    return any(is_private(project, run) for run in runs if run.suite == current_id)


def older_run_warnings(
    project: Project, suites: Sequence[SuiteMetadata], *, only_before_first_run: bool = False
) -> list[str]:
    """Return a warning for each private one of these suites that has runs which are not private.

    With `only_before_first_run`, a suite that has a private run already gets no warning.
    """
    private_ids = sorted({metadata.id for metadata in suites if metadata.private})
    if not private_ids:
        return []
    bundles = project.results.stored().bundles
    warnings = []
    for suite_id in private_ids:
        own_bundles = [bundle for bundle in bundles if bundle.run.suite == suite_id]
        older_paths = [bundle.path for bundle in own_bundles if not bundle.run.private]
        has_private_run = len(older_paths) < len(own_bundles)
        if older_paths and not (only_before_first_run and has_private_run):
            warnings.append(_older_run_warning(suite_id, older_paths))
    return warnings


def _older_run_warning(suite_id: str, paths: Sequence[str]) -> str:
    """Return the warning about the runs that a suite stored before it was private."""
    if len(paths) == 1:
        problem = f"its earlier run {paths[0]} still holds its text"
    else:
        problem = f"{len(paths):,} earlier runs, up to {paths[-1]}, still hold its text"
    return (
        f"{suite_id} is private, but {problem}. Once it has a private run (`benchsite run --reuse` "
        "makes one from the stored answers), delete each earlier run's folder, and any answers "
        "that `confirm` stored. What was committed stays in git's history until you rewrite that."
    )
