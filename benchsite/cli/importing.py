from pathlib import Path

import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import say
from benchsite.cli.storing import commit_option, committer_for, finish, push_option


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option("--suite", metavar="ID", help="[default: the report's own name for it]")
@click.option("--model", metavar="NAME", help="[default: the report's own name for it]")
@click.option("--format", "written", metavar="NAME", help="[default: detected]")
@commit_option
@push_option
@json_option
def importing(
    paths: tuple[Path, ...],
    suite: str | None,
    model: str | None,
    written: str | None,
    commit: bool,
    push: bool,
    as_json: bool,
) -> int:
    """Store another tool's results as runs.

    The formats are inspect, lm-eval, promptfoo, swebench, tau-bench, junit and table. A PATH may be a folder.
    """
    from benchsite.project.importing import import_paths

    project = open_project()
    committer = committer_for(project, commit=commit, push=push)
    return finish(
        project, committer, import_paths(project, paths, written, suite, model, say), form(as_json)
    )
