"""TLS through a proxy's tunnel, on real sockets."""

import select
import socket
import ssl
import threading
from contextlib import closing, suppress

import pytest
import trustme

from benchsite.errors import UserError
from benchsite.models.base import ChatRequest
from tests.support.server import Server

HELLO = ChatRequest([{"role": "user", "content": "1"}])


def tunnel(listener, port, heard):
    """Serves one CONNECT, whatever it names, by joining it to a loopback `port`."""
    with (
        suppress(OSError),
        listener.accept()[0] as near,
        socket.create_connection(("127.0.0.1", port)) as far,
    ):
        heard.append(near.recv(9999))
        while not heard[0].endswith(b"\r\n\r\n"):
            heard[0] += near.recv(9999)
        near.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        while data := (ready := select.select([near, far], [], [])[0][0]).recv(9999):
            (far if ready is near else near).sendall(data)


def test_the_proxy_gets_its_password_and_the_server_alone_gets_the_key(
    endpoint, tmp_path, monkeypatch
):
    authority, context, heard = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    authority.issue_cert("model.invalid").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(Server(context)) as secure, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=(listener, secure.port, heard), daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://me:p%40ss@127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "other.invalid")
        monkeypatch.setenv("KEY", "a-planted-key")
        model = endpoint(
            base_url="https://model.invalid/v1", ca_file=str(tmp_path / "ca.pem"), api_key_env="KEY"
        )
        assert [model.chat(HELLO).answer for _ in range(2)] == ["2", "2"]
    assert heard[0].startswith(b"CONNECT model.invalid:443 ")
    assert (b"Basic bWU6cEBzcw==" in heard[0], b"planted" in heard[0]) == (True, False)
    sent = secure.requests[0].headers
    assert (sent["host"], sent["authorization"]) == ("model.invalid", "Bearer a-planted-key")
    assert "proxy-authorization" not in sent


def test_a_proxy_of_another_kind_is_refused_and_not_passed_by(endpoint, monkeypatch):
    monkeypatch.setenv("https_proxy", "socks5://127.0.0.1:1080")
    monkeypatch.setenv("no_proxy", "other.invalid")
    with pytest.raises(UserError, match="has to be http://"):
        endpoint(base_url="https://model.invalid/v1")
