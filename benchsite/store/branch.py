"""Branches that are written to and pushed without the work tree or the index, and never by force."""

import os
import random
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchsite.errors import UserError
from benchsite.records.names import RUN_ID
from benchsite.store.commit import missing_identity
from benchsite.store.git import Commit, GitError, Repo

Changes = Mapping[str, str | None]
"""A blob id for each path from the top, or None to remove the file."""

_TRIES = 30
_RACE_SIGNS = (
    "fetch first",
    "non-fast-forward",
    "cannot lock",
    "failed to update ref",
    "incorrect old value",
)


@dataclass
class Branch:
    repo: Repo
    name: str
    remote: str
    asked: bool = False
    """The remote has been asked for it in this call."""

    @property
    def _local(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def _fetched(self) -> str:
        return f"refs/remotes/{self.remote}/{self.name}"

    def tips(self) -> list[str]:
        """The local branch and the remote's, as last fetched; only the later, unless they have diverged."""
        local, fetched = self.repo.resolve(self._local), self.repo.resolve(self._fetched)
        if local and fetched and self.repo.is_ancestor(local, fetched):
            return [fetched]
        if local and fetched and self.repo.is_ancestor(fetched, local):
            return [local]
        return [tip for tip in (local, fetched) if tip]

    def may_be_unfetched(self) -> bool:
        """It is not here, and the clone is one that would not have brought it."""
        if self.asked or self.tips():
            return False
        rules = (self.repo.ask("config", "--get-all", f"remote.{self.remote}.fetch") or "").split()
        return bool(rules) and not any(
            fnmatchcase(self._local, rule.lstrip("+").partition(":")[0]) for rule in rules
        )

    def commit(self, changes: Changes, message: str) -> str | None:
        """The new commit's id, or None if the branch already holds the changes."""
        if f"branch {self._local}" in self.repo.text("worktree", "list", "--porcelain").split("\n"):
            raise UserError(
                f'The results branch "{self.name}" is checked out. Switch to another, and try again.'
            )
        for attempt in range(_TRIES):
            before = self.repo.resolve(self._local)
            parent = next(iter(self.tips()), None)
            made = self._on_top_of(parent, changes, message)
            if made == parent:
                return None
            if made and self._move(before, made):
                return made
            _pause(attempt)
        raise UserError(
            f"{self._local} stays locked. If no git is running, delete its .lock file under .git."
        )

    def fetch(self) -> str | None:
        """The remote's tip, or None if it has no such branch."""
        self.asked = True
        try:
            self.repo.run(
                "fetch", "--quiet", "--no-tags", self.remote, f"+{self._local}:{self._fetched}"
            )
        except GitError as error:
            if "couldn't find remote ref" in error.said:
                return None
            if "cannot lock ref" not in error.said:  # another benchsite here is fetching the same
                raise
        return self.repo.resolve(self._fetched)

    def push(self, *, only_results: bool) -> str | None:
        """Gives the remote's new tip. If the remote has moved, the commits are made again on top of it.

        Only commits that hold nothing but results are remade. No two runs share a file, so none conflict.
        """
        local = sent = self.repo.resolve(self._local)
        if local and only_results:
            for commit in self.repo.commits(local, "--not", "--remotes", "--not"):
                if self._results_in(commit) is None:
                    raise UserError(
                        f'The results branch "{self.name}" has unpushed work of another kind, in {commit.id[:7]}. '
                        "Push it yourself, or name another branch in `results.branch`."
                    )
        for attempt in range(_TRIES):
            if sent is None or local is None:
                return None
            try:
                self.repo.run("push", "--quiet", self.remote, f"{sent}:{self._local}")
                break
            except GitError as error:
                if attempt + 1 == _TRIES or not any(sign in error.said for sign in _RACE_SIGNS):
                    raise
            _pause(attempt)
            if theirs := self.fetch():
                sent = self._replayed(local, theirs)
        if sent and local and sent != local:
            self._follow(local, sent)
        self.repo.ask(
            "update-ref", self._fetched, str(sent)
        )  # a single-branch clone would not note it
        return sent

    def _replayed(self, local: str, onto: str) -> str | None:
        tip: str | None = onto
        for commit in self.repo.commits(local, "--reverse", f"^{onto}"):
            if (changes := self._results_in(commit)) is None:
                raise UserError(
                    f"{self.remote}/{self.name} has moved, and {commit.id[:7]} holds more than results. "
                    "Run `git pull`, then `git push`."
                )
            tip = self._on_top_of(
                tip,
                changes,
                self.repo.text("log", "-1", "--no-show-signature", "--format=%B", commit.id),
            )
        return tip

    def _results_in(self, commit: Commit) -> Changes | None:
        """None if it holds anything else. Every file that benchsite stores has a run id in its path."""
        fields = self.repo.fields(
            "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", commit.id
        )
        entries = zip(fields[1::2], map(str.split, fields[::2]), strict=True)
        changes = {path: None if about[4] == "D" else about[3] for path, about in entries}
        return changes if len(commit.parents) < 2 and all(map(RUN_ID.search, changes)) else None

    def _follow(self, local: str, sent: str) -> None:
        """Brings the local branch to what was pushed. If it is checked out, the user's own changes are kept."""
        if self.repo.ask("symbolic-ref", "--quiet", "HEAD") == self._local:
            self.repo.ask("update-index", "-q", "--refresh")
            if self.repo.ask("read-tree", "-m", "-u", local, sent) is None:
                return  # `git pull --rebase` will find the commits already there
        self._move(local, sent)

    def _move(self, before: str | None, after: str) -> bool:
        """Fails if someone else moved it first."""
        try:
            self.repo.run("update-ref", "-m", "benchsite", self._local, after, before or "")
        except GitError as error:
            if "cannot create" in error.said:  # another branch's name is in the way
                raise
            return False
        return True

    def _on_top_of(self, parent: str | None, changes: Changes, message: str) -> str | None:
        """A commit that belongs to no branch yet; or `parent`, if nothing would change."""
        if not changes:
            return parent
        repo, nothing = self.repo, "0" * len(parent or next(filter(None, changes.values()), ""))
        entries = "".join(
            f"{100644 if blob else 0} {blob or nothing}\t{path}\0" for path, blob in changes.items()
        )
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": os.fspath(Path(scratch) / "index")}
            repo.run("read-tree", parent or "--empty", environment=index)
            repo.run(
                "update-index", "-z", "--index-info", stdin=entries.encode(), environment=index
            )
            tree = repo.run("write-tree", environment=index).decode().strip()
        if parent and tree == repo.text("rev-parse", f"{parent}^{{tree}}"):
            return parent
        options = ("-p", parent) if parent else ()
        made = repo.run(
            "commit-tree",
            tree,
            *options,
            stdin=message.encode(),
            environment=missing_identity(repo),
        )
        return made.decode().strip()


def store_blob(repo: Repo, content: bytes) -> str:
    return repo.run("hash-object", "-w", "--stdin", stdin=content).decode().strip()


def _pause(attempt: int) -> None:
    time.sleep(random.uniform(0, min(0.1 * 2**attempt, 4)))
