"""The `benchsite rescore` command."""

import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import (
    data_option,
    json_option,
    open_project,
    output_format,
    sandbox_option,
    set_option,
)
from benchsite.cli.storing import commit_and_report, commit_option, make_committer, push_option
from benchsite.errors import UserError

if TYPE_CHECKING:
    from benchsite.models.resources import RunResources
    from benchsite.project.project import Project
    from benchsite.store.bundle import Bundle
    from benchsite.suites.suite import SuiteFile


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option(
    "--suite",
    metavar="SUITE",
    help="The suite whose checks to use, if it is not where the run says it was.",
)
@data_option
@set_option
@sandbox_option
@commit_option
@push_option
@json_option
def rescore(
    runs: tuple[str, ...],
    suite: str | None,
    data: Path | None,
    settings: tuple[str, ...],
    no_sandbox: bool,
    commit: bool,
    push: bool,
    as_json: bool,
) -> int:
    """Judge stored answers again with the current checks.

    The model under test is not called. Each result is stored as a new run, which becomes the newest
    of its suite and model, so name the oldest run first.
    """
    from benchsite.models.resources import RunResources
    from benchsite.store.sides import resolve_run

    project = open_project(data, settings)
    committer = make_committer(project, commit=commit, push=push)
    resources = RunResources(project.file, confined=not no_sandbox)
    # Whatever a user's check prints goes to standard error, so that it cannot corrupt the report.
    with closing(resources), redirect_stdout(sys.stderr):
        originals = [resolve_run(project.results, name) for name in runs]
        bundles = [_rescore_one(project, original, suite, resources) for original in originals]
    return commit_and_report(project, committer, bundles, output_format(as_json))


def _rescore_one(
    project: "Project", original: "Bundle", suite_name: str | None, resources: "RunResources"
) -> "Bundle":
    """Rescore one stored run, and return the new run."""
    from benchsite.project.planning import require_flags_used
    from benchsite.runner.rescore import require_rescorable, rescore_run

    require_rescorable(original)
    if "--data" in original.run.settings.given and project.load_context.data is None:
        raise UserError(f"{original.path}: it was run with --data. Pass that again.")

    suite = _find_suite(project, original, suite_name).load()
    require_flags_used(project, [suite])
    return rescore_run(original, suite, project.gates(suite), project.results, resources)


def _find_suite(project: "Project", original: "Bundle", suite_name: str | None) -> "SuiteFile":
    """Return the suite that `--suite` names, or else the one that the run was made from."""
    from benchsite.project.planning import find_suites

    if suite_name:
        return find_suites(project, [suite_name])[0]
    run = original.run
    suite_file = project.find_suite_file(run.suite, run.settings.source)
    if suite_file is None:
        raise UserError(
            f'{original.path}: its suite, "{run.suite}", is not in the project. '
            "Name it with --suite."
        )
    return suite_file
