"""The judges and the embedders that the converted checks need."""

from typing import Any

from benchsite.conversion.names import unused_name
from benchsite.conversion.promptfoo.endpoints import endpoint_settings
from benchsite.conversion.promptfoo.providers import read_provider
from benchsite.conversion.promptfoo.source import Node
from benchsite.conversion.promptfoo.vendors import DEFAULT_GRADERS

_PROVIDER_KEY_BY_ROLE = {"judge": "text", "embedder": "embedding"}


class Graders:
    """This gives each grading provider a name, under which it becomes a model."""

    def __init__(self) -> None:
        self.models: dict[str, dict[str, Any]] = {}

    def name_of(self, role: str, node: Node) -> str:
        """Return the name of the "judge" or the "embedder". `node` is its provider, or is unset."""
        if isinstance(node.raw, dict) and node.raw.keys() & _PROVIDER_KEY_BY_ROLE.values():
            node = node[_PROVIDER_KEY_BY_ROLE[role]]
        provider = read_provider(node.loaded()) if node.is_set else None
        # One provider may be named for all the assertions, though it suits only some of them.
        if provider is None or ("embedding" in provider.id) != (role == "embedder"):
            provider = read_provider(node.holding(DEFAULT_GRADERS[role]))
            reason = f"None is named, so it is promptfoo's default for OpenAI, {provider.id}."
            node.source.notes.change(role, node.source.config_where, reason)

        settings = {"role": role} | endpoint_settings(provider, provider.config)
        if role == "embedder":
            settings.pop("params", None)
        for name, known_settings in self.models.items():
            if known_settings == settings:
                return name
        name = unused_name(role, self.models)
        self.models[name] = settings
        return name
