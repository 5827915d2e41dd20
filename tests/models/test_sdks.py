"""Each vendor's own SDK and benchsite hold the same conversation with one mock.

The conversation has a system prompt, an image, a schema, and a tool loop with signed reasoning and
two calls at once. Both clients must send equivalent requests, and read the same replies.
"""

import base64
import json
from dataclasses import dataclass

import pytest

from benchsite.models.base import ChatRequest
from benchsite.records.outcome import Turn
from benchsite.tasks.agent import turn_to_message
from tests.support.needs import package
from tests.support.protocols import APIS, Reply, in_turn

pytestmark = pytest.mark.slow

KEY = "key-for-the-mock"
SYSTEM = "Be brief."
QUESTION = "Where is it warmer?"
IMAGE = b"not really a PNG"
IMAGE_BASE64 = base64.b64encode(IMAGE).decode()
IMAGE_URL = f"data:image/png;base64,{IMAGE_BASE64}"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
FUNCTION = {"name": "weather", "description": "Gives the weather.", "parameters": SCHEMA}
RESULTS = ["Snow", "Sun"]

REPLIES = (
    Reply(
        "I will look.",
        "Two cities, so two calls.",
        [("weather", {"city": "Tromsø"}), ("weather", {"city": "Lima"})],
    ),
    Reply('{"city": "Lima ☀"}', "Sun beats snow.", input_tokens=170, output_tokens=41),
)
MESSAGES = [
    {"role": "system", "content": SYSTEM},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": QUESTION},
            {"type": "image_url", "image_url": {"url": IMAGE_URL}},
        ],
    },
]
TOOLS = [{"type": "function", "function": FUNCTION}]
COMMON_PARAMS = {
    "max_tokens": 500,
    "reasoning_effort": "low",
    "tool_choice": "auto",
    "response_format": {"type": "json_schema", "json_schema": {"name": "city", "schema": SCHEMA}},
}
PARAMS_BY_API = {
    "chat": {"temperature": 0.5, "stop": ["END"], "seed": 7},
    "responses": {"temperature": 0.5},
    # The SDK's version of the protocol has no sampling settings.
    "anthropic": {"stop": ["END"]},
    "gemini": {"temperature": 0.5, "stop": ["END"], "seed": 7},
}


@dataclass
class Reading:
    """What a client read in one reply."""

    text: str
    reasoning: str
    calls: list
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int


def converse_with_benchsite(model, api):
    params = COMMON_PARAMS | PARAMS_BY_API[api]
    first = model.chat(ChatRequest(MESSAGES, params, TOOLS))
    (turn,) = first.turns
    results = [
        Turn(role="tool", text=result, call_id=call.id)
        for call, result in zip(turn.calls, RESULTS, strict=True)
    ]
    messages = MESSAGES + [turn_to_message(later) for later in [turn, *results]]
    second = model.chat(ChatRequest(messages, params, TOOLS, echoes={len(MESSAGES): turn.echo}))

    readings = []
    for outcome in (first, second):
        assert outcome.fault is None
        usage = outcome.usage
        calls = [(call.name, call.parsed) for call in outcome.calls]
        counts = (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)
        reasoning = outcome.turns[0].reasoning
        readings.append(Reading(outcome.answer, reasoning, calls, *counts, usage.reasoning_tokens))
    return readings


def converse_with_chat_sdk(url, stream):
    client = package("openai").OpenAI(base_url=url, api_key=KEY, max_retries=0)
    accumulator = package("openai.lib.streaming.chat").ChatCompletionStreamState
    settings = {"model": "m", "tools": TOOLS, **COMMON_PARAMS, **PARAMS_BY_API["chat"]}
    messages = list(MESSAGES)
    for _ in REPLIES:
        if stream:
            state = accumulator()
            for chunk in client.chat.completions.create(
                messages=messages, stream=True, stream_options={"include_usage": True}, **settings
            ):
                state.handle_chunk(chunk)
            completion = state.get_final_completion()
        else:
            completion = client.chat.completions.create(messages=messages, **settings)

        message = completion.choices[0].message
        calls = message.tool_calls or []
        usage = completion.usage
        yield Reading(
            message.content,
            message.reasoning_content,
            [(call.function.name, json.loads(call.function.arguments)) for call in calls],
            usage.prompt_tokens,
            usage.prompt_tokens_details.cached_tokens,
            usage.completion_tokens,
            usage.completion_tokens_details.reasoning_tokens,
        )
        # The stream's helper adds fields of its own to the calls.
        own_fields = {"tool_calls": {"__all__": {"index": True, "function": {"parsed_arguments"}}}}
        messages.append(message.model_dump(exclude_none=True, exclude=own_fields))
        for call, result in zip(calls, RESULTS, strict=False):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def converse_with_responses_sdk(url, stream):
    client = package("openai").OpenAI(base_url=url, api_key=KEY, max_retries=0)
    settings = {
        "model": "m",
        "instructions": SYSTEM,
        "max_output_tokens": 500,
        "temperature": 0.5,
        "reasoning": {"effort": "low"},
        "tools": [{"type": "function", "strict": False, **FUNCTION}],
        "tool_choice": "auto",
        "text": {"format": {"type": "json_schema", "name": "city", "schema": SCHEMA}},
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    image = {"type": "input_image", "image_url": IMAGE_URL, "detail": "auto"}
    items = [{"role": "user", "content": [{"type": "input_text", "text": QUESTION}, image]}]
    for _ in REPLIES:
        if stream:
            *_earlier, last_event = client.responses.create(input=items, stream=True, **settings)
            response = last_event.response
        else:
            response = client.responses.create(input=items, **settings)

        calls = [item for item in response.output if item.type == "function_call"]
        usage = response.usage
        yield Reading(
            response.output_text,
            response.output[0].summary[0].text,
            [(call.name, json.loads(call.arguments)) for call in calls],
            usage.input_tokens,
            usage.input_tokens_details.cached_tokens,
            usage.output_tokens,
            usage.output_tokens_details.reasoning_tokens,
        )
        items += response.output
        for call, result in zip(calls, RESULTS, strict=False):
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
            )


def converse_with_anthropic_sdk(url, stream):
    origin = url.removesuffix("/v1")
    client = package("anthropic").Anthropic(base_url=origin, api_key=KEY, max_retries=0)
    settings = {
        "model": "m",
        "system": SYSTEM,
        "max_tokens": 500,
        "stop_sequences": ["END"],
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
        "tools": [{"name": "weather", "description": "Gives the weather.", "input_schema": SCHEMA}],
        "tool_choice": {"type": "auto"},
    }
    source = {"type": "base64", "media_type": "image/png", "data": IMAGE_BASE64}
    content = [{"type": "text", "text": QUESTION}, {"type": "image", "source": source}]
    messages = [{"role": "user", "content": content}]
    for _ in REPLIES:
        if stream:
            with client.messages.stream(messages=messages, **settings) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(messages=messages, **settings)

        thinking, text, *calls = message.content
        usage = message.usage
        yield Reading(
            text.text,
            thinking.thinking,
            [(call.name, call.input) for call in calls],
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
            usage.cache_read_input_tokens,
            usage.output_tokens,
            usage.output_tokens_details.thinking_tokens,
        )
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result}
            for call, result in zip(calls, RESULTS, strict=False)
        ]
        messages.append({"role": "assistant", "content": message.content})
        messages.append({"role": "user", "content": results})


def converse_with_gemini_sdk(url, stream):
    genai = package("google.genai")
    types = genai.types
    origin, _, version = url.rpartition("/")
    client = genai.Client(api_key=KEY, http_options={"base_url": origin, "api_version": version})
    declaration = types.FunctionDeclaration(
        name="weather", description="Gives the weather.", parameters_json_schema=SCHEMA
    )
    config = types.GenerateContentConfig(
        system_instruction=SYSTEM,
        max_output_tokens=500,
        temperature=0.5,
        stop_sequences=["END"],
        seed=7,
        thinking_config={"thinking_level": "LOW"},
        tools=[types.Tool(function_declarations=[declaration])],
        tool_config={"function_calling_config": {"mode": "AUTO"}},
        response_mime_type="application/json",
        response_json_schema=SCHEMA,
    )
    image = types.Part.from_bytes(data=IMAGE, mime_type="image/png")
    contents = [types.Content(role="user", parts=[types.Part(text=QUESTION), image])]
    for _ in REPLIES:
        request = {"model": "m", "contents": contents, "config": config}
        if stream:
            chunks = list(client.models.generate_content_stream(**request))
        else:
            chunks = [client.models.generate_content(**request)]

        parts = [part for chunk in chunks for part in chunk.parts]
        calls = [call for chunk in chunks for call in chunk.function_calls or []]
        usage = chunks[-1].usage_metadata
        yield Reading(
            "".join(chunk.text or "" for chunk in chunks),
            "".join(part.text for part in parts if part.thought),
            [(call.name, call.args) for call in calls],
            usage.prompt_token_count,
            usage.cached_content_token_count,
            usage.total_token_count - usage.prompt_token_count,
            usage.thoughts_token_count,
        )
        results = [
            types.Part.from_function_response(name=call.name, response={"output": result})
            for call, result in zip(calls, RESULTS, strict=False)
        ]
        contents.append(types.Content(role="model", parts=parts))
        contents.append(types.Content(role="user", parts=results))


CONVERSATION_BY_API = {
    "chat": converse_with_chat_sdk,
    "responses": converse_with_responses_sdk,
    "anthropic": converse_with_anthropic_sdk,
    "gemini": converse_with_gemini_sdk,
}
# Gemini takes a field's name in either style, and its SDK leaves these in Python's.
GEMINI_SPELLINGS = {
    "thinking_level": "thinkingLevel",
    "parameters_json_schema": "parametersJsonSchema",
    "mime_type": "mimeType",
}


def essentials(request, api):
    """Return what a request asks for, without the differences that mean nothing to a server."""
    text = json.dumps(request.body)
    if api == "gemini":
        for python_name, name in GEMINI_SPELLINGS.items():
            text = text.replace(f'"{python_name}"', f'"{name}"')
    body = json.loads(text)
    if not body.get("stream"):
        body.pop("stream", None)
    body.get("systemInstruction", {}).pop("role", None)
    if api == "chat":
        # benchsite sends `reasoning_content` back under its newer name as well.
        for message in body["messages"]:
            assert message.pop("reasoning", None) in (None, message.get("reasoning_content"))
    headers = dict(request.headers)
    if api == "anthropic" and "x-api-key" in headers:
        # Anthropic's manual gives this header, and its SDK uses the other that it accepts.
        headers["authorization"] = f"Bearer {headers.pop('x-api-key')}"
    names = ("authorization", "x-goog-api-key", "anthropic-version", "content-type")
    return request.path, {name: headers.get(name) for name in names}, body


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_the_sdk_and_benchsite_send_and_read_the_same(api, stream, server, endpoint, monkeypatch):
    url = f"{server.url}beta" if api == "gemini" else server.url
    server.script = in_turn(*REPLIES)
    sdk_readings = list(CONVERSATION_BY_API[api](url, stream))
    sdk_requests = list(server.requests)

    server.requests.clear()
    server.script = in_turn(*REPLIES)
    monkeypatch.setenv("MOCK_KEY", KEY)
    version = sdk_requests[0].headers.get("anthropic-version")
    model = endpoint(
        api=api, base_url=url, api_key_env="MOCK_KEY", stream=stream, anthropic_version=version
    )
    readings = converse_with_benchsite(model, api)

    assert readings == sdk_readings
    assert readings[0].calls == REPLIES[0].calls
    assert len(sdk_requests) == len(server.requests) == 2
    for own_request, sdk_request in zip(server.requests, sdk_requests, strict=True):
        assert essentials(own_request, api) == essentials(sdk_request, api)
