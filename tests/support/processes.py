import time

import psutil


def marked(mark):
    found = [
        p for p in psutil.process_iter(["cmdline", "status"]) if mark in (p.info["cmdline"] or [])
    ]
    return [process for process in found if process.info["status"] != psutil.STATUS_ZOMBIE]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
