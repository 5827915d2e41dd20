"""Lists the files that differ between the sides of a diff, and that a program might read.

The gate needs them for a program with no `watch:`, whose changes no fingerprint shows.
"""

from pathlib import PurePosixPath

from benchsite.project.diff_sides import DiffSides
from benchsite.project.project import Project
from benchsite.store.provenance import SITE_FOLDER
from benchsite.suites.discover import SUITES_FOLDER

_DOCUMENT_SUFFIXES = (".md", ".rst", ".adoc")
_DOCUMENT_NAMES = ("readme", "license", "licence", "changelog", ".gitignore", ".gitattributes")
_FOLDERS_OF_NO_PROGRAM = ("doc", "docs", ".github", ".schemas")


def changed_code(project: Project, sides: DiffSides) -> list[str]:
    """Return the changed files' paths, apart from documents and benchsite's own files."""
    repo = project.results.repo
    if repo is None or sides.base.commit is None or sides.names_a_run:
        return []

    own_paths = []
    for at_commit in (sides.base_at_commit, sides.head_at_commit):
        folder = at_commit.config_path.parent
        own_paths += [at_commit.results.folder, folder / SITE_FOLDER]
    # A change to these shows in the fingerprints, unless the head's files cannot be read.
    if not sides.head_files.problem:
        own_paths += [project.root / SUITES_FOLDER, sides.base_at_commit.config_path]

    paths = []
    for path in repo.changes_between(sides.base.commit, sides.head.commit):
        is_own_file = any((repo.top / path).is_relative_to(own_path) for own_path in own_paths)
        if not is_own_file and not _is_document(PurePosixPath(path.lower())):
            paths.append(path)
    return paths


def _is_document(path: PurePosixPath) -> bool:
    """Return whether a file, whose path is in lower case, seems to be only for people to read."""
    if "prompt" in str(path):
        return False
    if any(folder in _FOLDERS_OF_NO_PROGRAM for folder in path.parent.parts):
        return True
    return path.suffix in _DOCUMENT_SUFFIXES or path.stem in _DOCUMENT_NAMES
