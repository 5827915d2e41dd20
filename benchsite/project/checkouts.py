"""Gives a project's settings in a temporary checkout of a commit, so that its suites can load."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from benchsite.config.loading import ConfigFile, default_config, load_config
from benchsite.errors import UserError
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.project import Project
from benchsite.records.redact import Redactor
from benchsite.store.checkout import copy_ignored_inputs, temporary_checkout


class Checkouts:
    """This checks out each commit only once. `stack` removes the checkouts."""

    def __init__(self, project: Project, stack: ExitStack) -> None:
        self._project = project
        self._stack = stack
        self._top_by_commit: dict[str, Path] = {}

    def config_file(self, at_commit: ProjectAtCommit, inputs: Iterable[Path]) -> ConfigFile:
        """Return the settings in a checkout of the commit. Raise UserError if they are invalid.

        Those of the work tree's `inputs` that git ignores are copied into the checkout.
        """
        repo = self._project.results.repo
        commit = at_commit.commit
        assert repo is not None
        assert commit is not None
        git_path = repo.relative_path(at_commit.config_path)
        if git_path is None:
            raise UserError(f"{at_commit.config_path.name} is outside the repository")

        if commit not in self._top_by_commit:
            checkout = temporary_checkout(repo, commit, leave_out=at_commit.results.git_folder)
            self._top_by_commit[commit] = self._stack.enter_context(checkout)
        top = self._top_by_commit[commit]
        copy_ignored_inputs(repo, top, inputs)

        path = top / git_path
        return load_config(path) if path.is_file() else default_config(path.parent)


def as_clause(error: UserError) -> str:
    """Return the first line of an error, without the checkout's path or anything else private."""
    first_line = str(error).partition("\n")[0]
    return Redactor().redact_error(first_line).rstrip(".")
