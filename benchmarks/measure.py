"""Runs a program, and says what it cost."""

import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BENCHSITE = [sys.executable, "-m", "benchsite"]


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds, with those of its children."""
    wall: float
    megabytes: float
    """Its peak memory."""


def measure(command: list[str], folder: Path, variables: dict[str, str] | None = None) -> Cost:
    # Bytecode is cached, as it is for anyone who has installed the program.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | (
        variables or {}
    )
    with tempfile.TemporaryFile() as said:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=said
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            raise SystemExit(f"{command} failed:\n{said.read()[-2000:].decode(errors='replace')}")
    kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, kilobytes / 1000)


def as_installed() -> None:
    """pip compiles what it installs. A checkout that cannot cache bytecode would pay for that at each start."""
    compileall.compile_dir(Path(__file__).parents[1] / "benchsite", quiet=1)


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
