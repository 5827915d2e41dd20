import pytest

from tests.support.server import Server


@pytest.fixture
def more_servers():
    """Return a function that starts another scripted server."""
    servers = []

    def start(**options):
        servers.append(Server(**options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
