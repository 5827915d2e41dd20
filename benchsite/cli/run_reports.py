"""Prints the closing report of `benchsite run`, for a dry run or for real runs."""

import shlex
from collections.abc import Sequence
from typing import Any

import click

from benchsite.cli.output import OutputFormat, print_message, print_report
from benchsite.cli.storing import commit_and_report
from benchsite.errors import Exit, UserError
from benchsite.project.project import Project
from benchsite.render.blocks import Block, Column, Paragraph, Table
from benchsite.render.figures import count
from benchsite.render.text import defuse_ci_commands, escape_control_characters
from benchsite.runner.events import FinalEvent, RunFinished, RunStopped
from benchsite.runner.kinds import run_kind
from benchsite.runner.readiness import RunPreview
from benchsite.store.committer import ResultCommitter


def report_dry_run(previews: Sequence[RunPreview], report_format: OutputFormat) -> int:
    """Print what the runs would send. Then raise UserError if any of them could not start."""
    print_report(report_format, lambda: _dry_run_blocks(previews), lambda: _dry_run_data(previews))
    if report_format != "json":
        for preview in previews:
            _print_commands(preview)

    problems = []
    for preview in previews:
        problems.extend(preview.problems)
    if problems:
        raise UserError(*problems)
    return Exit.OK


def _preview_row(preview: RunPreview) -> dict[str, Any]:
    """Return the figures of one planned run, in the order of the table's columns."""
    plan = preview.plan
    return {
        "suite": plan.suite.id,
        "model": plan.model.name,
        "items": len(plan.cases),
        "repeats": plan.settings.repeats,
        "requests": preview.request_count,
    }


def _dry_run_data(previews: Sequence[RunPreview]) -> dict[str, Any]:
    """Return the dry run's report for `--json`."""
    planned = []
    for preview in previews:
        row = _preview_row(preview)
        if preview.commands:
            row["commands"] = preview.commands
        planned.append(row)
    request_count = sum(preview.request_count for preview in previews)
    return {"runs": [], "planned": planned, "requests": request_count}


def _dry_run_blocks(previews: Sequence[RunPreview]) -> list[Block]:
    """Return a table of the planned runs, and a sentence with the total number of requests."""
    request_count = sum(preview.request_count for preview in previews)
    total = f"{count(request_count, 'request')} in all"
    if any(_has_agent_items(preview) for preview in previews):
        total += ", and one for each further turn"
    summary = Paragraph(f"{total}. None was sent.")
    if not previews:
        return [summary]

    columns = [Column("Suite"), Column("Model")]
    columns.extend(Column(title, numeric=True) for title in ("Items", "Repeats", "Requests"))
    rows = []
    for preview in previews:
        rows.append([str(value) for value in _preview_row(preview).values()])
    return [Table(columns, rows), summary]


def _has_agent_items(preview: RunPreview) -> bool:
    """Return whether a run has items that may take several turns, each of which is a request."""
    return any(case.item.mode == "agent" for case in preview.plan.cases)


def _print_commands(preview: RunPreview) -> None:
    """Print the commands that a run would start, without wrapping, so that they can be copied."""
    if not preview.commands:
        return
    lines = [f"\n# {preview.plan.name}"]
    lines.extend(shlex.join(command) for command in preview.commands)
    for line in lines:
        click.echo(defuse_ci_commands(escape_control_characters(line)))


def report_runs(
    project: Project,
    committer: ResultCommitter | None,
    final_events: Sequence[FinalEvent],
    report_format: OutputFormat,
) -> int:
    """Commit the finished runs if that was asked for, print them, and return the exit code."""
    finished = [event for event in final_events if isinstance(event, RunFinished)]
    stops = [event for event in final_events if isinstance(event, RunStopped)]

    bundles = [event.bundle for event in finished]
    stop_data = [_stop_data(stop) for stop in stops]
    exit_code = commit_and_report(project, committer, bundles, report_format, stopped=stop_data)

    if stops:
        names = ", ".join(stop.plan.name for stop in stops)
        print_message(f"Not finished: {names}. Fix the cause, then add --resume.")
    _print_error_count(finished)

    if stops:
        # Bad settings have a lower code than an outage. They win, since waiting will not fix them.
        return min(stop.exit_code for stop in stops)
    return exit_code


def _stop_data(stop: RunStopped) -> dict[str, str]:
    """Return the JSON for a run that stopped early."""
    return {
        "suite": stop.plan.suite.id,
        "model": stop.plan.model.name,
        "reason": stop.reason,
        "message": stop.message,
    }


def _print_error_count(finished: Sequence[RunFinished]) -> None:
    """Say how many attempts ended in an error, if any did, and how to retry them."""
    error_count = sum(event.bundle.run.summary.counts["error"] for event in finished)
    if not error_count:
        return
    if error_count == 1:
        message = "1 attempt ended in an error, and was not scored."
    else:
        message = f"{error_count:,} attempts ended in an error, and were not scored."
    if any(run_kind(event.plan.suite).can_retry_errors for event in finished):
        message += " Add --resume to retry only the errors."
    print_message(message)
