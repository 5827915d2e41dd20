"""Commits results to a branch and pushes them, without using the work tree or the index.

This is mainly for the *results branch*, which holds only stored runs and is never checked out. It
also pushes the current branch, when results are committed beside the code.

Several jobs may push at once, and a push is never forced. A job that loses the race *replays* its
commits: it makes them again on top of the remote's. No two runs share a file, so commits that hold
only results cannot conflict. Commits that hold anything else are never replayed.
"""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchsite.errors import UserError
from benchsite.records.names import RUN_ID, short_commit
from benchsite.retrying import Retries, backoff
from benchsite.store.commit import fallback_identity
from benchsite.store.git import Commit, Repo
from benchsite.store.git_command import GitError

Changes = Mapping[str, str | None]
"""This maps paths in the repository to the id of their new content, or to None to delete them."""

_MAX_RETRIES = 29
_FIRST_WAIT_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 4.0

# git prints one of these when a push failed only because someone else pushed first.
_LOST_RACE_MESSAGES = (
    "fetch first",
    "non-fast-forward",
    "cannot lock",
    "failed to update ref",
    "incorrect old value",
)
_REGULAR_FILE_MODE = "100644"


@dataclass
class Branch:
    """This is a local branch, together with the branch of the same name on a remote."""

    repo: Repo
    name: str
    remote: str
    fetch_attempted: bool = False
    """This is True once this process has tried to fetch the branch."""

    @property
    def _ref(self) -> str:
        """Return the full name of the branch, which is the same here and on the remote."""
        return f"refs/heads/{self.name}"

    @property
    def _tracking_ref(self) -> str:
        """Return the name under which git remembers where the remote's branch last was."""
        return f"refs/remotes/{self.remote}/{self.name}"

    def tips(self) -> list[str]:
        """Return the newest commits of the local branch and of the remote's, as last fetched.

        There are two only if the branches have diverged, and then the local one is first.
        """
        local_tip = self.repo.resolve(self._ref)
        remote_tip = self.repo.resolve(self._tracking_ref)
        if local_tip and remote_tip:
            if self.repo.is_ancestor(local_tip, remote_tip):
                return [remote_tip]
            if self.repo.is_ancestor(remote_tip, local_tip):
                return [local_tip]
        return [tip for tip in (local_tip, remote_tip) if tip]

    def may_be_unfetched(self) -> bool:
        """Return True if the branch is absent here, and this clone's settings would not fetch it.

        That is so in a single-branch clone, where the branch may well exist on the remote.
        """
        if self.fetch_attempted or self.tips():
            return False
        refspecs = self.repo.try_run("config", "--get-all", f"remote.{self.remote}.fetch")
        if not refspecs:
            return False
        for refspec in refspecs.split():
            # A refspec looks like "+refs/heads/*:refs/remotes/origin/*".
            source_pattern, _, _destination = refspec.lstrip("+").partition(":")
            if fnmatchcase(self._ref, source_pattern):
                return False
        return True

    def commit(self, changes: Changes, message: str) -> str | None:
        """Commit `changes` and return the commit's id, or None if the branch already has them."""
        self._refuse_if_checked_out()
        retries = Retries(limit=_MAX_RETRIES)
        while True:
            old_tip = self.repo.resolve(self._ref)
            tips = self.tips()
            parent = tips[0] if tips else None
            new_tip = self._create_commit(parent, changes, message)
            if new_tip is None or new_tip == parent:
                return None
            if self._move_branch(old_tip, new_tip):
                return new_tip
            if not _wait_before_retry(retries):
                raise UserError(
                    f"{self._ref} is still locked. "
                    "If no git command is running, delete its .lock file under .git."
                )

    def _refuse_if_checked_out(self) -> None:
        """Raise UserError if a work tree has the branch, since its files would be left behind."""
        work_trees = self.repo.run_text("worktree", "list", "--porcelain")
        if f"branch {self._ref}" in work_trees.split("\n"):
            raise UserError(
                f'The results branch "{self.name}" is checked out. '
                "Switch to another branch, and try again."
            )

    def fetch(self) -> str | None:
        """Fetch the branch. Return the remote's newest commit, or None if it has no such branch."""
        self.fetch_attempted = True
        refspec = f"+{self._ref}:{self._tracking_ref}"
        try:
            self.repo.run("fetch", "--quiet", "--no-tags", self.remote, refspec)
        except GitError as error:
            if "couldn't find remote ref" in error.output:
                return None
            # A locked ref only means that another benchsite process is fetching the same branch.
            if "cannot lock ref" not in error.output:
                raise
        return self.repo.resolve(self._tracking_ref)

    def push(self, *, only_results: bool) -> str | None:
        """Push the branch. Return the remote's new tip, or None if there is no local branch.

        With `only_results`, raise UserError rather than push a commit that holds anything else.
        """
        local_tip = self.repo.resolve(self._ref)
        if local_tip is None:
            return None
        if only_results:
            self._refuse_other_unpushed_work(local_tip)
        pushed_tip = self._push_until_accepted(local_tip)
        if pushed_tip != local_tip:
            self._catch_up(local_tip, pushed_tip)
        # In a single-branch clone, git does not update the tracking ref by itself.
        self.repo.try_run("update-ref", self._tracking_ref, pushed_tip)
        return pushed_tip

    def _refuse_other_unpushed_work(self, local_tip: str) -> None:
        """Raise UserError if a commit that is on no remote holds anything but results.

        The user may have a private branch of code that happens to have the same name.
        """
        # The second --not ends the effect of the first, before `local_tip` is named.
        for commit in self.repo.commits(local_tip, "--not", "--remotes", "--not"):
            if self._changes_if_only_results(commit) is None:
                raise UserError(
                    f'The results branch "{self.name}" has an unpushed commit that contains more '
                    f"than results: {short_commit(commit.id)}. "
                    "Push it yourself, or name another branch in `results.branch`."
                )

    def _push_until_accepted(self, local_tip: str) -> str:
        """Push, replaying the commits each time the remote has moved. Return the commit pushed."""
        tip_to_push = local_tip
        retries = Retries(limit=_MAX_RETRIES)
        while True:
            try:
                self.repo.run("push", "--quiet", self.remote, f"{tip_to_push}:{self._ref}")
                return tip_to_push
            except GitError as error:
                lost_race = any(text in error.output for text in _LOST_RACE_MESSAGES)
                if not lost_race or not _wait_before_retry(retries):
                    raise
            remote_tip = self.fetch()
            if remote_tip:
                tip_to_push = self._replay(local_tip, onto=remote_tip)

    def _replay(self, local_tip: str, onto: str) -> str:
        """Make the local commits that `onto` lacks again on top of it, and return the last one."""
        tip = onto
        for commit in self.repo.commits(local_tip, "--reverse", f"^{onto}"):
            changes = self._changes_if_only_results(commit)
            if changes is None:
                raise UserError(
                    f"{self.remote}/{self.name} has new commits, and your commit "
                    f"{short_commit(commit.id)} contains more than results, so benchsite will not "
                    "rebase it. Run `git pull`, then `git push`."
                )
            message = self.repo.run_text(
                "log", "-1", "--no-show-signature", "--format=%B", commit.id
            )
            tip = self._create_commit(tip, changes, message) or tip
        return tip

    def _changes_if_only_results(self, commit: Commit) -> Changes | None:
        """Return a commit's changes, or None if it is a merge or changes anything but results."""
        if len(commit.parents) > 1:
            return None
        entries = self.repo.run_list(
            "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", commit.id
        )
        changes: dict[str, str | None] = {}
        # Each file has two entries: the details of its change, and then its path.
        for details, path in zip(entries[::2], entries[1::2], strict=True):
            # Every file that benchsite stores has a run id in its path.
            if not RUN_ID.search(path):
                return None
            _old_mode, _new_mode, _old_blob_id, new_blob_id, status = details.split()
            changes[path] = None if status == "D" else new_blob_id
        return changes

    def _catch_up(self, local_tip: str, pushed_tip: str) -> None:
        """Move the local branch to the replayed commits that were pushed.

        If the branch is checked out, its files are updated, and the user's changes are preserved.
        """
        if self.repo.try_run("symbolic-ref", "--quiet", "HEAD") == self._ref:
            self.repo.try_run("update-index", "-q", "--refresh")
            if self.repo.try_run("read-tree", "-m", "-u", local_tip, pushed_tip) is None:
                # The user's changes are in the way, so the branch stays where it is. A later
                # `git pull --rebase` will see that its commits are already on the remote.
                return
        self._move_branch(local_tip, pushed_tip)

    def _move_branch(self, old_tip: str | None, new_tip: str) -> bool:
        """Move the local branch to `new_tip`. Return False if another process moved it first."""
        try:
            # An empty old value tells git that the branch must not exist yet.
            self.repo.run("update-ref", "-m", "benchsite", self._ref, new_tip, old_tip or "")
        except GitError as error:
            # A branch such as "name/other" prevents creating "name". A retry would not help.
            if "cannot create" in error.output:
                raise
            return False
        return True

    def _create_commit(self, parent: str | None, changes: Changes, message: str) -> str | None:
        """Create a commit of `changes` on top of `parent`, and return its id. No branch is moved.

        If the commit would change nothing, return `parent` instead.
        """
        if not changes:
            return parent
        tree = self._write_tree(parent, changes)
        arguments = ["commit-tree", tree]
        if parent:
            if tree == self.repo.run_text("rev-parse", f"{parent}^{{tree}}"):
                return parent
            arguments += ["-p", parent]
        identity = fallback_identity(self.repo)
        return self.repo.run_text(*arguments, stdin=message.encode(), environment=identity)

    def _write_tree(self, parent: str | None, changes: Changes) -> str:
        """Store the files of `parent` with `changes` applied, and return the id of that tree."""
        index_entries = _index_entries(parent, changes)
        # A temporary index leaves the user's index untouched.
        with tempfile.TemporaryDirectory() as folder:
            environment = {"GIT_INDEX_FILE": os.fspath(Path(folder) / "index")}
            self.repo.run("read-tree", parent or "--empty", environment=environment)
            self.repo.run(
                "update-index", "-z", "--index-info", stdin=index_entries, environment=environment
            )
            return self.repo.run_text("write-tree", environment=environment)


def _index_entries(parent: str | None, changes: Changes) -> bytes:
    """Return `changes` as the input for `git update-index -z --index-info`."""
    # A deletion is written as mode 0 and an id of zeros. The length of an id depends on the
    # repository's hash function, so it is taken from a real one.
    real_ids = [object_id for object_id in [parent, *changes.values()] if object_id]
    null_id = "0" * len(real_ids[0]) if real_ids else ""
    entries = []
    for path, blob_id in changes.items():
        if blob_id:
            entries.append(f"{_REGULAR_FILE_MODE} {blob_id}\t{path}\0")
        else:
            entries.append(f"0 {null_id}\t{path}\0")
    return "".join(entries).encode()


def _wait_before_retry(retries: Retries) -> bool:
    """Wait a random time, so that competing jobs spread out. Return False if no retry is left."""
    seconds = backoff(
        retries.used, first=_FIRST_WAIT_SECONDS, longest=_LONGEST_WAIT_SECONDS, jitter=1.0
    )
    return retries.wait_for_next(seconds)
