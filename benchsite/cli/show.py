import sys

import click

from benchsite.cli.options import (
    form,
    full_option,
    json_option,
    markdown_option,
    one_format,
    open_project,
)
from benchsite.cli.output import report
from benchsite.errors import UserError, suggest


@click.command()
@click.argument("written", metavar="RUN")
@click.option("--item", "ids", multiple=True, metavar="ID", help="Only this item. Repeatable.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(["pass", "fail", "error", "skipped"]),
    help="Only items with such an attempt. Repeatable.",
)
@full_option
@click.option("--csv", is_flag=True, help="Print a row for each attempt.")
@click.option("--junit", is_flag=True, help="Print JUnit XML.")
@markdown_option
@json_option
def show(
    written: str,
    ids: tuple[str, ...],
    statuses: tuple[str, ...],
    full: bool,
    csv: bool,
    junit: bool,
    markdown: bool,
    as_json: bool,
) -> None:
    """Show one run, item by item.

    RUN is a run id, its prefix or last part, a bundle's path, or `latest`.
    """
    from benchsite.render.data import show_data
    from benchsite.render.detail import Detail
    from benchsite.render.exports import run_csv, run_junit
    from benchsite.render.views.run import run_view
    from benchsite.store.sides import resolve_run

    one_format(csv=csv, junit=junit, markdown=markdown, json=as_json)
    bundle = resolve_run(open_project().results, written)
    items = bundle.items()
    known = {item.id for item in items}
    if unknown := [item_id for item_id in ids if item_id not in known]:
        raise UserError(
            *(f'--item: the run has no item "{name}". {suggest(name, known)}' for name in unknown)
        )
    items = [
        item
        for item in items
        if (not ids or item.id in ids)
        and (not statuses or any(a.status in statuses for a in item.attempts))
    ]
    if csv or junit:
        sys.stdout.write((run_csv if csv else run_junit)(bundle, items))
        return
    detail = Detail(longest=None) if full or ids else Detail()
    report(
        form(as_json, markdown),
        lambda: run_view(bundle, items, detail),
        lambda: show_data(bundle, items),
    )
