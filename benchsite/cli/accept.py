"""The `benchsite accept` command, which lets a diff pass despite its current failures."""

from typing import TYPE_CHECKING

import click

from benchsite.cli import options
from benchsite.cli.output import print_report
from benchsite.errors import UserError

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff
    from benchsite.render.blocks import Block


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--reason",
    required=True,
    metavar="TEXT",
    help="Why the failures are acceptable. Diffs and the history show this text.",
)
@click.option("--drift", is_flag=True, help="Accept the failures of `diff --drift`.")
@options.json_option
def accept(base: str | None, head: str | None, reason: str, drift: bool, as_json: bool) -> None:
    """Accept the gate's current failures, so that it passes.

    This writes a waiver file for you to commit. The waiver applies only while the items, the
    prompts and the model settings stay the same.

    BASE and HEAD mean the same as for `diff`. Without BASE, it uses the first of these against
    which the gate fails: the commit at which this branch left the main branch, the checked-out
    commit, and the commit before the newest runs.
    """
    from benchsite.analysis.waiving import also_waived
    from benchsite.files.text import display_path
    from benchsite.project.accepting import accept_failures
    from benchsite.records.codec import to_data

    reason = reason.strip()
    if not reason:
        raise UserError(
            "--reason is empty. Say why the failure is acceptable, for whoever reads the history."
        )
    diff, waiver_path = accept_failures(options.open_project(), base, head, reason, drift=drift)

    covered_messages = []
    for failure in diff.gate.failures:
        covered_messages += [part.message for part in also_waived(failure, diff.comparisons)]
    listed_messages = {failure.message for failure in diff.gate.failures}
    covered_messages = [message for message in covered_messages if message not in listed_messages]

    shown_path = display_path(waiver_path) if waiver_path else None
    data = {
        "path": shown_path,
        "base": diff.base,
        "accepted": [to_data(failure) for failure in diff.gate.failures],
        "also_waived": covered_messages,
    }
    output_format = options.output_format(as_json)
    print_report(
        output_format, lambda: _accepted_view(diff, covered_messages, shown_path), lambda: data
    )


def _accepted_view(
    diff: "Diff", covered_messages: list[str], waiver_path: str | None
) -> list["Block"]:
    """Return the report: the accepted failures and the file to commit, or that there are none."""
    from benchsite.render.blocks import Bullets, Code, Paragraph, with_code_spans

    if waiver_path is None:
        return [Paragraph(f"The gate passes against {diff.base}, so there is nothing to accept.")]
    blocks: list[Block] = [
        Paragraph(f"Accepted, against {diff.base}:"),
        Bullets([with_code_spans(failure.message) for failure in diff.gate.failures]),
    ]
    if covered_messages:
        blocks.append(Paragraph("That also waives what is part of the same drop:"))
        blocks.append(Bullets([with_code_spans(message) for message in covered_messages]))
    return [*blocks, Paragraph(("Commit ", Code(waiver_path), "."))]
