from typing import TYPE_CHECKING

import click

from benchsite.cli.options import form, full_option, gate_option, json_option, markdown_option, open_project
from benchsite.cli.output import Form, report
from benchsite.errors import Exit

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff


@click.command()
@click.argument("base")
@click.argument("head", required=False)
@gate_option
@full_option
@markdown_option
@json_option
def diff(base: str, head: str | None, gate: bool, full: bool, markdown: bool, as_json: bool) -> int:
    """Say whether results got better or worse, and whether that is real.

    BASE and HEAD are each a git revision, at:REV (what was measured on that commit), a run id or its
    prefix, or a bundle's path. HEAD defaults to the work tree.
    """
    from benchsite.project.review import diff_sides

    output = form(as_json, markdown)
    return report_diff(diff_sides(open_project(), base, head), output, gate=gate, full=full)


def report_diff(result: "Diff", output: Form, *, gate: bool, full: bool) -> int:
    from benchsite.render.data import diff_data
    from benchsite.render.detail import Detail
    from benchsite.render.views.diff import diff_view

    detail = Detail(answers=None, longest=None) if full else Detail()
    report(output, lambda: diff_view(result, detail), lambda: diff_data(result))
    return Exit.GATE_FAILED if gate and not result.gate.passed else Exit.OK
