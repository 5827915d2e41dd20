"""Carries out `--commit` and `--push` for newly stored runs.

If the project has a *results branch* (`results.branch` in benchsite.yaml), the runs are committed
there and removed from the work tree. Otherwise they are committed to the current branch.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.store.branch import Branch, Changes
from benchsite.store.commit import commit_paths
from benchsite.store.git import Repo
from benchsite.store.results import Results


class ResultCommitter:
    """This commits stored runs, and pushes them if it is created with `push`.

    Create it before running anything. It raises UserError at once if it could not do its job, so
    that no requests are paid for in vain.
    """

    def __init__(self, results: Results, *, push: bool = False) -> None:
        results.raise_if_git_is_missing()
        if results.repo is None:
            raise UserError(
                "--commit needs git and a repository. Run `git init`, or leave out --commit."
            )
        if results.git_folder is None:
            raise UserError(
                "--commit needs the results folder to be inside the repository. "
                "Change `results.dir`."
            )
        self._results = results
        self._repo: Repo = results.repo
        self.pushes = push
        self._branch_to_push = self._find_branch_to_push() if push else None

    def _find_branch_to_push(self) -> Branch:
        """Return the results branch, or else the current one. Raise UserError if neither works."""
        remote = self._results.settings.remote
        if self._repo.try_run("remote", "get-url", remote) is None:
            raise UserError(
                f'--push: there is no remote "{remote}". '
                "Add it, or name another remote in `results.remote`."
            )
        results_branch = self._results.branch
        if results_branch:
            # Fetching first lets --stale skip what other people have already run.
            results_branch.fetch()
            return results_branch
        current_ref = self._repo.try_run("symbolic-ref", "--quiet", "HEAD")
        if not current_ref:
            raise UserError(
                "--push: no branch is checked out. Check one out, or set `results.branch`."
            )
        return Branch(self._repo, current_ref.removeprefix("refs/heads/"), remote)

    def commit(
        self, paths: Sequence[Path], message: str, also: Changes | None = None
    ) -> str | None:
        """Commit `paths` from the work tree. Return the commit's id, or None if nothing was new.

        `also` holds further changes for the same commit. It applies only to a results branch.
        """
        results_branch = self._results.branch
        if results_branch:
            return self._move_to_branch(results_branch, paths, message, also or {})
        if not paths:
            return None
        return commit_paths(self._repo, paths, message)

    def _move_to_branch(
        self, branch: Branch, paths: Sequence[Path], message: str, extra_changes: Changes
    ) -> str | None:
        """Commit runs' folders and single files to `branch`, then delete them from the disk."""
        existing_paths = [path for path in paths if path.exists()]
        changes: dict[str, str | None] = {}
        for path in existing_paths:
            files = list(path.iterdir()) if path.is_dir() else [path]
            for file in files:
                git_path = str(self._repo.relative_path(file))
                changes[git_path] = self._repo.write_blob(file.read_bytes())
        changes.update(extra_changes)

        commit_id = branch.commit(changes, message)
        for path in existing_paths:
            _delete_with_empty_parents(path, self._results.folder)
        return commit_id

    def push(self) -> str | None:
        """Push the commits, and return where they went, as in "origin/main".

        Return None if pushing was not requested, or if the branch does not exist yet.
        """
        branch = self._branch_to_push
        if branch is None:
            return None
        is_results_branch = branch is self._results.branch
        if branch.push(only_results=is_results_branch) is None:
            return None
        return f"{branch.remote}/{branch.name}"


def _delete_with_empty_parents(path: Path, results_folder: Path) -> None:
    """Delete a folder or a file, and the folders of results that this leaves empty."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    with suppress(OSError):  # rmdir fails at the first folder that is not empty.
        for parent in path.resolve().parents:
            if parent.is_relative_to(results_folder.resolve()):
                parent.rmdir()
