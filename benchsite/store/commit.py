"""Commits some paths to the current branch, without disturbing the user's other changes.

Whatever else is staged in the index, or changed in the work tree, stays as it was.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchsite.retrying import Retries
from benchsite.store.git import Repo, literal_pathspec
from benchsite.store.git_command import GitError

# git prints one of these when another git process got in its way, so a retry may succeed. The last
# one ends the message about paths that the other process has dropped from the index.
_BUSY_MESSAGES = ("index.lock", "cannot lock ref", "known to git")
_RETRY_WHILE_BUSY_SECONDS = 5.0
_RETRY_INTERVAL_SECONDS = 0.1
_LOCK_TIMEOUT_SECONDS = 60.0

_PATHS_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def create_repo(folder: Path) -> Repo:
    """Create a repository in `folder`, with the branch "main", and return it."""
    repo = Repo(folder.resolve())
    repo.run("init", "--quiet", "--initial-branch=main")
    return repo


def commit_paths(repo: Repo, paths: Sequence[Path], message: str) -> str | None:
    """Commit `paths` and return the commit's id, or None if HEAD already has them as they are.

    The user's hooks run as usual. If git refuses, the paths are unstaged and GitError is raised.
    """
    git_paths = [str(repo.relative_path(path)) for path in paths]
    with _commit_lock(repo):
        retries = Retries(within_seconds=_RETRY_WHILE_BUSY_SECONDS)
        while True:
            try:
                return _stage_and_commit(repo, git_paths, message)
            except GitError as error:
                is_busy = any(text in error.output for text in _BUSY_MESSAGES)
                if is_busy and retries.wait_for_next(_RETRY_INTERVAL_SECONDS):
                    continue
                with suppress(GitError):
                    repo.run("reset", "--quiet", *_PATHS_FROM_STDIN, stdin=_pathspecs(git_paths))
                raise


@contextmanager
def _commit_lock(repo: Repo) -> Iterator[None]:
    """Make benchsite's processes commit to this repository one at a time.

    `git commit` reads the index before it locks it, so it can drop files that another process has
    just staged. If the lock cannot be taken, the commit goes ahead without it. That happens when
    benchsite runs inside a hook of another benchsite's commit.
    """
    from filelock import FileLock

    lock_path = repo.top / repo.run_text("rev-parse", "--git-path", "benchsite-turn")
    with ExitStack() as stack:
        with suppress(OSError):  # This includes the timeout.
            lock = FileLock(lock_path)
            stack.enter_context(lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS))
        yield


def _stage_and_commit(repo: Repo, git_paths: Sequence[str], message: str) -> str | None:
    """Try once to commit the paths. Return the commit's id, or None if nothing has changed."""
    pathspecs = _pathspecs(git_paths)
    # --force adds results even if a .gitignore matches them.
    repo.run("add", "--force", *_PATHS_FROM_STDIN, stdin=pathspecs)
    if not _has_staged_changes(repo, git_paths):
        # A commit that the user made just now may have dropped the paths from the index. In that
        # case there is still something to add, and the commit below fails and is retried.
        still_to_add = repo.run("add", "--force", "--dry-run", *_PATHS_FROM_STDIN, stdin=pathspecs)
        if not still_to_add:
            return None
    repo.run(
        "commit",
        "--quiet",
        "--only",
        "--message",
        message,
        *_PATHS_FROM_STDIN,
        stdin=pathspecs,
        environment=fallback_identity(repo),
    )
    return repo.resolve("HEAD")


def _pathspecs(git_paths: Sequence[str]) -> bytes:
    """Return the paths in the form that `_PATHS_FROM_STDIN` makes git expect."""
    return "".join(f"{literal_pathspec(path)}\0" for path in git_paths).encode()


def _has_staged_changes(repo: Repo, git_paths: Sequence[str]) -> bool:
    """Return True if the index differs from HEAD at, or under, any of the paths."""
    staged_paths = repo.run_list("diff", "--cached", "--name-only", "--no-renames", "-z")
    # With a slash after both, a path matches itself and its contents, but not a longer name.
    prefixes = tuple(f"{path}/" for path in git_paths)
    return any(f"{path}/".startswith(prefixes) for path in staged_paths)


def fallback_identity(repo: Repo) -> dict[str, str]:
    """Return environment variables that supply an author and a committer, if git knows none.

    A fresh CI machine has no identity. These apply to one command, and change no settings.
    """
    environment = {}
    for role in ("AUTHOR", "COMMITTER"):
        if repo.try_run("var", f"GIT_{role}_IDENT") is None:
            name = repo.try_run("config", "user.name") or "benchsite"
            email = repo.try_run("config", "user.email") or "benchsite@localhost"
            environment[f"GIT_{role}_NAME"] = name
            environment[f"GIT_{role}_EMAIL"] = email
    return environment
