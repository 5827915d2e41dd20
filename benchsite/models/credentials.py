"""Reads an endpoint's key, headers and query parameters from its settings and the environment."""

import os
from dataclasses import dataclass, field

from benchsite import __version__
from benchsite.config.models import ConnectionSettings


@dataclass(frozen=True)
class Credentials:
    """What goes with every request to an endpoint. None of it appears in this object's repr."""

    headers: dict[str, str] = field(repr=False)
    query: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    """These values came from the environment, and must be kept out of all that is stored."""


def read_credentials(settings: ConnectionSettings) -> Credentials:
    """Return the endpoint's credentials. Every variable that the settings name must be set."""
    values = {variable: os.environ[variable].strip() for variable in settings.variables}

    headers = {"User-Agent": f"benchsite/{__version__}", **settings.headers}
    for header, variable in settings.headers_env.items():
        headers[header] = values[variable]
    key = values[settings.api_key_env] if settings.api_key_env else ""
    if key:
        is_bearer_token = settings.api_key_header.lower() == "authorization"
        headers[settings.api_key_header] = f"Bearer {key}" if is_bearer_token else key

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
