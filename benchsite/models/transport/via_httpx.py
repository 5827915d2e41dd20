"""A connection that httpx carries, for every request that uses TLS or a proxy.

httpx has no limit on a request's total time, and no way to end a request from another thread. So
this module listens to httpx's `trace` extension, which reports each step of a request. That tells
it which socket the deadline must shut down, and when the request begins to go out.

Each thread has an httpx transport of its own, with one connection in it. A shared one would scan
all its connections, once for each of them, on every request.
"""

import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any

import httpx
import socksio

from benchsite.models.transport.connection import MAX_CONNECT_SECONDS, Connection
from benchsite.models.transport.deadlines import Watchdog
from benchsite.models.transport.errors import ConnectFailure, ReplyTooLarge, Unreachable
from benchsite.models.transport.messages import (
    MAX_RAW_REPLY_BYTES,
    RequestHead,
    Response,
    host_and_port,
)
from benchsite.models.transport.route import Route

# httpx lets these through unchanged: socksio's error for a proxy that does not speak SOCKS, and
# a ValueError for a malformed host name.
HTTPX_ERRORS = (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError, ValueError, OSError)

# These are the names of the trace events that matter here.
TCP_CONNECTED_EVENTS = {"connection.connect_tcp.complete", "socks.connect_tcp.complete"}
_TLS_BEGINNING_EVENTS = {
    "connection.start_tls.started",
    "proxy.start_tls.started",
    "socks.start_tls.started",
}
_TLS_ESTABLISHED_EVENTS = {
    "connection.start_tls.complete",
    "proxy.start_tls.complete",
    "socks.start_tls.complete",
}
_SENDING_EVENT = "http11.send_request_headers.started"
_CLOSING_EVENT = "http11.response_closed.started"

_MAX_SOCKS_LOGIN_BYTES = 255


class HttpxOptions:
    """A route's proxy and trusted certificates, in httpx's terms.

    Loading certificates is slow, so all the connections on a route share one of these.
    """

    def __init__(self, route: Route) -> None:
        """Raise ValueError or OSError if the proxy or a file of certificates cannot be used."""
        self._ca_file = route.ca_file
        self.proxy = _httpx_proxy(route)
        if route.url.scheme == "https" or route.ca_file:
            self._context_for_server = self.ssl_context
        else:
            # httpx wants a context even for plain HTTP. This one loads nothing and trusts no one.
            self._context_for_server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        """Return the TLS settings, with the trusted certificates loaded."""
        if self._ca_file:
            return ssl.create_default_context(cafile=self._ca_file)
        return httpx.create_ssl_context()  # This honours SSL_CERT_FILE.

    def new_transport(self) -> httpx.HTTPTransport:
        """Return an httpx transport that has not connected yet."""
        return httpx.HTTPTransport(verify=self._context_for_server, proxy=self.proxy)


def _httpx_proxy(route: Route) -> httpx.Proxy | None:
    """Return the route's proxy, if it has one.

    An https proxy may be signed by one of the usual authorities or by one in `ca_file`, since it
    need not share an authority with the server behind it.
    """
    if route.proxy is None:
        return None
    try:
        url = httpx.URL(route.proxy)
    except httpx.InvalidURL:
        # httpx's message may quote part of a password.
        raise ValueError("the proxy's address is not valid") from None
    login_bytes = max(len(url.username.encode()), len(url.password.encode()))
    if url.scheme.startswith("socks") and login_bytes > _MAX_SOCKS_LOGIN_BYTES:
        raise ValueError(
            f"SOCKS allows a user name or a password of at most {_MAX_SOCKS_LOGIN_BYTES} bytes"
        )
    if url.scheme != "https":
        return httpx.Proxy(url)
    ssl_context = httpx.create_ssl_context()
    if route.ca_file:
        ssl_context.load_verify_locations(route.ca_file)
    return httpx.Proxy(url, ssl_context=ssl_context)


class HttpxConnection(Connection):
    """One thread's connection to a server, through httpx.

    It calls httpx's transport and not its `Client`, whose cookies, redirects and default headers
    are not wanted and would cost CPU on every request.
    """

    def __init__(self, watchdog: Watchdog, options: HttpxOptions) -> None:
        super().__init__(watchdog)
        _double_the_limit_on_open_files()
        self._options = options
        self._transport: httpx.HTTPTransport | None = None
        self._socket: socket.socket | None = None
        """This is the socket that httpx reads and writes."""
        self._handshake_socket: socket.socket | None = None
        """This is a duplicate of it, which is open only while a connection is being set up."""
        self._timeout = 0.0
        self._began_sending = False

    def _send_once(self, head: RequestHead, body: bytes, timeout: float) -> Response:
        """Have httpx connect if need be, send the request and read the response's headers."""
        if self._transport is None:
            self._transport = self._options.new_transport()
        self._timeout = timeout
        self._began_sending = False
        try:
            response = self._transport.handle_request(self._build_request(head, body))
        except HTTPX_ERRORS as error:
            if not self._began_sending:
                raise self._as_unreachable(error) from None
            raise _as_os_error(error) from None
        return _HttpxResponse(response)

    def _disconnect(self) -> None:
        """Discard the httpx transport and close its sockets.

        After a failed handshake, httpx would keep a dead tunnel in its pool and leave a SOCKS
        socket open. Starting afresh avoids both.
        """
        if self._transport is not None:
            self._transport.close()
        for open_socket in (self._socket, self._handshake_socket):
            if open_socket is not None:
                open_socket.close()
        self._transport = None
        self._socket = None
        self._handshake_socket = None

    @property
    def _connect_timeout(self) -> float:
        return min(MAX_CONNECT_SECONDS, self._timeout)

    def _build_request(self, head: RequestHead, body: bytes) -> httpx.Request:
        """Return the request in httpx's form. Passing the body as a stream adds no headers."""
        url, headers = _convert_head(head)
        extensions: dict[str, Any] = {
            "trace": self._on_trace,
            "timeout": {"connect": self._connect_timeout},
        }
        if self._forwards_to_ipv6_address(url):
            # httpx would drop the brackets around the address, so the request line is spelt out.
            extensions["target"] = f"http://{host_and_port(head.url)}".encode() + url.raw_path
        return httpx.Request(
            head.method,
            url,
            headers=[*headers, (b"Content-Length", b"%d" % len(body))],
            stream=httpx.ByteStream(body),
            extensions=extensions,
        )

    def _forwards_to_ipv6_address(self, url: httpx.URL) -> bool:
        """Return whether an HTTP proxy is sent the whole URL, and its host is an IPv6 address."""
        proxy = self._options.proxy
        if proxy is None or proxy.url.scheme.startswith("socks"):
            return False
        return url.scheme == "http" and ":" in url.host

    def _on_trace(self, event: str, details: dict[str, Any]) -> None:
        """Keep the deadline on the right socket as httpx goes through the steps of a request."""
        if event == _SENDING_EVENT:
            # CONNECT asks a proxy for a tunnel, so it is still part of connecting.
            if details["request"].method != b"CONNECT":
                self._on_sending()
        elif event == _CLOSING_EVENT:
            self._deadline.cancel()
        elif event in TCP_CONNECTED_EVENTS:
            self._on_tcp_connected(socket_from_trace(details))
        elif event in _TLS_BEGINNING_EVENTS:
            # A slow proxy must not use up the time for the handshake that follows it.
            self._deadline.reset(self._connect_timeout)
        elif event in _TLS_ESTABLISHED_EVENTS:
            self._socket = socket_from_trace(details)

    def _on_tcp_connected(self, new_socket: socket.socket) -> None:
        """Limit the time for the handshakes with the proxy and the server.

        Starting TLS takes the file descriptor away from `new_socket`, so the deadline watches a
        duplicate. Shutting down the duplicate shuts down the connection that they share.
        """
        self._socket = new_socket
        self._handshake_socket = new_socket.dup()
        self._deadline.start(self._handshake_socket, self._connect_timeout)

    def _on_sending(self) -> None:
        """Start the request's own clock and deadline, and close any duplicate socket."""
        assert self._socket is not None
        self._began_sending = True
        self._start_clock(self._socket, self._timeout, reused=self._handshake_socket is None)
        if self._handshake_socket is not None:
            self._handshake_socket.close()
            self._handshake_socket = None

    def _as_unreachable(self, error: Exception) -> Unreachable:
        """Return the error to raise for a failure that came before the request was sent."""
        if self.timed_out or isinstance(error, httpx.TimeoutException):
            return Unreachable("timed out", ConnectFailure.TIMED_OUT)
        if _is_caused_by_certificate(error):
            return Unreachable(str(error), ConnectFailure.UNTRUSTED_CERTIFICATE)
        if isinstance(error, httpx.ProxyError | socksio.SOCKSError):
            return Unreachable(f"the proxy did not connect: {error}", ConnectFailure.OTHER)
        return Unreachable(str(_as_os_error(error)), ConnectFailure.OTHER)


class _HttpxResponse(Response):
    """A response that httpx is reading."""

    # httpx itself replaces a connection that cannot be used again.
    reusable = True

    def __init__(self, response: httpx.Response) -> None:
        assert isinstance(response.stream, httpx.SyncByteStream)
        self._stream = response.stream
        self.status = response.status_code
        self.reason = response.extensions["reason_phrase"].decode("latin-1")
        self.headers = {}
        for name, value in response.headers.raw:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def close(self) -> None:
        self._stream.close()

    def _raw_chunks(self) -> Iterator[bytes]:
        """Yield the body as httpx reads it, turning httpx's errors into OSError."""
        size = 0
        try:
            for chunk in self._stream:
                size += len(chunk)
                if size > MAX_RAW_REPLY_BYTES:
                    raise ReplyTooLarge
                yield chunk
        except httpx.HTTPError as error:
            raise _as_os_error(error) from None


def socket_from_trace(details: dict[str, Any]) -> socket.socket:
    """Return the socket from the details of a trace event that reports a connection."""
    connected_socket: socket.socket = details["return_value"].get_extra_info("socket")
    return connected_socket


@cache
def _double_the_limit_on_open_files() -> None:
    """Make room, once, for the second file descriptor that each connection holds in its handshake.

    Every worker connects at the start of a run, and the limit may be as low as 256.
    """
    if sys.platform == "win32":
        return
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft_limit == resource.RLIM_INFINITY:
        return
    new_limit = 2 * soft_limit
    if hard_limit != resource.RLIM_INFINITY:
        new_limit = min(new_limit, hard_limit)
    with suppress(ValueError, OSError):  # The system may have a lower ceiling of its own.
        resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))


@lru_cache(maxsize=64)
def _convert_head(head: RequestHead) -> tuple[httpx.URL, list[tuple[bytes, bytes]]]:
    """Return the URL and the headers in httpx's form. Parsing a URL is slow, hence the cache."""
    headers = [(name.encode(), value.encode()) for name, value in head.headers]
    return httpx.URL(head.url.geturl()), headers


def _as_os_error(error: Exception) -> OSError:
    return OSError(str(error) or type(error).__name__)


def _is_caused_by_certificate(error: BaseException) -> bool:
    """Return True if a certificate that could not be verified led to `error`."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return True
        cause = cause.__cause__ or cause.__context__
    return False
