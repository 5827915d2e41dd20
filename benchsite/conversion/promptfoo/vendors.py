"""The table of promptfoo's providers that benchsite can reach, and the address of each.

Every one is reached through its OpenAI-compatible chat route.
"""

import re
from dataclasses import dataclass, field
from typing import Any

DEFAULT_GRADERS = {
    "judge": "openai:chat:gpt-6-sol",
    "embedder": "openai:embedding:text-embedding-3-large",
}

CHAT_ROUTES = ("chat", "messages", "embedding", "embeddings")
"""One of these may stand between the vendor and the model, as in `openai:chat:gpt-4o`."""
TEXT_ROUTES = ("responses", "completion")
"""These routes give text as well, so the chat route can take their place."""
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
    has_own_protocol: bool = False
    """This is true if promptfoo does not use the OpenAI-compatible route."""
    default_params: dict[str, Any] = field(default_factory=_OPENAI_DEFAULTS.copy)
    """promptfoo sends these unless the provider's `config` has others."""


_GOOGLE = Vendor(
    "https://generativelanguage.googleapis.com/v1beta/openai",
    "GOOGLE_API_KEY",
    ("GOOGLE_API_HOST", "GOOGLE_API_BASE_URL"),
    route="/v1beta/openai",
    has_own_protocol=True,
    default_params={},
)
_AZURE = Vendor(
    None,
    "AZURE_API_KEY",
    ("AZURE_API_HOST", "AZURE_OPENAI_API_HOST", "AZURE_API_BASE_URL", "AZURE_OPENAI_API_BASE_URL"),
    route="/openai/v1",
)

VENDORS = {
    "openai": Vendor(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        ("OPENAI_API_HOST", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL"),
    ),
    "anthropic": Vendor(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        ("ANTHROPIC_BASE_URL",),
        route="/v1",
        has_own_protocol=True,
    ),
    "google": _GOOGLE,
    "azure": _AZURE,
    "azureopenai": _AZURE,
    "ollama": Vendor(
        "http://localhost:11434/v1",
        None,
        ("OLLAMA_BASE_URL",),
        route="/v1",
        has_own_protocol=True,
        default_params={},
    ),
    "cerebras": Vendor("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "deepseek": Vendor(
        "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", default_params={"temperature": 0}
    ),
    "fireworks": Vendor("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "groq": Vendor("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "mistral": Vendor(
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        ("MISTRAL_API_HOST", "MISTRAL_API_BASE_URL"),
        default_params={"top_p": 1, "max_tokens": 1024},
    ),
    "openrouter": Vendor("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "perplexity": Vendor("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "togetherai": Vendor("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": Vendor("https://api.x.ai/v1", "XAI_API_KEY"),
}
