from dataclasses import asdict

import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report
from benchsite.errors import UserError


@click.command("list")
@click.option("--runs", is_flag=True, help="List the stored runs instead.")
@json_option
def listing(runs: bool, as_json: bool) -> None:
    """List the suites and models that can be run, and what they lack."""
    from benchsite.project.inventory import inventory
    from benchsite.render.data import run_data
    from benchsite.render.views.inventory import inventory_view
    from benchsite.render.views.runs import list_view

    project = open_project()
    if runs:
        bundles = project.results.stored().bundles_or_raise()
        report(
            form(as_json),
            lambda: list_view(bundles),
            lambda: {"runs": [run_data(b) for b in bundles]},
        )
        return
    found = inventory(project)
    report(form(as_json), lambda: inventory_view(found), lambda: asdict(found))
    if broken := [
        suite.lacks for suite in found.suites if suite.broken and suite.lacks and not suite.retired
    ]:
        raise UserError(*broken)
