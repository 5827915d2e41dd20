"""Reads git objects (files, trees and commits) through GitPython's persistent object stream.

Building a site can read thousands of objects. Instead of starting git for each, one process,
`git cat-file --batch`, is sent one name at a time. It replies with a header line and the content.

This module imports GitPython, so import it only after `import_gitpython` has succeeded.
"""

import os
import re
import threading
import traceback
from pathlib import Path

from git.cmd import Git

from benchsite.store.git_command import GitError, start_git

# The groups are the object's id, its type and its size in bytes.
_OBJECT_HEADER = re.compile(rb"([0-9a-f]+) ([a-z]+) (\d+)\n")
_MAX_ERROR_BYTES = 4096
_WAIT_FOR_ERRORS_SECONDS = 2.0


class _NoSuchObject(Exception):
    """git replied that it has no object of that name."""


class _GitWithAnyHash(Git):
    """This is GitPython's runner, with a more exact parser for the header of an object.

    GitPython's parser rejects the longer ids of a SHA-256 repository, and raises the same error for
    a missing object as for a process that has died.
    """

    def _parse_object_header(self, header_line: str | bytes) -> tuple[str, str, int]:
        """Return the id, type and size from a header line."""
        header = os.fsencode(header_line)
        if not header:
            raise EOFError
        match = _OBJECT_HEADER.fullmatch(header)
        if match is None:
            raise _NoSuchObject
        return match[1].decode(), match[2].decode(), int(match[3])


class _ErrorReader(threading.Thread):
    """This thread reads a process's error output, and remembers the end of it.

    GitPython leaves that pipe unread. Once enough warnings had filled it, git would block forever.
    """

    def __init__(self, descriptor: int) -> None:
        super().__init__(daemon=True)
        # With a copy of the descriptor, GitPython can close the original at any time.
        self._descriptor = os.dup(descriptor)
        self.output = b""

    def run(self) -> None:
        """Read until the process closes the pipe."""
        with os.fdopen(self._descriptor, "rb", buffering=0) as pipe:
            while chunk := pipe.read(_MAX_ERROR_BYTES):
                self.output = (self.output + chunk)[-_MAX_ERROR_BYTES:]


class ObjectStream:
    """This reads the objects of one repository. It is safe to use from several threads.

    The process starts on the first read, and starts again if it has ended. It also finds objects
    that were written after it started.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._git = _GitWithAnyHash()
        self._error_reader: _ErrorReader | None = None
        self._lock = threading.Lock()

    def read(self, name: str) -> bytes | None:
        """Return an object's content, or None if there is no such object.

        `name` must be printable text on one line. Raise GitError if git dies while reading the
        object, as it does if the object is corrupt.
        """
        with self._lock:
            self._start_if_needed()
            try:
                return self._request(name)
            except _NoSuchObject:
                return None
            except (EOFError, BrokenPipeError):
                raise self._describe_crash() from None
            except BaseException as error:
                self._abandon_reply(error)
                raise

    def close(self) -> None:
        """End the process, if it is running."""
        self._git.clear_cache()

    def _start_if_needed(self) -> None:
        """Start the process unless it is running. Ctrl-C in a terminal is one way that it ends."""
        process = self._git.cat_file_all
        if process is not None and process.poll() is None:
            return
        self.close()
        process = start_git(self._folder, ["cat-file", "--batch"])
        self._error_reader = _ErrorReader(process.stderr.fileno())
        self._error_reader.start()
        # GitPython reads objects from the process in this attribute.
        self._git.cat_file_all = process

    def _request(self, name: str) -> bytes:
        """Ask the process for one object. Raise EOFError if its reply is cut short."""
        _id, _type, size, content = self._git.get_object_data(name)
        if len(content) < size:
            raise EOFError
        return content

    def _describe_crash(self) -> GitError:
        """Clean up after a process that died, and return an error with its last output."""
        self.close()
        assert self._error_reader is not None
        self._error_reader.join(_WAIT_FOR_ERRORS_SECONDS)
        return GitError("cat-file", self._error_reader.output or b"it ended unexpectedly")

    def _abandon_reply(self, error: BaseException) -> None:
        """End the process after `error`, such as Ctrl-C, has interrupted a read.

        Otherwise the rest of this reply would be taken for the start of the next one.
        """
        assert self._git.cat_file_all is not None
        self._git.cat_file_all.kill()
        # The traceback holds GitPython's reader, which reads the rest of the reply when it is
        # discarded. That has to happen after the process ends, but before the pipe is closed.
        traceback.clear_frames(error.__traceback__)
        self.close()
