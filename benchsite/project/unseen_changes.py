"""Finds the changes of a diff that may have made a result stale, though no fingerprint shows it.

They matter for a program that has no `watch:`, and for a head whose files cannot be read. A run's
*key* is its suite and its model.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from benchsite.analysis.freshness import Expected, Freshness
from benchsite.files.watch import content_hash
from benchsite.project.diff_sides import DiffSides
from benchsite.project.project import Project
from benchsite.project.side_files import input_files
from benchsite.records.run import Run, RunKey, StoredRun
from benchsite.store.git import Repo
from benchsite.store.provenance import SITE_FOLDER

_DOCUMENT_SUFFIXES = (".md", ".rst", ".adoc")
_DOCUMENT_NAMES = ("readme", "license", "licence", "changelog", ".gitignore", ".gitattributes")
_FOLDERS_OF_NO_PROGRAM = ("doc", "docs", ".github", ".schemas")


def unseen_changes(
    project: Project, sides: DiffSides, states: Sequence[Freshness], head_runs: Sequence[StoredRun]
) -> dict[RunKey, dict[str, str]]:
    """Return, for each key, the hash of each changed file that its program may read."""
    repo = project.results.repo
    if repo is None or sides.base.commit is None or sides.names_a_run:
        return {}
    changes = _Changes(project, repo, sides, sides.base.commit)
    expected_by_key = {
        entry.expected.key: entry.expected for entry in states if not entry.needs_run
    }

    hashes_by_key = {}
    for stored in head_runs:
        run = stored.run
        if sides.head_files.problem:
            paths = changes.code_files
        elif run.key in expected_by_key:
            paths = changes.read_by(expected_by_key[run.key])
        else:
            continue
        if paths:
            hashes_by_key[run.key] = changes.hashes(changes.since(run, paths))
    return hashes_by_key


class _Changes:
    """These are the tracked files that differ between the two sides of a diff."""

    def __init__(self, project: Project, repo: Repo, sides: DiffSides, base_commit: str) -> None:
        self._project = project
        self._repo = repo
        self._sides = sides
        self._base_commit = base_commit

    @cached_property
    def _paths(self) -> list[str]:
        """Return the changed files, apart from results, the site, and what fingerprints cover."""
        sides = self._sides
        own_folders = []
        for at_commit in (sides.base_at_commit, sides.head_at_commit):
            own_folders += [at_commit.results.folder, at_commit.config_path.parent / SITE_FOLDER]
        covered_files: set[Path] = set()
        if not sides.head_files.problem:
            covered_files = input_files(self._project, sides.head.runs) or set()
            # The work tree may not have every model's file that one of the sides has.
            covered_files.update(sides.base_at_commit.model_paths, sides.head_at_commit.model_paths)

        paths = []
        for git_path in self._repo.changes_between(self._base_commit, sides.head.commit):
            path = self._repo.top / git_path
            is_output = any(path.is_relative_to(folder) for folder in own_folders)
            if not is_output and path not in covered_files:
                paths.append(git_path)
        return paths

    @cached_property
    def code_files(self) -> list[str]:
        """Return the changed files that are not documents."""
        return [path for path in self._paths if not _is_document(PurePosixPath(path.lower()))]

    def read_by(self, expected: Expected) -> list[str]:
        """Return the changed files that a run's unwatched programs may read.

        A model that is a program may read any code. Of a task's commands or a harness, which are
        mostly tools from elsewhere, only the files that their commands name count.
        """
        if not expected.command_words and not expected.unwatched_program:
            return []
        names = {PurePosixPath(word).name for word in expected.command_words}
        paths = {path for path in self._paths if PurePosixPath(path).name in names}
        if expected.unwatched_program:
            paths.update(self.code_files)
        return sorted(paths)

    def since(self, run: Run, paths: Sequence[str]) -> list[str]:
        """Return those of the changed files that are known to have changed after a run."""
        if run.id in self._sides.base.run_ids():
            return list(paths)
        commit = run.provenance.commit
        # Nothing shows what a run measured if it had uncommitted changes, or its commit is gone.
        if commit is None or run.provenance.dirty or self._repo.resolve(commit) is None:
            return []
        changed_since = self._repo.changes_between(commit, self._sides.head.commit)
        return [path for path in paths if path in changed_since]

    def hashes(self, git_paths: Iterable[str]) -> dict[str, str]:
        """Return the hash of each file in the head. One that is not there counts as empty."""
        head_commit = self._sides.head.commit
        hash_by_path = {}
        for git_path in git_paths:
            path = self._repo.top / git_path
            if head_commit:
                content = self._repo.read_object(f"{head_commit}:{git_path}")
            else:
                content = path.read_bytes() if path.is_file() else None
            hash_by_path[git_path] = content_hash(content or b"")
        return hash_by_path


def _is_document(path: PurePosixPath) -> bool:
    """Return whether a file, whose path is in lower case, seems to be only for people to read."""
    if "prompt" in str(path):
        return False
    if any(folder in _FOLDERS_OF_NO_PROGRAM for folder in path.parent.parts):
        return True
    return path.suffix in _DOCUMENT_SUFFIXES or path.name.removesuffix(".txt") in _DOCUMENT_NAMES
