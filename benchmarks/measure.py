"""Runs the programs of a benchmark, and reports the CPU time, wall time and memory they took."""

import compileall
import os
import platform
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
BENCHSITE = [sys.executable, "-m", "benchsite"]

_MAX_ERROR_BYTES_SHOWN = 2000
_PARSE_JSON_LINES = """
import glob, json, sys
for path in glob.glob(sys.argv[1]):
    with open(path, encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
"""


@dataclass(frozen=True)
class Cost:
    """What one run of a program took."""

    cpu_seconds: float
    """This includes the time of the program's child processes."""
    wall_seconds: float
    peak_megabytes: float


class TimeLimitReached(Exception):
    """A program was killed because it ran for longer than it was allowed to."""


def measure(
    command: list[str],
    folder: Path,
    variables: dict[str, str] | None = None,
    *,
    exit_codes: Collection[int] = (0,),
    time_limit_seconds: float | None = None,
) -> Cost:
    """Run a command in `folder` and return its cost. Exit if the command fails.

    `variables` are added to the environment. Unless they set PYTHONPATH, `benchsite` is imported
    from this checkout. The command has failed if it ends with a code that is not in `exit_codes`.
    If it reaches the time limit, kill it and raise TimeLimitReached.
    """
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)} | (variables or {})
    # Let Python cache bytecode, as it does for anyone who has installed the program.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    with tempfile.TemporaryFile() as error_log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=error_log
        )
        killer = threading.Timer(time_limit_seconds, os.kill, [process.pid, signal.SIGKILL])
        if time_limit_seconds:
            killer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            killer.cancel()
        wall_seconds = time.perf_counter() - started
        if time_limit_seconds and wall_seconds >= time_limit_seconds:
            raise TimeLimitReached
        if os.waitstatus_to_exitcode(status) not in exit_codes:
            error_log.seek(0)
            errors = error_log.read()[-_MAX_ERROR_BYTES_SHOWN:].decode(errors="replace")
            raise SystemExit(f"{command} failed:\n{errors}")

    # macOS reports the peak memory in bytes, and Linux in kilobytes.
    peak_kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, peak_kilobytes / 1000)


def compile_benchsite(checkout: Path = REPOSITORY) -> None:
    """Compile a checkout's code to bytecode, as pip does, so that no measured run pays for that."""
    compileall.compile_dir(checkout / "benchsite", quiet=1)


def describe_machine() -> str:
    """Return the system, the number of cores and the Python version, for a report's heading."""
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_cells(cells: Sequence[str]) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table_heading(labels: Sequence[str]) -> None:
    """Start a Markdown table that has text in its first column, and figures in the others."""
    print_cells(labels)
    print("|---|" + "---:|" * (len(labels) - 1))


def add_history(
    folder: Path,
    *,
    runs: int,
    items: int,
    first: int = 0,
    runs_per_commit: int = 1,
    large: bool = False,
) -> None:
    """Add made-up runs to the project in `folder`. The options are those of `benchmarks.history`.

    That gets a process of its own. If this process grew, so would the peak memory that is reported
    for the programs that it starts.
    """
    command = [sys.executable, "-m", "benchmarks.history", str(folder.resolve())]
    command += [f"--runs={runs}", f"--items={items}", f"--first={first}"]
    command.append(f"--runs-per-commit={runs_per_commit}")
    if large:
        command.append("--large")
    measure(command, REPOSITORY)


def json_parsing_command(pattern: str) -> list[str]:
    """Return a command that does nothing but parse the JSON Lines files that match a glob."""
    return [sys.executable, "-c", _PARSE_JSON_LINES, pattern]
