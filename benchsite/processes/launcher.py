"""Runs a program from a list of arguments, within limits, and leaves nothing of it running."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import psutil

Limit = Literal["time", "output", "memory", "processes", "stopped"]

_WATCH_INTERVAL = 0.05
_AFTER_THE_END = 2.0
"""Seconds to wait for its pipes, which a process that escaped may be holding."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    seconds: float
    output_bytes: int = 2**20
    """Kept of each stream: its start and its end."""
    stop_at_output: bool = False
    memory_bytes: int | None = None
    """Of all its processes together."""
    processes: int | None = None


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str
    seconds: float
    limit: Limit | None
    """The one that ended it."""
    cut: bool
    """The middle of its standard output is missing."""

    def last_words(self, lines: int = 1) -> str:
        """From standard error, or else from standard output."""
        said = [line.strip() for line in (self.err.strip() or self.out).split("\n") if line.strip()]
        return "\n".join(said[-lines:])[-500 * lines :]


class _Capture(threading.Thread):
    def __init__(self, pipe: IO[bytes] | None, most: int) -> None:
        super().__init__(daemon=True)
        assert pipe
        self._pipe, self._half = pipe, most // 2
        self._kept = bytearray()
        self.cut = False
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 65_536):
                self._kept += chunk
                if len(self._kept) > 2 * self._half:
                    del self._kept[self._half : -self._half]
                    self.cut = True

    def text(self) -> str:
        self.join(_AFTER_THE_END)
        kept = bytes(self._kept)
        parts = [kept[: self._half], b"\n[...]\n", kept[self._half :]] if self.cut else [kept]
        return b"".join(parts).decode(errors="replace")


class Launcher:
    """Called from many threads. Closing it ends whatever is still running."""

    def __init__(self) -> None:
        self._running: dict[subprocess.Popen[bytes], set[psutil.Process]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def run(
        self,
        arguments: Sequence[str],
        limits: Limits,
        *,
        stdin: bytes = b"",
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Finished:
        """Raises OSError if it cannot start. No shell sees the arguments."""
        pipe, started = subprocess.PIPE, time.perf_counter()
        # From a file, so that a program that never reads its input cannot block the writing of it.
        with tempfile.TemporaryFile() as given, self._lock:
            if self._closed:
                return Finished(-1, "", "", 0, "stopped", cut=False)
            given.write(stdin)
            given.seek(0)
            process = subprocess.Popen(
                arguments,
                stdin=given,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
            self._running[process] = set()
        out, err = (
            _Capture(stream, limits.output_bytes) for stream in (process.stdout, process.stderr)
        )
        try:
            limit = self._watch(process, limits, started, (out, err))
            seconds = time.perf_counter() - started
        finally:
            self._end(process)
        texts = out.text(), err.text()
        if limits.stop_at_output and (out.cut or err.cut):
            limit = "output"
        return Finished(
            process.returncode, *texts, seconds, "stopped" if self._closed else limit, out.cut
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._running):
            self._end(process)

    def _watch(
        self,
        process: "subprocess.Popen[bytes]",
        limits: Limits,
        started: float,
        streams: Sequence[_Capture],
    ) -> Limit | None:
        # Popen.wait with a time limit polls, which would add to the time that is measured.
        waiting = threading.Thread(target=process.wait, daemon=True)
        waiting.start()
        while True:
            waiting.join(_WATCH_INTERVAL if limits.processes else 5 * _WATCH_INTERVAL)
            if not waiting.is_alive():
                return None
            family = _family(process)
            self._running[process] = {
                member for member in self._running.get(process, ()) if member.is_running()
            } | family
            if time.perf_counter() - started > limits.seconds:
                return "time"
            if limits.stop_at_output and any(stream.cut for stream in streams):
                return "output"
            if limits.processes and len(family) > limits.processes:
                return "processes"
            if limits.memory_bytes and sum(map(_memory, family)) > limits.memory_bytes:
                return "memory"

    def _end(self, process: "subprocess.Popen[bytes]") -> None:
        """Its process group, and any descendant that was seen to have left that."""
        family = self._running.pop(process, set()) | (
            _family(process) if process.returncode is None else set()
        )
        if os.name == "posix":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()


def _family(process: "subprocess.Popen[bytes]") -> set[psutil.Process]:
    with suppress(psutil.Error):
        root = psutil.Process(process.pid)
        return {root, *root.children(recursive=True)}
    return set()


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
