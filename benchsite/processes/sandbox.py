"""Runs a model's code against tests, where it can do no harm."""

import json
import os
import re
import secrets
import shutil
import sys
import tempfile
import threading
from functools import cached_property
from pathlib import Path

from benchsite.errors import UserError
from benchsite.processes.confinement import ADVICE, SCRATCH_BYTES, confining
from benchsite.processes.job import Job
from benchsite.processes.launcher import Finished, Launcher, Limits
from benchsite.records.outcome import Verdict
from benchsite.records.redact import without_paths

_MEMORY_BYTES = 2**30
_PROCESSES = 32
_THREADS = 512
_HARNESS = Path(__file__).with_name("harness.py")


class Sandbox:
    def __init__(self, launcher: Launcher, *, confined: bool = True) -> None:
        self._launcher = launcher
        self._confined = confined
        self._python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        # Code must not run out of time because other code had the processor.
        self._slots = threading.Semaphore(os.cpu_count() or 1)
        self._tried = False

    @cached_property
    def _node(self) -> Path | None:
        """None unless it runs here. A version manager's shim does not."""
        if (found := shutil.which("node")) is None:
            return None
        node = Path(found).resolve()
        return (
            node
            if self._judge(Job(kind="node", file="trial.js", source=""), node).status == "pass"
            else None
        )

    def require(self) -> None:
        """Raises UserError unless it both runs code and keeps that code from a file."""
        if self._tried:
            return
        with tempfile.NamedTemporaryFile() as canary:
            test = f"try: open({canary.name!r})\nexcept OSError: pass\nelse: raise SystemExit('it can read files')"
            verdict = self.run(
                Job(kind="python", file="trial.py", source="", test=test * self._confined)
            )
        if verdict.status != "pass":
            raise UserError(
                f"These checks run a model's code, and no sandbox works here: {verdict.detail.rstrip('.')}. {ADVICE} "
                "Or, on a machine that you can afford to lose, pass --no-sandbox."
            )
        self._tried = True

    def run(self, job: Job) -> Verdict:
        if job.kind == "python":
            return self._judge(job, None)
        return (
            self._judge(job, self._node)
            if self._node
            else Verdict("unmeasured", "node is not installed", "no_node")
        )

    def _judge(self, job: Job, node: Path | None) -> Verdict:
        started, passed = secrets.token_hex(16), secrets.token_hex(16)
        # Only since Linux 5.14 does a user namespace count its own threads, apart from the rest of the user's.
        kernel = (
            tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
            if sys.platform == "linux"
            else ()
        )
        given = vars(job) | {
            "started": started,
            "passed": passed,
            "node": str(node),
            "scratch": SCRATCH_BYTES,
        }
        given |= {
            "memory": _MEMORY_BYTES,
            "threads": _THREADS * (self._confined and kernel >= (5, 14)),
        }
        limits = Limits(
            seconds=job.seconds,
            stop_at_output=True,
            memory_bytes=_MEMORY_BYTES,
            processes=_PROCESSES,
        )
        with self._slots, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            prefix = (
                confining([self._python, *filter(None, [node])], Path(scratch))
                if self._confined
                else []
            )
            if prefix is None:
                return Verdict("error", "none is installed", "sandbox")
            command = [
                *prefix,
                str(self._python),
                "-I",
                "-S",
                "-B",
                "-X",
                "utf8",
                "-c",
                _HARNESS.read_text("utf-8"),
            ]
            environment = {
                "PATH": "/usr/bin:/bin",
                "HOME": ".",
                "TMPDIR": ".",
                "MALLOC_ARENA_MAX": "2",
            }
            try:
                stdin = json.dumps(given).encode()
                done = self._launcher.run(
                    command, limits, stdin=stdin, folder=Path(scratch), environment=environment
                )
            except OSError as error:
                return Verdict("error", str(error), "sandbox")
        if done.limit == "stopped" or not done.out.startswith(started):
            return Verdict("error", _last_words(done) or "it did not start", "sandbox")
        if done.limit is None and done.code == 0 and passed in done.out:
            return Verdict("pass")
        return _failure(done, job)


def _failure(done: Finished, job: Job) -> Verdict:
    if done.limit:
        passed = {
            "time": f"ran for over {job.seconds:g} s",
            "output": "printed over 1 MB",
            "memory": "used over 1 GB of memory",
            "processes": f"started over {_PROCESSES} processes",
        }
        return Verdict("fail", f"the code {passed[done.limit]}", f"{done.limit}_limit")
    said = _last_words(done, node=job.kind != "python")
    return Verdict("fail", said or "the code exited before the tests ended", "tests_failed")


def _last_words(done: Finished, *, node: bool = False) -> str:
    """node ends with a stack and its version, so its error is looked for."""
    lines = done.err.strip().split("\n")
    errors = [line for line in lines if node and re.match(r"\w*Error\b", line)]
    return without_paths((errors or lines)[-1].strip())[:500]
