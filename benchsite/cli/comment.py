import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from benchsite.cli.options import form, gate_option, json_option, open_project
from benchsite.cli.output import report, say
from benchsite.errors import Exit, UserError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--pr", type=click.IntRange(min=1), metavar="NUMBER", help="[default: from GITHUB_EVENT_PATH]"
)
@click.option(
    "--name", default="diff", metavar="TEXT", help="Keep a comment apart from benchsite's others."
)
@click.option("--author", metavar="LOGIN", help="Whose the token is, if it is an app's.")
@click.option(
    "--save", type=_FILE, metavar="FILE", help="Also write it as data, for a job that may post it."
)
@click.option(
    "--from", "saved", type=_FILE, metavar="FILE", help="Post what --save wrote, as untrusted data."
)
@click.option("--dry-run", is_flag=True, help="Print the comment, and post nothing.")
@gate_option
@json_option
def comment(
    base: str | None,
    head: str | None,
    pr: int | None,
    name: str,
    author: str | None,
    save: Path | None,
    saved: Path | None,
    dry_run: bool,
    gate: bool,
    as_json: bool,
) -> int:
    """Post a diff to a pull request, or edit the comment that it posted before.

    BASE and HEAD are as for `diff`. It reads GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_EVENT_PATH and
    GITHUB_API_URL. With a read-only token it writes the step summary instead.
    """
    from benchsite.github import artifact
    from benchsite.github.comment import Comment, Delivery, deliver
    from benchsite.github.sections import failure_sections, sections_of
    from benchsite.project.comparisons import diff_sides, reviewed_commit
    from benchsite.render.blocks import Paragraph
    from benchsite.render.data import diff_data
    from benchsite.store.pull import current_pull

    diff, repo, commit, problem = None, None, current_pull().head, None
    if saved:
        if base or save or gate or pr:
            raise click.UsageError(
                "--from posts a finished diff. Leave out the sides, --save, --gate and --pr."
            )
        made = artifact.forwarded(saved, name, author)
    else:
        try:
            project = open_project()
            repo, commit = project.results.repo, reviewed_commit(project, head)
            diff = diff_sides(project, base, head)
        except UserError as error:
            problem = error
        sections = sections_of(diff, commit) if diff else failure_sections(str(problem))
        job = int(run_id) if (run_id := os.environ.get("GITHUB_RUN_ID", "")).isdecimal() else 0
        pull = pr or current_pull().number
        made = Comment(sections=sections, pull=pull, head=commit, job=job, name=name, author=author)
    if save and made.pull and made.head:
        artifact.save(save, artifact.Saved(made.pull, made.head, made.sections))
    if problem:
        with suppress(UserError):  # an earlier comment must not go on saying that the gate passes
            if not dry_run:
                deliver(replace(made, only_edit=True), repo, say)
        raise problem
    if save and not (made.pull and made.head):
        raise UserError(
            "--save needs a commit and a pull request. Name the latter with --pr NUMBER."
        )
    delivery = Delivery("unchanged", "Nothing was posted.") if dry_run else deliver(made, repo, say)
    if dry_run and not as_json:
        sys.stdout.write(made.body()[0])
    else:
        line = Paragraph(f"{delivery.message} {delivery.url or ''}".strip())
        posted = {"comment": vars(delivery) | {"body": made.body()[0]}}
        report(form(as_json), lambda: [line], lambda: (diff_data(diff) if diff else {}) | posted)
    if gate and diff and not diff.gate.passed:
        return Exit.GATE_FAILED
    return Exit.INCOMPLETE if delivery.action == "failed" else Exit.OK
