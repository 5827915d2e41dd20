"""`benchsite item` follows one item of a suite across models and commits."""

import click

from benchsite.cli import options
from benchsite.cli.output import print_report

_MAX_TEXT_CHARS = 2000


@click.command()
@click.argument("suite")
@click.argument("item_id", metavar="ID")
@options.full_option
@options.markdown_option
@options.json_option
def item(suite: str, item_id: str, full: bool, markdown: bool, as_json: bool) -> None:
    """Follow one item across models and commits.

    It shows the item's prompt and checks, each model's latest answer, and the commit at which the
    item began to fail. It says so if the item is flaky, was edited, or fails on every model.
    """
    from benchsite.project.item_lookup import look_up_item
    from benchsite.project.project import Project
    from benchsite.render.item_data import item_report_data
    from benchsite.render.views.item_history import item_view

    output_format = options.output_format(as_json, markdown)
    project = Project(options.open_project().file, download=False)
    report = look_up_item(project, suite, item_id)
    max_chars = None if full else _MAX_TEXT_CHARS
    print_report(
        output_format, lambda: item_view(report, max_chars), lambda: item_report_data(report)
    )
