"""`benchsite import` stores the results of another evaluation tool as benchsite runs."""

from pathlib import Path

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.output import print_message
from benchsite.cli.storing import commit_and_report, commit_option, make_committer, push_option


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option(
    "--suite",
    metavar="ID",
    help="The suite to store the results under.  [default: the name in the report]",
)
@click.option(
    "--model",
    metavar="NAME",
    help="The model to store the results under.  [default: the name in the report]",
)
@click.option(
    "--format", "report_format", metavar="NAME", help="The report's format.  [default: detected]"
)
@click.option(
    "--private",
    is_flag=True,
    help="Keep the prompts and answers out of the results, as `private: true` in a suite does.",
)
@commit_option
@push_option
@json_option
def importing(
    paths: tuple[Path, ...],
    suite: str | None,
    model: str | None,
    report_format: str | None,
    private: bool,
    commit: bool,
    push: bool,
    as_json: bool,
) -> int:
    """Store another tool's results as runs.

    Each PATH is a report, or a folder of reports. The formats are inspect, lm-eval, promptfoo,
    swebench, tau-bench, junit and table.
    """
    from benchsite.project.importing import import_paths

    project = open_project()
    committer = make_committer(project, commit=commit, push=push)
    runs = import_paths(project, paths, report_format, suite, model, print_message, private=private)
    return commit_and_report(project, committer, runs, output_format(as_json))
