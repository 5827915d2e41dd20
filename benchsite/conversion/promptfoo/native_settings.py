"""Converting the settings of a provider that promptfoo asks in a protocol other than chat."""

from collections.abc import Callable
from typing import Any

from benchsite.conversion.promptfoo.source import Node
from benchsite.hosts import Api
from benchsite.models.providers import NATIVE_PROVIDERS
from benchsite.models.providers.base import Untranslatable
from benchsite.models.providers.vocabulary import Body

ReadValue = Callable[[Node], Any]

# These keys of a provider's `config` become `params` of the same name.
_OWN_PARAMS_BY_API: dict[Api, tuple[str, ...]] = {
    "chat": (),
    "responses": ("reasoning", "truncation", "parallel_tool_calls", "include", "max_tool_calls"),
    "anthropic": ("thinking", "cache_control"),
    "gemini": (
        "thinkingConfig",
        "safetySettings",
        "toolConfig",
        "mediaResolution",
        "responseMimeType",
        "responseJsonSchema",
    ),
}
# Anthropic's protocol has these inside `output_config`, under the name beside each.
_OUTPUT_FIELD_BY_KEY = {"effort": "effort", "output_format": "format"}

# promptfoo's own limit for a Claude model that thinks, and the room that it leaves for the answer.
_MAX_TOKENS_WHEN_THINKING = 2048
_TOKENS_BEYOND_THINKING = 1024


def own_keys(api: Api) -> tuple[str, ...]:
    """Return the keys of a provider's `config` that are converted only for this protocol."""
    output_keys = tuple(_OUTPUT_FIELD_BY_KEY) if api == "anthropic" else ()
    return _OWN_PARAMS_BY_API[api] + output_keys + own_body_keys(api)


def own_body_keys(api: Api) -> tuple[str, ...]:
    """Return the keys of a provider's `config` that go into `extra_body` only for this protocol."""
    return ("instructions",) if api == "responses" else ()


def native_params(
    api: Api, common_params: dict[str, Any], config: dict[str, Node], read_value: ReadValue
) -> dict[str, Any]:
    """Return the sampling settings with the protocol's own, and without any that it lacks."""
    params = dict(common_params)
    stated = {key: node for key, node in config.items() if node.is_set}
    for key in ("tools", "tool_choice", *_OWN_PARAMS_BY_API[api]):
        if key in stated:
            params[key] = read_value(stated[key])
    if api == "anthropic":
        _follow_promptfoo_on_claude(params, stated, read_value)

    vocabulary = NATIVE_PROVIDERS[api].vocabulary
    for name in list(params):
        try:
            vocabulary.add_params(Body(), {name: params[name]})
        except Untranslatable as problem:
            del params[name]
            node = config.get(name) or next(iter(config.values()))
            reason = f"It cannot be sent, since {problem}."
            node.source.notes.leave_out(f"provider key `{name}`", node.where, reason)
    return params


def _follow_promptfoo_on_claude(
    params: dict[str, Any], stated: dict[str, Node], read_value: ReadValue
) -> None:
    """Change the settings as promptfoo does, so that Anthropic accepts them together."""
    for key, field_name in _OUTPUT_FIELD_BY_KEY.items():
        if key in stated:
            params.setdefault("output_config", {})[field_name] = read_value(stated[key])

    thinking = params.get("thinking")
    thinks = isinstance(thinking, dict) and thinking.get("type") != "disabled"
    if (thinks or "top_p" in params) and "temperature" not in stated:
        params.pop("temperature", None)
    if not isinstance(thinking, dict) or not thinks:
        return

    node = stated["thinking"]
    reason = "Checks see only the answer. promptfoo puts the thinking in front of it by default."
    node.source.notes.change("`thinking`", node.where, reason)
    if "max_tokens" not in stated:
        params["max_tokens"] = _MAX_TOKENS_WHEN_THINKING
    budget = thinking.get("budget_tokens")
    limit = params["max_tokens"]
    if isinstance(budget, int) and isinstance(limit, int) and limit <= budget:
        params["max_tokens"] = budget + _TOKENS_BEYOND_THINKING
