from pathlib import Path

import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report, say
from benchsite.errors import Exit


@click.command()
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="[default: site]"
)
@click.option(
    "--diff", "diffs", multiple=True, metavar="A..B", help="Add a page for this pair. Repeatable."
)
@click.option("--serve", is_flag=True, help="Then serve it to this machine, until Ctrl-C.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="For --serve. [default: 8000]",
)
@json_option
def build(out: Path | None, diffs: tuple[str, ...], serve: bool, port: int, as_json: bool) -> int:
    """Write the site, in HTML and Markdown.

    A damaged bundle is named and left out; the site is still built, and the exit code is 2.
    """
    from benchsite.files.text import display_path
    from benchsite.project.publishing import publish
    from benchsite.render.blocks import Paragraph
    from benchsite.render.figures import count
    from benchsite.store.provenance import SITE_FOLDER

    project = open_project()
    out = out or project.root / SITE_FOLDER
    built = publish(project, out, diffs)
    for line in (
        *(f"warning: {warning}" for warning in built.warnings),
        *(f"left out: {p}" for p in built.left_out),
    ):
        say(line)
    summary = Paragraph(
        f"The site has {count(built.pages, 'page')}. Open {display_path(out / 'index.html')}"
    )
    report(form(as_json), lambda: [summary], lambda: {"out": display_path(out), **vars(built)})
    if serve:
        from benchsite.site.serve import site_server

        with site_server(out, port) as server:
            say(f"Serving at http://127.0.0.1:{server.server_port}/ until Ctrl-C.")
            server.serve_forever()
    return Exit.BAD_INPUT if built.left_out else Exit.OK
