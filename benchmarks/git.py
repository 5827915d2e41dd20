"""Runs git in the projects that the benchmarks make."""

import subprocess
from pathlib import Path

_SETTINGS = ("user.name=benchmark", "user.email=benchmark@localhost", "gc.auto=0")


def git(folder: Path, *arguments: str) -> None:
    """Run git with a fixed author, and with no garbage collection to disturb a measurement."""
    command = ["git"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    subprocess.run([*command, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def commit_everything(folder: Path, message: str) -> None:
    """Commit every file that git does not ignore. The commit is made even if nothing changed."""
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
