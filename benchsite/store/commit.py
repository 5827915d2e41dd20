"""Commits some paths, and leaves the rest of the index and the work tree as they were."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.store.git import GitError, Repo, literal

_BUSY_SECONDS = 5.0
_BUSY_SIGNS = ("index.lock", "cannot lock ref", "known to git")
"""The last is what a commit says of paths that another process has dropped from the index."""
_TURN_SECONDS = 60.0


def create_repo(folder: Path) -> Repo:
    repo = Repo(folder.resolve())
    try:
        repo.run("init", "--quiet", "--initial-branch=main")
    except FileNotFoundError:
        raise UserError("git is not installed, or not on PATH. Install it.") from None
    return repo


def commit_paths(repo: Repo, paths: Sequence[Path], message: str) -> str | None:
    """The new commit's id, or None if HEAD already holds the paths as they are. Hooks run as usual.

    `git commit` reads the index before it locks it, and so can drop what another process has just added.
    Benchsite's own commits therefore take turns. One that gets no turn, as inside a hook of another, goes ahead.
    """
    from filelock import FileLock

    with ExitStack() as turn:
        with suppress(OSError):
            lock = FileLock(repo.top / repo.text("rev-parse", "--git-path", "benchsite-turn"))
            turn.enter_context(lock.acquire(timeout=_TURN_SECONDS))
        return _commit(repo, paths, message)


def _commit(repo: Repo, paths: Sequence[Path], message: str) -> str | None:
    specs = "".join(f"{literal(str(repo.inside(path)))}\0" for path in paths).encode()
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            repo.run("add", "--force", *from_stdin, stdin=specs)
            staged = repo.fields("diff", "--cached", "--name-only", "--no-renames", "-z")
            ours = tuple(f"{repo.inside(path)}/" for path in paths)
            new = any(f"{path}/".startswith(ours) for path in staged)
            # The user's own commit may have dropped ours from the index. Then there is still something to add.
            if not new and not repo.run("add", "--force", "--dry-run", *from_stdin, stdin=specs):
                return None
            options = ("--quiet", "--only", "--message", message)
            repo.run(
                "commit", *options, *from_stdin, stdin=specs, environment=missing_identity(repo)
            )
            return repo.resolve("HEAD")
        except GitError as error:
            if any(sign in error.said for sign in _BUSY_SIGNS) and time.monotonic() < deadline:
                time.sleep(0.1)
                continue
            with suppress(GitError):
                repo.run("reset", "--quiet", *from_stdin, stdin=specs)
            raise


def missing_identity(repo: Repo) -> dict[str, str]:
    """A stand-in for this one commit, where git knows no author or committer."""
    environment = {}
    for role in ("AUTHOR", "COMMITTER"):
        if repo.ask("var", f"GIT_{role}_IDENT") is None:
            environment[f"GIT_{role}_NAME"] = repo.ask("config", "user.name") or "benchsite"
            environment[f"GIT_{role}_EMAIL"] = (
                repo.ask("config", "user.email") or "benchsite@localhost"
            )
    return environment
