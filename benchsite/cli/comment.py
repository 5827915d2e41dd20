"""`benchsite comment` posts a diff to a GitHub pull request.

A *diff* compares the results after a change (the *head*) with those before it (the *base*), and its
*gate* says whether CI should pass.

The job of a pull request from a fork is not allowed to post. It writes the comment to a file with
`--save`, and a second, trusted job posts that file with `--from`.
"""

import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchsite.cli.options import gate_option, json_option, open_project, output_format
from benchsite.cli.output import print_message, print_report
from benchsite.errors import Exit, UserError

if TYPE_CHECKING:
    from benchsite.analysis.diff import Diff
    from benchsite.github.comment import Comment, Delivery
    from benchsite.store.git import Repo

_FILE_PATH = click.Path(dir_okay=False, path_type=Path)


@dataclass
class _Draft:
    """Holds a comment that is ready to post, and what it was made from."""

    comment: "Comment"
    diff: "Diff | None" = None
    """This is None if the comment was read from a file, or if making the diff failed."""
    repo: "Repo | None" = None
    error: UserError | None = None
    """If making the diff failed, this is why, and the comment reports it."""


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option(
    "--pr",
    type=click.IntRange(min=1),
    metavar="NUMBER",
    help="The pull request to comment on.  [default: from GITHUB_EVENT_PATH]",
)
@click.option(
    "--name",
    default="diff",
    metavar="TEXT",
    help="A name for this comment, to keep several on one pull request.",
)
@click.option(
    "--author", metavar="LOGIN", help="The login that the token posts as, for a GitHub App's token."
)
@click.option(
    "--save",
    "save_file",
    type=_FILE_PATH,
    metavar="FILE",
    help="Also write the comment to a file, for a job that has permission to post it.",
)
@click.option(
    "--from",
    "from_file",
    type=_FILE_PATH,
    metavar="FILE",
    help="Post a file that --save wrote. Its content is treated as untrusted.",
)
@click.option("--dry-run", is_flag=True, help="Print the comment instead of posting it.")
@gate_option
@json_option
def comment(
    base: str | None,
    head: str | None,
    pr: int | None,
    name: str,
    author: str | None,
    save_file: Path | None,
    from_file: Path | None,
    dry_run: bool,
    gate: bool,
    as_json: bool,
) -> int:
    """Post a diff as a comment on a pull request.

    If benchsite has commented there before, that comment is updated. BASE and HEAD are the results
    from before and after the change, as for `benchsite diff`.

    This reads GITHUB_TOKEN, GITHUB_REPOSITORY, GITHUB_EVENT_PATH and GITHUB_API_URL. If the token
    is read-only, the diff goes to the job's step summary instead.
    """
    from benchsite.github import artifact

    if from_file:
        if base or save_file or gate or pr:
            raise click.UsageError(
                "--from posts a finished diff, so it cannot be combined with "
                "BASE, HEAD, --save, --gate or --pr."
            )
        draft = _Draft(artifact.load_fork_comment(from_file, name, author))
    else:
        draft = _draft_from_diff(base, head, pr, name, author)

    if save_file:
        _save(draft, save_file)
    if draft.error:
        if not dry_run:
            _replace_earlier_verdict(draft)
        raise draft.error

    delivery = _post_and_report(draft, dry_run=dry_run, as_json=as_json)
    if gate and draft.diff and not draft.diff.gate.passed:
        return Exit.GATE_FAILED
    return Exit.INCOMPLETE if delivery.action == "failed" else Exit.OK


def _draft_from_diff(
    base: str | None, head: str | None, pr: int | None, name: str, author: str | None
) -> _Draft:
    """Return a comment that shows the diff, or one that says why the diff could not be made."""
    from benchsite.github.comment import Comment
    from benchsite.github.sections import diff_sections, failure_sections
    from benchsite.project.diffs import diff_sides
    from benchsite.project.privacy import may_have_private_suites
    from benchsite.project.sides import reviewed_commit
    from benchsite.store.pull import current_pull

    pull_request = current_pull()
    commit = pull_request.head
    repo = None
    diff = None
    diff_error = None
    project = None
    try:
        project = open_project()
        commit = reviewed_commit(project, head)
        repo = project.results.repo
        diff = diff_sides(project, base, head)
    except UserError as error:
        diff_error = error

    if diff:
        sections = diff_sections(diff, commit)
    elif project and may_have_private_suites(project):
        sections = failure_sections(
            "The error may quote a private suite, so it is not shown. `benchsite diff` prints it."
        )
    else:
        sections = failure_sections(str(diff_error))
    new_comment = Comment(
        sections=sections,
        pull=pr or pull_request.number,
        head=commit,
        job=_workflow_run_id(),
        name=name,
        author=author,
    )
    return _Draft(new_comment, diff, repo, diff_error)


def _workflow_run_id() -> int:
    """Return the id of the GitHub Actions run, or 0 outside one.

    The comment records it, so that a slow earlier run does not overwrite a later run's comment.
    """
    run_id = os.environ.get("GITHUB_RUN_ID", "")
    return int(run_id) if run_id.isdecimal() else 0


def _save(draft: _Draft, path: Path) -> None:
    """Write the comment to a file. Raise UserError if its pull request or commit is unknown."""
    from benchsite.github import artifact

    pull_number = draft.comment.pull
    commit = draft.comment.head
    if pull_number and commit:
        artifact.save(path, artifact.SavedComment(pull_number, commit, draft.comment.sections))
    elif draft.error is None:  # otherwise the diff's own error is the more useful one to report
        raise UserError(
            "--save needs a commit and a pull request. Name the pull request with --pr NUMBER."
        )


def _replace_earlier_verdict(draft: _Draft) -> None:
    """Edit an earlier comment, if there is one, so that it stops saying that the gate passes."""
    from benchsite.github.comment import deliver

    # A failure to post must not hide the error that the comment reports.
    with suppress(UserError):
        deliver(replace(draft.comment, only_edit=True), draft.repo, print_message)


def _post_and_report(draft: _Draft, *, dry_run: bool, as_json: bool) -> "Delivery":
    """Post the comment unless this is a dry run, and print and return what happened to it."""
    from benchsite.github.comment import Delivery, deliver
    from benchsite.render.blocks import Paragraph
    from benchsite.render.data import diff_data

    if dry_run:
        delivery = Delivery("unchanged", "Nothing was posted.")
    else:
        delivery = deliver(draft.comment, draft.repo, print_message)

    markdown, _all_of_it_fits = draft.comment.body()
    if dry_run and not as_json:
        sys.stdout.write(markdown)
        return delivery

    def json_object() -> dict[str, Any]:
        data = diff_data(draft.diff) if draft.diff else {}
        data["comment"] = {**asdict(delivery), "body": markdown}
        return data

    message = f"{delivery.message} {delivery.url}" if delivery.url else delivery.message
    print_report(output_format(as_json), lambda: [Paragraph(message)], json_object)
    return delivery
