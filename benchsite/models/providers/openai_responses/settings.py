"""Translates sampling settings and tools into the fields of the Responses protocol."""

from typing import Any

from benchsite.models.providers.chat_form import NO_PARAMETERS, format_type, function_of
from benchsite.models.providers.loose_json import object_in
from benchsite.models.providers.vocabulary import Vocabulary, same_names


def _translate_tools(tools: Any) -> dict[str, Any] | None:
    """Translate function tools. Any other, such as OpenAI's web search, is left as it is."""
    if not isinstance(tools, list):
        return None
    translated = []
    for tool in tools:
        if function_of(tool):
            # Unlike chat completions, this protocol tries strict mode unless it is told not to.
            defaults = {"type": "function", "parameters": NO_PARAMETERS, "strict": False}
            tool = defaults | function_of(tool)
        translated.append(tool)
    return {"tools": translated}


def _translate_tool_choice(choice: Any) -> dict[str, Any]:
    if function_of(choice):
        return {"tool_choice": {"type": "function", "name": function_of(choice).get("name")}}
    return {"tool_choice": choice}


def _translate_response_format(response_format: Any) -> dict[str, Any] | None:
    match format_type(response_format):
        case "text" | "json_object":
            return {"text.format": response_format}
        case "json_schema":
            details = object_in(response_format, "json_schema")
            return {"text.format": {"type": "json_schema", "name": "response", **details}}
        case _:
            return None


def _translate_logprobs(are_wanted: Any) -> dict[str, Any]:
    return {"include": ["message.output_text.logprobs"]} if are_wanted else {}


VOCABULARY = Vocabulary(
    api="responses",
    translators={
        "tools": _translate_tools,
        "tool_choice": _translate_tool_choice,
        "response_format": _translate_response_format,
        "logprobs": _translate_logprobs,
    },
    paths={
        "max_tokens": "max_output_tokens",
        "max_completion_tokens": "max_output_tokens",
        "reasoning_effort": "reasoning.effort",
        "verbosity": "text.verbosity",
        **same_names("temperature", "top_p", "top_logprobs", "parallel_tool_calls", "user"),
        **same_names("max_output_tokens", "max_tool_calls", "reasoning", "text", "truncation"),
        **same_names("store", "include", "metadata", "service_tier", "safety_identifier"),
        **same_names("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
    },
)
