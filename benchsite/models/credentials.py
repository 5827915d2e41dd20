"""Reads an endpoint's key, headers and query parameters from its settings and the environment."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from benchsite import __version__
from benchsite.config.connection import ConnectionSettings
from benchsite.models.transport.route import is_loopback


@dataclass(frozen=True)
class Credentials:
    """What goes with every request to an endpoint. None of it appears in this object's repr."""

    headers: dict[str, str] = field(repr=False)
    query: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    """These values came from the environment, and must be kept out of all that is stored."""


def key_variable_in_use(settings: ConnectionSettings) -> str | None:
    """Return the variable whose key is sent to a server, or None if no key is sent.

    A server on this machine may be a gateway that needs the vendor's key, or a model that needs
    none. So it gets the key in the protocol's usual variable if there is one.
    """
    if settings.key_variable:
        return settings.key_variable
    variable = settings.default_key_variable
    if variable is None or not is_loopback(urlsplit(settings.base_url).hostname or ""):
        return None
    return variable if os.environ.get(variable, "").strip() else None


def read_credentials(settings: ConnectionSettings) -> Credentials:
    """Return the endpoint's credentials. Every variable that the settings name must be set."""
    key_variable = key_variable_in_use(settings)
    variables = [*settings.variables, key_variable]
    values = {variable: os.environ[variable].strip() for variable in variables if variable}

    headers = {"User-Agent": f"benchsite/{__version__}", **settings.headers}
    if settings.api_version:
        headers["anthropic-version"] = settings.api_version
    for header, variable in settings.headers_env.items():
        headers[header] = values[variable]
    if key_variable:
        key = values[key_variable]
        is_bearer_token = settings.key_header.lower() == "authorization"
        headers[settings.key_header] = f"Bearer {key}" if is_bearer_token else key

    query = dict(settings.query)
    public_variables = set()
    for parameter, variable in settings.query_env.items():
        query[parameter] = values[variable]
        # An API version is no secret. It is often a date, which could also be a right answer.
        if "version" in parameter:
            public_variables.add(variable)

    secrets = []
    for variable, value in values.items():
        if variable not in public_variables:
            secrets.append(value.removeprefix("Bearer "))
    return Credentials(headers, query, secrets)
