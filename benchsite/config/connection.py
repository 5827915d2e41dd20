"""The settings that say where a model's server is, and which protocol it speaks."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from benchsite.config.access import AccessSettings
from benchsite.config.fields import Url
from benchsite.files.schema import Name, null_to_none
from benchsite.hosts import DEFAULT_API, DEFAULT_HOST_BY_API, Api

VERSION_WITHOUT_PROTOCOL = '"anthropic_version" needs `api: anthropic`. Add that, or remove it.'

# Later versions refuse `temperature`, `top_p` and `top_k`, which most suites set. This is part of
# the fingerprints, so a change to it would make results stale.
_DEFAULT_ANTHROPIC_VERSION = "2023-06-01"

_KEY_HEADER_BY_API = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}


def _check_anthropic_version(version: str) -> str:
    """Return `version`. Raise `ValueError` unless it has the form of Anthropic's versions."""
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", version):
        raise ValueError(f"must be a date, such as {_DEFAULT_ANTHROPIC_VERSION}.")
    return version


AnthropicVersion = Annotated[str, AfterValidator(_check_anthropic_version)]


class ConnectionSettings(AccessSettings):
    """How to reach a model's server. The address and the key are never stored with results."""

    api: Api = DEFAULT_API
    """This is the protocol that the server speaks."""
    base_url: Url
    """This ends in the version, such as `/v1`. For `anthropic` and `gemini`, it has a default."""
    model: Name | None = None
    """This is the id that is sent to the server. The default is the model's name."""
    anthropic_version: AnthropicVersion | None = None
    """With `api: anthropic`, this is the version of the protocol. The default is 2023-06-01."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_default_address(cls, data: Any) -> Any:
        """Give the vendor's own address to a model that has the vendor's `api` and no address."""
        if not isinstance(data, dict) or null_to_none(data.get("base_url")) is not None:
            return data
        host = DEFAULT_HOST_BY_API.get(str(data.get("api")))
        return data | {"base_url": host.base_url} if host else data

    @model_validator(mode="after")
    def _check_version_has_its_protocol(self) -> Self:
        """Raise ValueError for an `anthropic_version` that would never be sent."""
        if self.anthropic_version and self.api != "anthropic":
            raise ValueError(VERSION_WITHOUT_PROTOCOL)
        return self

    @property
    def api_version(self) -> str | None:
        """Return the version of Anthropic's protocol to send, or None for another protocol."""
        if self.api != "anthropic":
            return None
        for name, value in self.headers.items():
            if name.lower() == "anthropic-version":
                return value
        return self.anthropic_version or _DEFAULT_ANTHROPIC_VERSION

    @property
    def key_header(self) -> str:
        """Return the header that carries the key: the user's choice, or else the protocol's."""
        if "api_key_header" in self.model_fields_set:
            return self.api_key_header
        return _KEY_HEADER_BY_API.get(self.api, self.api_key_header)

    @property
    def default_key_variable(self) -> str | None:
        """Return the protocol's usual variable for the key, unless the user has named another."""
        host = DEFAULT_HOST_BY_API.get(self.api)
        if host is None or "api_key_env" in self.model_fields_set:
            return None
        headers = {name.lower() for name in self.headers_env}
        if headers & {self.key_header.lower(), "authorization"} or "key" in self.query_env:
            return None
        return host.key_variable

    @property
    def key_variable(self) -> str | None:
        """Return the variable that must hold the key, or None if the server needs none.

        A vendor's key is never sent to another company's server that speaks the same protocol.
        """
        host = DEFAULT_HOST_BY_API.get(self.api)
        if host and urlsplit(self.base_url).hostname == urlsplit(host.base_url).hostname:
            return self.api_key_env or self.default_key_variable
        return self.api_key_env
