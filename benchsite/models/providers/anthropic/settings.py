"""Translates sampling settings and tools into the fields of Anthropic's protocol."""

from typing import Any

from benchsite.models.providers.chat_form import NO_PARAMETERS, format_type, function_of, schema_of
from benchsite.models.providers.vocabulary import Vocabulary, list_at, only_if, same_names

_CHOICE_TYPE_BY_WORD = {"auto": "auto", "none": "none", "required": "any"}


def _translate_tools(tools: Any) -> dict[str, Any] | None:
    """Translate function tools. Any other, such as Anthropic's web search, is left as it is."""
    if not isinstance(tools, list):
        return None
    translated = []
    for tool in tools:
        function = dict(function_of(tool))
        if function:
            parameters = function.pop("parameters", None) or NO_PARAMETERS
            tool = function | {"input_schema": {"type": "object", **parameters}}
        translated.append(tool)
    return {"tools": translated}


def _translate_tool_choice(choice: Any) -> dict[str, Any] | None:
    if function_of(choice):
        return {"tool_choice": {"type": "tool", "name": function_of(choice).get("name")}}
    if isinstance(choice, dict):
        return {"tool_choice": choice}
    if isinstance(choice, str) and choice in _CHOICE_TYPE_BY_WORD:
        return {"tool_choice": {"type": _CHOICE_TYPE_BY_WORD[choice]}}
    return None


def _translate_parallel_tool_calls(are_allowed: Any) -> dict[str, Any]:
    return {} if are_allowed else {"tool_choice.disable_parallel_tool_use": True}


def _translate_response_format(response_format: Any) -> dict[str, Any] | None:
    """Translate a format. The protocol has no JSON mode without a schema."""
    match format_type(response_format):
        case "text":
            return {}
        case "json_schema":
            schema = schema_of(response_format)
            return {"output_config.format": {"type": "json_schema", "schema": schema}}
        case _:
            return None


def _translate_reasoning_effort(effort: Any) -> dict[str, Any]:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    return {"output_config.effort": effort}  # The provider also turns thinking on.


VOCABULARY = Vocabulary(
    api="anthropic",
    translators={
        "tools": _translate_tools,
        "tool_choice": _translate_tool_choice,
        "parallel_tool_calls": _translate_parallel_tool_calls,
        "response_format": _translate_response_format,
        "reasoning_effort": _translate_reasoning_effort,
        "stop": list_at("stop_sequences"),
        "logprobs": only_if(False),
    },
    paths={
        "max_completion_tokens": "max_tokens",
        "user": "metadata.user_id",
        **same_names("max_tokens", "temperature", "top_p", "top_k", "stop_sequences"),
        **same_names("thinking", "output_config", "cache_control", "metadata", "service_tier"),
    },
)
