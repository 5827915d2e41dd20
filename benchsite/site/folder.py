"""The site's folder, in which only files that a build wrote are ever replaced or removed."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import read_text, shown

MANIFEST = ".benchsite-files"


class SiteFolder:
    def __init__(self, path: Path, files: Collection[str]) -> None:
        """Claims `files`, before any is written, so that a build that dies leaves none unaccounted for."""
        self.path = path
        self._files = set(files)
        manifest = path / MANIFEST
        self._before = set(read_text(manifest).split()) if manifest.exists() else set()
        if taken := sorted(name for name in self._files - self._before if (path / name).exists()):
            raise UserError(
                f"{shown(path / taken[0])}: the site needs this name, and benchsite did not write the file. "
                "Move it, or choose another folder with --out."
            )
        path.mkdir(parents=True, exist_ok=True)
        self._list(self._files | self._before)

    def write(self, name: str, content: bytes) -> None:
        path = self.path / name
        try:
            if name in self._before and path.read_bytes() == content:
                return
        except FileNotFoundError:
            pass
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def finish(self) -> None:
        root = self.path.resolve()
        for name in sorted(self._before - self._files):
            path = root / name
            if path.resolve().is_relative_to(root) and path.is_file():
                path.unlink()
                with suppress(OSError):  # a folder that still holds something stays
                    for folder in path.relative_to(root).parents[:-1]:
                        (root / folder).rmdir()
        self._list(self._files)

    def _list(self, names: set[str]) -> None:
        (self.path / MANIFEST).write_bytes("".join(f"{name}\n" for name in sorted(names)).encode())
