"""Helpers for tests that start processes and wait for them to appear or end."""

import time

import psutil

_TIMEOUT_SECONDS = 20


def marked(mark):
    """Return the live processes that have `mark` as one of their arguments."""
    processes = []
    for process in psutil.process_iter(["cmdline", "status"]):
        arguments = process.info["cmdline"] or []
        if mark in arguments and process.info["status"] != psutil.STATUS_ZOMBIE:
            processes.append(process)
    return processes


def eventually(condition):
    """Wait until `condition()` is true, and fail if that takes too long."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
