"""`import`: other tools' reports into the project's results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.importers import read_results, result_files
from benchsite.importers.bundling import setup_of, store_imported
from benchsite.project.project import Project
from benchsite.records.redact import Redactor, scrubbed, without_folders
from benchsite.records.run import ModelIdentity, Settings
from benchsite.store.bundle import Bundle
from benchsite.store.provenance import observe


def import_paths(
    project: Project,
    paths: Sequence[Path],
    written: str | None,
    suite: str | None,
    model: str | None,
    notify: Callable[[str], None],
) -> list[Bundle]:
    """Every file is read before any is stored. The oldest goes first, so that the newest stands."""
    here, found = observe(project.results, [], "imported"), []
    for path in (file for given in paths for file in result_files(given)):
        name, reports = read_results(path, written)
        for empty in (report for report in reports if not report.rows and report.headline is None):
            notify(
                f"warning: {display_path(path)}: {empty.suite or 'it'} has no score from 0 to 1, and is left out."
            )
        if not (
            reports := [report for report in reports if report.rows or report.headline is not None]
        ):
            raise UserError(
                f"{display_path(path)}: there is no result in it. Name a report of a run that measured something."
            )
        for report in reports:
            # One name for several of a file's runs would make them look like reruns of one.
            names = []
            for given, own, alike in (
                (suite, report.suite, {r.suite for r in reports}),
                (model, report.model, {r.model for r in reports}),
            ):
                own = " ".join(
                    scrubbed(without_folders(own or path.name.partition(".")[0])).split()
                )
                names.append(f"{given}/{own}" if given and len(alike) > 1 else given or own)
            found.append((report, (names[0], names[1]), name))
    bundles = []
    for report, key, name in sorted(found, key=lambda entry: entry[0].time or here.started):
        identity = ModelIdentity(
            kind="imported", id=scrubbed(without_folders(report.model or key[1]))
        )
        settings = Settings(setup=setup_of(report), model=identity, gates=project.gates(None))
        time = report.time or here.started
        provenance = replace(here, started=time, finished=time, imported=name)
        bundle, new = store_imported(project.results, report, key, settings, provenance, Redactor())
        notify(
            f"{key[0]} on {key[1]}: {'saved to' if new else 'imported before, in'} {bundle.path}"
        )
        bundles.append(bundle)
    return list({bundle.run.id: bundle for bundle in bundles}.values())
