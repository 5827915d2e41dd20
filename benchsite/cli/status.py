import click

from benchsite.cli.options import form, json_option, open_project
from benchsite.cli.output import report
from benchsite.errors import Exit


@click.command()
@click.option("--check", is_flag=True, help="Exit 1 if anything is stale, incomplete or missing.")
@json_option
def status(check: bool, as_json: bool) -> int:
    """Show which results no longer match the files."""
    from benchsite.project.current_runs import work_tree
    from benchsite.project.status import check_freshness, outdated_results
    from benchsite.render.data import freshness_data
    from benchsite.render.views.status import status_view

    project = open_project()
    entries = check_freshness(project, work_tree(project))
    current = not outdated_results(project, entries)
    report(
        form(as_json),
        lambda: status_view(entries),
        lambda: {"current": current, "results": [freshness_data(entry) for entry in entries]},
    )
    return Exit.GATE_FAILED if check and not current else Exit.OK
