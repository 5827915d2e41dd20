import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

import click

from benchsite.cli.options import (
    data_option,
    form,
    json_option,
    open_project,
    sandbox_option,
    set_option,
)
from benchsite.cli.storing import commit_option, committer_for, finish, push_option
from benchsite.errors import UserError


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--suite", metavar="SUITE", help="Its suite, if that is not where the run says.")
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
    """Judge runs' stored answers again under today's checks, as new runs.

    The model under test is not called. Name the oldest first, since each becomes the newest of its suite and model.
    """
    from benchsite.models.resources import RunResources
    from benchsite.project.running import require_used
    from benchsite.runner import rescore as rescoring
    from benchsite.store.sides import resolve_run

    project, bundles = open_project(data, settings), []
    committer = committer_for(project, commit=commit, push=push)
    with (
        closing(RunResources(project.file, confined=not no_sandbox)) as resources,
        redirect_stdout(sys.stderr),
    ):
        for stored in [resolve_run(project.results, written) for written in runs]:
            run = stored.run
            if (
                run.findings
                or run.provenance.imported
                or run.settings.shard
                or run.settings.setup.held
            ):
                raise UserError(
                    f"{stored.path}: a probe, an import, a shard or a pilot cannot be rescored. Name another run."
                )
            if "--data" in run.settings.given and data is None:
                raise UserError(f"{stored.path}: it was run with --data. Pass that again.")
            file = (
                project.choose_suites([suite])[0]
                if suite
                else project.suite_file(run.suite, run.settings.source)
            )
            if file is None:
                raise UserError(
                    f'{stored.path}: its suite, "{run.suite}", is not in the project. Name it with --suite.'
                )
            require_used(project, [loaded := file.load()])
            bundles.append(
                rescoring.rescore(stored, loaded, project.gates(file), project.results, resources)
            )
    return finish(project, committer, bundles, form(as_json))
