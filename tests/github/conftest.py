import pytest

from tests.support.actions import Runner
from tests.support.team import Team


@pytest.fixture
def team(repo, remote, github, tmp_path, fork_address):
    runner = Runner(tmp_path, remote, repo.server, github, fork_address)
    return Team(repo, remote, github, runner)
