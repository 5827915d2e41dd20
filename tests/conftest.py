import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile

import pytest
from hypothesis import settings

from tests.support import forking
from tests.support.github import GitHub
from tests.support.needs import need
from tests.support.server import Server
from tests.support.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=3000, deadline=None, database=None)
settings.load_profile("seeded")

# The command line collects garbage this seldom too. It matters to tests that make many objects.
gc.set_threshold(50_000)

# Many containers turn the bytecode cache off. Each process that a test starts would then compile
# all that it imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

FILES_WITH_LONG_TESTS = (
    "tests/analysis/test_power.py",
    "tests/github/test_workflows.py",
    "tests/site/test_browser.py",
    "tests/suites/test_harnesses.py",
    "tests/suites/test_standard.py",
    "tests/test_install.py",
    "tests/test_real_server.py",
)


def pytest_collection_modifyitems(items):
    """Put the longest tests first, so that no worker ends on one while the others are idle."""
    items.sort(key=lambda item: not item.nodeid.startswith(FILES_WITH_LONG_TESTS))


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test sees the user's git settings or vendors' keys, or the settings of a CI system."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "ANTHROPIC_", "GEMINI_")) and "SSL" not in name:
            monkeypatch.delenv(name)
    config = tmp_path / "gitconfig"
    config.write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        # Otherwise every commit, merge and fetch starts one more process, and waits for the disk.
        "[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("BENCHSITE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))


@pytest.fixture(scope="session")
def fork_address():
    """The address of a process that has imported benchsite, and forks a child on request."""
    # The path of a socket has to be short, and pytest's folders can have long ones.
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/parent"
        # With -P, the modules beside the script cannot hide others of the same name.
        command = [sys.executable, "-P", forking.__file__, "serve", address]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, **pipes) as parent:
            first_line = parent.stdout.readline()
            assert first_line == "ready\n", first_line + parent.communicate()[0]
            yield address
            parent.terminate()


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def github():
    github = GitHub()
    yield github
    github.close()


@pytest.fixture
def dead_url():
    """A port that is held, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def empty(tmp_path, server):
    return Workspace(tmp_path / "project", server)


@pytest.fixture
def plain(empty):
    """Twenty sums and one model, with no git."""
    empty.suite()
    empty.configure()
    return empty


@pytest.fixture
def repo(plain):
    """The same, committed."""
    need(shutil.which("git"), "git is not installed")
    plain.git("init")
    plain.commit("Start")
    return plain


@pytest.fixture
def remote(repo, tmp_path):
    """A bare repository, which `repo` has pushed to."""
    path = tmp_path / "remote.git"
    repo.git("init", "--bare", path)
    repo.git("remote", "add", "origin", path.as_uri())
    repo.git("push", "--set-upstream", "origin", "main")
    return path
