"""Runs git in the projects that the benchmarks make."""

import subprocess
from pathlib import Path

_SETTINGS = ("user.name=benchmark", "user.email=benchmark@localhost", "gc.auto=0")


def git(folder: Path, *arguments: str) -> str:
    """Run git and return its output. It has a fixed author, and never collects garbage."""
    command = ["git"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    return subprocess.check_output([*command, *arguments], cwd=folder, text=True)


def commit_everything(folder: Path, message: str) -> None:
    """Commit every file that git does not ignore. The commit is made even if nothing changed."""
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
