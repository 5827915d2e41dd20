"""The way to a server: straight or through a proxy, with TLS or without."""

import ipaddress
import socket
import ssl
import time
from base64 import b64encode
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

CONNECT_TIMEOUT = 6.0


class Route:
    """Raises ValueError or OSError for a proxy or a certificate file that cannot be used."""

    def __init__(
        self, url: SplitResult, proxy: str | None = None, ca_file: Path | None = None
    ) -> None:
        self.url = url
        self.proxy = proxy or _proxy_from_environment(url)
        self._via = (
            urlsplit(self.proxy if "://" in self.proxy else f"http://{self.proxy}")
            if self.proxy
            else None
        )
        self._tls = (
            _tls(ca_file) if url.scheme == "https" or ca_file else None
        )  # once, since it is slow
        self.headers = {"Host": url.netloc.rpartition("@")[2]}
        self._to_proxy = {}
        if via := self._via:
            if via.scheme != "http" or not via.hostname or via.port == 0:
                raise ValueError(f"the proxy is {via.scheme}://, and has to be http://")
            if via.username:
                account = f"{unquote(via.username)}:{unquote(via.password or '')}"
                self._to_proxy["Proxy-Authorization"] = (
                    f"Basic {b64encode(account.encode()).decode()}"
                )
            self.headers |= self._to_proxy if url.scheme == "http" else {}

    def target(self, url: SplitResult) -> str:
        """For the request line. A proxy that is not a tunnel needs the whole address."""
        path = f"{url.path}?{url.query}" if url.query else url.path
        return (
            f"http://{self.headers['Host']}{path}" if self._via and url.scheme == "http" else path
        )

    def connect(self, seconds: float) -> socket.socket:
        """Raises OSError."""
        url, via, secure = self.url, self._via, self.url.scheme == "https"
        host, port = str(url.hostname), url.port or (443 if secure else 80)
        first = (str(via.hostname), via.port or 80) if via else (host, port)
        timeout = min(CONNECT_TIMEOUT, seconds)
        opener = (
            HTTPSConnection(*first, timeout=timeout, context=self._tls)
            if secure
            else HTTPConnection(*first, timeout)
        )
        if via and secure:
            opener.set_tunnel(host, port, self._to_proxy)
        try:
            opener.connect()
        except (HTTPException, OSError, UnicodeError) as error:
            opener.close()
            raise OSError(str(error)) from None
        connected: socket.socket = opener.sock
        connected.settimeout(None)
        return connected

    def fetch(self, url: str, most: int, seconds: float, *, follow: bool = False) -> bytes:
        """A download, which is not timed. Raises OSError."""
        import httpx

        content, deadline = bytearray(), time.monotonic() + seconds
        options: dict[str, Any] = {
            "proxy": self.proxy,
            "follow_redirects": follow,
            "trust_env": False,
        }
        options |= {
            "timeout": httpx.Timeout(seconds, connect=CONNECT_TIMEOUT),
            "verify": self._tls or _tls(None),
        }
        try:
            with httpx.stream("GET", url, **options) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    content += chunk
                    if len(content) > most or time.monotonic() > deadline:
                        raise OSError("it is too large, or too slow")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise OSError(str(error)) from None
        return bytes(content)


def _tls(ca_file: Path | None) -> ssl.SSLContext:
    import httpx  # for its certificate authorities, which not every Python has, and the variables that replace them

    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()


def _proxy_from_environment(url: SplitResult) -> str | None:
    if _is_loopback(url.hostname or ""):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    return (
        None
        if proxy_bypass(url.netloc.rpartition("@")[2])
        else proxies.get(url.scheme) or proxies.get("all")
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
