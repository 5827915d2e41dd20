"""Builds the command line that runs a program in the operating system's sandbox.

The sandbox is bubblewrap on Linux, and sandbox-exec on macOS. A program inside it can read the
system's programs and libraries, and write to a temporary *scratch folder*. It has no network, and
cannot see the user's files.
"""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

SCRATCH_BYTES = 64 * 2**20

if sys.platform == "darwin":
    INSTALL_ADVICE = "On macOS, sandbox-exec comes with the system."
else:
    INSTALL_ADVICE = (
        "Install bubblewrap, for example with `sudo apt-get install bubblewrap`. On Ubuntu 24.04, "
        "including GitHub's runners, also run "
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. "
        "In a container, user namespaces have to be allowed."
    )

# This is not all of /usr, because a container often keeps the user's project in /usr/src.
_READABLE_ON_LINUX = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/nodejs",
    "/usr/share/zoneinfo",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/nix/store",
)
_READABLE_ON_MACOS = (
    "/bin",
    "/usr/bin",
    "/usr/lib",
    "/usr/share",
    "/System/Library",
    "/System/Volumes/Preboot",
    "/private/var/db",
    # Homebrew installs to these.
    "/opt/homebrew/Cellar",
    "/opt/homebrew/opt",
    "/usr/local/Cellar",
    "/usr/local/opt",
)
_LIBRARY_FOLDER_NAMES = ("lib", "lib64", "Python", "Resources")


def sandbox_prefix(programs: Sequence[Path], scratch: Path) -> list[str] | None:
    """Return the words to put before a command to sandbox it, or None if there is no sandbox.

    `programs` are the interpreters that it must be able to run. `scratch` is its scratch folder
    on macOS. On Linux it gets one in memory instead.
    """
    paths_for_programs = _paths_needed_by(programs)
    if sys.platform == "darwin":
        sandbox_exec = shutil.which("sandbox-exec")
        if sandbox_exec:
            profile = _macos_profile([*_READABLE_ON_MACOS, *paths_for_programs], scratch)
            return [sandbox_exec, "-p", profile]
    bubblewrap = shutil.which("bwrap")
    if bubblewrap is None:
        return None
    return [bubblewrap, *_bubblewrap_options([*_READABLE_ON_LINUX, *paths_for_programs])]


def _paths_needed_by(programs: Sequence[Path]) -> list[str]:
    """Return the paths of the programs, and of the library folders that are installed with them.

    The whole installation folder is not included, because it might be the user's home folder.
    """
    installation_folders = {Path(sys.base_prefix)}
    for program in programs:
        installation_folders.add(program.parent.parent)  # A program is in <folder>/bin.
    paths = list(programs)
    for folder in sorted(installation_folders):
        paths += [folder / name for name in _LIBRARY_FOLDER_NAMES]
    return [str(path) for path in paths if path.exists()]


def _bubblewrap_options(readable_paths: Sequence[str]) -> list[str]:
    """Return bubblewrap's options. Their order matters, because it mounts in that order."""
    options = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    options += ["--dev", "/dev", "--proc", "/proc"]
    options += ["--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"]
    # A dictionary's keys drop duplicates and keep their order.
    for path in dict.fromkeys(readable_paths):
        options += ["--ro-bind-try", path, path]
    options += ["--size", str(SCRATCH_BYTES), "--tmpfs", "/dev/shm"]
    # Otherwise anyone could fill /dev, which is memory with no limit, and root could change the
    # kernel's settings in /proc/sys.
    options += ["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"]
    options += ["--chdir", "/tmp", "--"]
    return options


def _macos_profile(readable_paths: Sequence[str], scratch: Path) -> str:
    """Return the rules for sandbox-exec, in its own language."""
    # That language quotes strings as JSON does.
    readable = [f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in readable_paths]
    for path in ("/", "/dev/null", "/dev/urandom", "/dev/random"):
        readable.append(f'(literal "{path}")')
    quoted_scratch = json.dumps(str(scratch.resolve()))
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata)",
        "(allow signal (target same-sandbox))",
        f"(allow file-read* file-map-executable {' '.join(readable)})",
        f'(allow file-read* file-write* (subpath {quoted_scratch}) (literal "/dev/null"))',
    ]
    return " ".join(rules)
