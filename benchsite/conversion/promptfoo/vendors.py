"""The table of promptfoo's providers that benchsite can reach, and the address of each."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from benchsite.hosts import GEMINI_CHAT_HOST, HOSTS, Api

DEFAULT_GRADERS = {
    "judge": "openai:chat:gpt-6-sol",
    "embedder": "openai:embedding:text-embedding-3-large",
}

EMBEDDING_ROUTES = ("embedding", "embeddings")
ROUTES = ("chat", "messages", "responses", "completion", *EMBEDDING_ROUTES)
"""One of these may stand between the vendor and the model, as in `openai:chat:gpt-4o`."""
OTHER_ROUTES = re.compile(
    r"agents?|assistant|audio|chatkit|claude-\w+-sdk|claude-code|codex.*|foundry-agent|image|live"
    r"|moderation|realtime|speech|transcription|tts|video|voice"
)

REASONING_MODEL = re.compile(r"(.*/|ft:)?(o[134]|gpt-[5-9])(?!\d).*")
"""promptfoo sends such a model neither `temperature` nor `max_tokens`."""
RESPONSES_MODEL = re.compile(r"gpt-(5\.[6-9]|[6-9](\.\d+)?)(-.*)?")
"""promptfoo asks such a model through the Responses API, unless its id names another route."""
FIXED_TEMPERATURE_MODEL = re.compile(r"(.*/)?claude-[a-z]+-(4[-.][7-9]|[5-9])(?!\d).*")
"""Such a model refuses any `temperature` but its own, so promptfoo's default is not sent."""

_OPENAI_DEFAULTS = {"temperature": 0, "max_tokens": 1024}


@dataclass(frozen=True)
class Vendor:
    """How to reach the models of the providers whose ids start with one word."""

    base_url: str | None
    """This is None if each customer has an address of their own."""
    key_variable: str | None
    address_variables: tuple[str, ...] = ()
    """promptfoo takes the address from the first of these environment variables that is set."""
    route: str = ""
    """This follows an address that the user gives, since promptfoo adds it itself."""
    api: Api = "chat"
    has_unknown_protocol: bool = False
    """This is true if promptfoo uses a protocol that benchsite does not speak."""
    default_params: dict[str, Any] = field(default_factory=_OPENAI_DEFAULTS.copy)
    """promptfoo sends these unless the provider's `config` has others."""


def _hosted_at(host_name: str, *address_variables: str, **other_fields: Any) -> Vendor:
    """Return a vendor whose address, key and protocol are those that `init --provider` knows."""
    host = HOSTS[host_name]
    return Vendor(host.base_url, host.key_variable, address_variables, api=host.api, **other_fields)


_GOOGLE = replace(
    _hosted_at(
        "gemini", "GOOGLE_API_HOST", "GOOGLE_API_BASE_URL", route="/v1beta", default_params={}
    ),
    key_variable="GOOGLE_API_KEY",
)
GOOGLE_EMBEDDINGS = replace(
    _GOOGLE, base_url=GEMINI_CHAT_HOST.base_url, route="/v1beta/openai", api="chat"
)
"""Embeddings are asked for on Google's OpenAI-compatible route."""
_AZURE = Vendor(
    None,
    "AZURE_API_KEY",
    ("AZURE_API_HOST", "AZURE_OPENAI_API_HOST", "AZURE_API_BASE_URL", "AZURE_OPENAI_API_BASE_URL"),
    route="/openai/v1",
)

VENDORS = {
    "openai": _hosted_at("openai", "OPENAI_API_HOST", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL"),
    "anthropic": _hosted_at("anthropic", "ANTHROPIC_BASE_URL", route="/v1"),
    "google": _GOOGLE,
    "azure": _AZURE,
    "azureopenai": _AZURE,
    "ollama": Vendor(
        "http://localhost:11434/v1",
        None,
        ("OLLAMA_BASE_URL",),
        route="/v1",
        has_unknown_protocol=True,
        default_params={},
    ),
    "cerebras": _hosted_at("cerebras"),
    "deepseek": _hosted_at("deepseek", default_params={"temperature": 0}),
    "fireworks": _hosted_at("fireworks"),
    "groq": _hosted_at("groq"),
    "mistral": _hosted_at(
        "mistral",
        "MISTRAL_API_HOST",
        "MISTRAL_API_BASE_URL",
        default_params={"top_p": 1, "max_tokens": 1024},
    ),
    "openrouter": _hosted_at("openrouter"),
    "perplexity": _hosted_at("perplexity"),
    "togetherai": _hosted_at("together"),
    "xai": _hosted_at("xai"),
}
