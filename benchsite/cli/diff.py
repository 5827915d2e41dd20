from typing import TYPE_CHECKING

import click

from benchsite.cli.options import (
    form,
    full_option,
    gate_option,
    json_option,
    markdown_option,
    open_project,
)
from benchsite.cli.output import Form, report
from benchsite.errors import Exit

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--drift",
    is_flag=True,
    help="Compare each newest run with the earliest that has its fingerprints.",
)
@gate_option
@full_option
@markdown_option
@json_option
def diff(
    base: str | None,
    head: str | None,
    drift: bool,
    gate: bool,
    full: bool,
    markdown: bool,
    as_json: bool,
) -> int:
    """Say whether results got better or worse, and whether that is real.

    BASE and HEAD are each a git revision, at:REV (what was measured on that commit), a run id or its
    prefix, or a bundle's path. HEAD defaults to the work tree, and BASE to the pull request's own base,
    or to where this branch left the main one. --drift takes one side at most.
    """
    from benchsite.project import comparisons

    output, project = form(as_json, markdown), open_project()
    if drift and head:
        raise click.UsageError(
            "--drift looks within one side. Name one revision, or none for the work tree."
        )
    result = (
        comparisons.drift(project, base) if drift else comparisons.diff_sides(project, base, head)
    )
    return report_diff(result, output, gate=gate, full=full)


def report_diff(result: "Diff", output: Form, *, gate: bool, full: bool) -> int:
    from benchsite.render.data import diff_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.diff import diff_view

    detail = Detail(answers=None, longest=None) if full else Detail()
    report(output, lambda: diff_view(result, detail), lambda: diff_data(result))
    return Exit.GATE_FAILED if gate and not result.gate.passed else Exit.OK
