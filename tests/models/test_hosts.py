"""The habits of particular hosts: how they count tokens, take reasoning back, and refuse."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from benchsite.config.models import PoolSettings
from benchsite.models.base import ChatRequest
from benchsite.models.resources import RunResources
from benchsite.models.transport.hints import wait_hint
from tests.support.server import (
    DONE,
    STOP,
    Server,
    call,
    calling,
    delta,
    event,
    failure,
    stream,
    whole,
)

QUESTION = {"role": "user", "content": "Hi"}


def completion(usage=None, **choice):
    choice = {"message": {"content": "4"}, "finish_reason": "stop", **choice}
    return whole({"choices": [choice], "usage": usage})


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        pytest.param(
            {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 2015},
            {"input_tokens": 10, "output_tokens": 2005, "reasoning_tokens": 2000},
            id="Gemini",
        ),
        pytest.param(
            {
                "prompt_tokens": 10,
                "completion_tokens": 5,
                "total_tokens": 115,
                "completion_tokens_details": {"reasoning_tokens": 100},
                "cost_in_usd_ticks": 2_010_000_000,
            },
            {"output_tokens": 105, "reasoning_tokens": 100, "cost": 0.201},
            id="xAI",
        ),
        pytest.param(
            {"prompt_cache_hit_tokens": 64, "prompt_cache_miss_tokens": 6, "completion_tokens": 5},
            {"input_tokens": 70, "cached_input_tokens": 64, "output_tokens": 5},
            id="DeepSeek",
        ),
        pytest.param(
            {
                "prompt_tokens": 90,
                "prompt_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 50},
                "completion_tokens": 25,
                "completion_tokens_details": {"reasoning_tokens": 20},
                "total_tokens": 115,
            },
            {"input_tokens": 90, "cache_write_tokens": 50, "output_tokens": 25},
            id="OpenAI",
        ),
        pytest.param(
            {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}},
            {"cost": 0.21},
            id="OpenRouter with the user's own key",
        ),
        pytest.param(
            {"cost": 0.2, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.2}},
            {"cost": 0.2},
            id="OpenRouter",
        ),
    ],
)
def test_tokens_mean_the_same_on_every_host(ask, usage, expected):
    outcome = ask(completion(usage), params={"max_tokens": 50})
    assert {name: getattr(outcome.usage, name) for name in expected} == pytest.approx(expected)
    assert not outcome.warnings


def test_cached_tokens_cost_as_much_as_others_unless_they_have_a_price(ask):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    usage["prompt_tokens_details"] = {"cached_tokens": 80}
    price = {"input": 10, "output": 20}
    assert ask(completion(usage), price=price).usage.cost == 0.0012
    assert ask(completion(usage), price=price | {"cached_input": 0}).usage.cost == 0.0004


def test_what_was_paid_is_never_less_than_the_tokens_that_were_reported(ask):
    price = {"input": 10, "output": 100}
    outcome = ask(
        completion({"prompt_tokens": 1000, "completion_tokens": 10, "cost": 0}), price=price
    )
    assert (outcome.usage.cost, outcome.extra_charge) == (0.011, 0)
    broken_stream = stream(event({"usage": {"prompt_tokens": 1000}}), delta("4"))
    assert ask(broken_stream, price=price).extra_charge == 0.01


def test_groqs_own_fields_in_a_stream_are_read(ask):
    usage = event({"x_groq": {"usage": {"prompt_tokens": 7, "completion_tokens": 1}}})
    assert ask(stream(delta("4"), STOP, usage, DONE)).usage.input_tokens == 7
    fault = ask(stream(delta("4"), event({"x_groq": {"error": "over capacity"}}), DONE)).fault
    assert (fault.kind, fault.message) == ("server_error", "over capacity")


def quota_failure(quota_id, message="You exceeded your current quota, check your billing details."):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "0.01s"}]
    return failure(429, message, status="RESOURCE_EXHAUSTED", details=details)


TOOL_USE_FAILED = {"code": "tool_use_failed", "failed_generation": "the context length"}
VENDOR_SAYS_MALFORMED = {
    "finish_reason": "error",
    "native_finish_reason": "MALFORMED_FUNCTION_CALL",
}
TOO_LONG = "This model's maximum context length is 4096 tokens. However, you requested "
RETRY_AT_ONCE = {"x-should-retry": "true", "retry-after": "0"}


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (failure(400, "Failed to call a function.", RETRY_AT_ONCE, **TOOL_USE_FAILED), "malformed"),
        (stream(event({"error": TOOL_USE_FAILED | {"status_code": 400}})), "malformed"),
        (failure(400, "Failed to generate JSON.", code="json_validate_failed"), "malformed"),
        (failure(500, "error parsing tool call: raw='{credits are depleted'"), "malformed"),
        (completion(**VENDOR_SAYS_MALFORMED), "malformed"),
        (failure(400, metadata={"raw": json.dumps({"error": TOOL_USE_FAILED})}), "malformed"),
        (failure(400, "Invalid Responses API request", code="invalid_prompt"), "rejected"),
        (failure(400, "We limited this content for safety.", code="invalid_prompt"), "filtered"),
        (stream(event({"error": {"code": 502}, "choices": [VENDOR_SAYS_MALFORMED]})), "malformed"),
        (stream(delta(finish="function_call_filter: MALFORMED"), STOP, DONE), "malformed"),
        (whole({"choices": [{"finish_reason": "content_filter: SPII"}]}), "filtered"),
        (whole("<h1>Request Entity Too Large</h1>", 413), "request_too_large"),
        (
            failure(413, "Over the TPM, lower max_tokens", code="rate_limit_exceeded"),
            "request_too_large",
        ),
        (failure(429, "Request too large for m on tokens per min (TPM)"), "request_too_large"),
        (
            failure(400, f"{TOO_LONG}5010 (10 in the messages, 5000 in the completion)."),
            "bad_setting",
        ),
        (failure(400, f"{TOO_LONG}4106 (10 of text input, 4096 in the output)."), "bad_setting"),
        (
            failure(400, f"{TOO_LONG}5100 (5000 in the messages, 100 in the completion)."),
            "context_overflow",
        ),
        (failure(400, "Your credit balance is too low to access the API."), "billing"),
        (failure(400, "You have reached your specified API usage limits."), "billing"),
        (failure(402, headers=RETRY_AT_ONCE, type="billing_error"), "billing"),
        (failure(429, details={"error_code": "enforced_spend_limit_reached"}), "billing"),
        (failure(429, "Your prepayment credits are depleted."), "billing"),
        (failure(402, "Insufficient Balance"), "billing"),
        (quota_failure("GenerateRequestsPerDayPerProjectPerModel"), "daily_quota"),
        (quota_failure("RequestsPerMinute", "Quota exceeded, limit: 0, model: m"), "daily_quota"),
        (failure(429, "Rate limit reached on tokens per day (TPD): Limit 9"), "daily_quota"),
        (failure(429, "Rate limit reached on requests per day (RPD): Limit 9"), "daily_quota"),
    ],
)
def test_a_fault_that_another_try_must_not_or_cannot_mend(ask, server, response, kind):
    assert ask(response, "4", retries=3).fault.kind == kind
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "response",
    [
        quota_failure("GenerateRequestsPerMinutePerProject", "Quota exceeded, limit: 10"),
        failure(
            429, "Limit on tokens per minute (TPM). Upgrade for more per day.", {"retry-after": "0"}
        ),
        failure(402, metadata={"reason": "in_flight_budget_exhausted"}),
        failure(529, headers={"retry-after": "0"}, type="overloaded_error"),
        completion(finish_reason="error", native_finish_reason="OTHER"),
        stream(delta(reasoning="Hm"), DONE),
    ],
)
def test_a_fault_that_passes_is_tried_again(ask, response):
    assert ask(response, "4", retries=1).answer == "4"


def test_a_cap_that_cannot_fit_is_named_even_if_the_message_does_not_repeat_it(ask):
    message = "input length and `max_tokens` exceed context limit: 10 + 9000 > 8000"
    fault = ask(failure(400, message), params={"max_completion_tokens": 9000}).fault
    assert (fault.kind, fault.setting) == ("bad_setting", "max_completion_tokens")


def test_openrouters_error_has_the_vendors_words(ask):
    error = failure(400, "Provider returned error", metadata={"raw": "It lacks a signature."})
    assert ask(error).fault.message == "HTTP 400: Provider returned error: It lacks a signature."


def test_a_malformed_call_after_unsigned_ones_is_neither_scored_nor_retried(endpoint, server):
    server.replies(completion(**VENDOR_SAYS_MALFORMED), "4")
    written = {"role": "assistant", "tool_calls": [call("f")]}
    outcome = endpoint(retries=3).chat(ChatRequest([QUESTION, written, QUESTION]))
    assert (outcome.fault.kind, len(server.requests)) == ("rejected", 1)


def test_the_wait_that_a_limits_headers_ask_for():
    in_30_seconds = (datetime.now(UTC) + timedelta(seconds=30)).isoformat()
    anthropic = {
        "anthropic-ratelimit-output-tokens-reset": in_30_seconds.replace("+00:00", "Z"),
        "anthropic-ratelimit-output-tokens-remaining": "0",
        "anthropic-ratelimit-requests-reset": "2001-01-01T00:00:00Z",
    }
    assert 0 < wait_hint(429, anthropic, "") <= 30
    azure = {"x-ratelimit-reset-tokens": "0", "x-ratelimit-remaining-tokens": "0"}
    assert wait_hint(429, azure, "") is None
    assert wait_hint(429, azure | {"retry-after-ms": "1500"}, "") == 1.5
    groq = {"x-ratelimit-reset-requests": "2h59m", "x-ratelimit-remaining-requests": "900"}
    assert wait_hint(429, groq, "") is None
    assert wait_hint(429, groq | {"x-ratelimit-reset-tokens": "7.5s"}, "") == 7.5


@pytest.mark.parametrize(
    ("refusal", "kind"),
    [
        (failure(429, "Request too large for m"), "request_too_large"),
        (failure(429, "on tokens per day (TPD)"), "daily_quota"),
    ],
)
def test_a_pool_tries_each_endpoint_once_at_a_limit_that_will_not_lift(server, refusal, kind):
    other = Server()
    pool = RunResources().connect("m", PoolSettings(endpoints=[server.url, other.url]))
    server.replies(refusal)
    other.replies("4", refusal)
    assert pool.chat(ChatRequest([QUESTION])).answer == "4"
    assert pool.chat(ChatRequest([QUESTION])).fault.kind == kind
    assert (len(server.requests), len(other.requests)) == (2, 2)
    pool.close()
    other.close()


def tool_loop(workspace, first_reply, accepts=lambda message: None):
    """Run a loop whose first reply has a call. Return each form in which that reply came back.

    `accepts` takes the message that repeats the reply, and may return an error for it.
    """

    def script(request):
        if len(request.body["messages"]) == 1:
            return first_reply(request)
        return accepts(request.body["messages"][1]) or "Done"

    item = {
        "mode": "agent",
        "tools": [{"name": "f"}],
        "checks": [{"type": "equals", "value": "Done"}],
    }
    assert workspace.attempt(item, script)["status"] == "pass"
    messages = [request.body["messages"][1] for request in workspace.server.requests[1:]]
    return [
        {key: value for key, value in message.items() if key not in ("role", "tool_calls")}
        for message in messages
    ]


def with_fields(**fields):
    return lambda request: calling(request, [call("f")], **fields)


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
DETAIL = {"type": "reasoning.text", "index": 0}
ENCRYPTED = {"type": "reasoning.encrypted", "index": 0, "data": "secret"}
SIGNED = {"google": {"thought_signature": "s"}}


@pytest.mark.parametrize(
    ("fields", "sent_back"),
    [
        pytest.param({"reasoning": "Hm."}, {"reasoning": "Hm."}, id="Groq"),
        pytest.param({"reasoning_content": ""}, {"reasoning_content": ""}, id="DeepSeek"),
        pytest.param({"content": [THINKING]}, {"content": [THINKING]}, id="Mistral"),
        pytest.param({"extra_content": SIGNED}, {"extra_content": SIGNED}, id="Gemini"),
        pytest.param({}, {}, id="no reasoning"),
    ],
)
def test_reasoning_goes_back_in_the_form_that_it_came_in(plain, fields, sent_back):
    assert tool_loop(plain, with_fields(**fields)) == [{"content": ""} | sent_back]


def test_openrouters_streamed_details_go_back_whole_and_are_not_stored(plain):
    pieces = [
        DETAIL | {"text": "H"},
        DETAIL | {"text": "m."},
        DETAIL | {"signature": "s"},
        ENCRYPTED,
    ]
    deltas = [delta(reasoning=piece.get("text"), reasoning_details=[piece]) for piece in pieces]
    ending = delta(tool_calls=[call("f") | {"id": "c"}], finish="tool_calls")
    (message,) = tool_loop(plain, lambda _request: stream(*deltas, ending, DONE))
    assert message["reasoning_details"] == [DETAIL | {"text": "Hm.", "signature": "s"}, ENCRYPTED]
    assert (message["reasoning"], "reasoning_content" in message) == ("Hm.", False)
    assert "secret" not in plain.everything("results")


def refuses_as_groq(message):
    if "reasoning_content" in message:
        return failure(400, "'messages.1' : property 'reasoning_content' is unsupported")
    return None


def refuses_as_mistral(message):
    mistakes = [
        {"type": "extra_forbidden", "loc": ["body", "messages", 1, name], "input": message[name]}
        for name in message.keys() & {"reasoning", "reasoning_content"}
    ]
    return whole({"object": "error", "message": {"detail": mistakes}}, 422) if mistakes else None


@pytest.mark.parametrize(
    ("accepts", "names"), [(refuses_as_groq, {"reasoning"}), (refuses_as_mistral, set())]
)
def test_a_name_for_reasoning_that_is_refused_is_not_sent_again(plain, accepts, names):
    first_reply = with_fields(content="<think>The prompt is too long.</think>")
    refused, accepted = tool_loop(plain, first_reply, accepts)
    assert refused.keys() == {"content", "reasoning", "reasoning_content"}
    assert accepted.keys() == {"content", *names}


def test_deepseek_gets_empty_reasoning_once_it_asks_for_it(plain, ask):
    demand = failure(400, "The `reasoning_content` in the thinking mode must be passed back.")

    def accepts(message):
        return None if "reasoning_content" in message else demand

    _refused, accepted = tool_loop(plain, with_fields(), accepts)
    assert accepted == {"content": "", "reasoning_content": ""}
    assert ask(demand).fault.kind == "rejected"


def test_a_programs_finish_reason_is_its_own_unless_it_is_an_outage(plain):
    def attempt(reason):
        output = json.dumps({"output": "4", "finish_reason": reason})
        plain.write("app.py", f"def answer(request):\n    return {output}\n")
        plain.write(
            "benchsite.yaml", {"models": {"m": {"function": "app.py:answer", "retries": 0}}}
        )
        item = {"checks": [{"type": "finish_reason", "value": reason}]}
        return plain.attempt(item, None)["status"]

    assert (attempt("handed_over"), attempt("network_error")) == ("pass", "error")
