import ssl
from dataclasses import dataclass

import pytest
import trustme

from benchsite.config.models import EndpointSettings
from benchsite.models.base import ChatRequest
from benchsite.models.resources import RunResources


@dataclass
class Certificates:
    """A server's TLS context, and the file of the authority that signed its certificate."""

    server_context: ssl.SSLContext
    ca_file: str


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "model.invalid").configure_cert(context)
    ca_file = tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    return Certificates(context, str(ca_file))


@pytest.fixture
def connection_settings():
    """These settings go to every endpoint of a test. A module may override the fixture."""
    return {}


@pytest.fixture
def endpoint(server, connection_settings):
    """Return a function that makes an endpoint for `server`, with no retries by default."""
    models = []

    def make(**settings):
        settings = {"base_url": server.url, "retries": 0, **connection_settings, **settings}
        model = RunResources().connect("m", EndpointSettings(**settings))
        models.append(model)
        return model

    yield make
    for model in models:
        model.close()


@pytest.fixture
def ask(server, endpoint):
    """Return a function that makes one request, to a server that gives `responses` in turn."""

    def ask(*responses, params=None, prompt="What is 1 + 1?", **settings):
        if responses:
            server.replies(*responses)
        request = ChatRequest([{"role": "user", "content": prompt}], params or {})
        return endpoint(**settings).chat(request)

    return ask
