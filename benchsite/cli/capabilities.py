import click

from benchsite.cli.options import at_option, form, json_option, markdown_option, open_project
from benchsite.cli.output import report


@click.command()
@at_option
@markdown_option
@json_option
def capabilities(at: str | None, markdown: bool, as_json: bool) -> None:
    """Show the capability matrix, from stored probes. It calls no model."""
    from benchsite.project import probing
    from benchsite.project.comparisons import open_side
    from benchsite.render.data import matrix_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import matrix_view

    output, project = form(as_json, markdown), open_project()
    found = probing.capabilities(project, open_side(project, at))
    report(output, lambda: matrix_view(found, Detail()), lambda: matrix_data(found))
