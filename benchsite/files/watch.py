"""The files that `watch:` globs name."""

import glob
import hashlib
from collections.abc import Iterable
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import read_bytes


def content_hash(data: bytes) -> str:
    """SHA-256 that a checkout with Windows line ends leaves alone."""
    # Looking for one byte is many times faster than a replace that finds nothing.
    return hashlib.sha256(
        data if b"\r" not in data or b"\0" in data else data.replace(b"\r\n", b"\n")
    ).hexdigest()


def watched_files(patterns: Iterable[str], folder: Path, where: str) -> dict[str, str]:
    """The hash of each matching file, by its path from `folder`."""
    hashes: dict[str, str] = {}
    for pattern in patterns:
        if Path(pattern).is_absolute():
            raise UserError(
                f'{where}: watch "{pattern}" is absolute. Make it relative to this file.'
            )
        deep = f"{pattern}/**" if (folder / pattern).is_dir() else pattern
        # Unlike Path.glob, this leaves hidden files out, and takes a final ** to mean files.
        matches = map(Path, glob.glob(deep, root_dir=folder, recursive=True))  # noqa: PTH207
        files = [
            path
            for path in matches
            if (folder / path).is_file() and "__pycache__" not in path.parts
        ]
        if not files:
            raise UserError(f'{where}: watch "{pattern}" matches no file. Correct it or remove it.')
        hashes |= {path.as_posix(): content_hash(read_bytes(folder / path)) for path in files}
    return dict(sorted(hashes.items()))
