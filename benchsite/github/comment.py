"""Keeps one comment on a pull request up to date."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from benchsite.errors import UserError
from benchsite.github.api import Api, RateLimited, Refused, Unavailable
from benchsite.github.sections import Section, fit
from benchsite.records.names import safe_name
from benchsite.render.blocks import Paragraph
from benchsite.render.writers.markdown import write_markdown
from benchsite.store.git import Repo

_COMMENT_BYTES = 59_800
"""With the marker, under 60,000."""
_SUMMARY_BYTES = 1_000_000
_ACTIONS_BOT = "github-actions[bot]"
_MARKER = re.compile(r"<!-- benchsite (\S+) job=(\d+) head=(\w*) -->")
_TRIES = 3


@dataclass(frozen=True, kw_only=True)
class Comment:
    sections: Sequence[Section]
    pull: int | None
    head: str | None
    job: int
    """The id of the workflow run, which a later one exceeds and a rerun keeps. 0 outside one."""
    name: str
    """Tells it from benchsite's other comments on the pull request."""
    author: str | None = None
    only_edit: bool = False
    untrusted: bool = False
    """`pull` came from a fork's artifact, and has to be checked against `head`."""

    def body(self) -> tuple[str, bool]:
        """With whether it is whole."""
        elsewhere = (
            "The job's summary has more." if _summary_path() else "`benchsite diff` shows it all."
        )
        text, whole = fit(self.sections, _COMMENT_BYTES, elsewhere)
        return (
            f"<!-- benchsite {safe_name(self.name)} job={self.job} head={self.head or ''} -->\n{text}",
            whole,
        )


@dataclass(frozen=True)
class Delivery:
    action: Literal["created", "updated", "unchanged", "superseded", "summary", "failed"]
    message: str
    url: str | None = None


def _summary_path() -> str | None:
    return os.environ.get("GITHUB_STEP_SUMMARY")


def _write_summary(sections: Sequence[Section], why: str | None = None) -> bool:
    if not (path := _summary_path()):
        return False
    opening = write_markdown([Paragraph(why, "warn")]) + "\n" if why else ""
    with Path(path).open("ab") as file:
        file.write(
            (
                opening
                + fit(sections, _SUMMARY_BYTES - file.tell(), "`benchsite diff` shows it all.")[0]
            ).encode()
        )
    return True


def deliver(comment: Comment, repo: Repo | None, notify: Callable[[str], None]) -> Delivery:
    """Where it may not post, the step summary takes its place."""
    token, repository = (
        os.environ.get(name, "").strip() for name in ("GITHUB_TOKEN", "GITHUB_REPOSITORY")
    )
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise UserError(
            "GITHUB_REPOSITORY is not set to OWNER/NAME. Set it, or pass --dry-run to print the comment."
        )
    if comment.pull is None:
        raise UserError("There is no pull request in GITHUB_EVENT_PATH. Name one with --pr NUMBER.")
    if not token:
        return _fall_back(comment, "GITHUB_TOKEN is not set")
    with closing(
        Api(os.environ.get("GITHUB_API_URL") or "https://api.github.com", token, notify)
    ) as api:
        for attempt in range(_TRIES):
            try:
                # Each try lists the comments again, since a request that failed may still have posted one.
                return _upsert(api, f"repos/{repository}", comment, repo)
            except Refused as refusal:
                if refusal.status != 403:
                    raise UserError(
                        f"GitHub refused ({refusal}). Check GITHUB_TOKEN, and that {repository} has pull request "
                        f"{comment.pull}."
                    ) from None
                why = f"the token is read-only ({refusal}), as a fork's is, or lacks `pull-requests: write`"
                return _fall_back(comment, why)
            except (Unavailable, RateLimited) as error:
                why = f"No comment was posted, since GitHub could not be used: {error}."
                if isinstance(error, RateLimited) or attempt + 1 == _TRIES:
                    break
                time.sleep(2**attempt)
    _write_summary(comment.sections, why)
    return Delivery("failed", why)


def _fall_back(comment: Comment, why: str) -> Delivery:
    if not _write_summary(
        comment.sections, f"No comment was posted, since {why.replace('`', '')}."
    ):
        raise UserError(
            f"No comment was posted, since {why}. Give it a token that may write, or pass --dry-run."
        )
    return Delivery(
        "summary", f"No comment was posted, since {why}. The diff is in the step summary."
    )


def _upsert(api: Api, home: str, comment: Comment, repo: Repo | None) -> Delivery:
    if (
        comment.untrusted
        and api.call("GET", f"{home}/pulls/{comment.pull}")["head"]["sha"] != comment.head
    ):
        return Delivery(
            "superseded",
            f"Not posted: {str(comment.head)[:7]} is not the head of that pull request.",
        )
    author = comment.author or _login(api)
    comments = f"{home}/issues/{comment.pull}/comments"
    ours = [found for found in api.pages(comments) if _is_ours(found, comment.name, author)]
    body, whole = comment.body()
    if not whole:
        _write_summary(comment.sections)
    if not ours and comment.only_edit:
        return Delivery("unchanged", "There is no comment to edit.")
    if not ours:
        return Delivery(
            "created",
            "Posted the comment.",
            api.call("POST", comments, {"body": body}).get("html_url"),
        )
    existing, url = ours[0], ours[0].get("html_url")
    if _is_newer(existing["body"], comment, repo):
        return Delivery("superseded", "Not posted: the comment is from a newer run.", url)
    if existing["body"].strip() == body.strip():
        return Delivery("unchanged", "The comment is up to date.", url)
    api.call("PATCH", f"{home}/issues/comments/{existing['id']}", {"body": body})
    return Delivery("updated", "Edited the comment.", url)


def _login(api: Api) -> str:
    """A workflow's own token may not ask who it is."""
    with suppress(Refused):
        return str(api.call("GET", "user")["login"])
    return _ACTIONS_BOT


def _is_ours(found: Any, name: str, author: str) -> bool:
    marker = _MARKER.match(found.get("body") or "")
    return (
        bool(marker and marker[1] == safe_name(name))
        and (found.get("user") or {}).get("login") == author
    )


def _is_newer(body: str, comment: Comment, repo: Repo | None) -> bool:
    marker = _MARKER.match(body)
    assert marker
    job, head = int(marker[2]), marker[3]
    if job and comment.job and job != comment.job:
        return job > comment.job
    return bool(
        repo
        and head
        and comment.head
        and head != comment.head
        and repo.is_ancestor(comment.head, head)
    )
