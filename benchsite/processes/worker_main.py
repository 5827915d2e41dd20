"""The worker's side of `processes.worker`: it runs each call that arrives in a thread."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO


def serve() -> None:
    """Answer the calls on standard input, until it is closed."""
    calls, results = _take_standard_streams()
    send_lock = threading.Lock()

    def answer(call_number: int, function: Callable[[], Any]) -> None:
        try:
            message = pickle.dumps((call_number, function(), None))
        except Exception as error:
            message = pickle.dumps((call_number, None, error))
        with send_lock:
            results.write(message)
            results.flush()

    with suppress(EOFError):
        while True:
            call_number, function = pickle.load(calls)
            thread = threading.Thread(target=answer, args=(call_number, function), daemon=True)
            thread.start()


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Return standard input and output, after putting them out of the called code's reach.

    What that code prints goes to standard error, and what it reads is empty.
    """
    calls = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    return calls, results
