"""Options that several commands share."""

from typing import TYPE_CHECKING

import click

from benchsite.cli.output import Form

if TYPE_CHECKING:
    from benchsite.project.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
markdown_option = click.option("--markdown", is_flag=True, help="Print Markdown.")
gate_option = click.option("--gate", is_flag=True, help="Exit 1 if the gate fails.")
full_option = click.option("--full", is_flag=True, help="Show every prompt and answer, uncut.")
at_option = click.option("--at", metavar="REV", help="Read the results as they stood at a revision.")
suite_option = click.option("--suite", "suites", multiple=True, metavar="ID", help="Only this suite. Repeatable.")


def form(as_json: bool, markdown: bool = False) -> Form:
    one_format(json=as_json, markdown=markdown)
    return "json" if as_json else "markdown" if markdown else "terminal"


def one_format(**flags: bool) -> None:
    if len(given := [f"--{name}" for name, on in flags.items() if on]) > 1:
        raise click.UsageError(f"{' and '.join(given)} cannot be used together. Choose one.")


def open_project() -> "Project":
    from benchsite.project.project import Project

    return Project.open(click.get_current_context().find_root().params["config"])
