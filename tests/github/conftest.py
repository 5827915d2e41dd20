import pytest

from tests.support.actions import Runner
from tests.support.team import Team


@pytest.fixture
def team(repo, remote, github, tmp_path):
    return Team(repo, remote, github, Runner(tmp_path, remote, repo.server, github))
