"""Reads the files in a project's models/ folder as they were at a commit, without a checkout.

The site does this for every commit of its history. So files are remembered by the ids that git
gives their content, and each version of one is read and parsed only once.
"""

import posixpath
from dataclasses import dataclass
from pathlib import PurePosixPath

from benchsite.config.model_files import MODELS_FOLDER, ModelFile, is_yaml_name, parse_model_file
from benchsite.store.git import FOLDER_MODE, Repo, TreeEntry

_LINK_MODE = "120000"
_FILE_MODE_PREFIX = "100"
_MAX_LINKS_FOLLOWED = 8


@dataclass(frozen=True)
class _Found:
    """This is what a path in a commit leads to."""

    path: PurePosixPath
    """This starts from the top of the repository, and has no link in it."""
    entry: TreeEntry


class ModelFilesInGit:
    """This reads the model files of one repository's commits."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._parsed_files: dict[tuple[str, str], ModelFile] = {}

    def at(self, commit: str, project_folder: str) -> tuple[ModelFile, ...]:
        """Return the YAML files that a commit has in a project's models/, in order of name.

        `project_folder` starts from the top of the repository. A link out of it is left out.
        """
        folder = self._find(commit, PurePosixPath(project_folder, MODELS_FOLDER))
        if folder is None or folder.entry.mode != FOLDER_MODE:
            return ()
        if not folder.path.is_relative_to(project_folder):
            return ()

        files = []
        for name, entry in sorted(self._repo.folder_entries(commit, str(folder.path)).items()):
            if not is_yaml_name(name):
                continue
            if entry.mode == _LINK_MODE:
                target = self._find(commit, folder.path / name)
                if target is None or not target.path.is_relative_to(project_folder):
                    continue
                entry = target.entry
            if entry.mode.startswith(_FILE_MODE_PREFIX):
                files.append(self._parsed_file(name, entry.object_id))
        return tuple(files)

    def _find(
        self, commit: str, path: PurePosixPath, links_left: int = _MAX_LINKS_FOLLOWED
    ) -> _Found | None:
        """Return what a path leads to after following any links, or None if it leads nowhere."""
        found = None
        for index, name in enumerate(path.parts):
            is_in_folder = found is None or found.entry.mode == FOLDER_MODE
            folder = "/".join(path.parts[:index])
            entry = self._repo.folder_entries(commit, folder).get(name) if is_in_folder else None
            if entry is None or (entry.mode == _LINK_MODE and not links_left):
                return None
            if entry.mode == _LINK_MODE:
                target = (self._repo.read_object(entry.object_id) or b"").decode(errors="replace")
                whole_path = PurePosixPath(folder, target, *path.parts[index + 1 :])
                plain_path = PurePosixPath(posixpath.normpath(whole_path))
                return self._find(commit, plain_path, links_left - 1)
            found = _Found(PurePosixPath(folder, name), entry)
        return found

    def _parsed_file(self, name: str, object_id: str) -> ModelFile:
        """Return one version of a file in models/."""
        if (name, object_id) not in self._parsed_files:
            content = self._repo.read_object(object_id) or b""
            file = parse_model_file(name, f"{MODELS_FOLDER}/{name}", content)
            self._parsed_files[name, object_id] = file
        return self._parsed_files[name, object_id]
