"""Reads files whose content Git LFS holds, from what this clone already has.

Git itself stores only a *pointer* for such a file. Nothing here downloads anything.
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from benchsite.files.lfs import lfs_object_id, refuse_lfs_pointer
from benchsite.store.git import Repo


def read_committed_file(repo: Repo, blob_id: str, shown_name: str) -> bytes | None:
    """Return the real content of a file in a commit, or None if git lacks its blob.

    If Git LFS holds it and this clone does not have it, the error calls the file `shown_name`.
    """
    content = repo.read_object(blob_id)
    if content is None:
        return None
    path = content_path(repo, content)
    if path:
        return path.read_bytes()
    refuse_lfs_pointer(content, shown_name)
    return content


def content_path(repo: Repo, pointer: bytes) -> Path | None:
    """Return where this clone keeps the content behind a pointer, if it has that."""
    object_id = lfs_object_id(pointer)
    if object_id is None:
        return None
    path = _storage_folder(repo) / "objects" / object_id[:2] / object_id[2:4] / object_id
    return path if path.is_file() else None


@lru_cache(maxsize=1)
def _storage_folder(repo: Repo) -> Path:
    """Return the folder in which Git LFS keeps the content that it has."""
    git_folder = repo.top / repo.run_text("rev-parse", "--git-common-dir")
    return git_folder / (repo.try_run("config", "--type=path", "lfs.storage") or "lfs")


def holds_any(repo: Repo, paths: Iterable[Path]) -> bool:
    """Return whether Git LFS holds any of these files, or would if they were added."""
    git_paths = [repo.relative_path(path) for path in paths]
    stdin = "".join(f"{path}\0" for path in git_paths if path).encode()
    output = repo.run("check-attr", "-z", "--stdin", "filter", stdin=stdin)
    # Each path has three entries: itself, the attribute's name, and the attribute's value.
    return b"lfs" in output.split(b"\0")[2::3]


def held_files(repo: Repo, environment: dict[str, str]) -> list[str]:
    """Return the paths of the files that Git LFS holds, in the index that `environment` names."""
    return repo.run_list("ls-files", "-z", ":(attr:filter=lfs)", environment=environment)
