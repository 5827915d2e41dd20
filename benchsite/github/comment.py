"""Posts a comment on a pull request, or updates the one that was posted before.

The comment starts with a *marker*: a hidden HTML comment with its name, the workflow run that wrote
it, and the commit that it is about. The marker lets a later job find the comment, and stops an
older job from overwriting a newer one's.

If the comment cannot be posted, it goes to the *step summary*, on the page of the workflow's run.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from benchsite.errors import UserError
from benchsite.github.api import GitHubClient, RateLimited, Refused, Unavailable
from benchsite.github.sections import Section, render_within_limit
from benchsite.github.step_summary import SEE_THE_COMMAND, has_step_summary, write_step_summary
from benchsite.records.names import safe_name, short_commit
from benchsite.retrying import Retries, backoff
from benchsite.store.git import Repo

# With the marker, this stays under 60,000 bytes, which is safely within GitHub's limit.
_MAX_BODY_BYTES = 59_800
_MAX_RETRIES = 2
_FIRST_WAIT_SECONDS = 1.0

_DEFAULT_API_URL = "https://api.github.com"
_ACTIONS_BOT_LOGIN = "github-actions[bot]"
_OWNER_AND_NAME = re.compile(r"[\w.-]+/[\w.-]+")
_MARKER = re.compile(r"<!-- benchsite (?P<name>\S+) job=(?P<job>\d+) head=(?P<head>\w*) -->")


@dataclass(frozen=True, kw_only=True)
class Comment:
    """This is a comment to post, and where to post it."""

    sections: Sequence[Section]
    pull: int | None
    """This is the number of the pull request."""
    head: str | None
    """This is the id of the commit that the comment is about."""
    job: int
    """This is the workflow run's id, or 0 outside one. It is higher for a later run.

    Rerunning an old workflow run does not change its id.
    """
    name: str
    """This tells the comment apart from benchsite's other comments on the pull request."""
    author: str | None = None
    """This is the login that the token posts as. If it is None, GitHub is asked."""
    only_edit: bool = False
    """If this is True, an existing comment is updated, but no new one is posted."""
    untrusted: bool = False
    """If this is True, `pull` came from a fork, so check that `head` is that pull request's."""

    def body(self) -> tuple[str, bool]:
        """Return the comment's Markdown, and whether it all fit within the size limit."""
        where_to_see_more = "The job's summary has more." if has_step_summary() else SEE_THE_COMMAND
        markdown, all_fit = render_within_limit(self.sections, _MAX_BODY_BYTES, where_to_see_more)
        marker = f"<!-- benchsite {safe_name(self.name)} job={self.job} head={self.head or ''} -->"
        return f"{marker}\n{markdown}", all_fit


@dataclass(frozen=True)
class Delivery:
    """This says what happened to a comment."""

    action: Literal["created", "updated", "unchanged", "superseded", "summary", "failed"]
    """Three of these need explaining.

    - "superseded": the comment was not posted, because it is already out of date.
    - "summary": it went to the step summary, because there is no token that may post it.
    - "failed": GitHub was down, or its rate limit was reached.
    """
    message: str
    url: str | None = None


def deliver(comment: Comment, repo: Repo | None, notify: Callable[[str], None]) -> Delivery:
    """Post or update the comment, or else write it to the step summary.

    The token and the repository come from GitHub Actions' environment variables. `repo` is used to
    tell which of two commits is newer, and `notify` is given messages about waiting.
    """
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    repository = os.environ.get("GITHUB_REPOSITORY", "").strip()
    api_url = os.environ.get("GITHUB_API_URL") or _DEFAULT_API_URL
    if not _OWNER_AND_NAME.fullmatch(repository):
        raise UserError(
            "GITHUB_REPOSITORY is not set to OWNER/NAME. "
            "Set it, or pass --dry-run to print the comment."
        )
    if comment.pull is None:
        raise UserError("GITHUB_EVENT_PATH names no pull request. Name one with --pr NUMBER.")
    if not token:
        return _deliver_to_summary(comment, "GITHUB_TOKEN is not set")

    try:
        with closing(GitHubClient(api_url, token, notify)) as client:
            return _post_with_retries(client, repository, comment, repo)
    except Refused as refusal:
        if refusal.status != HTTPStatus.FORBIDDEN:
            raise UserError(
                f"GitHub refused the request ({refusal}). Check GITHUB_TOKEN, "
                f"and that {repository} has pull request {comment.pull}."
            ) from None
        reason = (
            f"the token is read-only ({refusal}). "
            "A fork's token always is, and any other needs `pull-requests: write`"
        )
        return _deliver_to_summary(comment, reason)
    except (Unavailable, RateLimited) as error:
        message = f"No comment was posted, because GitHub was unavailable: {error}."
        write_step_summary(comment.sections, message)
        return Delivery("failed", message)


def _deliver_to_summary(comment: Comment, reason: str) -> Delivery:
    """Write the comment to the step summary instead. Raise UserError if there is none."""
    message = f"No comment was posted, because {reason}."
    if not has_step_summary():
        raise UserError(f"{message} Use a token with write access, or pass --dry-run.")
    # The warning is shown as plain text, in which backticks would be visible.
    write_step_summary(comment.sections, message.replace("`", ""))
    return Delivery("summary", f"{message} The diff is in the step summary.")


def _post_with_retries(
    client: GitHubClient, repository: str, comment: Comment, repo: Repo | None
) -> Delivery:
    """Post or update the comment, and try again a few times if GitHub is unavailable.

    Each try starts by listing the comments, because a failed request may still have posted one.
    """
    retries = Retries(limit=_MAX_RETRIES)
    while True:
        try:
            return _post_or_update(client, repository, comment, repo)
        except Unavailable:
            seconds = backoff(retries.used, first=_FIRST_WAIT_SECONDS, jitter=0)
            if not retries.wait_for_next(seconds):
                raise


def _post_or_update(
    client: GitHubClient, repository: str, comment: Comment, repo: Repo | None
) -> Delivery:
    """Try once to make the pull request show this comment."""
    if comment.untrusted:
        pull_request = client.request("GET", f"repos/{repository}/pulls/{comment.pull}")
        if pull_request["head"]["sha"] != comment.head:
            short_id = short_commit(str(comment.head))
            message = f"Not posted: {short_id} is not the latest commit of that pull request."
            return Delivery("superseded", message)

    comments_path = f"repos/{repository}/issues/{comment.pull}/comments"
    existing = _find_existing(client, comments_path, comment)
    body, all_fit = comment.body()
    if not all_fit:
        write_step_summary(comment.sections)

    if existing is None:
        if comment.only_edit:
            return Delivery("unchanged", "There is no comment to edit.")
        created = client.request("POST", comments_path, {"body": body})
        return Delivery("created", "Posted the comment.", created.get("html_url"))

    url = existing.get("html_url")
    if _is_newer(existing["body"], comment, repo):
        return Delivery("superseded", "Not posted: the existing comment is from a newer run.", url)
    if existing["body"].strip() == body.strip():
        return Delivery("unchanged", "The comment is up to date.", url)
    client.request("PATCH", f"repos/{repository}/issues/comments/{existing['id']}", {"body": body})
    return Delivery("updated", "Edited the comment.", url)


def _find_existing(
    client: GitHubClient, comments_path: str, comment: Comment
) -> dict[str, Any] | None:
    """Return GitHub's record of the earlier version of this comment, or None if there is none.

    The author has to match as well as the marker, because anyone can copy a marker.
    """
    author = comment.author or _token_login(client)
    name = safe_name(comment.name)
    posted_comments: list[dict[str, Any]] = list(client.list_all(comments_path))
    for posted in posted_comments:
        marker = _MARKER.match(posted.get("body") or "")
        user = posted.get("user") or {}
        if marker and marker["name"] == name and user.get("login") == author:
            return posted
    return None


def _token_login(client: GitHubClient) -> str:
    """Return the login that the token posts as."""
    try:
        return str(client.request("GET", "user")["login"])
    except Refused:
        # A workflow's built-in token is not allowed to ask this.
        return _ACTIONS_BOT_LOGIN


def _is_newer(existing_body: str, comment: Comment, repo: Repo | None) -> bool:
    """Return True if the existing comment is from a later workflow run or a later commit."""
    marker = _MARKER.match(existing_body)
    assert marker
    existing_job = int(marker["job"])
    if existing_job and comment.job and existing_job != comment.job:
        return existing_job > comment.job

    # The workflow runs do not decide it, so compare the commits.
    existing_head = marker["head"]
    if repo is None or not existing_head or not comment.head or existing_head == comment.head:
        return False
    return repo.is_ancestor(comment.head, of=existing_head)
