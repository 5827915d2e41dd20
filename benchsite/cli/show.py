"""`benchsite show` prints one stored run, with the prompt, answers and checks of each item."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from benchsite.cli.options import (
    full_option,
    json_option,
    markdown_option,
    open_project,
    output_format,
    reject_conflicting_flags,
)
from benchsite.cli.output import print_message, print_report
from benchsite.errors import UserError, suggest

if TYPE_CHECKING:
    from benchsite.records.result import ItemResult


@click.command()
@click.argument("run_name", metavar="RUN")
@click.option(
    "--item", "item_ids", multiple=True, metavar="ID", help="Show only this item. Repeatable."
)
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(["pass", "fail", "error", "skipped"]),
    help="Show only items that have an attempt with this status. Repeatable.",
)
@full_option
@click.option("--csv", is_flag=True, help="Print CSV, with a row for each attempt.")
@click.option("--junit", is_flag=True, help="Print JUnit XML, with a test case for each item.")
@markdown_option
@json_option
def show(
    run_name: str,
    item_ids: tuple[str, ...],
    statuses: tuple[str, ...],
    full: bool,
    csv: bool,
    junit: bool,
    markdown: bool,
    as_json: bool,
) -> None:
    """Show one run, item by item.

    RUN is `latest`, a run's id, the start or the last part of an id, or the path of a run's folder.
    `benchsite list --runs` lists the ids.
    """
    from benchsite.records.privacy import is_stored_without_text
    from benchsite.render.data import show_data
    from benchsite.render.detail import Detail
    from benchsite.render.exports import run_csv, run_junit
    from benchsite.render.views.run import run_view
    from benchsite.store.results import local_copy_path
    from benchsite.store.sides import resolve_run

    reject_conflicting_flags(csv=csv, junit=junit, markdown=markdown, json=as_json)
    project = open_project()
    stored = resolve_run(project.results, run_name)
    results = _select_items(stored.items(), item_ids, statuses)
    if csv:
        sys.stdout.write(run_csv(stored, results))
    elif junit:
        sys.stdout.write(run_junit(stored, results))
    else:
        # Someone who asks for particular items wants to read all of their text.
        detail = Detail(max_chars=None) if full or item_ids else Detail()
        print_report(
            output_format(as_json, markdown),
            lambda: run_view(stored, results, detail),
            lambda: show_data(stored, results),
        )
    if is_stored_without_text(stored.run):
        path = local_copy_path(stored.run)
        if project.results.local_copy(stored.run):
            print_message(f"This run is private. To read its answers, run `benchsite show {path}`.")
        else:
            print_message(f"This run is private. The clone that made it has its answers in {path}.")


def _select_items(
    results: Sequence["ItemResult"], item_ids: Sequence[str], statuses: Sequence[str]
) -> list["ItemResult"]:
    """Return the items that match `--item` and `--status`. Raise UserError for an unknown id."""
    known_ids = {result.id for result in results}
    problems = []
    for item_id in item_ids:
        if item_id not in known_ids:
            suggestion = suggest(item_id, known_ids)
            problems.append(f'--item: the run has no item "{item_id}". {suggestion}')
    if problems:
        raise UserError(*problems)

    selected = []
    for result in results:
        if item_ids and result.id not in item_ids:
            continue
        if statuses and not any(attempt.status in statuses for attempt in result.attempts):
            continue
        selected.append(result)
    return selected
