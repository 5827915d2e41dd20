"""The site's folder, in which only files that a build wrote are ever replaced or removed."""

import os
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import display_path, read_text

MANIFEST = ".benchsite-files"


class SiteFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = f"{path}{os.sep}"
        self._manifest = path / MANIFEST
        self._ours = set(read_text(self._manifest).split()) if self._manifest.exists() else set()
        self._folders: set[Path] = set()
        self.files: set[str] = set()
        """Those of this build, so far."""

    def stamp(self, name: str) -> str | None:
        """Changes whenever the file does. None if it is absent, or not ours."""
        try:
            status = os.stat(self._root + name)  # noqa: PTH116 - thousands of calls, and a Path for each is slow
        except OSError:
            return None
        return f"{status.st_size}:{status.st_mtime_ns}" if name in self._ours else None

    def write(self, name: str, content: bytes) -> None:
        path = self.path / name
        try:
            present: bytes | None = path.read_bytes()
        except FileNotFoundError:
            present = None
        if path.parent not in self._folders:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._folders.add(path.parent)
        if name not in self._ours:
            if present not in (None, content):
                raise UserError(
                    f"{display_path(path)}: the site needs this name, and benchsite did not write the file. "
                    "Move it, or choose another folder with --out."
                )
            # Listed first, so that a build that dies leaves no file unaccounted for.
            with self._manifest.open("ab") as manifest:
                manifest.write(f"{name}\n".encode())
            self._ours.add(name)
        if present != content:
            path.write_bytes(content)
        self.files.add(name)

    def finish(self) -> None:
        """Removes what earlier builds wrote and this one did not."""
        root = self.path.resolve()
        for name in sorted(self._ours - self.files):
            path = (root / name).resolve()
            if path.is_relative_to(root) and path.is_file():
                path.unlink()
                with suppress(OSError):  # a folder that still holds something stays
                    for folder in path.relative_to(root).parents[:-1]:
                        (root / folder).rmdir()
        self._manifest.write_bytes("".join(f"{name}\n" for name in sorted(self.files)).encode())
