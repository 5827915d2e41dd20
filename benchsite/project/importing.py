"""Carries out `benchsite import`: stores other tools' reports as runs of this project.

A *report* is one suite's results for one model. A file can hold several.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.importers import read_results, result_files
from benchsite.importers.base import ImportedRun
from benchsite.importers.bundling import setup_of, store_imported
from benchsite.importers.joining import join_groups
from benchsite.project.import_matching import suite_of_report
from benchsite.project.privacy import is_private_suite_id
from benchsite.project.project import Project
from benchsite.records.redact import Redactor, without_folders, without_personal_paths
from benchsite.records.run import ModelIdentity, Provenance, Settings
from benchsite.store.bundle import Bundle
from benchsite.store.provenance import current_provenance
from benchsite.suites.suite import Suite


@dataclass(frozen=True)
class _NamedReport:
    """A report, with the names that its run will be stored under."""

    report: ImportedRun
    suite: str
    model: str
    source: str
    """This identifies the file that the report came from, by its format and a hash."""


def import_paths(
    project: Project,
    paths: Sequence[Path],
    format_name: str | None,
    suite: str | None,
    model: str | None,
    notify: Callable[[str], None],
    *,
    private: bool = False,
) -> list[Bundle]:
    """Store the reports in some files or folders, and return the stored runs without repeats.

    The format, the suite and the model are taken from each file unless they are given. `notify`
    is called with each message for the user. A private suite's runs are private even without
    `private`.
    """
    provenance = current_provenance(project.results, [], "imported")
    # Every file is read before any is stored, so that a bad file leaves nothing half imported.
    reports = []
    for path in paths:
        for file in result_files(path):
            reports.extend(_read_file(file, format_name, suite, model, notify))

    # The oldest is stored first, so that the newest report is the one that a leaderboard shows.
    reports.sort(key=lambda named: named.report.time or provenance.started)
    # A file of several suites is stored under ids that only start with the one that the user gave.
    all_are_private = private or (suite is not None and is_private_suite_id(project, suite))
    private_ids = set()
    for suite_id in {named.suite for named in reports}:
        if all_are_private or is_private_suite_id(project, suite_id):
            private_ids.add(suite_id)

    bundles_by_id = {}
    for named in reports:
        is_private = named.suite in private_ids
        warn = partial(_warn_about, named, notify)
        own_suite = suite_of_report(project, named.report, named.suite, warn)
        bundle, is_new = _store(project, named, provenance, own_suite, private=is_private)
        if is_private and not bundle.run.private:
            raise UserError(
                f"{bundle.path}: this report was imported before, with its prompts and answers. "
                "To store it as private, delete that folder and import it again."
            )
        outcome = "saved to" if is_new else "already imported, in"
        notify(f"{named.suite} on {named.model}: {outcome} {bundle.path}")
        bundles_by_id[bundle.run.id] = bundle
    return list(bundles_by_id.values())


def _warn_about(named: _NamedReport, notify: Callable[[str], None], problem: str) -> None:
    notify(f"warning: {named.suite} on {named.model}: {problem}")


def _read_file(
    path: Path,
    format_name: str | None,
    suite: str | None,
    model: str | None,
    notify: Callable[[str], None],
) -> list[_NamedReport]:
    """Return the reports in a file that have scores. Raise UserError if none has."""
    source, all_reports = read_results(path, format_name)
    reports = []
    for report in join_groups(all_reports):
        if report.rows or report.headline is not None:
            reports.append(report)
        else:
            notify(
                f"warning: {display_path(path)}: {report.suite or 'a report'} has no score from "
                "0 to 1, so it is left out."
            )
    if not reports:
        raise UserError(
            f"{display_path(path)}: this file has no result in it. "
            "Give the report of a run that scored something."
        )

    suites_in_file = {report.suite for report in reports}
    models_in_file = {report.model for report in reports}
    named_reports = []
    for report in reports:
        suite_name = _choose_name(suite, report.suite, suites_in_file, path)
        model_name = _choose_name(model, report.model, models_in_file, path)
        named_reports.append(_NamedReport(report, suite_name, model_name, source))
    return named_reports


def _choose_name(
    user_name: str | None,
    report_name: str | None,
    names_in_file: Collection[str | None],
    path: Path,
) -> str:
    """Return the name to store a report's suite or model under.

    The user's name wins, then the report's, then the file's. If the file has several suites or
    models, the user's name becomes a prefix, because one name would make them look like reruns.
    """
    file_stem, _, _ = path.name.partition(".")
    words = _without_local_paths(report_name or file_stem).split()
    default_name = " ".join(words)
    if not user_name:
        return default_name
    if len(names_in_file) > 1:
        return f"{user_name}/{default_name}"
    return user_name


def _store(
    project: Project,
    named: _NamedReport,
    provenance: Provenance,
    own_suite: Suite | None,
    *,
    private: bool,
) -> tuple[Bundle, bool]:
    """Store a report as a run. Return the run, and False if it had been imported before.

    `own_suite` is the project's suite that the report is of, if there is one.
    """
    report = named.report
    identity = ModelIdentity(kind="imported", id=_without_local_paths(report.model or named.model))
    settings = Settings(setup=setup_of(report), model=identity, gates=project.gates(None))
    time = report.time or provenance.started
    provenance = replace(provenance, started=time, finished=time, imported=named.source)
    key = (named.suite, named.model)
    if own_suite is not None:
        source = own_suite.metadata.path.relative_to(project.root).as_posix()
        settings = replace(settings, source=source)
    return store_imported(
        project.results,
        report,
        key,
        settings,
        provenance,
        Redactor(),
        private=private,
        suite=own_suite,
    )


def _without_local_paths(name: str) -> str:
    """Return a name that is safe to commit. Other tools often name a model by its file's path."""
    return str(without_personal_paths(without_folders(name)))
