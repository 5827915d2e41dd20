"""`benchsite capabilities` prints a table of the features that each model's endpoint supports."""

import click

from benchsite.cli.options import (
    at_option,
    json_option,
    markdown_option,
    open_project,
    output_format,
)
from benchsite.cli.output import print_report


@click.command()
@at_option
@markdown_option
@json_option
def capabilities(at: str | None, markdown: bool, as_json: bool) -> None:
    """Show which features each model supports.

    The table covers features such as tool calls and vision. It comes from the results that
    `benchsite probe` stored, so this calls no model.
    """
    from benchsite.project import probing
    from benchsite.project.sides import open_side
    from benchsite.render.data import matrix_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import matrix_view

    output = output_format(as_json, markdown)
    project = open_project()
    runs = open_side(project, at)
    matrix = probing.capabilities(project, runs)
    print_report(output, lambda: matrix_view(matrix, Detail()), lambda: matrix_data(matrix))
