"""Ends the programs that benchsite started, if benchsite is killed before it can end them itself.

A process that gets `kill -9` runs no more code. So a second, small process, the *guardian*, is told
the id of each program through a pipe. The system closes that pipe however benchsite ends, and the
guardian then kills whatever is still on its list. This file is also the guardian's script.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil


class Guardian:
    """This starts the guardian, and keeps its list up to date. Any thread may use it."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # With -P, the modules beside this file cannot hide those of the standard library.
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def watch(self, process_id: int) -> None:
        """Add a program, which leads a process group of its own, to the list."""
        self._send(f"+{process_id}\n")

    def forget(self, process_id: int) -> None:
        """Take a program off the list, because its id may now be given to another."""
        self._send(f"-{process_id}\n")

    def close(self) -> None:
        """End the guardian. The caller has ended the programs itself."""
        self._process.kill()
        self._process.communicate()

    def _send(self, line: str) -> None:
        assert self._process.stdin
        # A run is worth going on with, even if someone has killed its guardian.
        with suppress(OSError, ValueError):
            self._process.stdin.write(line.encode())


def kill_group_and_members(process_id: int, members: Iterable["psutil.Process"]) -> None:
    """Kill the process group that a program leads, and `members`, which may have left the group."""
    import psutil  # Most guardians kill nothing, so they are spared the time that this takes.

    if os.name == "posix":
        with suppress(OSError):
            os.killpg(process_id, signal.SIGKILL)
    for member in members:
        with suppress(psutil.Error):
            member.kill()


def _still_listed(lines: Iterable[str]) -> set[int]:
    """Read lines until there are no more, and return the ids that were added and not removed."""
    process_ids = set()
    for line in lines:
        process_id = int(line[1:])
        if line.startswith("+"):
            process_ids.add(process_id)
        else:
            process_ids.discard(process_id)
    return process_ids


def _kill_program(process_id: int) -> None:
    """Kill a program's process group, and any of its descendants that have left the group."""
    import psutil

    members = []
    with suppress(psutil.Error):
        program = psutil.Process(process_id)
        members = [program, *program.children(recursive=True)]
    kill_group_and_members(process_id, members)


if __name__ == "__main__":
    for listed_id in _still_listed(sys.stdin):
        _kill_program(listed_id)
