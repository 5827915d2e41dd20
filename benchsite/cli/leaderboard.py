"""The `benchsite leaderboard` command, which ranks models by their stored results."""

import click

from benchsite.cli import options
from benchsite.cli.output import print_report


@click.command()
@options.at_option
@options.suite_option
@options.markdown_option
@options.json_option
def leaderboard(at: str | None, suites: tuple[str, ...], markdown: bool, as_json: bool) -> None:
    """Rank the models on each suite."""
    from benchsite.project.leaderboards import project_leaderboards
    from benchsite.project.sides import open_side
    from benchsite.render.data import board_data
    from benchsite.render.views.leaderboard import boards_view

    output_format = options.output_format(as_json, markdown)
    project = options.open_project()
    side = open_side(project, at)
    leaderboards = project_leaderboards(project, side, suites)
    print_report(
        output_format,
        lambda: boards_view(leaderboards),
        lambda: {"suites": [board_data(one_suite) for one_suite in leaderboards]},
    )
