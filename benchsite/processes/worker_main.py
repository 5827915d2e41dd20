"""The worker's side of `processes.worker`: it receives calls, and sends back their results.

An application's own Python runs this file too. It therefore imports nothing from benchsite, and
works on Python 3.9.
"""

from __future__ import annotations

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

PICKLE_PROTOCOL = 4
"""The two processes may have different versions of Python, and all of them read this one."""


class Channel:
    """This is the connection to the process that makes the calls."""

    def __init__(self) -> None:
        """Take over standard input and output, and put them out of the called code's reach.

        What that code prints goes to standard error, and what it reads is empty.
        """
        self._calls = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        self._results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        self._send_lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        sys.stdout = sys.stderr
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disconnect)

    def _disconnect(self) -> None:
        """Let go of the pipes in a forked child, which would otherwise hide the worker's end."""
        nowhere = os.open(os.devnull, os.O_RDWR)
        for pipe in (self._calls, self._results):
            os.dup2(nowhere, pipe.fileno(), inheritable=False)
        os.close(nowhere)

    def answer_one(self, handle: Callable[[Any], Any]) -> None:
        """Wait for a call, and answer it with what `handle` makes of its message."""
        call_number, message = pickle.load(self._calls)
        self._answer(handle, call_number, message)

    def answer_all(self, handle: Callable[[Any], Any], *, in_threads: bool) -> None:
        """Answer calls until there are no more: each in a thread of its own, or else in turn."""
        with suppress(EOFError):
            while True:
                if in_threads:
                    arguments = (handle, *pickle.load(self._calls))
                    threading.Thread(target=self._answer, args=arguments, daemon=True).start()
                else:
                    self.answer_one(handle)

    def _answer(self, handle: Callable[[Any], Any], call_number: int, message: Any) -> None:
        """Send the result of one call, or the exception that it raised."""
        try:
            reply = pickle.dumps((call_number, handle(message), None), PICKLE_PROTOCOL)
        except Exception as error:
            reply = pickle.dumps((call_number, None, error), PICKLE_PROTOCOL)
        with self._send_lock:
            self._results.write(reply)
            self._results.flush()


def serve() -> None:
    """Answer calls whose messages are functions that take no arguments."""
    Channel().answer_all(lambda function: function(), in_threads=True)
