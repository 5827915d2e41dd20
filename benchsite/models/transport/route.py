"""Decides how a server is reached: through which proxy, and trusting which certificates.

httpx can read the proxy variables itself. They are read here instead, because the answer decides
whether httpx is imported at all.
"""

import ipaddress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from benchsite.config.access import is_proxy_url
from benchsite.models.transport.messages import host_and_port


@dataclass(frozen=True)
class Route:
    """The way to one server."""

    url: SplitResult
    proxy: str | None
    """This is the proxy's address. It may hold a password, so it never goes in a message."""
    ca_file: Path | None
    """This file of certificate authorities replaces the usual ones."""

    @property
    def is_direct_plain_http(self) -> bool:
        """Return True if requests use neither TLS nor a proxy."""
        return self.url.scheme == "http" and self.proxy is None

    @property
    def hosts_in_errors(self) -> list[str]:
        """Return the host names that an error may quote, so that they can be redacted."""
        hosts = [str(self.url.hostname)]
        proxy_url = urlsplit(self.proxy or "")
        if proxy_url.scheme == "https":  # An error about its certificate names it.
            hosts.append(str(proxy_url.hostname))
        return hosts


def find_route(url: SplitResult, proxy: str | None = None, ca_file: Path | None = None) -> Route:
    """Return the way to `url`, through `proxy` or else through the environment's proxy, if any.

    Raise ValueError if the proxy's address cannot be used. It is never silently bypassed.
    """
    proxy = proxy or _proxy_from_environment(url)
    if proxy is None:
        return Route(url, None, ca_file)
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not is_proxy_url(proxy):
        raise ValueError("the proxy is not a valid http, https, socks5 or socks5h address")
    return Route(url, proxy, ca_file)


def _proxy_from_environment(url: SplitResult) -> str | None:
    """Return the proxy that HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names for `url`, if any."""
    # A proxy on another machine could not reach a server on this one.
    if is_loopback(url.hostname or ""):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    if proxy_bypass(host_and_port(url)) or _is_named_in_no_proxy(url, proxies.get("no", "")):
        return None
    return proxies.get(url.scheme) or proxies.get("all")


def _is_named_in_no_proxy(url: SplitResult, no_proxy: str) -> bool:
    """Return True if NO_PROXY names the URL in a form that httpx accepts and urllib does not.

    Those forms are `*` as one entry among several, an IPv6 address without brackets, and a host
    with a scheme in front of it.
    """
    matching_entries = {"*", url.hostname}
    for scheme in (url.scheme, "all"):
        matching_entries.add(f"{scheme}://{url.hostname}")
        matching_entries.add(f"{scheme}://{host_and_port(url).lower()}")
    return any(entry.strip().lower() in matching_entries for entry in no_proxy.split(","))


def is_loopback(host: str) -> bool:
    """Return True if the host name or IP address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
