"""The settings that say how to get access to a server: its key, headers, proxy and certificates."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from benchsite.config.fields import Variable
from benchsite.files.schema import Spec

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def is_proxy_url(url: str) -> bool:
    """Return True if `url` has a host, a valid port and a scheme that is in PROXY_SCHEMES."""
    try:
        parts = urlsplit(url)
        return parts.scheme in PROXY_SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _check_proxy_setting(url: str) -> str:
    """Return the `proxy` setting without surrounding spaces, or raise ValueError if it is bad."""
    url = url.strip()
    # The pattern matches printable ASCII with no spaces.
    if not is_proxy_url(url) or not re.fullmatch(r"[!-~]+", url):
        raise ValueError(
            "must be an http, https, socks5 or socks5h address, such as http://127.0.0.1:3128."
        )
    if urlsplit(url).password:
        raise ValueError(
            "must not contain a password. "
            "Put the whole address in the variable HTTPS_PROXY or HTTP_PROXY instead."
        )
    return url


_ProxyUrl = Annotated[str, AfterValidator(_check_proxy_setting)]
# Neither pattern allows a line break, which would let a setting add lines to an HTTP request.
_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]*$")]


class AccessSettings(Spec):
    """What goes with each request to a server, and how it travels. None of it is stored."""

    api_key_env: Variable | None = None
    api_key_header: _HeaderName = "Authorization"
    """With `api: anthropic` or `api: gemini`, the default is that protocol's own header."""
    headers: dict[_HeaderName, _HeaderValue] = Field(default_factory=dict)
    headers_env: dict[_HeaderName, Variable] = Field(default_factory=dict)
    """Each header here takes its value from an environment variable."""
    query: dict[str, str] = Field(default_factory=dict)
    query_env: dict[str, Variable] = Field(default_factory=dict)
    """Each query parameter here takes its value from an environment variable."""
    proxy: _ProxyUrl | None = None
    ca_file: str | None = None
    """This is the path of a file of certificate authorities to trust."""

    @property
    def key_variable(self) -> str | None:
        """Return the variable that must hold the key, or None if the server needs none."""
        return self.api_key_env

    @property
    def variables(self) -> list[str]:
        """Return the names of the variables that hold the key, headers and query parameters."""
        names = [self.key_variable, *self.headers_env.values(), *self.query_env.values()]
        return [name for name in names if name]
