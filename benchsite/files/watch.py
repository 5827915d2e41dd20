"""Hashing the files that a `watch:` setting names.

A suite or a model lists glob patterns under `watch:` for files that affect its answers, such as an
application's source. The hashes are stored with each run, so editing a file makes the run stale.
"""

import glob
import hashlib
from collections.abc import Iterable
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.lfs import LfsContentMissing
from benchsite.files.text import read_bytes


def content_hash(data: bytes) -> str:
    """Return the SHA-256 of a file's content, treating Windows line ends in text as `\\n`.

    Data with a zero byte is binary, and is hashed as it is.
    """
    # Looking for one byte is many times faster than a replace that finds nothing.
    if b"\r" in data and b"\0" not in data:
        data = data.replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()


def hash_watched_files(patterns: Iterable[str], folder: Path, where: str) -> dict[str, str]:
    """Return the hash of each file that `patterns` match, by its path relative to `folder`.

    `where` is the `file:line` of the setting, for errors.
    """
    hashes: dict[str, str] = {}
    for pattern in patterns:
        if Path(pattern).is_absolute():
            raise UserError(
                f'{where}: watch "{pattern}" is absolute. Make it relative to this file.'
            )
        paths = _matching_files(pattern, folder)
        if not paths:
            raise UserError(f'{where}: watch "{pattern}" matches no file. Correct it or remove it.')
        for path in paths:
            hashes[path.as_posix()] = _file_hash(folder / path)
    return dict(sorted(hashes.items()))


def _file_hash(path: Path) -> str:
    """Return the hash of a file. For one that Git LFS has not fetched, its pointer gives that."""
    try:
        return content_hash(read_bytes(path))
    except LfsContentMissing as missing:
        return missing.object_id


def _matching_files(pattern: str, folder: Path) -> list[Path]:
    """Return the matching files, relative to `folder`. A folder's name matches all files in it."""
    if (folder / pattern).is_dir():
        pattern = f"{pattern}/**"
    paths = []
    # Unlike Path.glob, this leaves hidden files out, and a final ** matches files.
    for match in glob.glob(pattern, root_dir=folder, recursive=True):  # noqa: PTH207
        path = Path(match)
        if (folder / path).is_file() and "__pycache__" not in path.parts:
            paths.append(path)
    return paths
