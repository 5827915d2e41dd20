"""The `benchsite demo` command, which creates an example project and shows its reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import json_option, output_format
from benchsite.cli.output import print_message, print_report

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff
    from benchsite.project.project import Project
    from benchsite.render.blocks import Block

_DEFAULT_FOLDER = "benchsite-demo"
_NOTICE = (
    "This demo calls no model. Its answers were recorded from SmolLM2 running on llama.cpp. "
    "They are replayed by a local server, and scored again here. Only the answers on the branch "
    "staged-regression are staged."
)
_STAGING_NOTICE = (
    "The answers above are recorded. Those on this branch are staged: no model was recorded with "
    "its prompt, so the demo gives the answers recorded for main's, and makes one model refuse six "
    "items. It refuses four of them every time, and two only once. The scores alone show no clear "
    "change. `benchsite confirm` then asked the six again, and this diff reads its evidence."
)
_MAX_ANSWER_CHARACTERS = 200


@click.command()
@click.argument(
    "folder", required=False, type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@json_option
def demo(folder: Path | None, as_json: bool) -> None:
    """Create an example project, with results, a diff and a site.

    It replays recorded answers, so it needs no API key and no network. The project is a new git
    repository in DIR, which defaults to benchsite-demo.
    """
    from benchsite.demo.staging import STAGED_BRANCH
    from benchsite.demo.story import create_demo_project
    from benchsite.project.diffs import diff_sides
    from benchsite.project.publishing import publish
    from benchsite.render.data import diff_data

    folder = folder or _unused_default_folder()
    print_message(_NOTICE)
    project = create_demo_project(folder, print_message)
    # The last two commits are the change of prompts, and the runs that measure it.
    diff = diff_sides(project, "HEAD~2", "HEAD")
    staged_diff = diff_sides(project, "main", STAGED_BRANCH)
    publish(project, folder / "site", diffs=[f"main..{STAGED_BRANCH}"])
    front_page = folder / "site" / "index.html"

    def json_data() -> dict[str, object]:
        return {
            "path": str(folder),
            "site": str(front_page),
            "replayed": True,
            "diff": diff_data(diff),
            "staged_diff": diff_data(staged_diff),
        }

    print_report(
        output_format(as_json),
        lambda: _tour(project, diff, staged_diff, folder, front_page),
        json_data,
    )


def _unused_default_folder() -> Path:
    """Return the first of benchsite-demo, benchsite-demo-2 and so on that does not exist."""
    folder = Path(_DEFAULT_FOLDER)
    number = 1
    while folder.exists():
        number += 1
        folder = Path(f"{_DEFAULT_FOLDER}-{number}")
    return folder


def _tour(
    project: "Project", diff: "Diff", staged_diff: "Diff", folder: Path, front_page: Path
) -> Iterator["Block"]:
    """Yield the output of four commands in the new project, and some more commands to try."""
    from benchsite.project.leaderboards import project_standings
    from benchsite.project.probing import capabilities
    from benchsite.project.sides import open_side
    from benchsite.render.blocks import Bullets, Code, Heading, Paragraph, with_code_spans
    from benchsite.render.detail import Detail
    from benchsite.render.views.capabilities import matrix_view
    from benchsite.render.views.diff import diff_view, gate_view, verdict_view
    from benchsite.render.views.leaderboard import standings_view

    current_runs = open_side(project, None)
    yield Heading(1, "$ benchsite diff HEAD~2 HEAD")
    yield from diff_view(
        diff, Detail(max_answers=1, max_chars=_MAX_ANSWER_CHARACTERS, max_comparisons=1)
    )
    yield Heading(1, "$ benchsite leaderboard")
    yield from standings_view(project_standings(project, current_runs))
    yield Heading(1, "$ benchsite capabilities")
    yield from matrix_view(capabilities(project, current_runs), Detail())
    staged_command = f"benchsite diff {staged_diff.base} {staged_diff.head}"
    yield Heading(1, f"$ {staged_command}")
    yield Paragraph(with_code_spans(_STAGING_NOTICE), "warn")
    yield from verdict_view(staged_diff, Detail())
    yield from gate_view(staged_diff)

    models = list(project.config.models)
    commands = [
        "benchsite diff HEAD~2 HEAD",
        staged_command,
        f"benchsite compare {models[0]} {models[-1]}",
        "benchsite show latest --status fail",
        "benchsite status",
    ]
    site_path = Code(str(front_page))
    project_path = Code(str(folder))
    yield Paragraph(("Open the site at ", site_path, ", or go into ", project_path, " and try:"))
    yield Bullets([Code(command) for command in commands])
