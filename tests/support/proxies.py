"""HTTP, HTTPS and SOCKS5 proxies on loopback.

Whatever host a client asks for, a proxy joins it to one fixed port on loopback.
"""

import select
import socket
import ssl
import threading
from contextlib import suppress

SOCKS_VERSION = 5
SOCKS_PASSWORD_METHOD = 2


class Listener:
    """Calls `handle` on a new thread with each socket that connects."""

    def __init__(self, handle):
        self.closing = threading.Event()
        self.connected = threading.Event()
        self._handle = handle
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.closing.set()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # This wakes the thread that is accepting.
        self._socket.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._socket.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connected.set()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client:
            self._handle(client)


class Proxy(Listener):
    """A proxy whose `scheme` is http, https or socks5. An https one needs a `tls` context."""

    def __init__(self, scheme, server_port, tls=None):
        super().__init__(self._handle_client)
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        self.handshakes = []
        """These are the bytes that each client sent to ask for its connection."""
        self.delay = 0
        """The proxy waits this many seconds before it connects a client."""
        self._scheme = scheme
        self._server_port = server_port
        self._tls = tls

    def _handle_client(self, client):
        if self._scheme == "https":
            client = self._tls.wrap_socket(client, server_side=True)
        with client:
            self.closing.wait(self.delay)
            if self._scheme == "socks5":
                first_bytes = self._socks_handshake(client)
            else:
                first_bytes = self._http_handshake(client)
            with socket.create_connection(("127.0.0.1", self._server_port)) as server:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.sendall(first_bytes)
                relay(client, server)

    def _http_handshake(self, client):
        """Agree to a tunnel, or else return the start of the request, which is to be forwarded."""
        head = read_head(client)
        self.handshakes.append(head)
        if not head.startswith(b"CONNECT "):
            return head
        client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        return b""

    def _socks_handshake(self, client):
        """Accept the client's way of logging in, any password, and any destination."""
        method = read_exactly(client, 3)[2]
        client.sendall(bytes([SOCKS_VERSION, method]))
        login = b""
        if method == SOCKS_PASSWORD_METHOD:
            login = client.recv(1024)
            client.sendall(b"\x01\x00")
        self.handshakes.append(login + client.recv(1024))
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))  # Success, bound to 0.0.0.0:0.
        return b""


def read_exactly(sock, size):
    data = b""
    while len(data) < size:
        piece = sock.recv(size - len(data))
        if not piece:
            raise OSError("the client hung up")
        data += piece
    return data


def read_head(sock):
    """Return a request's line and headers, and leave its body unread."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += read_exactly(sock, 1)
    return head


def relay(client, server):
    """Copy bytes both ways until either side hangs up."""
    while True:
        # select() cannot see bytes that TLS has already decrypted.
        if isinstance(client, ssl.SSLSocket) and client.pending():
            source = client
        else:
            readable, _, _ = select.select([client, server], [], [])
            source = readable[0]
        data = source.recv(65_536)
        if not data:
            return
        destination = server if source is client else client
        destination.sendall(data)
