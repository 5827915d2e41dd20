"""The settings of an external model that has no address, such as one with imported results.

An *external* model is one that others run, and whose results they submit to the project.
"""

from typing import Any

from benchsite.config.connection import ConnectionSettings
from benchsite.config.models import AnyModel, EndpointSettings, settings_class_for
from benchsite.files.schema import null_to_none
from benchsite.hosts import DEFAULT_HOST_BY_API

NO_ADDRESS = "it is external, and has no address. Give it a `base_url`, or pass --base-url URL."

_WORDS_FOR_FALSE = ("false", "no", "off", "f", "n", "0")


class UnreachableSettings(EndpointSettings):
    """An external model that has no address. `--base-url` turns it into an ordinary endpoint."""

    base_url: str = ""

    @property
    def connections(self) -> list[ConnectionSettings]:
        """Return nothing, since there is no server to reach."""
        return []

    @property
    def as_endpoints(self) -> list[EndpointSettings]:
        """Return nothing, since there is no server to reach."""
        return []


def validating_class_for(data: Any) -> type[AnyModel]:
    """Return the class for one model's raw settings. An external model needs no address."""
    settings_class = settings_class_for(data)
    if settings_class is not EndpointSettings or not isinstance(data, dict):
        return settings_class
    has_default_address = str(data.get("api")) in DEFAULT_HOST_BY_API
    if has_default_address or null_to_none(data.get("base_url")) is not None:
        return settings_class
    external = null_to_none(data.get("external"))
    if external is None or str(external).lower() in _WORDS_FOR_FALSE:
        return settings_class
    return UnreachableSettings
