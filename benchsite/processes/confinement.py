"""The command that confines a program: bubblewrap on Linux, and sandbox-exec on macOS."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

SCRATCH_BYTES = 64 * 2**20

ADVICE = (
    "On macOS, sandbox-exec comes with the system."
    if sys.platform == "darwin"
    else "Install bubblewrap, as with `sudo apt-get install bubblewrap`. On Ubuntu 24.04 and its runners, also run "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. A container has to allow user namespaces."
)

# Not all of /usr: a container's project is often in /usr/src.
_LINUX = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/nodejs",
    "/usr/share/zoneinfo",
)
_LINUX_TOP = ("/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/nix/store")
_MACOS = (
    "/bin",
    "/usr/bin",
    "/usr/lib",
    "/usr/share",
    "/System/Library",
    "/System/Volumes/Preboot",
    "/private/var/db",
)
_HOMEBREW = ("/opt/homebrew/Cellar", "/opt/homebrew/opt", "/usr/local/Cellar", "/usr/local/opt")


def _needed_by(programs: Sequence[Path]) -> list[str]:
    """Each program, and the libraries beside it. Its whole prefix might be the user's home."""
    homes = {Path(sys.base_prefix), *(program.parent.parent for program in programs)}
    beside = (
        home / name for home in sorted(homes) for name in ("lib", "lib64", "Python", "Resources")
    )
    return [str(path) for path in (*programs, *beside) if path.exists()]


def confining(programs: Sequence[Path], scratch: Path) -> list[str] | None:
    """What goes before a command so that it can run `programs`, write in a scratch folder, and do nothing else."""
    if sys.platform == "darwin" and (program := shutil.which("sandbox-exec")):
        return [program, "-p", _profile([*_MACOS, *_HOMEBREW, *_needed_by(programs)], scratch)]
    if (program := shutil.which("bwrap")) is None:
        return None
    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--dev", "/dev", "--proc", "/proc", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"]
    for path in dict.fromkeys([*_LINUX, *_LINUX_TOP, *_needed_by(programs)]):
        command += ["--ro-bind-try", path, path]
    # Root may write to /proc/sys, and anyone to /dev, which is memory with no limit.
    command += [
        "--size",
        str(SCRATCH_BYTES),
        "--tmpfs",
        "/dev/shm",
        "--remount-ro",
        "/dev",
        "--remount-ro",
        "/proc",
    ]
    return [*command, "--remount-ro", "/", "--chdir", "/tmp", "--"]


def _profile(readable: Sequence[str], scratch: Path) -> str:
    paths = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in readable)
    devices = '(literal "/") (literal "/dev/null") (literal "/dev/urandom") (literal "/dev/random")'
    return (
        "(version 1) (deny default) (allow process-fork process-exec sysctl-read file-read-metadata) "
        f"(allow signal (target same-sandbox)) (allow file-read* file-map-executable {paths} {devices}) "
        f'(allow file-read* file-write* (subpath {json.dumps(str(scratch.resolve()))}) (literal "/dev/null"))'
    )
