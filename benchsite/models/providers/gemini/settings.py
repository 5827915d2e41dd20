"""Translates sampling settings and tools into the fields of Gemini's protocol."""

from typing import Any

from benchsite.models.providers.chat_form import format_type, function_of, schema_of
from benchsite.models.providers.vocabulary import (
    Vocabulary,
    lacking_setting,
    list_at,
    only_if,
    same_names,
)

_MODE_BY_TOOL_CHOICE = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
_JSON_OUTPUT = {"generationConfig.responseMimeType": "application/json"}

# These settings of chat completions go into `generationConfig`, under the name beside each.
_GENERATION_FIELD_BY_SETTING = {
    "temperature": "temperature",
    "seed": "seed",
    "top_p": "topP",
    "top_k": "topK",
    "max_tokens": "maxOutputTokens",
    "max_completion_tokens": "maxOutputTokens",
    "presence_penalty": "presencePenalty",
    "frequency_penalty": "frequencyPenalty",
    "logprobs": "responseLogprobs",
    "top_logprobs": "logprobs",
}
_OWN_GENERATION_FIELDS = (
    "topP",
    "topK",
    "maxOutputTokens",
    "stopSequences",
    "thinkingConfig",
    "mediaResolution",
    "responseMimeType",
    "responseSchema",
    "responseJsonSchema",
)


def _translate_tools(tools: Any) -> dict[str, Any] | None:
    """Translate function tools. Any other, such as Google's search, is left as it is."""
    if not isinstance(tools, list):
        return None
    declarations = []
    other_tools = []
    for tool in tools:
        function = dict(function_of(tool))
        if not function:
            other_tools.append(tool)
            continue
        if function.pop("strict", None):
            raise lacking_setting("gemini", "strict")
        parameters = function.pop("parameters", None)
        if parameters:
            function["parametersJsonSchema"] = parameters
        declarations.append(function)
    function_tools = [{"functionDeclarations": declarations}] if declarations else []
    return {"tools": function_tools + other_tools}


def _translate_tool_choice(choice: Any) -> dict[str, Any] | None:
    config: dict[str, Any]
    if function_of(choice):
        config = {"mode": "ANY", "allowedFunctionNames": [function_of(choice).get("name")]}
    elif isinstance(choice, str) and choice in _MODE_BY_TOOL_CHOICE:
        config = {"mode": _MODE_BY_TOOL_CHOICE[choice]}
    else:
        return None
    return {"toolConfig.functionCallingConfig": config}


def _translate_response_format(response_format: Any) -> dict[str, Any] | None:
    match format_type(response_format):
        case "text":
            return {}
        case "json_object":
            return _JSON_OUTPUT
        case "json_schema":
            schema = schema_of(response_format)
            return _JSON_OUTPUT | {"generationConfig.responseJsonSchema": schema}
        case _:
            return None


def _translate_reasoning_effort(effort: Any) -> dict[str, Any]:
    if effort == "none":
        return {"generationConfig.thinkingConfig.thinkingBudget": 0}
    return {"generationConfig.thinkingConfig.thinkingLevel": str(effort).upper()}


VOCABULARY = Vocabulary(
    api="gemini",
    translators={
        "tools": _translate_tools,
        "tool_choice": _translate_tool_choice,
        "parallel_tool_calls": only_if(True),
        "response_format": _translate_response_format,
        "reasoning_effort": _translate_reasoning_effort,
        "stop": list_at("generationConfig.stopSequences"),
    },
    paths={
        **{name: f"generationConfig.{own}" for name, own in _GENERATION_FIELD_BY_SETTING.items()},
        **same_names(*_OWN_GENERATION_FIELDS, under="generationConfig"),
        **same_names("generationConfig", "safetySettings", "toolConfig", "cachedContent"),
    },
)
