"""Choosing a proxy, and connecting through proxies and TLS, on real sockets."""

import os
import socket
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError

from benchsite.config.models import EndpointSettings
from benchsite.errors import UserError
from benchsite.models.base import ChatRequest
from benchsite.models.transport import deadlines, via_httpx
from benchsite.models.transport.connection import MAX_CONNECT_SECONDS
from benchsite.models.transport.route import find_route
from tests.support.proxies import Listener, Proxy, read_head, relay
from tests.support.server import Server

HELLO = ChatRequest([{"role": "user", "content": "1"}])
PROXY_SCHEMES = ["http", "https", "socks5"]


@pytest.fixture(autouse=True)
def _no_proxy_variables(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def server(certificates):
    with closing(Server(certificates.server_context)) as server:
        yield server


@pytest.fixture(params=PROXY_SCHEMES)
def proxy(request, server, certificates):
    with closing(Proxy(request.param, server.port, certificates.server_context)) as proxy:
        yield proxy


@pytest.fixture
def connection_settings(certificates):
    return {"ca_file": certificates.ca_file}


def test_the_proxy_gets_its_password_and_the_server_alone_gets_the_key(
    endpoint, server, proxy, monkeypatch
):
    monkeypatch.setenv("https_proxy", proxy.url.replace("://", "://me:p%40ss@"))
    monkeypatch.setenv("no_proxy", "other.invalid")
    monkeypatch.setenv("KEY", "a-planted-key")
    model = endpoint(base_url="https://model.invalid/v1", api_key_env="KEY")
    assert [model.chat(HELLO).answer for _ in range(2)] == ["2", "2"]

    (handshake,) = proxy.handshakes
    if proxy.url.startswith("socks5"):
        assert b"model.invalid" in handshake
        assert b"\x02me\x04p@ss" in handshake
    else:
        assert handshake.startswith(b"CONNECT model.invalid:443 ")
        assert b"Basic bWU6cEBzcw==" in handshake
    assert b"planted" not in handshake
    sent = server.requests[0].headers
    assert (sent["host"], sent["authorization"]) == ("model.invalid", "Bearer a-planted-key")
    assert "proxy-authorization" not in sent


@pytest.mark.parametrize(
    "address", ["socks4://me:hush@127.0.0.1:1080", "http://me:hush/hush@127.0.0.1:1080"]
)
def test_an_unusable_proxy_is_refused_and_not_bypassed_or_quoted(endpoint, monkeypatch, address):
    monkeypatch.setenv("https_proxy", address)
    with pytest.raises(UserError, match="not a valid http, https, socks5 or socks5h") as refusal:
        endpoint(base_url="https://model.invalid/v1")
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "words"),
    [("ftp://127.0.0.1", "socks5"), ("socks5://me:hush@127.0.0.1", "must not contain a password")],
)
def test_the_proxy_setting_is_checked(address, words):
    with pytest.raises(ValidationError, match=words):
        EndpointSettings(base_url="http://127.0.0.1/v1", proxy=address)


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_proxied"),
    [
        ("https://model.invalid", "", True),
        ("https://model.invalid", "other.invalid, del.invalid", True),
        ("https://model.invalid", "http://model.invalid", True),
        ("https://model.invalid", "https://model.invalid", False),
        ("https://a.model.invalid", "model.invalid", False),
        ("https://model.invalid:8443", "model.invalid:8443", False),
        ("https://model.invalid", "other.invalid,*", False),
        ("http://[2001:db8::1]:8080", "2001:db8::1", False),
        ("https://localhost", "", False),
        ("http://127.0.0.2", "", False),
        ("http://[::1]", "", False),
    ],
)
def test_which_addresses_use_the_environments_proxy(monkeypatch, url, no_proxy, is_proxied):
    monkeypatch.setenv("all_proxy", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    expected = "http://127.0.0.1:3128" if is_proxied else None
    assert find_route(urlsplit(url)).proxy == expected
    assert find_route(urlsplit(url), "socks5://127.0.0.1:1").proxy == "socks5://127.0.0.1:1"


def test_connecting_is_no_part_of_the_latency(endpoint, proxy):
    proxy.delay = 0.1
    model = endpoint(proxy=proxy.url)
    started = time.perf_counter()
    outcome = model.chat(HELLO)
    assert outcome.latency_ms <= (time.perf_counter() - started - proxy.delay) * 1000


def test_an_untrusted_certificate_is_named_each_time(endpoint, proxy):
    model = endpoint(proxy=proxy.url, ca_file=None)
    for _ in range(2):
        assert "SSL_CERT_FILE" in model.advice(model.chat(HELLO).fault)


@pytest.mark.parametrize(
    ("scheme", "reply"),
    [("http", b"HTTP/1.1 407 Who are you\r\n\r\n"), ("socks5", b"HTTP/1.1 400 Not SOCKS\r\n\r\n")],
)
def test_a_proxy_that_refuses_makes_the_server_unreachable(endpoint, scheme, reply):
    def refuse(client):
        client.recv(9999)
        client.sendall(reply)

    with closing(Listener(refuse)) as refusing:
        fault = endpoint(proxy=f"{scheme}://127.0.0.1:{refusing.port}").chat(HELLO).fault
    assert fault.kind == "unreachable"
    assert "the proxy did not connect" in fault.message


@pytest.fixture(params=["tls", *PROXY_SCHEMES, "dripping http", "tls inside a tunnel"])
def stall(request):
    """Yield a listener that never finishes a handshake, and the settings that lead to it."""
    kind = request.param

    def never_finish(client):
        if kind == "tls inside a tunnel":
            read_head(client)
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        if kind == "dripping http":
            client.sendall(b"HTTP/1.1 200 Connected\r\nX-Slow: ")
            while not listener.closing.wait(0.01):
                client.sendall(b"a")
        listener.closing.wait()

    with closing(Listener(never_finish)) as listener:
        address = f"127.0.0.1:{listener.port}"
        if kind == "tls":
            yield listener, {"base_url": f"https://{address}/v1"}
        else:
            scheme = kind if kind in PROXY_SCHEMES else "http"
            yield listener, {"proxy": f"{scheme}://{address}"}


def test_a_stalled_handshake_times_out_and_is_not_retried(endpoint, stall):
    _, settings = stall
    outcome = endpoint(**settings, timeout=0.15, retries=3).chat(HELLO)
    assert (outcome.fault.kind, len(outcome.exchanges)) == ("unreachable", 1)


def test_closing_ends_a_stalled_handshake(endpoint, stall, monkeypatch):
    monkeypatch.setattr(via_httpx, "MAX_CONNECT_SECONDS", 3600)
    listener, settings = stall
    model = endpoint(**settings)
    caller = threading.Thread(target=model.chat, args=(HELLO,), daemon=True)
    caller.start()
    assert listener.connected.wait(30)
    model.close()
    caller.join(30)
    assert not caller.is_alive()


@pytest.mark.slow
def test_a_run_over_direct_plain_http_does_not_import_httpx(plain):
    with closing(Server()) as plain_server:
        plain.configure({"m": {"base_url": plain_server.url}})
        process = plain.spawn("run", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        _, imports = process.communicate()
    assert (process.returncode, len(plain_server.requests)) == (0, 20)
    assert "httptools" in imports
    assert "httpx" not in imports


def test_plain_http_through_a_proxy_loads_no_certificates(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with closing(Server()) as plain_server, closing(Proxy("http", plain_server.port)) as proxy:
        model = endpoint(base_url=plain_server.url, proxy=proxy.url, ca_file=None)
        assert model.chat(HELLO).answer == "2"


def test_a_proxy_is_sent_an_ipv6_address_in_brackets(endpoint):
    with closing(Server()) as plain_server, closing(Proxy("http", plain_server.port)) as proxy:
        model = endpoint(base_url="http://[::1]:8080/v1", query={"a": "b"}, proxy=proxy.url)
        assert model.chat(HELLO).answer == "2"
    assert proxy.handshakes[0].startswith(b"POST http://[::1]:8080/v1/chat/completions?a=b ")


def test_a_password_that_is_too_long_for_socks_is_refused(endpoint, monkeypatch):
    monkeypatch.setenv("https_proxy", f"socks5://me:{'x' * 256}@127.0.0.1:1080")
    with pytest.raises(UserError, match="at most 255 bytes"):
        endpoint(base_url="https://model.invalid/v1")


@pytest.mark.slow
def test_each_step_of_connecting_has_its_own_time_limit(endpoint, server, monkeypatch):
    """The proxy and then the TLS handshake each use two thirds of the limit, on a fake clock."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(deadlines, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def use_time():
        clock.now += MAX_CONNECT_SECONDS * 2 / 3
        time.sleep(0.15)  # The watchdog looks at the clock meanwhile.

    def slow_tunnel(client):
        read_head(client)
        use_time()
        client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        client.recv(1, socket.MSG_PEEK)  # The TLS handshake has begun.
        use_time()
        with socket.create_connection(("127.0.0.1", server.port)) as upstream:
            relay(client, upstream)

    with closing(Listener(slow_tunnel)) as tunnel:
        assert endpoint(proxy=f"http://127.0.0.1:{tunnel.port}").chat(HELLO).answer == "2"


@pytest.mark.slow
def test_handshakes_in_progress_do_not_exhaust_the_open_files(plain, server, certificates):
    """All 60 workers are held in their handshakes at once, with room for only 100 open files."""
    resource = pytest.importorskip("resource")
    worker_count = 60
    all_connected = threading.Barrier(worker_count)

    def hold_then_relay(client):
        with suppress(threading.BrokenBarrierError):
            all_connected.wait(timeout=5)
        with socket.create_connection(("127.0.0.1", server.port)) as upstream:
            relay(client, upstream)

    def lower_the_limit():
        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard_limit))

    with closing(Listener(hold_then_relay)) as listener:
        settings = {
            "base_url": f"https://127.0.0.1:{listener.port}/v1",
            "ca_file": certificates.ca_file,
            "concurrency": worker_count,
        }
        plain.suite(worker_count)
        plain.configure({"m": settings})
        process = plain.spawn("run", preexec_fn=lower_the_limit)
        _, errors = process.communicate()
    assert process.returncode == 0, errors
