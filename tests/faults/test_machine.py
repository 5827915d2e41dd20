"""When the machine fails, nothing is lost or scored wrongly, and the message says what to do."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from benchsite.store import commit
from tests.support.forking import Child
from tests.support.needs import need
from tests.support.server import adding

pytestmark = pytest.mark.slow

WRONG = (2, 3, 11)
SCORES = {f"q{n}": float(n not in WRONG) for n in range(20)}
AT_ONCE = 4
RUN_AND_DIE = """
import os, signal, sys
from benchsite.cli import main

steps_left = int(sys.argv.pop(1))
started = False

def count(event, arguments):
    global steps_left, started
    started = started or event == "socket.connect"
    uses_file = event in ("open", "os.mkdir", "os.rename", "os.remove")
    uses_project_file = uses_file and os.getcwd() in str(arguments[0])
    if started and (uses_project_file or event == "subprocess.Popen"):
        steps_left -= 1
        if steps_left == 0:
            os.killpg(0, signal.SIGKILL)

sys.addaudithook(count)
main()
"""
"""This runs benchsite, and kills it just before its Nth use of git or of a file in the project.

N is the first argument, and counting starts at the first request.
"""

_random = random.Random(9)
HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "reference-transaction", "post-commit")
MOMENTS = [
    *(("request", _random.randint(1, 20)) for _ in range(23)),
    *(("step", n) for n in _random.sample(range(1, 24), 22)),
    *(("hook", name) for name in HOOKS),
]


def assert_one_complete_run(repo, requests):
    (bundle,) = repo.bundles()
    assert {item["id"]: item["score"] for item in repo.json("show", bundle.name)["items"]} == SCORES
    assert 20 <= len(repo.server.requests) <= requests
    repo("verify")
    assert (repo.git("status", "--porcelain"), repo.journals()) == ("", [])


def hook(repo, name, line):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{line}\n").chmod(0o755)


@pytest.mark.parametrize(
    ("kind", "when"),
    MOMENTS,
    ids=[f"{at}-{kind}-{when}" for at, (kind, when) in enumerate(MOMENTS)],
)
def test_kill_9(repo, monkeypatch, fork_address, kind, when):
    monkeypatch.setattr(commit, "_RETRY_WHILE_BUSY_SECONDS", 0)
    answer = adding(WRONG)
    arrivals = iter(range(1, 99))

    def script(request):
        if kind == "request" and next(arrivals) == when:
            os.killpg(process.pid, signal.SIGKILL)
        return answer(request)

    repo.server.script = script
    if kind == "hook":
        hook(repo, when, 'rm "$0"; kill -9 0')
    fatal_step = when if kind == "step" else 0
    process = Child(fork_address)
    exit_code = process.run(RUN_AND_DIE, [str(fatal_step), "run", "--commit"], repo.path)
    assert exit_code == -signal.SIGKILL
    repo("verify")

    resumed = repo("run", "--resume", "--commit", code=None)
    if resumed.code:
        # git was killed too, and left its lock behind.
        assert resumed.code == 2
        assert ".lock" in resumed.err
        assert "runs are saved" in resumed.err
        for lock in repo.path.glob(".git/**/*.lock"):
            lock.unlink()
        repo("run", "--resume", "--commit")
    assert_one_complete_run(repo, 20 + AT_ONCE)
    assert repo.git("rev-list", "--count", "HEAD") == "2"


@pytest.mark.parametrize("free_kb", [0, 24, 60, 130])
def test_a_full_disk(repo, free_kb):
    """A real disk of 1 MB fills up before the run, during the journal, or during the bundle."""
    need(shutil.which("bwrap"), "bubblewrap is not installed")
    answer = adding(WRONG)
    repo.server.script = lambda request: f"{'word ' * 800}#### {answer(request)}"
    small = repo.path.with_name("small")
    small.mkdir()
    run = f"{shlex.quote(sys.executable)} -m benchsite run --commit"
    home = shlex.quote(str(repo.path))
    lines = f"""
        cp -a {home}/. . && head -c {free_kb}K /dev/zero > room
        cat /dev/zero > filler 2> /dev/null; rm room
        {run}; echo "first $?" >&2; ls results/*/*/* >&2 2> /dev/null
        rm filler; {run} --resume && cp -a . {home}
    """
    disk = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--size",
        str(2**20),
        "--tmpfs",
        small,
        "--chdir",
        small,
    ]
    done = subprocess.run([*disk, "sh", "-c", lines], capture_output=True, text=True)
    assert "No space left on device" in done.stderr
    assert "--resume" in done.stderr
    assert done.returncode == 0, done.stderr
    assert "first 2" in done.stderr
    assert "Traceback" not in done.stderr
    assert "run.json" not in done.stderr
    assert_one_complete_run(repo, 20 + 2 * AT_ONCE)


def test_runs_at_once_in_one_repository(repo):
    repo.configure("abcd")
    repo.commit()
    repo.server.script = adding(WRONG)
    processes = [repo.spawn("run", "--model", name, "--commit") for name in "abcd"]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert [
        row["score"] for row in repo.json("leaderboard", "--at", "HEAD")["suites"][0]["rows"]
    ] == [0.85] * 4
    assert (repo.git("status", "--porcelain"), len(repo.server.requests)) == ("", 80)


@pytest.mark.parametrize("obstacle", ["hooks/pre-commit", "index.lock"])
@pytest.mark.parametrize("next_command", ["store", "run --commit --resume"])
def test_git_refuses(repo, monkeypatch, obstacle, next_command):
    monkeypatch.setattr(commit, "_RETRY_WHILE_BUSY_SECONDS", 0.2)
    repo.server.script = adding(WRONG)
    repo.write(f".git/{obstacle}", f"#!/bin/sh\necho {obstacle} says no; exit 1").chmod(0o755)
    errors = repo("run", "--commit", code=2).err
    assert all(words in errors for words in (obstacle, "The runs are saved", "benchsite store"))
    (repo.path / ".git" / obstacle).unlink()
    repo(*next_command.split())
    assert_one_complete_run(repo, 20)
