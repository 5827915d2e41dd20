"""The git command, asked only in forms whose output no setting changes."""

import os
import subprocess
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Self

from benchsite.errors import UserError

SHALLOW = "This clone is shallow: run `git fetch --unshallow`, or check out with fetch-depth: 0."


class GitError(UserError):
    def __init__(self, command: str, said: str) -> None:
        super().__init__(f"git {command} failed: {said}")
        self.said = said


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    tree: str
    time: datetime
    parents: list[str]
    subject: str


_COMMIT_FORMAT = "%H %T %ct %P;%s"
_LOG = ("log", "--no-show-signature", "--encoding=UTF-8", "-z")


def _commit(line: str) -> Commit:
    ids, _, subject = line.partition(";")
    commit, tree, seconds, *parents = ids.split()
    return Commit(commit, tree, datetime.fromtimestamp(int(seconds), UTC), parents, subject)


class Repo:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """None outside a repository, or if git is not installed."""
        try:
            top = cls(folder).run("rev-parse", "--show-toplevel")
        except FileNotFoundError:
            return None
        except GitError as error:
            if "dubious ownership" in error.said:
                raise
            return None
        return cls(Path(os.fsdecode(top.rstrip(b"\r\n"))).resolve())

    def run(
        self, *arguments: str, stdin: bytes = b"", environment: dict[str, str] | None = None
    ) -> bytes:
        # Optional locks would make `git status` compete with the user's own commands for the index.
        variables = os.environ | {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"} | (environment or {})
        done = subprocess.run(
            ["git", *arguments], cwd=self.top, input=stdin, capture_output=True, env=variables
        )
        if done.returncode:
            raise GitError(
                arguments[0], (done.stderr or done.stdout).decode(errors="replace").strip()
            )
        return done.stdout

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def ask(self, *arguments: str) -> str | None:
        """For a question to which failure means "none"."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def fields(self, *arguments: str) -> list[str]:
        """For commands that are given -z."""
        return [
            field for field in self.run(*arguments).decode(errors="replace").split("\0") if field
        ]

    def inside(self, path: Path) -> str | None:
        """`path` from the top of the work tree, or None if it lies outside."""
        resolved = path.resolve()
        return (
            resolved.relative_to(self.top).as_posix() if resolved.is_relative_to(self.top) else None
        )

    @cached_property
    def shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, revision: str) -> str | None:
        """The id of the commit that `revision` names."""
        found = self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        if not found or found.startswith("^"):
            return None
        return self.ask("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")

    def commits(self, commit: str, *options: str) -> list[Commit]:
        """`commit` and its ancestors, each before its parents."""
        return [
            _commit(line)
            for line in self.fields(*_LOG, f"--format={_COMMIT_FORMAT}", *options, commit, "--")
        ]

    def additions(self, commit: str, folder: str) -> list[tuple[Commit, list[str]]]:
        """The first-parent commits that added files under `folder`, oldest first, each with those files."""
        options = (
            "--first-parent",
            "-m",
            "--root",
            "--reverse",
            "--no-renames",
            "--no-follow",
            "--no-relative",
        )
        # The filter picks the commits. Without --sparse, git would first compare each one's trees to do so itself.
        listing = ("--sparse", "--diff-filter=A", "--name-only", f"--format=%x01{_COMMIT_FORMAT}")
        found: list[tuple[Commit, list[str]]] = []
        for field in self.fields(*_LOG, *options, *listing, commit, "--", literal(folder)):
            if field.startswith("\x01"):
                found.append((_commit(field[1:]), []))
            else:
                found[-1][1].append(field.removeprefix("\n"))
        return found

    def files(self, commit: str, folder: str) -> dict[str, str]:
        """The blob id of each file under `folder`, by its path from the top."""
        entries = (
            entry.split("\t", 1)
            for entry in self.fields("ls-tree", "-r", "-z", commit, "--", folder)
        )
        return {path: about.split()[2] for about, path in entries}

    def blob(self, name: str) -> bytes | None:
        """`name` is an object's id or `commit:path`. None if it does not exist."""
        asking, answering = self._objects
        asking.write(f"{name}\n".encode())
        asking.flush()
        size = answering.readline().rstrip().rpartition(b" ")[2]
        return answering.read(int(size) + 1)[:-1] if size.isdigit() else None

    @cached_property
    def _objects(self) -> tuple[IO[bytes], IO[bytes]]:
        """One process serves them all, since a site may read thousands."""
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=self.top, stdin=pipe, stdout=pipe
        )
        weakref.finalize(self, process.communicate)
        assert process.stdin
        assert process.stdout
        return process.stdin, process.stdout

    def parents(self, commit: str) -> list[str]:
        """From the commit itself, since a shallow clone's log hides them."""
        header = (self.blob(commit) or b"").partition(b"\n\n")[0].decode(errors="replace")
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, of) is not None

    def references(self) -> dict[str, str]:
        """The object that each branch and tag points at, by its short name."""
        listing = self.text(
            "for-each-ref",
            "--format=%(refname:short) %(objectname)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        )
        return {
            name: target
            for name, _, target in (line.partition(" ") for line in listing.splitlines())
        }

    def changed(self, *, untracked: Iterable[str] = ()) -> list[str]:
        """Tracked files that differ from HEAD, and those of `untracked` that git neither tracks nor ignores."""
        status = self.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        wanted = set(untracked)
        others = self.fields("ls-files", "-z", "--others", "--exclude-standard") if wanted else []
        return [entry[3:] for entry in status] + [path for path in others if path in wanted]


def literal(path: str) -> str:
    """A pathspec in which no character is a wildcard."""
    return f":(literal){path}"
