"""Runs git commands through GitPython's command runner.

GitPython is slow to import, and its import fails if git is missing. It is therefore imported only
when the first command runs, so that benchsite starts quickly and still works without git.
"""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from subprocess import PIPE
from types import ModuleType
from typing import TYPE_CHECKING

from benchsite.errors import UserError

if TYPE_CHECKING:
    from git.cmd import Git

# This matches the "user:password@" or "token@" of a web address.
_URL_CREDENTIALS = re.compile(r"(https?://)[^/\s]+@")
_EXECUTABLE_VARIABLE = "GIT_PYTHON_GIT_EXECUTABLE"


class GitNotInstalled(UserError):
    """There is no working git program on PATH."""

    def __init__(self) -> None:
        super().__init__("git is not installed, or is not on PATH. Install it.")


class GitError(UserError):
    """A git command failed. `output` is git's own message, without any credentials."""

    def __init__(self, command: str, output: bytes) -> None:
        text = output.decode(errors="replace").strip()
        self.output = _URL_CREDENTIALS.sub(r"\1[redacted]@", text)
        super().__init__(f"git {command} failed: {self.output}")


@cache
def import_gitpython() -> ModuleType:
    """Import GitPython and return it. Raise GitNotInstalled if git cannot be run."""
    # GitPython runs `git version` as it is imported, and complains at length if git is missing.
    if shutil.which("git") is None:
        raise GitNotInstalled
    # benchsite always uses the git on PATH. A wrong value here must not make the import fail.
    other_executable = os.environ.pop(_EXECUTABLE_VARIABLE, None)
    try:
        import git
    except ImportError as error:
        if error.__cause__ is None:
            raise  # GitPython itself is missing or damaged.
        # `git version` failed, as it does on a Mac without the developer tools.
        raise GitNotInstalled from error
    finally:
        if other_executable is not None:
            os.environ[_EXECUTABLE_VARIABLE] = other_executable
    return git


def start_git(
    folder: Path, arguments: Sequence[str], environment: Mapping[str, str] | None = None
) -> "Git.AutoInterrupt":
    """Start a git command in `folder`, with pipes for its input, output and errors.

    The variables in `environment` are added to this process's own.
    """
    gitpython = import_gitpython()
    variables = {
        # Without this, `git status` would compete with the user's commands for the index's lock.
        "GIT_OPTIONAL_LOCKS": "0",
        # Callers recognise some of git's error messages, so those have to be in English.
        "LANGUAGE": "en",
        # GitPython sets LC_ALL=C, which would change how the user's hooks treat non-ASCII text.
        # It offers no way to unset a variable, but an empty LC_ALL means the same as none.
        "LC_ALL": os.environ.get("LC_ALL", ""),
    }
    variables.update(environment or {})
    # The folder is passed with -C. Given a working folder that it cannot enter, GitPython would
    # silently use the current one, which may be in another repository.
    command = ["git", "-C", os.fspath(folder), *arguments]
    runner: Git = gitpython.Git()
    try:
        return runner.execute(command, istream=PIPE, as_process=True, env=variables)
    except gitpython.GitCommandNotFound:
        raise GitNotInstalled from None


def run_git(
    folder: Path,
    arguments: Sequence[str],
    *,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """Run a git command in `folder` and return its exact output. Raise GitError if it fails.

    This waits for the process itself. If GitPython did, it could not write `stdin` to the process,
    and it would leave git running after Ctrl-C.
    """
    # GitPython ends the process when `handle` is discarded, so it needs a variable.
    handle = start_git(folder, arguments, environment)
    process = handle.proc
    assert process is not None
    with process:
        try:
            stdout, stderr = process.communicate(stdin)
        except BaseException:
            # Unlike kill(), this lets git remove its lock files.
            process.terminate()
            raise
    if process.returncode != 0:
        raise GitError(arguments[0], stderr or stdout)
    return bytes(stdout)
