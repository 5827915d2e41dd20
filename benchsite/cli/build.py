"""The `benchsite build` command, which writes the static site and can serve it."""

from pathlib import Path

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.output import print_message, print_report
from benchsite.errors import Exit


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder to write the site to. [default: site]",
)
@click.option(
    "--diff",
    "diffs",
    multiple=True,
    metavar="A..B",
    help="Add a page that compares revision A with revision B. Can be repeated.",
)
@click.option(
    "--serve", is_flag=True, help="After building, serve the site on 127.0.0.1 until Ctrl-C."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="The port for --serve. [default: 8000]",
)
@json_option
def build(out: Path | None, diffs: tuple[str, ...], serve: bool, port: int, as_json: bool) -> int:
    """Build a static site of the results, in HTML and Markdown.

    If a stored run is damaged, it is reported and left out. The site is still built, and the exit
    code is 2.
    """
    from benchsite.files.text import display_path
    from benchsite.project.publishing import publish
    from benchsite.render.blocks import Paragraph
    from benchsite.render.figures import count
    from benchsite.store.provenance import SITE_FOLDER

    project = open_project()
    site_folder = out or project.root / SITE_FOLDER
    published = publish(project, site_folder, diffs)
    for warning in published.warnings:
        print_message(f"warning: {warning}")
    for problem in published.left_out:
        print_message(f"left out: {problem}")

    front_page = display_path(site_folder / "index.html")
    summary = Paragraph(f"The site has {count(published.pages, 'page')}. Open {front_page}")
    data = {
        "out": display_path(site_folder),
        "pages": published.pages,
        "left_out": published.left_out,
        "warnings": published.warnings,
    }
    print_report(output_format(as_json), lambda: [summary], lambda: data)
    if serve:
        _serve_until_interrupted(site_folder, port)
    return Exit.BAD_INPUT if published.left_out else Exit.OK


def _serve_until_interrupted(site_folder: Path, port: int) -> None:
    from benchsite.site.serve import site_server

    with site_server(site_folder, port) as server:
        print_message(f"Serving at http://127.0.0.1:{server.server_port}/ until Ctrl-C.")
        server.serve_forever()
