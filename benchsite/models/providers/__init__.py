"""The wire protocols that model servers speak. A *provider* is the code for one of them.

To add a protocol, implement `base.Provider` in a new module and add it to PROVIDERS.
"""

from collections.abc import Callable

from benchsite.config.models import EndpointSettings
from benchsite.models.providers.base import Provider
from benchsite.models.providers.openai_chat.provider import OpenAIChat

PROVIDERS: dict[str, Callable[[str, EndpointSettings], Provider]] = {"chat": OpenAIChat}
"""Each protocol's name maps to a function that takes the model's id and its settings."""

DEFAULT_PROTOCOL = "chat"
