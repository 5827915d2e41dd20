"""Reads the files in a project's models/ folder as they were at a commit, without a checkout.

The site does this for every commit of its history. So folders and files are remembered by the ids
that git gives their content, and each version of them is read and parsed only once.
"""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from benchsite.config.model_files import MODELS_FOLDER, ModelFile, is_yaml_name, parse_model_file
from benchsite.store.git import Repo

_FOLDER_MODE = "40000"
_LINK_MODE = "120000"
_FILE_MODE_PREFIX = "100"
_MAX_LINKS_FOLLOWED = 8


@dataclass(frozen=True)
class _Entry:
    """This is a file, a folder or a symbolic link in a commit."""

    path: PurePosixPath
    """This starts from the top of the repository, and has no link in it."""
    mode: str
    object_id: str


def model_files_at(repo: Repo, commit: str, project_folder: str) -> tuple[ModelFile, ...]:
    """Return the YAML files that a commit has in a project's models/, in order of name.

    `project_folder` starts from the top of the repository. A link that leads out of it is left out.
    """
    top = _top_folder(repo, commit)
    if top is None:
        return ()
    folder = _find(repo, top, PurePosixPath(project_folder, MODELS_FOLDER))
    if folder is None or folder.mode != _FOLDER_MODE:
        return ()
    if not folder.path.is_relative_to(project_folder):
        return ()

    plain_files, link_names = _yaml_files_in(repo, folder)
    if not link_names:
        return plain_files
    # What a link leads to can change while the folder stays the same.
    files = list(plain_files)
    for name in link_names:
        target = _find(repo, top, folder.path / name)
        if target is None or not target.path.is_relative_to(project_folder):
            continue
        if target.mode.startswith(_FILE_MODE_PREFIX):
            files.append(_parsed_file(repo, name, target.object_id))
    return tuple(sorted(files, key=lambda file: file.file_name))


def _top_folder(repo: Repo, commit: str) -> _Entry | None:
    """Return the top folder of a commit, or None if this clone does not have the commit."""
    content = repo.read_object(f"{commit}^{{commit}}")
    if content is None:
        return None
    first_line, _, _rest = content.partition(b"\n")
    return _Entry(PurePosixPath(), _FOLDER_MODE, first_line.decode().removeprefix("tree "))


def _find(
    repo: Repo, top: _Entry, path: PurePosixPath, links_left: int = _MAX_LINKS_FOLLOWED
) -> _Entry | None:
    """Return what a path leads to after following any links, or None if it leads nowhere."""
    entry = top
    for index, name in enumerate(path.parts):
        child = _entries_of(repo, entry).get(name) if entry.mode == _FOLDER_MODE else None
        if child is None:
            return None
        if child.mode == _LINK_MODE:
            if not links_left:
                return None
            target = (repo.read_object(child.object_id) or b"").decode(errors="replace")
            whole_path = entry.path.joinpath(target, *path.parts[index + 1 :])
            return _find(repo, top, PurePosixPath(posixpath.normpath(whole_path)), links_left - 1)
        entry = child
    return entry


@lru_cache(maxsize=32)
def _entries_of(repo: Repo, folder: _Entry) -> dict[str, _Entry]:
    """Return what is directly in a folder, by name."""
    # git stores each entry as its mode, a space, its name, a zero byte and the bytes of its id.
    id_length = len(folder.object_id) // 2
    pattern = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % id_length, re.DOTALL)
    entries = {}
    for mode, raw_name, raw_id in pattern.findall(repo.read_object(folder.object_id) or b""):
        name = raw_name.decode(errors="replace")
        entries[name] = _Entry(folder.path / name, mode.decode(), raw_id.hex())
    return entries


@lru_cache(maxsize=8)
def _yaml_files_in(repo: Repo, folder: _Entry) -> tuple[tuple[ModelFile, ...], list[str]]:
    """Return a folder's YAML files in order of name, and the names of its links to such files."""
    files = []
    link_names = []
    for name, entry in sorted(_entries_of(repo, folder).items()):
        if not is_yaml_name(name):
            continue
        if entry.mode == _LINK_MODE:
            link_names.append(name)
        elif entry.mode.startswith(_FILE_MODE_PREFIX):
            files.append(_parsed_file(repo, name, entry.object_id))
    return tuple(files), link_names


@lru_cache(maxsize=4096)
def _parsed_file(repo: Repo, name: str, object_id: str) -> ModelFile:
    """Return one version of a file in models/."""
    content = repo.read_object(object_id) or b""
    return parse_model_file(name, f"{MODELS_FOLDER}/{name}", content)
