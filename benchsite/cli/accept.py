import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report
from benchsite.errors import UserError


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--reason", required=True, metavar="TEXT", help="Why. It is shown in diffs and in the history."
)
@click.option("--drift", is_flag=True, help="Accept what `diff --drift` fails on.")
@json_option
def accept(base: str | None, head: str | None, reason: str, drift: bool, as_json: bool) -> None:
    """Waive the gate's present failures, for these fingerprints only.

    BASE and HEAD are as for `diff`. With no BASE, it tries where this branch left the main one, then
    HEAD, then the commit before the newest runs.
    """
    from benchsite.files.text import display_path
    from benchsite.project import comparisons
    from benchsite.records.codec import to_data
    from benchsite.render.blocks import Block, Bullets, Code, Paragraph, with_code

    if not reason.strip():
        raise UserError(
            "--reason is empty. Say why the failure is acceptable, for whoever reads the history."
        )
    diff, path = comparisons.accept(open_project(), base, head, reason.strip(), drifted=drift)
    failures = diff.gate.failures
    blocks: list[Block] = [
        Paragraph(f"The gate passes against {diff.base}, so there is nothing to accept.")
    ]
    if path:
        blocks = [
            Paragraph(f"Accepted, against {diff.base}:"),
            Bullets([with_code(failure.message) for failure in failures]),
            Paragraph(("Commit ", Code(display_path(path)), ".")),
        ]
    data = {
        "path": path and display_path(path),
        "base": diff.base,
        "accepted": [to_data(failure) for failure in failures],
    }
    report(form(as_json), lambda: blocks, lambda: data)
