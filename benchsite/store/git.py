"""A git repository, and the questions that benchsite asks about it.

Every command here is given options that keep its output the same whatever the user's git settings.
Paths are relative to the top of the work tree, with forward slashes, as git writes them. A *blob*
is git's stored copy of a file's content.
"""

import os
import posixpath
import re
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple, Self

from benchsite.store.git_command import GitError, GitNotInstalled, import_gitpython, run_git

if TYPE_CHECKING:
    from benchsite.store.git_objects import ObjectStream

SHALLOW_CLONE_ADVICE = (
    "This clone is shallow: run `git fetch --unshallow`, or check out with fetch-depth: 0."
)

_LOG_COMMAND = ("log", "--no-show-signature", "--encoding=UTF-8", "-z")
# This prints a commit's id, tree, time and parents, then a semicolon and its subject.
_COMMIT_FORMAT = "%H %T %ct %P;%s"
# In a log that also lists files, this character tells a commit's line from a file's name.
_COMMIT_MARKER = "\x01"
_SUBMODULE_MODE = "160000"
FOLDER_MODE = "40000"
_MAX_SMALL_OBJECTS = 128


@dataclass(frozen=True, slots=True)
class Commit:
    """This is one entry of git's log."""

    id: str
    tree: str
    time: datetime
    parents: list[str]
    subject: str


def _parse_commit(line: str) -> Commit:
    """Return the commit that a line in `_COMMIT_FORMAT` describes."""
    header, _, subject = line.partition(";")
    commit_id, tree, timestamp, *parents = header.split()
    time = datetime.fromtimestamp(int(timestamp), UTC)
    return Commit(id=commit_id, tree=tree, time=time, parents=parents, subject=subject)


class TreeEntry(NamedTuple):
    """This is a file, a folder or a symbolic link in a folder of a commit."""

    mode: str
    object_id: str


@lru_cache(maxsize=64)
def _parse_tree(tree: bytes, id_length: int) -> Mapping[str, TreeEntry]:
    """Return the entries of a tree object by name. An id has `id_length` hexadecimal digits."""
    # git stores each entry as its mode, a space, its name, a zero byte and the bytes of its id.
    pattern = rb"(\d+) ([^\0]+)\0(.{%d})" % (id_length // 2)
    entries = {}
    for mode, name, raw_id in re.findall(pattern, tree, re.DOTALL):
        entries[name.decode(errors="replace")] = TreeEntry(mode.decode(), raw_id.hex())
    return entries


class Repo:
    """This is a git repository. `top` is the top folder of its work tree."""

    def __init__(self, top: Path) -> None:
        self._small_objects: dict[str, bytes | None] = {}
        self.top = top

    @classmethod
    def find(cls, folder: Path, *, require_git: bool = False) -> Self | None:
        """Return the repository that contains `folder`, or None if there is none.

        If there seems to be one but git is not installed, return None too, or with `require_git`
        raise GitNotInstalled.
        """
        if not _may_be_in_repository(folder):
            return None
        try:
            output = run_git(folder, ["rev-parse", "--show-toplevel"])
        except GitNotInstalled:
            if require_git:
                raise
            return None
        except GitError as error:
            # There is a repository, but another user owns it. git's message gives the fix.
            if "dubious ownership" in error.output:
                raise
            return None
        top = Path(os.fsdecode(output.rstrip(b"\r\n")))
        return cls(top.resolve())

    def run(
        self, *arguments: str, stdin: bytes = b"", environment: dict[str, str] | None = None
    ) -> bytes:
        """Run a git command and return its exact output. Raise GitError if it fails."""
        return run_git(self.top, arguments, stdin=stdin, environment=environment)

    def run_text(
        self, *arguments: str, stdin: bytes = b"", environment: dict[str, str] | None = None
    ) -> str:
        """Run a git command and return its output as text, without surrounding white space."""
        output = self.run(*arguments, stdin=stdin, environment=environment)
        return output.decode(errors="replace").strip()

    def try_run(self, *arguments: str) -> str | None:
        """Run a git command and return its output as text, or None if the command fails."""
        try:
            return self.run_text(*arguments)
        except GitError:
            return None

    def run_list(self, *arguments: str, environment: dict[str, str] | None = None) -> list[str]:
        """Run a git command that has the option -z, and return the entries that it prints."""
        output = self.run(*arguments, environment=environment).decode(errors="replace")
        return [entry for entry in output.split("\0") if entry]

    def relative_path(self, path: Path) -> str | None:
        """Return `path` relative to the top of the work tree, or None if it is outside."""
        resolved = path.resolve()
        if not resolved.is_relative_to(self.top):
            return None
        return resolved.relative_to(self.top).as_posix()

    @cached_property
    def shallow(self) -> bool:
        """Return True if this is a shallow clone, which lacks the older part of its history."""
        return self.run_text("rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if it names no commit."""
        object_id = self._object_id(revision)
        if object_id is None:
            return None
        # A tag has to be followed to its commit. That is a second step because a revision such as
        # ":/text" would take the suffix as part of its text.
        return self.try_run("rev-parse", "--verify", "--quiet", f"{object_id}^{{commit}}")

    def _object_id(self, name: str) -> str | None:
        """Return the id of the object that `name` refers to, or None if there is none."""
        object_id = self.try_run("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        # git accepts "^main", which excludes a commit instead of naming one.
        if not object_id or object_id.startswith("^"):
            return None
        return object_id

    def commits(self, commit: str, *options: str) -> list[Commit]:
        """Return `commit` and its ancestors, newest first. `options` are passed to `git log`."""
        lines = self.run_list(*_LOG_COMMAND, f"--format={_COMMIT_FORMAT}", *options, commit, "--")
        return [_parse_commit(line) for line in lines]

    def commits_adding_files(self, commit: str, folder: str) -> list[tuple[Commit, list[str]]]:
        """Return the commits that added files under `folder`, each with those files' paths.

        It follows only first parents from `commit`, so a merge counts as adding all that it
        brought in. The oldest commit is first.
        """
        entries = self.run_list(
            *_LOG_COMMAND,
            "--first-parent",
            "-m",
            "--root",
            "--reverse",
            "--no-renames",
            "--no-follow",
            "--no-relative",
            # --diff-filter already picks the commits. Without --sparse, git would first compare
            # every commit's trees in order to pick them itself.
            "--sparse",
            "--diff-filter=A",
            "--name-only",
            f"--format={_COMMIT_MARKER}{_COMMIT_FORMAT}",
            commit,
            "--",
            literal_pathspec(folder),
        )
        additions = []
        added_paths: list[str] = []
        for entry in entries:
            if entry.startswith(_COMMIT_MARKER):
                added_paths = []
                additions.append((_parse_commit(entry[1:]), added_paths))
            else:
                # git puts a newline before the first file of each commit.
                added_paths.append(entry.removeprefix("\n"))
        return additions

    def blob_ids(self, commit: str, folder: str) -> dict[str, str]:
        """Return the blob id of every file that `commit` has under `folder`, keyed by path."""
        blob_ids = {}
        for entry in self.run_list("ls-tree", "-r", "-z", commit, "--", folder):
            details, path = entry.split("\t", 1)
            _mode, _type, blob_id = details.split()
            blob_ids[path] = blob_id
        return blob_ids

    def read_object(self, name: str) -> bytes | None:
        """Return the content of an object, or None if it does not exist.

        `name` is the object's id, or has the form `commit:path`.
        """
        if name.isprintable():
            return self._object_stream.read(name)
        # The stream takes one line of text for each name, so it cannot be sent a path that has a
        # line break or bytes that are not valid text.
        object_id = self._object_id(name)
        if object_id is None:
            return None
        return self._object_stream.read(object_id)

    def folder_entries(self, commit: str, folder: str) -> Mapping[str, TreeEntry]:
        """Return what is directly in a folder of a commit, by name.

        `commit` is a full id, and the top folder is "". Unlike `blob_ids`, this starts no process.
        """
        tree_name = f"{commit}:"
        for name in PurePosixPath(folder).parts:
            entry = self._read_tree(tree_name, len(commit)).get(name)
            if entry is None or entry.mode != FOLDER_MODE:
                return {}
            tree_name = entry.object_id
        return self._read_tree(tree_name, len(commit))

    def differ_only_in(self, folder: str, first_commit: str, second_commit: str) -> bool:
        """Return whether two commits have the same files outside a folder. It starts no process."""
        parent = ""
        for name in folder.split("/"):
            first_entries = dict(self.folder_entries(first_commit, parent))
            second_entries = dict(self.folder_entries(second_commit, parent))
            first_entries.pop(name, None)
            second_entries.pop(name, None)
            if first_entries != second_entries:
                return False
            parent = posixpath.join(parent, name)
        return True

    def read_file(self, commit: str, path: str) -> bytes | None:
        """Return what a commit has at a path, or None. This is for small files, such as settings.

        Most commits of a history have the same such file, and it is read from git only once.
        """
        folder, name = posixpath.split(path)
        entry = self.folder_entries(commit, folder).get(name)
        return None if entry is None else self._read_small_object(entry.object_id)

    def _read_tree(self, name: str, id_length: int) -> Mapping[str, TreeEntry]:
        return _parse_tree(self._read_small_object(name) or b"", id_length)

    def _read_small_object(self, name: str) -> bytes | None:
        """Return `read_object` for a name whose object cannot change, and remember it a while."""
        if name not in self._small_objects:
            if len(self._small_objects) >= _MAX_SMALL_OBJECTS:
                self._small_objects.clear()
            self._small_objects[name] = self.read_object(name)
        return self._small_objects[name]

    @cached_property
    def _object_stream(self) -> "ObjectStream":
        """Return the reader of objects. Its process ends with this object, or when Python exits."""
        import_gitpython()
        from benchsite.store.git_objects import ObjectStream

        stream = ObjectStream(self.top)
        weakref.finalize(self, stream.close)
        return stream

    def write_blob(self, content: bytes) -> str:
        """Store `content` in the repository as a blob, and return the blob's id."""
        return self.run_text("hash-object", "-w", "--stdin", stdin=content)

    def parents(self, commit: str) -> list[str]:
        """Return the ids of a commit's parents.

        They are read from the commit object, because the log of a shallow clone hides them.
        """
        content = self.read_object(commit) or b""
        header, _, _message = content.partition(b"\n\n")
        parents = []
        for line in header.decode(errors="replace").split("\n"):
            if line.startswith("parent "):
                parents.append(line.removeprefix("parent "))
        return parents

    def is_ancestor(self, commit: str, of: str) -> bool:
        """Return True if `commit` is an ancestor of the commit `of`, or is the same commit."""
        return self.try_run("merge-base", "--is-ancestor", commit, of) is not None

    def references(self) -> dict[str, str]:
        """Return the id that each branch and tag points at, keyed by its short name."""
        output = self.run_text(
            "for-each-ref",
            "--format=%(refname:short) %(objectname)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        )
        references = {}
        for line in output.splitlines():
            name, _, object_id = line.partition(" ")
            references[name] = object_id
        return references

    def tagged_commits(self) -> dict[str, str]:
        """Return the id that each tag leads to, by the tag's name."""
        # An annotated tag is an object of its own, and "*objectname" is what that points at.
        line_format = "%(refname:strip=2) %(objectname) %(*objectname)"
        output = self.run_text("for-each-ref", f"--format={line_format}", "refs/tags")
        commits = {}
        # A name may have other kinds of space, and of line break, than these two.
        for line in filter(None, output.split("\n")):
            name, *object_ids = line.rstrip(" ").split(" ")
            commits[name] = object_ids[-1]
        return commits

    def changed_files(self, *, untracked: Iterable[str] = ()) -> list[str]:
        """Return the paths of the tracked files that differ from HEAD.

        The paths in `untracked` are returned too, if git neither tracks nor ignores them.
        """
        status = self.run_list(
            "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"
        )
        # Each entry is two status letters, a space and the path.
        changed = [entry[3:] for entry in status]
        paths_to_check = set(untracked)
        if paths_to_check:
            changed += [path for path in self.untracked_files() if path in paths_to_check]
        return changed

    def untracked_files(self) -> list[str]:
        """Return the paths of the files that git neither tracks nor ignores."""
        return self.run_list("ls-files", "-z", "--others", "--exclude-standard")

    def changes_between(
        self, commit: str, other: str | None, *, leave_out: str | None = None
    ) -> dict[str, str]:
        """Return the tracked files that differ between a commit and another, or the work tree.

        Each has git's letter for its change, such as "D" if only `commit` has it. `leave_out` is a
        folder that does not matter.
        """
        commits = [commit, other] if other else [commit]
        pathspecs = [f":(exclude,literal){leave_out}"] if leave_out else []
        entries = self.run_list(
            "diff", "--name-status", "--no-renames", "-z", *commits, "--", *pathspecs
        )
        # Each file has two entries: its letter, and then its path.
        return dict(zip(entries[1::2], entries[::2], strict=True))

    def tracked_files(self) -> set[str]:
        """Return the paths that git tracks. A submodule is one path, whatever files it has."""
        return set(self.run_list("ls-files", "-z"))

    def submodules(self) -> list[Path]:
        """Return the paths of the submodules."""
        paths = []
        for entry in self.run_list("ls-files", "-z", "--stage"):
            details, _, path = entry.partition("\t")
            if details.startswith(_SUBMODULE_MODE):
                paths.append(Path(path))
        return paths

    def files_named(self, names: Iterable[str]) -> list[str]:
        """Return the paths of the work tree's files with one of these names, unless ignored."""
        patterns = [f":(glob)**/{name}" for name in names]
        paths = self.run_list(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns
        )
        return sorted({path for path in paths if (self.top / path).exists()})


def _may_be_in_repository(folder: Path) -> bool:
    """Return False if `folder` is certainly outside any repository, without running git."""
    if "GIT_DIR" in os.environ:
        return True
    resolved = folder.resolve()
    return any(os.path.lexists(parent / ".git") for parent in [resolved, *resolved.parents])


def literal_pathspec(path: str) -> str:
    """Return a pathspec for `path` in which git treats no character as a wildcard."""
    return f":(literal){path}"
