"""The protocols that benchsite speaks, and the addresses and keys of well-known hosts of models.

`--help` lists these, so this module imports nothing that is slow to load.
"""

from dataclasses import dataclass, replace
from typing import Literal

Api = Literal["chat", "responses", "anthropic", "gemini"]
"""These are the protocols in which benchsite can ask a server for a model's reply."""

DEFAULT_API: Api = "chat"
"""A model that names no protocol speaks this one, and its stored runs name none either."""

OPENAI_APIS = ("chat", "responses")
"""A server with one of these may also have OpenAI's routes for embeddings, images and audio."""


@dataclass(frozen=True)
class Host:
    """This says how to reach the models of one service, or of one program that serves them."""

    base_url: str
    key_variable: str | None = None
    api: Api = DEFAULT_API
    key_header: str | None = None
    """This is set if the key does not go in the header that is usual for the protocol."""


AZURE_PLACEHOLDER = "YOUR_RESOURCE"
"""Each customer of Azure has an address of their own, and has to put its name in place of this."""
_AZURE_ROUTE = "/openai/v1"

HOSTS = {
    "openai": Host("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Host("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic"),
    "gemini": Host("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY", "gemini"),
    "azure": Host(
        f"https://{AZURE_PLACEHOLDER}.openai.azure.com{_AZURE_ROUTE}",
        "AZURE_OPENAI_API_KEY",
        key_header="api-key",
    ),
    "cerebras": Host("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "deepseek": Host("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "fireworks": Host("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "groq": Host("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "mistral": Host("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "openrouter": Host("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "perplexity": Host("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "together": Host("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": Host("https://api.x.ai/v1", "XAI_API_KEY"),
    "llama.cpp": Host("http://127.0.0.1:8080/v1"),
    "lmstudio": Host("http://127.0.0.1:1234/v1"),
    "ollama": Host("http://127.0.0.1:11434/v1"),
    "sglang": Host("http://127.0.0.1:30000/v1"),
    "vllm": Host("http://127.0.0.1:8000/v1"),
}

DEFAULT_HOST_BY_API = {"anthropic": HOSTS["anthropic"], "gemini": HOSTS["gemini"]}
"""A model that speaks one of these protocols needs no `base_url` and no `api_key_env`."""

GEMINI_CHAT_HOST = Host(f"{HOSTS['gemini'].base_url}/openai", HOSTS["gemini"].key_variable)
"""This is Google's OpenAI-compatible API."""

DEFAULT_HOST = HOSTS["llama.cpp"]


def choose_host(
    provider: str | None, *, base_url: str | None, api: Api | None, key_variable: str | None
) -> Host:
    """Return the host that `init` writes: the one named `provider`, changed by the other flags."""
    host = DEFAULT_HOST
    if provider:
        host = HOSTS[provider]
    elif base_url is None:
        host = DEFAULT_HOST_BY_API.get(api or "", host)

    if provider == "gemini" and api == "chat":
        host = GEMINI_CHAT_HOST
    if base_url is not None:
        # Azure's portal shows a resource's address without the route.
        if provider == "azure" and _has_no_path(base_url):
            base_url = base_url.rstrip("/") + _AZURE_ROUTE
        host = replace(host, base_url=base_url)
    if key_variable is not None:
        host = replace(host, key_variable=key_variable)
    return replace(host, api=api or host.api)


def _has_no_path(url: str) -> bool:
    """Return whether an address ends with its host. It has not been validated yet."""
    _scheme, separator, host_and_path = url.rstrip("/").partition("://")
    return bool(separator) and "/" not in host_and_path
