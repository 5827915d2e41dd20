"""Says where a model's requests go, in forms that can be hashed and compared."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchsite.config import ToolServerSettings
from benchsite.config.models import AnyModel, FunctionSettings, HttpSettings, ProgramSettings
from benchsite.models.transport.route import is_loopback
from benchsite.records.fingerprint import fingerprint

_THIS_MACHINE = "localhost"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_STORED_HASH_CHARS = 12


def address_digest(settings: AnyModel) -> str:
    """Return a hash of where a model's requests go.

    It covers the headers and the query that are written in the settings, because they can choose a
    deployment. It leaves out keys, and a port on this machine, which may change from day to day.
    """
    parts: list[Any] = []
    for connection in settings.connections:
        parts.append([portable_url(connection.base_url), connection.query, connection.headers])
    if isinstance(settings, ProgramSettings):
        parts.append([settings.reply, _portable_folder(settings.folder)])
    if isinstance(settings, FunctionSettings):
        parts.append(settings.python)
    if isinstance(settings, HttpSettings):
        parts.append(_portable_folder(settings.folder))
    return fingerprint([settings.origin, parts])


def _portable_folder(folder: str) -> str | None:
    """Return a relative folder, or None for an absolute one, which differs from clone to clone."""
    return None if Path(folder).is_absolute() else folder


def stored_address(models: Iterable[AnyModel]) -> str | None:
    """Return the hash that a run stores of where these models are, or None if there are none."""
    return _stored_hash([address_digest(settings) for settings in models])


def stored_tool_server_address(servers: Iterable[ToolServerSettings]) -> str | None:
    """Return the hash that a run stores of where these MCP servers are, or None for no server."""
    return _stored_hash([fingerprint(tool_server_address(server)) for server in servers])


def _stored_hash(digests: list[str]) -> str | None:
    """Return one short hash of several, whatever their order, or None if there are none."""
    if not digests:
        return None
    return fingerprint(sorted(digests))[:_STORED_HASH_CHARS]


def tool_server_address(server: ToolServerSettings) -> Any:
    """Return the URL or the command of an MCP server."""
    return portable_url(server.url) if server.url else server.command


def portable_url(url: str) -> str:
    """Return one spelling of a URL, without a user's name and without a port on this machine."""
    parts = urlsplit(url)
    host, port = host_and_port_of(url)
    server = host if host == _THIS_MACHINE else f"{host}:{port}"
    return f"{server}{parts.path.rstrip('/')}?{parts.query}"


def is_on_this_machine(settings: AnyModel) -> bool:
    """Return whether any of a model's servers is on this machine, so that its port is ignored."""
    for connection in settings.connections:
        host, _port = host_and_port_of(connection.base_url)
        if host == _THIS_MACHINE:
            return True
    return False


def plain_http_servers(settings: AnyModel) -> set[tuple[str, int]]:
    """Return the host and the port of each of a model's servers that is reached without TLS."""
    found = set()
    for connection in settings.connections:
        if urlsplit(connection.base_url).scheme == "http":
            found.add(host_and_port_of(connection.base_url))
    return found


def host_and_port_of(url: str) -> tuple[str, int]:
    """Return a URL's host and port. Every name for this machine becomes the same one."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_loopback(host) or host == "0.0.0.0":
        host = _THIS_MACHINE
    return host, parts.port or _DEFAULT_PORTS[parts.scheme]
