"""`benchsite list` lists a project's suites and models, or its stored runs."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.output import OutputFormat, print_message, print_report
from benchsite.errors import UserError

if TYPE_CHECKING:
    from benchsite.project.project import Project


@click.command("list")
@click.option("--runs", is_flag=True, help="List the stored runs instead.")
@click.option("--builtin", is_flag=True, help="List the built-in suites instead.")
@json_option
def listing(runs: bool, builtin: bool, as_json: bool) -> None:
    """List the suites and models, and whether each is ready.

    For one that is not ready to run, this says what is missing, such as an API key.
    """
    if runs and builtin:
        raise UserError("--runs and --builtin list different things. Give one of them.")
    project = open_project()
    output = output_format(as_json)
    if runs:
        _list_runs(project, output)
    elif builtin:
        _list_builtin_suites(project, output)
    else:
        _list_suites_and_models(project, output)


def _list_runs(project: "Project", output: OutputFormat) -> None:
    """Print every stored run. Raise UserError if one cannot be read."""
    from benchsite.render.data import run_data
    from benchsite.render.views.runs import list_view

    runs = project.results.stored().bundles_or_raise()
    print_report(
        output,
        lambda: list_view(runs),
        lambda: {"runs": [run_data(stored) for stored in runs]},
    )


def _list_builtin_suites(project: "Project", output: OutputFormat) -> None:
    """Print the built-in suites, with what each of them needs."""
    from benchsite.project.inventory import inventory
    from benchsite.render.views.inventory import builtin_suites_view

    contents = inventory(project)
    print_report(output, lambda: builtin_suites_view(contents), lambda: asdict(contents))


def _list_suites_and_models(project: "Project", output: OutputFormat) -> None:
    """Print the suites and models, and then raise UserError if a suite's file has a mistake.

    The list is printed first so that one broken file does not hide the other suites.
    """
    from benchsite.project.inventory import inventory
    from benchsite.project.suite_limits import require_known_suites
    from benchsite.render.views.inventory import inventory_view

    contents = inventory(project)
    print_report(output, lambda: inventory_view(contents), lambda: asdict(contents))
    if project.note_on_unread_model_files:
        print_message(project.note_on_unread_model_files)

    mistakes = []
    for suite in contents.suites:
        # For a broken suite, `lacks` holds the error in its file.
        if suite.broken and suite.lacks and not suite.retired:
            mistakes.append(suite.lacks)
    if mistakes:
        raise UserError(*mistakes)
    require_known_suites(project)
