"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchsite.cli.output import Form
from benchsite.errors import UserError

if TYPE_CHECKING:
    from benchsite.project.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
markdown_option = click.option("--markdown", is_flag=True, help="Print Markdown.")
gate_option = click.option("--gate", is_flag=True, help="Exit 1 if the gate fails.")
full_option = click.option("--full", is_flag=True, help="Show every prompt and answer, uncut.")
at_option = click.option(
    "--at", metavar="REV", help="Read the results as they stood at a revision."
)
suite_option = click.option(
    "--suite", "suites", multiple=True, metavar="ID", help="Only this suite. Repeatable."
)


data_option = click.option(
    "--data", type=click.Path(path_type=Path), metavar="PATH", help="A built-in suite's data."
)
set_option = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A suite's option. Repeatable."
)
sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run a model's code with no sandbox, with your rights."
)


def output_format(as_json: bool, markdown: bool = False) -> Form:
    one_format(json=as_json, markdown=markdown)
    return "json" if as_json else "markdown" if markdown else "terminal"


def one_format(**flags: bool) -> None:
    if len(given := [f"--{name}" for name, on in flags.items() if on]) > 1:
        raise click.UsageError(f"{' and '.join(given)} cannot be used together. Choose one.")


def open_project(data: Path | None = None, settings: tuple[str, ...] = ()) -> "Project":
    from benchsite.project.project import Project

    if malformed := [pair for pair in settings if "=" not in pair]:
        raise UserError(f'--set "{malformed[0]}": write KEY=VALUE, as in shots=5.')
    file = Project.open(click.get_current_context().find_root().params["config"]).file
    return Project(
        file,
        data,
        {key.strip(): value for key, _, value in (pair.partition("=") for pair in settings)},
    )


form = output_format  # RENAMED
