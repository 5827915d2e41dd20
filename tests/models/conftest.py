import pytest

from benchsite.config.models import EndpointSettings
from benchsite.models.base import ChatRequest
from benchsite.models.resources import RunResources


@pytest.fixture
def endpoint(server):
    made = []

    def make(**settings):
        made.append(
            RunResources().connect(
                "m", EndpointSettings(**{"base_url": server.url, "retries": 0, **settings})
            )
        )
        return made[-1]

    yield make
    for model in made:
        model.close()


@pytest.fixture
def ask(server, endpoint):
    """One request, to a server that gives `responses` in turn."""

    def ask(*responses, params=None, prompt="What is 1 + 1?", **settings):
        if responses:
            server.replies(*responses)
        return endpoint(**settings).chat(
            ChatRequest([{"role": "user", "content": prompt}], params or {})
        )

    return ask
