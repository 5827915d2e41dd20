import click

from benchsite.cli.options import (
    at_option,
    form,
    json_option,
    markdown_option,
    open_project,
    suite_option,
)
from benchsite.cli.output import report


@click.command()
@at_option
@suite_option
@markdown_option
@json_option
def leaderboard(at: str | None, suites: tuple[str, ...], markdown: bool, as_json: bool) -> None:
    """Rank the models on each suite."""
    from benchsite.project.comparisons import boards, open_side
    from benchsite.render.data import board_data
    from benchsite.render.views.leaderboard import boards_view

    output = form(as_json, markdown)
    project = open_project()
    found = boards(project, open_side(project, at), suites)
    report(
        output,
        lambda: boards_view(found),
        lambda: {"suites": [board_data(board) for board in found]},
    )
