"""Calls functions in another Python process, so that a call which never returns can be ended.

A thread cannot be stopped from outside, and a runaway regular expression holds up every other
thread of its process too. All calls share one process, so what they load is loaded once. Functions,
arguments and results are passed with `pickle`, between two processes that trust each other.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

from benchsite.processes.launcher import Launcher
from benchsite.processes.worker_main import PICKLE_PROTOCOL

# The worker gets this process's `sys.path`, so that it imports the same modules.
_START_SCRIPT = """
import sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from benchsite.processes.worker_main import serve
serve()
"""
_EXIT_WAIT_SECONDS = 2

MAX_IMPORT_SECONDS = 600
"""The user's code may load a model of its own when it is imported, so this limit is generous."""

Result = TypeVar("Result")
Cause = Literal["time", "exit", "stopped"]


class WorkerFailed(Exception):
    """A call gave no result. The message continues a sentence, as in "ran for over 5 s"."""

    def __init__(self, reason: str, cause: Cause, *, was_alone: bool = False) -> None:
        super().__init__(reason)
        self.cause = cause
        """The time ran out, the process ended by itself, or the run was stopped."""
        self.was_alone = was_alone
        """This is true if no other call was running, so that this one must be the cause."""


class WorkerNotReady(Exception):
    """A worker's process could not start, or could not load the user's code."""


@dataclass(frozen=True, kw_only=True)
class WorkerProgram:
    """This says how a worker's process is started."""

    arguments: Sequence[str]
    folder: Path | None = None
    setup: Any = None
    """If this is set, it is each process's first call. Its result is None, or else a problem."""
    shows_prints: bool = True
    """If this is true, what the process prints goes to standard error. Otherwise it is dropped."""


def benchsite_program(*, shows_prints: bool) -> WorkerProgram:
    """Return the program of a worker that has benchsite's own Python and modules."""
    arguments = [sys.executable, "-c", _START_SCRIPT, *sys.path]
    return WorkerProgram(arguments=arguments, shows_prints=shows_prints)


class Worker:
    """This makes calls in a process that it starts when it needs one. Any thread may use it."""

    def __init__(self, launcher: Launcher, program: WorkerProgram) -> None:
        self._launcher = launcher
        self._program = program
        self._shared_process: _WorkerProcess | None = None
        self._setup_problem: str | None = None
        self._lock = threading.Lock()

    def call(self, function: Callable[[], Result], seconds: float) -> Result:
        """Return the result of a module-level function, in a worker with `benchsite_program`."""
        result: Result = self.send(function, seconds)
        return result

    def send(self, message: Any, seconds: float) -> Any:
        """Return the result of a call, or raise what it raised.

        Raise WorkerFailed if it runs for over `seconds`, or if it ends its process.
        """
        with self._lock:
            if self._shared_process is None or not self._shared_process.takes_calls:
                self._shared_process = self._start_process()
            process = self._shared_process
        try:
            return process.call(message, seconds)
        except WorkerFailed as failure:
            if failure.was_alone or failure.cause == "stopped":
                raise
        # Another call may have been the cause, so this one is tried again by itself.
        with closing(self._start_process()) as own_process:
            return own_process.call(message, seconds)

    def _start_process(self) -> "_WorkerProcess":
        """Return a process that has been set up. After one failure to do so, no other is tried."""
        if self._setup_problem is None:
            process = _WorkerProcess(self._launcher, self._program)
            self._setup_problem = self._set_up(process)
            if self._setup_problem is None:
                return process
            process.close()
        raise WorkerNotReady(self._setup_problem)

    def _set_up(self, process: "_WorkerProcess") -> str | None:
        """Make the program's first call, if it has one, and return any problem."""
        if self._program.setup is None:
            return None
        try:
            problem: str | None = process.call(self._program.setup, MAX_IMPORT_SECONDS)
        except WorkerFailed as failure:
            return f"importing it {failure}"
        return problem

    def close(self) -> None:
        """End the process."""
        if self._shared_process:
            self._shared_process.close()


class _WorkerProcess:
    """One worker process, and the calls that are waiting for it."""

    def __init__(self, launcher: Launcher, program: WorkerProgram) -> None:
        self._launcher = launcher
        process = launcher.start(
            program.arguments,
            folder=program.folder,
            stdin=subprocess.PIPE,
            stderr=None if program.shows_prints else subprocess.DEVNULL,
        )
        if process is None:
            raise WorkerFailed("was not called, because the run was stopped", "stopped")
        self._process = process
        self._call_numbers = count()
        self._waiting_calls: dict[int, Future[Any]] = {}
        self._state_lock = threading.Lock()
        self._send_lock = threading.Lock()
        self._is_closing = False
        self._has_abandoned_call = False
        self.takes_calls = True
        threading.Thread(target=self._receive_results, daemon=True).start()

    def call(self, message: Any, seconds: float) -> Any:
        """Send one call, and wait for its result. After the time limit, the process is killed."""
        future: Future[Any] = Future()
        with self._state_lock:
            if not self.takes_calls:
                raise WorkerFailed("was not called, because its process had ended", "exit")
            call_number = next(self._call_numbers)
            self._waiting_calls[call_number] = future

        encoded_call = pickle.dumps((call_number, message), PICKLE_PROTOCOL)
        assert self._process.stdin
        # If the process has ended, the future reports that.
        with self._send_lock, suppress(OSError, ValueError):
            self._process.stdin.write(encoded_call)
            self._process.stdin.flush()
        try:
            future.exception(timeout=seconds)
        except TimeoutError:
            self._abandon(call_number, seconds)
        return future.result()

    def close(self) -> None:
        """Let the process exit by itself, so that it flushes its files, or else kill it."""
        assert self._process.stdin
        self._is_closing = True
        if not self._waiting_calls:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(_EXIT_WAIT_SECONDS)
        self._end("was stopped with the run", "stopped")

    def _abandon(self, call_number: int, seconds: float) -> None:
        """Fail a call whose time is up, and kill the process once the other calls have finished.

        Their answers may have been paid for, so they get as much time again.
        """
        with self._state_lock:
            future = self._waiting_calls.pop(call_number, None)
            if future is None:
                return  # Its result has just arrived.
            other_futures = list(self._waiting_calls.values())
            was_alone = not other_futures and not self._has_abandoned_call
            self._has_abandoned_call = True
            self.takes_calls = False
        reason = f"ran for over {seconds:g} s"
        future.set_exception(WorkerFailed(reason, "time", was_alone=was_alone))
        wait(other_futures, timeout=seconds)
        self._end(reason, "time")

    def _receive_results(self) -> None:
        """Hand each result to the call that is waiting for it, until the process ends."""
        assert self._process.stdout
        with self._process.stdout as results, suppress(EOFError, pickle.UnpicklingError):
            while True:
                call_number, result, error = pickle.load(results)
                with self._state_lock:
                    future = self._waiting_calls.pop(call_number, None)
                if future and error:
                    future.set_exception(error)
                elif future:
                    future.set_result(result)
        if not self._is_closing:
            self._end("ended the process that it ran in", "exit")

    def _end(self, reason: str, cause: Cause) -> None:
        """Kill the process, and fail every call that is still waiting."""
        with self._state_lock:
            self.takes_calls = False
            futures = list(self._waiting_calls.values())
            self._waiting_calls.clear()
            was_alone = len(futures) == 1 and not self._has_abandoned_call
        self._launcher.kill(self._process)
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        for future in futures:
            future.set_exception(WorkerFailed(reason, cause, was_alone=was_alone))
