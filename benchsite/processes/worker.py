"""Calls functions in another Python process, so that a call which never returns can be ended.

A thread cannot be stopped from outside, and a runaway regular expression holds up every other
thread of its process too. All calls share one process, so what they load is loaded once. Functions,
arguments and results are passed with `pickle`, between two processes that trust each other.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from itertools import count
from typing import Any, TypeVar

from benchsite.processes.launcher import Launcher

# The worker gets this process's `sys.path`, so that it imports the same modules.
_START_SCRIPT = """
import sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from benchsite.processes.worker_main import serve
serve()
"""
_EXIT_WAIT_SECONDS = 2

Result = TypeVar("Result")


class WorkerFailed(Exception):
    """A call gave no result. The message continues a sentence, as in "ran for over 5 s"."""

    def __init__(self, reason: str, *, was_alone: bool = False) -> None:
        super().__init__(reason)
        self.was_alone = was_alone
        """This is true if no other call was running, so that this one must be the cause."""


class Worker:
    """This calls module-level functions in a process that it starts when it needs one."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._shared_process: _WorkerProcess | None = None
        self._lock = threading.Lock()

    def call(self, function: Callable[[], Result], seconds: float) -> Result:
        """Return the function's result, or raise what it raised. Any thread may call this.

        Raise WorkerFailed if it runs for over `seconds`, or if it ends its process.
        """
        with self._lock:
            if self._shared_process is None or self._shared_process.has_ended:
                self._shared_process = _WorkerProcess(self._launcher)
            process = self._shared_process
        try:
            return process.call(function, seconds)
        except WorkerFailed as failure:
            if failure.was_alone:
                raise
        # Another call may have been the cause, so this one is tried again by itself.
        with closing(_WorkerProcess(self._launcher)) as own_process:
            return own_process.call(function, seconds)

    def close(self) -> None:
        """End the process."""
        if self._shared_process:
            self._shared_process.close()


class _WorkerProcess:
    """One worker process, and the calls that are waiting for it."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        process = launcher.start_with_pipes([sys.executable, "-c", _START_SCRIPT, *sys.path])
        if process is None:
            raise WorkerFailed("was not called, because the run was stopped")
        self._process = process
        self._call_numbers = count()
        self._waiting_calls: dict[int, Future[Any]] = {}
        self._state_lock = threading.Lock()
        self._send_lock = threading.Lock()
        self._is_closing = False
        self.has_ended = False
        threading.Thread(target=self._receive_results, daemon=True).start()

    def call(self, function: Callable[[], Result], seconds: float) -> Result:
        """Send one call, and wait for its result. At the time limit, the process is killed."""
        future: Future[Result] = Future()
        with self._state_lock:
            if self.has_ended:
                raise WorkerFailed("was not called, because its process had ended")
            call_number = next(self._call_numbers)
            self._waiting_calls[call_number] = future

        message = pickle.dumps((call_number, function))
        assert self._process.stdin
        # If the process has ended, the future reports that.
        with self._send_lock, suppress(OSError, ValueError):
            self._process.stdin.write(message)
            self._process.stdin.flush()
        try:
            future.exception(timeout=seconds)
        except TimeoutError:
            self._end(f"ran for over {seconds:g} s")
        return future.result()

    def close(self) -> None:
        """Let the process exit by itself, so that it flushes its files, or else kill it."""
        assert self._process.stdin
        self._is_closing = True
        if not self._waiting_calls:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(_EXIT_WAIT_SECONDS)
        self._end("was stopped with the run")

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
            self._end("ended the process that it ran in")

    def _end(self, reason: str) -> None:
        """Kill the process, and fail every call that is still waiting."""
        with self._state_lock:
            self.has_ended = True
            futures = list(self._waiting_calls.values())
            self._waiting_calls.clear()
        self._launcher.kill(self._process)
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        for future in futures:
            future.set_exception(WorkerFailed(reason, was_alone=len(futures) == 1))
