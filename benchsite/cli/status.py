"""The `benchsite status` command."""

import click

from benchsite.cli.options import json_option, open_project, output_format
from benchsite.cli.output import print_message, print_report
from benchsite.errors import Exit


@click.command()
@click.option(
    "--check", is_flag=True, help="Exit with 1 if any result is stale, incomplete or missing."
)
@json_option
def status(check: bool, as_json: bool) -> int:
    """Show which results no longer match the files.

    A result is stale if its suite or its model's settings have changed since it was measured.
    The results of an external model never make --check fail.
    """
    from benchsite.project.current_runs import work_tree
    from benchsite.project.locating import require_project
    from benchsite.project.privacy import older_run_warnings
    from benchsite.project.status import check_freshness, outdated_results
    from benchsite.project.suite_limits import require_known_suites
    from benchsite.render.data import freshness_data
    from benchsite.render.views.status import status_view

    project = open_project()
    require_project(project)
    require_known_suites(project)
    entries = check_freshness(project, work_tree(project))
    suites = [file.metadata for file in project.openable_suite_files.values()]
    for warning in older_run_warnings(project, suites):
        print_message(f"warning: {warning}")
    all_current = not outdated_results(project, entries)
    print_report(
        output_format(as_json),
        lambda: status_view(entries),
        lambda: {"current": all_current, "results": [freshness_data(entry) for entry in entries]},
    )
    if check and not all_current:
        return Exit.GATE_FAILED
    return Exit.OK
