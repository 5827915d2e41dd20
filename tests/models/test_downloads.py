"""Downloading a file, from a server on loopback."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest

from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.download import download
from benchsite.models.transport.route import find_route
from benchsite.models.transport.via_httpx import HttpxOptions
from tests.support.server import RawResponse, Response, whole


@pytest.fixture
def fetch(server):
    options = HttpxOptions(find_route(urlsplit(server.url)))
    with closing(Watchdog()) as watchdog:

        def fetch(timeout=60, **keywords):
            return download(server.url, options, watchdog, max_bytes=9, timeout=timeout, **keywords)

        yield fetch


def test_a_redirect_is_followed_only_if_that_is_asked_for(fetch, server):
    redirect = whole("", 302, location="/file")
    server.replies(redirect, redirect, Response([b"content"]))
    with pytest.raises(OSError, match="HTTP 302"):
        fetch()
    assert fetch(follow_redirects=True) == b"content"


def test_a_file_past_the_size_limit_is_refused(fetch, server):
    server.replies(Response([b"0123456789"]))
    with pytest.raises(OSError, match="larger than"):
        fetch()


@pytest.mark.slow
def test_a_body_that_the_deadline_cut_short_is_not_taken_for_the_file(fetch, server):
    server.replies(
        whole("", 302, location="/file"), RawResponse([b"HTTP/1.0 200 OK\r\n\r\nab", 60])
    )
    with pytest.raises(OSError, match="did not finish"):
        fetch(timeout=0.2, follow_redirects=True)


def test_a_mirrors_password_is_not_printed(plain, server, monkeypatch):
    monkeypatch.setenv("BENCHSITE_MIRROR", server.url.replace("//", "//me:hush@"))
    server.replies(Response([], 404))
    message = plain("run", "gsm8k", "--dry-run", code=2).err
    assert "HTTP 404" in message
    assert "hush" not in message
