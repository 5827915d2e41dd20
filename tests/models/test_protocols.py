"""What is particular to `api: responses`, `api: anthropic` and `api: gemini`."""

import json

import pytest

from benchsite.config.models import EndpointSettings, PoolSettings
from benchsite.models.base import ChatRequest, missing_requirement
from benchsite.models.credentials import read_credentials
from benchsite.models.resources import RunResources
from benchsite.records.outcome import Usage
from tests.support.protocols import APIS, NATIVE_APIS, SIGNATURE, Reply, in_turn, named_event
from tests.support.server import DONE, Server, delta, event, failure, raw_call, stream, whole

TOOL = {"type": "function", "function": {"name": "f"}}
QUESTION = {"role": "user", "content": "Hi"}


@pytest.fixture
def sent(server, endpoint):
    """Return a function that makes one request in a protocol, and returns the body it sent."""

    def send(api, params=None, messages=(QUESTION,), tools=(), **settings):
        server.script = Reply("ok")
        outcome = endpoint(api=api, **settings).chat(
            ChatRequest(list(messages), params or {}, tools)
        )
        assert outcome.fault is None
        return server.requests[-1].body

    return send


@pytest.fixture
def reply(server, endpoint):
    """Return a function that gives the outcome of one request, which gets `responses` in turn."""

    def ask(api, *responses, params=None, **settings):
        server.script = in_turn(*responses)
        return endpoint(api=api, **settings).chat(ChatRequest([QUESTION], params or {}))

    return ask


NAMED_CHOICE = {"tool_choice": {"type": "function", "function": {"name": "f"}}}
JSON_MODE = {"response_format": {"type": "json_object"}}


@pytest.mark.parametrize(
    ("api", "params", "fields"),
    [
        ("responses", {"max_completion_tokens": 9}, {"max_output_tokens": 9}),
        ("responses", NAMED_CHOICE, {"tool_choice": {"type": "function", "name": "f"}}),
        (
            "responses",
            JSON_MODE | {"verbosity": "low"},
            {"text": {"format": {"type": "json_object"}, "verbosity": "low"}},
        ),
        (
            "responses",
            {"reasoning": {"summary": "auto"}, "reasoning_effort": "high"},
            {"reasoning": {"summary": "auto", "effort": "high"}},
        ),
        ("responses", {"logprobs": True}, {"include": ["message.output_text.logprobs"]}),
        ("anthropic", {}, {"max_tokens": 8192}),
        ("anthropic", {"temperature": 0, "top_k": 3, "n": 1}, {"temperature": 0, "top_k": 3}),
        ("anthropic", {"stop": "END", "seed": None}, {"stop_sequences": ["END"]}),
        ("anthropic", {"tool_choice": "required"}, {"tool_choice": {"type": "any"}}),
        ("anthropic", NAMED_CHOICE, {"tool_choice": {"type": "tool", "name": "f"}}),
        (
            "anthropic",
            {"parallel_tool_calls": False},
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
        ),
        ("anthropic", {"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        (
            "anthropic",
            {"thinking": {"type": "enabled", "budget_tokens": 9}, "reasoning_effort": "low"},
            {"thinking": {"type": "enabled", "budget_tokens": 9}},
        ),
        (
            "anthropic",
            {"tool_choice": "none", "parallel_tool_calls": False},
            {"tool_choice": {"type": "none"}},
        ),
        (
            "gemini",
            {"reasoning_effort": "low", "generationConfig": {"thinkingConfig": {"a": 1}}},
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW", "a": 1}}},
        ),
        ("gemini", JSON_MODE, {"generationConfig": {"responseMimeType": "application/json"}}),
        (
            "gemini",
            {"top_p": 0.5, "presence_penalty": 1, "thinkingConfig": {"thinkingBudget": 9}},
            {
                "generationConfig": {
                    "topP": 0.5,
                    "presencePenalty": 1,
                    "thinkingConfig": {"thinkingBudget": 9},
                }
            },
        ),
        (
            "gemini",
            NAMED_CHOICE,
            {
                "toolConfig": {
                    "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["f"]}
                }
            },
        ),
    ],
)
def test_a_setting_takes_the_form_of_the_protocol(sent, api, params, fields):
    body = sent(api, params)
    assert {name: body[name] for name in fields} == fields


@pytest.mark.parametrize(
    ("api", "name", "value"),
    [
        ("responses", "seed", 1),
        ("responses", "stop", ["END"]),
        ("responses", "presence_penalty", 0),
        ("anthropic", "seed", 1),
        ("anthropic", "frequency_penalty", 0.5),
        ("anthropic", "logprobs", True),
        ("anthropic", "response_format", {"type": "json_object"}),
        ("gemini", "parallel_tool_calls", False),
        ("gemini", "logit_bias", {"1": 1}),
        *[(api, "min_p", 0.1) for api in NATIVE_APIS],
    ],
)
def test_a_setting_that_the_protocol_lacks_is_named_and_nothing_is_sent(
    reply, server, api, name, value
):
    fault = reply(api, Reply("ok"), params={name: value}).fault
    assert (fault.kind, fault.setting) == ("bad_setting", name)
    assert f"`{name}`" in fault.message
    assert not server.requests


def test_extra_body_is_merged_with_the_settings_and_left_unchanged(sent, server, endpoint):
    extra_body = {"generationConfig": {"topK": 3}, "tools": [{"googleSearch": {}}]}
    model = endpoint(api="gemini", extra_body=extra_body)
    server.script = Reply("ok")
    model.chat(ChatRequest([QUESTION], {"temperature": 0}, [TOOL]))
    model.chat(ChatRequest([QUESTION]))
    first, second = (request.body for request in server.requests)
    assert first["generationConfig"] == {"topK": 3, "temperature": 0}
    assert first["tools"] == [{"googleSearch": {}}, {"functionDeclarations": [{"name": "f"}]}]
    assert {name: second[name] for name in extra_body} == extra_body
    assert "store" not in sent("responses", extra_body={"store": None})


@pytest.mark.parametrize(
    ("params", "extra_body"),
    [
        ({"temperature": 0}, {"generationConfig": {"temperature": 1}}),
        ({"temperature": 0, "generationConfig": {"temperature": 1}}, {}),
        ({"max_tokens": 5, "maxOutputTokens": 9}, {}),
        ({"maxOutputTokens": 9, "max_tokens": 5}, {}),
    ],
)
def test_neither_of_two_values_for_one_field_is_dropped(reply, params, extra_body):
    fault = reply("gemini", Reply("ok"), params=params, extra_body=extra_body).fault
    assert fault.kind == "bad_setting"
    assert all(f"`{name}`" in fault.message for name in params | extra_body)


@pytest.mark.parametrize(
    ("api", "reason"), [("anthropic", "max_tokens"), ("responses", "max_output_tokens")]
)
def test_reasoning_that_nothing_follows_is_not_sent_back(reply, api, reason):
    (turn,) = reply(api, Reply("", "Hm.", reason=reason)).turns
    assert (turn.reasoning, turn.echo.content) == ("Hm.", [])


@pytest.mark.parametrize(
    ("api", "response"),
    [
        ("chat", stream(delta(tool_calls=[raw_call("f", '{"ci')]), DONE)),
        ("gemini", whole([{"candidates": [{"content": {"parts": [{"text": "The"}]}}]}])),
        ("anthropic", whole({"content": [], "stop_reason": None})),
        ("responses", stream(event({"type": "response.output_text.delta", "delta": "The"}), DONE)),
        ("responses", whole({"status": "incomplete", "output": []})),
    ],
)
def test_a_reply_that_gives_no_reason_for_stopping_short_is_an_error(reply, api, response):
    assert reply(api, response).fault.kind == "server_error"


def written_call(call_id, city):
    return {"id": call_id, "function": {"name": f"in_{city}", "arguments": f'{{"x": "{city}"}}'}}


WRITTEN_CONVERSATION = [
    {"role": "system", "content": "One"},
    QUESTION,
    {"role": "assistant", "content": ""},
    {"role": "developer", "content": "Two"},
    {"role": "user", "content": "Well?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [written_call("a.1", "oslo"), written_call("b", "lima")],
    },
    {"role": "tool", "tool_call_id": "b", "content": "Sun"},
    {"role": "tool", "tool_call_id": "a.1", "content": ""},
]


def test_anthropic_gets_a_suites_own_conversation_in_a_form_that_it_accepts(sent):
    body = sent("anthropic", messages=WRITTEN_CONVERSATION, tools=[TOOL])
    assert body["tools"] == [{"name": "f", "input_schema": {"type": "object", "properties": {}}}]
    assert [block["text"] for block in body["system"]] == ["One", "Two"]
    asked, called, answered = body["messages"]
    assert [block["text"] for block in asked["content"]] == ["Hi", "Well?"]
    assert called["content"][0] == {
        "type": "tool_use",
        "id": "a_1",
        "name": "in_oslo",
        "input": {"x": "oslo"},
    }
    assert answered["content"] == [
        {"type": "tool_result", "tool_use_id": "b", "content": "Sun"},
        {"type": "tool_result", "tool_use_id": "a_1"},
    ]


def test_gemini_gets_a_suites_own_conversation_in_a_form_that_it_accepts(sent):
    body = sent("gemini", messages=WRITTEN_CONVERSATION)
    assert body["systemInstruction"] == {"parts": [{"text": "One"}, {"text": "Two"}]}
    _asked, called, answered = body["contents"]
    signatures = [part.get("thoughtSignature") for part in called["parts"]]
    assert signatures == ["skip_thought_signature_validator", None]
    assert [part["functionResponse"] for part in answered["parts"]] == [
        {"name": "in_lima", "response": {"output": "Sun"}},
        {"name": "in_oslo", "response": {"output": ""}},
    ]


def test_responses_gets_a_suites_own_conversation_as_items(sent):
    body = sent("responses", messages=WRITTEN_CONVERSATION)
    assert body["instructions"] == "One"
    kinds = [item.get("type") or item["role"] for item in body["input"]]
    assert kinds == [
        "user",
        "developer",
        "user",
        *["function_call"] * 2,
        *["function_call_output"] * 2,
    ]
    body = sent("responses", messages=WRITTEN_CONVERSATION, extra_body={"instructions": "Own"})
    assert (body["instructions"], body["input"][0]) == ("Own", WRITTEN_CONVERSATION[0])


def test_a_mark_for_anthropics_cache_stays_on_its_part(sent):
    part = {"type": "text", "text": "Long", "cache_control": {"type": "ephemeral"}}
    body = sent("anthropic", messages=[{"role": "system", "content": [part]}, QUESTION])
    assert body["system"] == [part]


def test_an_image_at_an_address_and_a_sound_are_sent_where_they_can_be(sent, endpoint):
    url = "https://images.invalid/cat.png?big=1"
    image = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}
    (block,) = sent("anthropic", messages=[image])["messages"][0]["content"]
    assert block == {"type": "image", "source": {"type": "url", "url": url}}
    (part,) = sent("gemini", messages=[image])["contents"][0]["parts"]
    assert part == {"fileData": {"fileUri": url, "mimeType": "image/png"}}

    audio = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    sound = {"role": "user", "content": [audio]}
    (part,) = sent("gemini", messages=[sound])["contents"][0]["parts"]
    assert part == {"inlineData": {"mimeType": "audio/wav", "data": "AAAA"}}
    for api in ("anthropic", "responses"):
        assert endpoint(api=api).chat(ChatRequest([sound])).fault.kind == "unsupported"


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("api", "reason", "fault_kind", "finish_reason"),
    [
        *[(api, None, None, "stop") for api in APIS],
        ("responses", "max_output_tokens", None, "length"),
        ("responses", "content_filter", "filtered", "content_filter"),
        ("responses", "reasoning_deadline_exceeded", "server_error", None),
        ("anthropic", "stop_sequence", None, "stop"),
        ("anthropic", "max_tokens", None, "length"),
        ("anthropic", "model_context_window_exceeded", None, "length"),
        ("anthropic", "refusal", "filtered", "content_filter"),
        ("anthropic", "schema_enforcement_failed", "malformed", "malformed"),
        ("anthropic", "something_new", "server_error", None),
        ("gemini", "MAX_TOKENS", None, "length"),
        ("gemini", "RECITATION", "filtered", "content_filter"),
        ("gemini", "ESCALATION", "filtered", "content_filter"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "malformed", "malformed"),
        ("gemini", "UNEXPECTED_TOOL_CALL", "malformed", "malformed"),
        ("gemini", "OTHER", "server_error", None),
        ("gemini", "MISSING_THOUGHT_SIGNATURE", "server_error", None),
        ("chat", "eos", None, "eos"),
        ("chat", "model_length", None, "length"),
        ("chat", "content_filter: PROHIBITED_CONTENT", "filtered", "content_filter"),
        ("chat", "function_call_filter: MALFORMED_FUNCTION_CALL", "malformed", "malformed"),
        ("chat", "function_call_filter: MISSING_THOUGHT_SIGNATURE", "server_error", None),
        ("chat", "network_error", "server_error", None),
    ],
)
def test_how_a_reply_ended(reply, server, api, reason, fault_kind, finish_reason, streamed):
    outcome = reply(api, Reply("4", reason=reason), stream=streamed, retries=1)
    assert (outcome.fault and outcome.fault.kind) == fault_kind
    if fault_kind == "server_error":
        assert reason in outcome.fault.message
        assert (outcome.turns, len(server.requests)) == ([], 2)
    else:
        assert (outcome.answer, outcome.turns[0].finish_reason) == ("4", finish_reason)
        assert (outcome.served_model, len(server.requests)) == ("served", 1)
        assert outcome.usage == Usage(
            input_tokens=100, cached_input_tokens=60, output_tokens=30, reasoning_tokens=20
        )
        assert (outcome.ttft_ms is not None) == streamed


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_breaks_off_anywhere_is_never_scored(reply, server, api):
    reply(api, Reply("The answer", "Hm."))
    events = Reply("The answer", "Hm.")(server.requests[0]).parts
    reason_words = (b'"stop"', b'"end_turn"', b'"STOP"', b"response.completed")
    ending = next(n for n, one in enumerate(events) if any(word in one for word in reason_words))
    for count in range(ending + 1):
        outcome = reply(api, stream(*events[:count]))
        assert (outcome.fault.kind, outcome.turns) == ("network", [])


GEMINI_TEXT = event({"candidates": [{"content": {"parts": [{"text": "The"}]}}]})
GEMINI_ERROR = {"error": {"code": 503, "message": "It is {busy}", "status": "UNAVAILABLE"}}


@pytest.mark.parametrize(
    ("api", "response", "kind", "words"),
    [
        ("gemini", stream(GEMINI_TEXT, event(GEMINI_ERROR)), "server_error", "503: It is {busy}"),
        (
            "gemini",
            stream(GEMINI_TEXT, json.dumps(GEMINI_ERROR, indent=2).encode()),
            "server_error",
            "503: It is {busy}",
        ),
        ("gemini", whole({"promptFeedback": {"blockReason": "OTHER"}}), "filtered", "OTHER"),
        ("gemini", whole({"usageMetadata": {}}), "bad_reply", "no choices"),
        (
            "anthropic",
            stream(
                named_event(
                    {"type": "error", "error": {"type": "overloaded_error", "message": "Hot"}}
                )
            ),
            "server_error",
            "Hot",
        ),
        (
            "anthropic",
            failure(404, "model: claude-9", type="not_found_error"),
            "unknown_model",
            "9",
        ),
        ("anthropic", failure(400, "prompt is too long: 9 tokens > 8"), "context_overflow", "long"),
        ("anthropic", stream(DONE), "bad_reply", "no choices"),
        (
            "responses",
            stream(
                named_event({"type": "error", "code": "rate_limit_exceeded", "message": "Slow"})
            ),
            "rate_limited",
            "Slow",
        ),
        (
            "responses",
            stream(
                event(
                    {
                        "type": "response.failed",
                        "response": {"error": {"code": "server_error", "message": "Oops"}},
                    }
                )
            ),
            "server_error",
            "Oops",
        ),
        (
            "responses",
            whole({"status": "in_progress", "output": []}),
            "server_error",
            "in_progress",
        ),
        (
            "responses",
            whole(
                {
                    "status": "completed",
                    "output": [{"type": "message", "content": [{"refusal": "I will not."}]}],
                }
            ),
            "filtered",
            "I will not.",
        ),
    ],
)
def test_a_protocols_own_errors(reply, api, response, kind, words):
    fault = reply(api, response).fault
    assert fault.kind == kind
    assert words in fault.message


@pytest.mark.parametrize(
    ("api", "error", "name"),
    [
        ("responses", failure(400, "Unsupported", param="reasoning.effort"), "reasoning_effort"),
        ("responses", failure(400, "Below 16", param="max_output_tokens"), "max_tokens"),
        ("anthropic", failure(400, "temperature: Extra inputs are not permitted"), "temperature"),
        ("anthropic", failure(400, "adaptive thinking is not supported"), "reasoning_effort"),
        ("gemini", failure(400, "generation_config.max_output_tokens is too big"), "max_tokens"),
        ("gemini", failure(400, "Thinking level is not supported."), "reasoning_effort"),
    ],
)
def test_a_setting_that_the_server_refuses_has_the_users_name(reply, api, error, name):
    params = {"temperature": 0, "max_tokens": 9, "reasoning_effort": "low"}
    fault = reply(api, error, params=params).fault
    assert (fault.kind, fault.setting) == ("bad_setting", name)


def test_encrypted_reasoning_is_no_longer_asked_for_once_that_is_refused(reply, server):
    refusal = failure(400, "Encrypted content is not supported with this model.", param="include")
    assert reply("responses", refusal, Reply("4")).answer == "4"
    assert ["include" in request.body for request in server.requests] == [True, False]


def test_a_reply_at_the_limit_is_truncated_though_the_server_calls_it_completed(reply):
    assert reply("responses", Reply("4"), params={"max_tokens": 30}).truncated
    assert not reply("responses", Reply("4"), params={"max_tokens": 31}).truncated


def test_a_response_whose_last_event_has_no_items_is_read_from_the_earlier_ones(reply, server):
    full_reply = Reply("Hello", "Hm.", [("f", {"a": 1})])
    expected = reply("responses", full_reply).turns[0]
    *events, _completed = full_reply(server.requests[0]).parts
    bare_ending = event({"type": "response.completed", "response": {"output": []}})
    turn = reply("responses", stream(*events, bare_ending)).turns[0]
    assert (turn, turn.echo) == (expected, expected.echo)
    assert turn.echo.content[0]["encrypted_content"] == SIGNATURE


def test_anthropics_hidden_reasoning_is_sent_back_and_its_cache_is_counted(reply):
    blocks = [
        {"type": "redacted_thinking", "data": "secret"},
        {"type": "thinking", "thinking": "", "signature": "s"},
        {"type": "text", "text": "4"},
    ]
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 70, "cache_read_input_tokens": 25}
    message = {"content": blocks, "stop_reason": "end_turn", "usage": usage | {"output_tokens": 9}}
    price = {"input": 4, "output": 10, "cached_input": 0.4, "cache_write": 5}
    outcome = reply("anthropic", whole(message), price=price)
    assert outcome.turns[0].echo.content == blocks
    assert (outcome.usage.input_tokens, outcome.usage.cache_write_tokens) == (100, 70)
    assert outcome.usage.cost == pytest.approx((5 * 4 + 70 * 5 + 25 * 0.4 + 9 * 10) / 1e6)


@pytest.mark.parametrize(
    ("api", "reason"), [("anthropic", "pause_turn"), ("gemini", "CONTINUATION")]
)
def test_a_paused_reply_is_continued(reply, server, api, reason):
    outcome = reply(api, Reply("One, ", reason=reason), Reply("two."))
    assert (outcome.fault, outcome.answer, len(outcome.turns)) == (None, "One, two.", 1)
    assert (outcome.usage.input_tokens, outcome.usage.output_tokens) == (200, 60)
    first, second = (request.body for request in server.requests)
    if api == "gemini":
        assert second == first | {"continuationToken": SIGNATURE}
    else:
        assert second["messages"] == [QUESTION, {"role": "assistant", "content": "One, "}]

    assert reply(api, Reply("One", reason=reason), failure(500)).fault.kind == "server_error"
    assert reply(api, Reply("One", reason=reason)).fault.kind == "runaway"


@pytest.mark.parametrize(
    ("model", "path"),
    [("gemini-x", "models/gemini-x"), ("models/x", "models/x"), ("a b?c", "models/a%20b%3Fc")],
)
def test_geminis_address_names_the_model_and_keeps_the_users_query(sent, server, model, path):
    sent("gemini", model=model, base_url=f"{server.url}beta/?team=a")
    assert server.requests[0].path == f"/v1beta/{path}:streamGenerateContent?team=a&alt=sse"


@pytest.mark.parametrize(
    ("api", "url", "variable", "header"),
    [
        ("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "x-api-key"),
        (
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta",
            "GEMINI_API_KEY",
            "x-goog-api-key",
        ),
    ],
)
def test_a_vendors_key_goes_only_to_the_vendor_or_this_machine(
    monkeypatch, api, url, variable, header
):
    def key_sent(**settings):
        return read_credentials(EndpointSettings(api=api, **settings)).headers.get(header)

    local_url = "http://127.0.0.1:1/v1"
    monkeypatch.delenv(variable, raising=False)
    assert EndpointSettings(api=api).base_url == url
    assert variable in missing_requirement(EndpointSettings(api=api))
    assert missing_requirement(EndpointSettings(api=api, base_url=local_url)) is None
    assert key_sent(base_url=local_url) is None

    monkeypatch.setenv(variable, "vendors-key")
    monkeypatch.setenv("OTHER_KEY", "other-key")
    assert key_sent() == key_sent(base_url=local_url) == "vendors-key"
    assert key_sent(api_key_env=None) is None
    assert key_sent(base_url="https://other.invalid/v1") is None
    assert key_sent(base_url="https://other.invalid/v1", api_key_env="OTHER_KEY") == "other-key"
    assert key_sent(api_key_header="Authorization") is None


def test_anthropics_version_is_a_setting(sent, server):
    sent("anthropic")
    sent("anthropic", anthropic_version="2026-10-21")
    sent("anthropic", headers={"Anthropic-Version": "2024-01-01"})
    versions = [request.headers["anthropic-version"] for request in server.requests]
    assert versions == ["2023-06-01", "2026-10-21", "2024-01-01"]


@pytest.fixture
def pool(server):
    """Yield a pool of `server`, with Anthropic's protocol, and of another, with Gemini's."""
    other = Server()
    endpoints = [server.url, {"base_url": other.url, "api": "gemini"}]
    model = RunResources().connect(
        "m", PoolSettings(api="anthropic", endpoints=endpoints, retries=0)
    )
    other.script = Reply("from the other")
    yield model, other
    model.close()
    other.close()


@pytest.mark.parametrize("trouble", [failure(500), failure(402)])
@pytest.mark.parametrize("reasoning", ["", "Signed."])
def test_a_conversation_leaves_its_endpoint_only_if_nothing_is_signed(
    pool, server, reasoning, trouble
):
    model, other = pool
    server.script = in_turn(Reply("Hello", reasoning), trouble)
    (turn,) = model.chat(ChatRequest([QUESTION])).turns
    messages = [QUESTION, {"role": "assistant", "content": turn.text}, QUESTION]
    outcome = model.chat(ChatRequest(messages, echoes={1: turn.echo}))
    if reasoning:
        assert (outcome.fault.kind, other.requests) == ("server_error", [])
    else:
        assert outcome.answer == "from the other"
        assert other.requests[0].body["contents"][1]["parts"] == [{"text": "Hello"}]
    assert model.chat(ChatRequest([QUESTION])).answer == "from the other"
