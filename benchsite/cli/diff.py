"""The `benchsite diff` command, which compares two sets of results."""

from typing import TYPE_CHECKING, Any

import click

from benchsite.cli import options
from benchsite.cli.output import OutputFormat, print_report
from benchsite.errors import Exit

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--drift",
    is_flag=True,
    help="Look for changes by the provider: compare each newest run with the earliest run that "
    "had the same items, prompts and model settings.",
)
@options.gate_option
@options.full_option
@options.markdown_option
@options.json_option
def diff(
    base: str | None,
    head: str | None,
    drift: bool,
    gate: bool,
    full: bool,
    markdown: bool,
    as_json: bool,
) -> int:
    """Show whether results changed by more than chance.

    BASE is the earlier set of results, and HEAD is the set to judge. Each can be a git revision,
    at:REV (the runs that were measured on that commit), a run id or the start of one, or the path
    of a run's folder.

    HEAD defaults to the work tree. BASE defaults to the base of the pull request, or else to the
    commit at which this branch left the main branch. With --drift, name one revision at most.
    """
    from benchsite.project.diffs import diff_drift, diff_sides

    output_format = options.output_format(as_json, markdown)
    project = options.open_project()
    if drift and head:
        raise click.UsageError(
            "--drift compares runs within one revision. Name only one, or none for the work tree."
        )
    result = diff_drift(project, base) if drift else diff_sides(project, base, head)
    return report_diff(result, output_format, gate=gate, full=full)


def report_diff(
    result: "Diff",
    output_format: OutputFormat,
    *,
    gate: bool,
    full: bool,
    extra_data: dict[str, Any] | None = None,
) -> int:
    """Print a diff and return the exit code, which reports a failed gate only if `gate` is true.

    With `full`, every changed answer is shown, and none is shortened. `extra_data` is added to the
    JSON.
    """
    from benchsite.render.data import diff_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.diff import diff_view

    detail = Detail(max_answers=None, max_chars=None) if full else Detail()
    print_report(
        output_format,
        lambda: diff_view(result, detail),
        lambda: diff_data(result) | (extra_data or {}),
    )
    if gate and not result.gate.passed:
        return Exit.GATE_FAILED
    return Exit.OK
