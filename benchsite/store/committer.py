"""`--commit` and `--push`: to the results branch if there is one, and otherwise to the current branch."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.store.branch import Branch, Changes, store_blob
from benchsite.store.commit import commit_paths
from benchsite.store.git import Repo
from benchsite.store.results import Results


class ResultCommitter:
    """Making one checks that it can work, so that nothing is measured in vain."""

    def __init__(self, results: Results, *, push: bool = False) -> None:
        if results.repo is None:
            raise UserError(
                "--commit needs git and a repository. Run `git init`, or leave --commit out."
            )
        if results.git_folder is None:
            raise UserError(
                "--commit needs the results inside the repository. Change `results.dir`."
            )
        self._results = results
        self._repo: Repo = results.repo
        self._pushed = self._branch_to_push() if push else None

    def _branch_to_push(self) -> Branch:
        repo, remote = self._repo, self._results.settings.remote
        if repo.ask("remote", "get-url", remote) is None:
            raise UserError(
                f'--push: there is no remote "{remote}". Add it, or name another in `results.remote`.'
            )
        if branch := self._results.branch:
            branch.fetch()  # so that --stale sees what others have measured
            return branch
        if current := repo.ask("symbolic-ref", "--quiet", "HEAD"):
            return Branch(repo, current.removeprefix("refs/heads/"), remote)
        raise UserError("--push: no branch is checked out. Check one out, or set `results.branch`.")

    def commit(
        self, paths: Sequence[Path], message: str, also: Changes | None = None
    ) -> str | None:
        """`paths` are in the work tree, and `also` is for the results branch. None if nothing was new."""
        branch = self._results.branch
        if branch is None:
            return commit_paths(self._repo, paths, message) if paths else None
        folders = [path for path in paths if path.is_dir()]
        files = (file for folder in folders for file in folder.iterdir())
        changes = {
            str(self._repo.inside(file)): store_blob(self._repo, file.read_bytes())
            for file in files
        }
        commit = branch.commit({**changes, **(also or {})}, message)
        for folder in folders:
            shutil.rmtree(folder)
            with suppress(OSError):  # a folder that still holds something stays
                for parent in folder.parents[:3]:
                    parent.rmdir()
        return commit

    def push(self) -> str | None:
        """Where the results went, if they were to be pushed and there are any."""
        branch = self._pushed
        return (
            f"{branch.remote}/{branch.name}"
            if branch and branch.push(only_results=branch is self._results.branch)
            else None
        )
