"""What every way of reaching a server must do, on real sockets.

Each test runs on the lean transport (plain HTTP), and on httpx: over TLS, and through each kind of
proxy.
"""

import gzip
import itertools
import re
import socket
import threading
from contextlib import closing
from dataclasses import dataclass

import pytest

from benchsite.models import exchange
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.transport import messages
from benchsite.records.outcome import Outcome
from tests.support.proxies import Listener, Proxy, read_exactly, read_head
from tests.support.server import (
    DONE,
    STOP,
    RawResponse,
    Response,
    Server,
    delta,
    event,
    failure,
    stream,
    whole,
)

HELLO = ChatRequest([{"role": "user", "content": "What is 1 + 1?"}])
# This limit is for requests that can never succeed, so a slow machine cannot fail a test.
SHORT_TIMEOUT = 0.1
SECONDS_TO_END_A_CALL = 30


@dataclass(frozen=True)
class Way:
    """A way of reaching a server."""

    tls: bool = False
    proxy_scheme: str | None = None


WAYS = {
    "plain": Way(),
    "tls": Way(tls=True),
    "http proxy": Way(proxy_scheme="http"),
    "tls by http proxy": Way(tls=True, proxy_scheme="http"),
    "https proxy": Way(proxy_scheme="https"),
    "tls by https proxy": Way(tls=True, proxy_scheme="https"),
    "socks5 proxy": Way(proxy_scheme="socks5"),
    "tls by socks5 proxy": Way(tls=True, proxy_scheme="socks5"),
}


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


@pytest.fixture
def server(way, certificates):
    with closing(Server(certificates.server_context if way.tls else None)) as server:
        yield server


@pytest.fixture
def settings_for_port(way, certificates, monkeypatch):
    """Return a function that gives the settings for reaching a loopback port in this way."""
    monkeypatch.setenv("SSL_CERT_FILE", certificates.ca_file)  # One file is quick to load.
    proxies = []

    def settings_for_port(port):
        scheme = "https" if way.tls else "http"
        settings = {"base_url": f"{scheme}://127.0.0.1:{port}/v1"}
        if way.proxy_scheme:
            proxies.append(Proxy(way.proxy_scheme, port, certificates.server_context))
            settings["proxy"] = proxies[-1].url
        return settings

    yield settings_for_port
    for proxy in proxies:
        proxy.close()


@pytest.fixture
def connection_settings(server, settings_for_port):
    return settings_for_port(server.port)


def forever(*parts):
    return itertools.cycle(parts)


def test_the_request_arrives_as_it_was_configured(ask, server, monkeypatch):
    monkeypatch.setenv("KEY", "a-planted-key")
    headers = {"X-Team": " qa ", "content-length": "1"}
    outcome = ask(api_key_env="KEY", headers=headers, query={"v": "a b"})
    (request,) = server.requests
    assert outcome.answer == "2"
    assert request.path.endswith("/v1/chat/completions?v=a+b")
    assert request.headers.pop("user-agent").startswith("benchsite/")
    assert int(request.headers.pop("content-length")) > 1
    assert request.headers == {
        "host": f"127.0.0.1:{server.port}",
        "x-team": "qa",
        "authorization": "Bearer a-planted-key",
        "content-type": "application/json",
    }


def test_each_thread_keeps_one_connection(endpoint, server):
    model = endpoint()
    answers = []

    def ask_three_times():
        answers.extend(model.chat(HELLO).answer for _ in range(3))

    threads = [threading.Thread(target=ask_three_times) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (answers, server.connections) == (["2"] * 6, 2)


def test_a_kept_connection_that_was_closed_costs_no_retry(endpoint, server):
    model = endpoint()
    server.replies("1", b"", "2", b"")
    assert [model.chat(HELLO).answer for _ in range(2)] == ["1", "2"]
    assert model.chat(HELLO).fault.kind == "network"
    assert len(server.requests) == 5


def test_a_stream_is_timed_as_it_arrives(ask, server):
    outcome = ask(stream(0.03, delta("a"), 0.03, STOP, DONE))
    assert 30 <= outcome.ttft_ms <= outcome.latency_ms
    assert outcome.latency_ms >= 60


def test_a_stream_is_read_before_the_response_ends(endpoint, server, monkeypatch):
    monkeypatch.setattr(exchange, "_SECONDS_TO_WAIT_FOR_RESPONSE_END", 0)
    error = event({"error": {"message": "overloaded"}})
    server.replies(stream(delta("a"), error, 3600), stream(delta("b"), DONE, 3600), "c")
    model = endpoint()
    assert model.chat(HELLO).fault.kind == "server_error"
    assert [model.chat(HELLO).answer for _ in range(2)] == ["b", "c"]


def test_an_error_keeps_its_status_headers_and_words(ask, server):
    busy = failure(503, "busy", {"Retry-After": "0"})
    outcome = ask(busy, whole("", 500, X_Should_Retry="false"), retries=5)
    assert [record.response["error"] for record in outcome.exchanges] == [
        "HTTP 503: busy",
        "HTTP 500: Internal Server Error",
    ]


def test_a_redirect_is_not_followed(ask, server):
    assert ask(whole("", 307, location="/v1/other")).fault.kind == "no_route"
    assert len(server.requests) == 1


def test_other_forms_of_http_are_read(ask):
    body = delta("hi") + DONE
    compressed = Response([gzip.compress(body)], headers={"Content-Encoding": "gzip"})
    continued = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s"
    ended_by_closing = b"HTTP/1.0 200 OK\nContent-Type: text/event-stream\n\n" + body
    for response in (compressed, continued % (len(body), body), ended_by_closing):
        assert ask(response).answer == "hi"


def test_a_broken_response_is_a_network_fault(ask):
    cut_short = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"
    for response in (b"", b"not HTTP\r\n\r\n", cut_short, stream(delta("4"), reset=True)):
        outcome = ask(response)
        assert (outcome.fault.kind, outcome.answer) == ("network", "")


def test_the_size_limit_applies_after_decompression(ask, monkeypatch):
    monkeypatch.setattr(messages, "MAX_REPLY_BYTES", 100_000)
    assert ask(Response(forever(delta("a" * 20_000)))).fault.kind == "runaway"
    bomb = Response([gzip.compress(b" " * 200_000)], headers={"Content-Encoding": "gzip"})
    assert ask(bomb).fault.kind == "bad_reply"


@pytest.mark.slow
@pytest.mark.parametrize(
    "make_response",
    [
        lambda: RawResponse(itertools.chain([b"HTTP/1.1 200 OK\r\nX-Slow: "], forever(b"a", 0.01))),
        lambda: Response(forever(b": ping\n\n", 0.01)),
    ],
    ids=["headers", "body"],
)
def test_the_deadline_holds_while_bytes_drip(endpoint, server, make_response):
    server.replies("ok", make_response(), "ok")
    model = endpoint()
    assert model.chat(HELLO).answer == "ok"  # Connect first, with time to spare.
    assert model.chat(ChatRequest(HELLO.messages, timeout=SHORT_TIMEOUT)).fault.kind == "timeout"
    assert model.chat(HELLO).answer == "ok"


@pytest.mark.slow
def test_the_deadline_holds_if_the_request_is_never_read(
    endpoint, way, certificates, settings_for_port
):
    def read_only_one_request(client):
        if way.tls:
            client = certificates.server_context.wrap_socket(client, server_side=True)
        with client:
            length = re.search(rb"Content-Length: (\d+)", read_head(client))[1]
            read_exactly(client, int(length))
            client.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            listener.closing.wait()

    larger_than_the_buffers = [{"role": "user", "content": "a" * 2**24}]
    with closing(Listener(read_only_one_request)) as listener:
        model = endpoint(**settings_for_port(listener.port))
        assert model.chat(HELLO).http_status == 400  # Connect first, with time to spare.
        outcome = model.chat(ChatRequest(larger_than_the_buffers, timeout=SHORT_TIMEOUT))
    assert outcome.fault.kind == "timeout"


def test_closing_ends_a_call_in_progress(endpoint, server):
    received = threading.Event()

    def never_answer(_request):
        received.set()
        return stream(3600)

    server.script = never_answer
    model = endpoint(retries=3)
    caller = threading.Thread(target=model.chat, args=(HELLO,), daemon=True)
    caller.start()
    assert received.wait(SECONDS_TO_END_A_CALL)
    model.close()
    caller.join(SECONDS_TO_END_A_CALL)
    assert not caller.is_alive()
    assert len(server.requests) == 1


def test_a_refused_connection_is_unreachable(endpoint, way):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        if way.proxy_scheme:
            model = endpoint(proxy=f"{way.proxy_scheme}://{address}")
        else:
            model = endpoint(base_url=f"{'https' if way.tls else 'http'}://{address}/v1")
        fault = model.chat(HELLO).fault
    assert fault.kind == "unreachable"
    assert ("proxy" in model.advice(fault)) == bool(way.proxy_scheme)


def test_a_linked_file_is_downloaded_without_the_key(endpoint, server, monkeypatch):
    monkeypatch.setenv("KEY", "a-planted-key")
    server.replies(whole({}), Response([b"picture"]))
    request = RouteRequest(
        route="/images",
        fields={},
        read=lambda body: Outcome(data={"file": body.fetch("/files/1").decode()}),
    )
    assert endpoint(api_key_env="KEY").post(request).data == {"file": "picture"}
    assert ["authorization" in sent.headers for sent in server.requests] == [True, False]


def test_the_deadline_holds_for_a_linked_file(endpoint, server):
    dripping = RawResponse(itertools.chain([b"HTTP/1.1 200 OK\r\nX-Slow: "], forever(b"a", 0.01)))
    server.replies(whole({}), dripping)
    request = RouteRequest(
        route="/images", fields={}, read=lambda body: body.fetch("/files/1"), timeout=60
    )
    outcome = endpoint(timeout=SHORT_TIMEOUT).post(request)
    assert (outcome.fault.kind, outcome.http_status) == ("network", 200)
