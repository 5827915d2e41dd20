"""Writes to the site's folder without ever replacing or removing a file of the user's.

A *manifest* in the folder lists the files that builds have written. Only those may be changed.
"""

# A build handles many thousands of files, and making a Path for each would be slow.
# ruff: noqa: PTH116, PTH123

import os
import shutil
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import display_path, read_text

MANIFEST = ".benchsite-files"


class SiteFolder:
    """The folder that a site is built in. Each file is written as soon as it is made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.current_files: set[str] = set()
        """These are the files that belong to this build, whether it wrote or skipped them."""
        self._path_prefix = f"{path}{os.sep}"
        self._manifest = path / MANIFEST
        self._manifest_names: set[str] = set()
        if self._manifest.exists():
            self._manifest_names = set(read_text(self._manifest).split())
        self._existing_folders: set[str] = set()

    def stamp(self, name: str) -> str | None:
        """Return a text that changes when the file does, or None unless a build wrote the file."""
        if name not in self._manifest_names:
            return None
        return _stamp(self._path_prefix + name)

    def write(self, name: str, content: bytes) -> None:
        """Write a file. Raise UserError if a different file of the user's has its name."""
        path = self._path_prefix + name
        existing_content = _read_if_present(path)
        if name not in self._manifest_names and existing_content not in (None, content):
            raise UserError(
                f"{display_path(Path(path))}: the site needs a file with this name, but benchsite "
                "did not write the file that is there. Move it, or choose another folder with "
                "--out."
            )
        self._store(name, content, is_unchanged=existing_content == content)
        self.current_files.add(name)

    def finish(self) -> None:
        """Remove the files that only earlier builds wrote, and bring the manifest up to date."""
        root = self.path.resolve()
        for name in sorted(self._manifest_names - self.current_files):
            path = (root / name).resolve()
            # Anyone can edit the manifest, so a name in it may lead out of the folder.
            if path.is_relative_to(root) and path.is_file():
                path.unlink()
                _remove_empty_parents(path, root)
        lines = [f"{name}\n" for name in sorted(self.current_files)]
        self._manifest.write_bytes("".join(lines).encode())

    def _store(self, name: str, content: bytes, *, is_unchanged: bool) -> None:
        """Put a file in place. One that already has this content keeps its modification time."""
        path = self._claim(name)
        if not is_unchanged:
            with open(path, "wb") as file:
                file.write(content)

    def _claim(self, name: str) -> str:
        """List a file in the manifest, create its folder, and return its path.

        A file is listed before it is written, so that a build that is killed leaves no file that
        the next build would take for the user's.
        """
        path = self._path_prefix + name
        folder, _, _file_name = name.rpartition("/")
        if folder not in self._existing_folders:
            (self.path / folder).mkdir(parents=True, exist_ok=True)
            self._existing_folders.add(folder)
        if name not in self._manifest_names:
            with open(self._manifest, "ab", buffering=0) as manifest:
                manifest.write(f"{name}\n".encode())
            self._manifest_names.add(name)
        return path


class StagedSiteFolder(SiteFolder):
    """A site's folder that does not change until the whole build has succeeded.

    New content waits in a staging folder. This is for projects with their own templates, where a
    mistake can stop a build at any page, and must not leave the site half old and half new.
    """

    def __init__(self, path: Path, staging_folder: Path) -> None:
        super().__init__(path)
        self._staging_folder = staging_folder
        self._staged_paths: dict[str, Path] = {}

    def stamp(self, name: str) -> str | None:
        """Return the stamp that a file will have in the site. Moving a file does not change it."""
        if name in self._staged_paths:
            return _stamp(self._staged_paths[name])
        return super().stamp(name)

    def finish(self) -> None:
        """Move the staged files into the site, and then remove what it no longer needs."""
        for name, staged_path in self._staged_paths.items():
            if name in self.current_files:
                shutil.move(staged_path, self._claim(name))
        super().finish()

    def _store(self, name: str, content: bytes, *, is_unchanged: bool) -> None:
        """Write a file to the staging folder, unless the site already has it."""
        if name not in self._staged_paths:
            if is_unchanged and name in self._manifest_names:
                return
            self._staged_paths[name] = self._staging_folder / str(len(self._staged_paths))
        self._staged_paths[name].write_bytes(content)


def size_in_stamp(stamp: str) -> int:
    """Return the size in bytes of the file that has this stamp."""
    size, _, _ = stamp.partition(":")
    return int(size)


def _read_if_present(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _stamp(path: str | Path) -> str | None:
    """Return a file's size and modification time as one text, or None if it does not exist."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def _remove_empty_parents(path: Path, root: Path) -> None:
    """Remove the folders between a deleted file and `root`, up to the first that is not empty."""
    folder = path.parent
    with suppress(OSError):
        while folder != root:
            folder.rmdir()
            folder = folder.parent
