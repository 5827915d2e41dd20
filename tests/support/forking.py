"""Starts benchsite in a process of its own, without waiting for its imports every time.

Importing benchsite takes longer than most of its commands, and some tests run dozens of commands.
So one parent process does the imports, and then forks a child for each command. The child has its
own process group, and the folder, environment and standard streams that it is given.

`forking.py serve ADDRESS` is the parent, which has one child at a time. A test gets a child with
`Child(address)`. For a shell script, `forking.py call ADDRESS` takes the place of `benchsite`.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_RUN_BENCHSITE = "from benchsite.cli import main; main()"
_STANDARD_STREAMS = (0, 1, 2)
# These and their own imports are most of what commands need. A child imports the rest itself.
_PRELOADED_MODULES = (
    "benchsite.checks.reading.numbers",
    "benchsite.cli.progress",
    "benchsite.cli.run_reports",
    "benchsite.github.comment",
    "benchsite.github.sections",
    "benchsite.models.endpoint",
    "benchsite.models.resources",
    "benchsite.project.committing",
    "benchsite.project.confirming",
    "benchsite.project.diffs",
    "benchsite.project.publishing",
    "benchsite.project.running",
    "benchsite.project.status",
    "benchsite.runner.execution",
    "benchsite.runner.session",
    "benchsite.store.git_objects",
    "benchsite.suites.native",
)


class Child:
    """This is a forked process, which waits to be told what to run."""

    def __init__(self, address):
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(address)
        self._replies = self._connection.makefile()
        self.pid = int(self._replies.readline())

    def run(self, code, arguments, cwd):
        """Run Python code as `python -c` would, and return the exit code as subprocess does."""
        request = {"code": code, "arguments": arguments, "cwd": str(cwd), "env": dict(os.environ)}
        with self._connection, self._replies:
            # Open files can only be sent along with some data.
            socket.send_fds(self._connection, [b"."], _STANDARD_STREAMS)
            self._connection.sendall(json.dumps(request).encode() + b"\n")
            return int(self._replies.readline())


def _call(address, arguments):
    """Have a child run one of benchsite's commands, and exit with the child's exit code."""
    child = Child(address)

    def pass_on(signal_number, _frame):
        os.kill(child.pid, signal_number)

    signal.signal(signal.SIGINT, pass_on)
    signal.signal(signal.SIGTERM, pass_on)
    sys.exit(child.run(_RUN_BENCHSITE, arguments, Path.cwd()))


def _serve(address):
    """Be the parent, and fork a child for each connection until standard input is closed."""
    for name in _PRELOADED_MODULES:
        import_module(name)
    # Otherwise a child's garbage collector would touch, and so copy, all the parent's memory.
    gc.freeze()

    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready", flush=True)
    while True:
        readable, _, _ = select.select([listener, sys.stdin], [], [])
        if sys.stdin in readable:
            return
        connection, _ = listener.accept()
        child_id = os.fork()
        if child_id == 0:
            listener.close()
            _be_the_child(connection)
            return
        _, status = os.waitpid(child_id, 0)
        with connection, suppress(BrokenPipeError):
            connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _be_the_child(connection):
    """Take on the caller's streams, folder and environment, and run its code."""
    os.setsid()
    with connection, connection.makefile() as lines:
        connection.sendall(b"%d\n" % os.getpid())
        _, streams, _, _ = socket.recv_fds(connection, 1, len(_STANDARD_STREAMS))
        request = json.loads(lines.readline())

    for received, standard in zip(streams, _STANDARD_STREAMS, strict=True):
        os.dup2(received, standard)
        os.close(received)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv = ["benchsite", *request["arguments"]]
    exec(request["code"], {"__name__": "__main__"})


if __name__ == "__main__":
    role, address, *arguments = sys.argv[1:]
    if role == "serve":
        _serve(address)
    else:
        _call(address, arguments)
