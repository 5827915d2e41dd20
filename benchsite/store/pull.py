"""The pull request that a job is about, and the commit that it should be compared with."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.text import read_text
from benchsite.store.git import SHALLOW, Repo

_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass(frozen=True)
class Pull:
    number: int | None = None
    head: str | None = None
    """The author's own commit. What is checked out is usually a merge of it that exists only for the job."""
    base: str | None = None
    base_branch: str | None = None


def event_field(*keys: str) -> Any:
    """A part of the event that started this GitHub Actions job. None if there is no such thing."""
    if not (path := os.environ.get("GITHUB_EVENT_PATH")) or not Path(path).exists():
        return None
    try:
        value = json.loads(read_text(Path(path)))
    except ValueError:
        raise UserError(
            f"{path}: this is not JSON. Correct GITHUB_EVENT_PATH, or unset it."
        ) from None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def current_pull() -> Pull:
    def commit(side: str) -> str | None:
        found = str(event_field("pull_request", side, "sha"))
        return found if re.fullmatch(r"[0-9a-f]{40,64}", found) else None

    number = (
        event_field("pull_request", "number")
        or event_field("number")
        or event_field("issue", "number")
    )
    return Pull(
        number if isinstance(number, int) else None,
        commit("head"),
        commit("base"),
        event_field("pull_request", "base", "ref"),
    )


def merged_into(repo: Repo, commit: str, pull: Pull) -> str | None:
    """If `commit` is the job's merge of the pull request, its other parent."""
    parents = repo.parents(commit)
    if len(parents) == 2 and pull.head in parents:
        return parents[1 - parents.index(pull.head)]
    return None


def baseline(repo: Repo | None) -> tuple[str, list[str]]:
    """The pull request's own base, and what to say of it. Outside one, where this branch left the main one."""
    head = repo.resolve("HEAD") if repo else None
    if repo is None or head is None:
        raise UserError(
            "There is no commit here to compare with. Name a BASE: a run id, or a bundle's path."
        )
    pull = current_pull()
    if parent := merged_into(repo, head, pull):
        if repo.resolve(parent) is None:
            raise UserError(f"The pull request's base, {parent[:7]}, is not here. {SHALLOW}")
        return parent[:12], []
    names = (
        [f"origin/{pull.base_branch}", pull.base or "", pull.base_branch or ""]
        if pull.number
        else _TRUNKS
    )
    name, tip = next(
        ((name, tip) for name in names if name and (tip := repo.resolve(name))), (None, None)
    )
    fork = repo.ask("merge-base", tip, head) if tip else None
    if fork is None:
        advice = SHALLOW if repo.shallow else "Fetch the base branch, or name a BASE."
        raise UserError(
            f"Cannot find where this branch left {pull.base_branch or 'the main one'}. {advice}"
        )
    behind = len(repo.commits(str(tip), f"^{fork}"))
    note = f"The base is an older ancestor: the merge base, {fork[:7]}, which {pull.base_branch or name} is past by"
    return fork[:12], [f"{note} {behind} commit{'s' * (behind > 1)}."] if behind else []
