"""Writes the files of a commit to a temporary folder, so that they can be run as they were.

The user's work tree, index and list of work trees are left alone, and no hook runs. Nothing is
downloaded, even for a file that Git LFS holds.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchsite.store import lfs
from benchsite.store.git import Repo

# Git ignores these, and a program cannot run without them. They are shared with the work tree.
_ENVIRONMENT_NAMES = (".venv", "venv", "node_modules", ".env")


@contextmanager
def temporary_checkout(repo: Repo, commit: str, *, leave_out: str | None) -> Iterator[Path]:
    """Yield a folder with the files of a commit, and delete it afterwards.

    `leave_out` is a folder of the repository that is not needed.
    """
    with tempfile.TemporaryDirectory(prefix="benchsite-", ignore_cleanup_errors=True) as name:
        temporary_folder = Path(name).resolve()
        top = temporary_folder / "base"
        top.mkdir()
        environment = {
            "GIT_INDEX_FILE": os.fspath(temporary_folder / "index"),
            "GIT_LFS_SKIP_SMUDGE": "1",
        }
        repo.run("read-tree", commit, environment=environment)
        git_paths = repo.run("ls-files", "-z", environment=environment).split(b"\0")
        if leave_out:
            unwanted_prefix = os.fsencode(f"{leave_out}/")
            git_paths = [path for path in git_paths if not path.startswith(unwanted_prefix)]
        repo.run(
            "checkout-index",
            "-z",
            "--stdin",
            f"--prefix={top.as_posix()}/",
            stdin=b"".join(path + b"\0" for path in git_paths if path),
            environment=environment,
        )
        _link_lfs_content(repo, [top / path for path in lfs.held_files(repo, environment)])
        _link_environments(repo, top)
        yield top


def _link_lfs_content(repo: Repo, pointer_paths: Iterable[Path]) -> None:
    """Put the content that this clone has in place of Git LFS's pointers. It may be very large."""
    for path in pointer_paths:
        content_path = lfs.content_path(repo, path.read_bytes()) if path.is_file() else None
        if content_path is None:
            continue
        path.unlink()
        try:
            path.symlink_to(content_path)
        except OSError:  # The system does not allow links.
            shutil.copyfile(content_path, path)


def _link_environments(repo: Repo, top: Path) -> None:
    """Give a checkout the work tree's installed packages.

    Other ignored files, such as compiled code, were made from the work tree, and so are left out.
    """
    for path in _ignored_paths(repo):
        source = repo.top / path
        is_virtual_environment = (source / "pyvenv.cfg").is_file()
        if path.name in _ENVIRONMENT_NAMES or is_virtual_environment:
            # The base may lack the folder that it is in, or the system may not allow links.
            with suppress(OSError):
                (top / path).symlink_to(source, target_is_directory=source.is_dir())


def copy_ignored_inputs(repo: Repo, top: Path, inputs: Iterable[Path]) -> None:
    """Copy into a checkout the inputs that git ignores, or that are in a submodule."""
    missing_paths = []
    for source in inputs:
        git_path = repo.relative_path(source)
        if git_path and source.is_file() and not (top / git_path).exists():
            missing_paths.append(Path(git_path))
    if not missing_paths:
        return

    ignored_paths = _ignored_paths(repo) + repo.submodules()
    for path in missing_paths:
        if any(path.is_relative_to(ignored) for ignored in ignored_paths):
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(repo.top / path, top / path)


def _ignored_paths(repo: Repo) -> list[Path]:
    """Return the files and the folders that git ignores, relative to the top of the work tree."""
    entries = repo.run_list(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return [Path(entry) for entry in entries]
