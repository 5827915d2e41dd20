"""What is sent, and what is kept of it."""

import pytest

from benchsite.models.base import ChatRequest
from benchsite.records.codec import to_line
from tests.support.server import STOP, answer, delta, event, failure, stream, whole

HELLO = ChatRequest([{"role": "user", "content": "1"}], {"max_tokens": 5})


def test_only_what_someone_set_is_sent(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "never-sent-unasked")
    ask(stream=False, params={"seed": 1, "top_p": None}, extra_body={"a": {"b": 1}})
    (request,) = server.requests
    assert request.body.keys() == {"model", "messages", "stream", "seed", "a"}
    assert "authorization" not in request.headers


@pytest.mark.parametrize("ending", ["", "/", "//", "/chat/completions"])
def test_the_route_is_joined_once(ask, server, ending):
    ask(base_url=server.url + ending)
    assert server.requests[0].path == "/v1/chat/completions"


def test_a_base_url_without_v1_gets_a_hint(endpoint, server):
    server.replies(whole({"error": "Unexpected endpoint or method."}))
    model = endpoint(base_url=server.url.removesuffix("/v1"))
    assert "ends in /v1" in model.advice(model.chat(HELLO).fault)


def test_the_token_cap_is_renamed_once_the_server_asks(endpoint, server):
    refusal = failure(
        400,
        "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        param="max_tokens",
    )
    server.script = lambda request: refusal if "max_tokens" in request.body else "ok"
    model = endpoint()
    first = model.chat(HELLO)
    second = model.chat(HELLO)
    caps_sent = []
    for exchange in first.exchanges + second.exchanges:
        caps_sent.append([name for name in exchange.request if "max" in name])
    assert caps_sent == [["max_tokens"], ["max_completion_tokens"], ["max_completion_tokens"]]
    assert second.answer == "ok"


def test_our_own_request_for_usage_is_dropped_if_refused_but_the_users_is_not(ask, server):
    server.script = lambda r: (
        failure(400, "unknown field stream_options") if "stream_options" in r.body else "ok"
    )
    assert ask().answer == "ok"
    assert (
        ask(extra_body={"stream_options": {"include_usage": True}}).fault.setting
        == "stream_options"
    )


def test_a_server_that_passes_the_cap_is_warned_of(ask):
    assert "max_tokens" in ask("long", params={"max_tokens": 1}).warnings[0]
    assert ask("long", params={"max_tokens": 2}).warnings == []


def test_a_prompt_cut_in_silence_is_warned_of(ask):
    assert "cut the prompt" in ask("ok", prompt="word " * 1000).warnings[0]
    honest = stream(delta("ok"), STOP, event({"usage": {"prompt_tokens": 1000}}))
    assert ask(honest, prompt="word " * 1000).warnings == []


def test_another_key_header_and_query_are_sent_and_never_kept(ask, server, monkeypatch):
    monkeypatch.setenv("KEY", "azure-secret-1")
    echo = failure(
        500, f"azure-secret-1 at {server.url}/x?api-version=2024-10-21 in /home/me/models/a.gguf"
    )
    outcome = ask(
        echo, api_key_env="KEY", api_key_header="api-key", query={"api-version": "2024-10-21"}
    )
    (request,) = server.requests
    assert (request.path, request.headers["api-key"]) == (
        "/v1/chat/completions?api-version=2024-10-21",
        "azure-secret-1",
    )
    assert outcome.fault.message == "HTTP 500: [redacted] at [address] in .../a.gguf"
    assert b"azure-secret-1" not in to_line(outcome)


def test_a_model_that_is_a_path_loses_its_folders(ask, server):
    server.script = lambda request: answer(request, "ok", model="/home/me/weights/a.gguf")
    outcome = ask(model="/home/me/weights/a.gguf")
    assert outcome.served_model == "a.gguf"
    assert b"/home/me" not in to_line(outcome)


def test_one_thread_keeps_one_connection(endpoint, server):
    model = endpoint()
    assert [model.chat(HELLO).answer for _ in range(5)] == ["2"] * 5
    assert server.connections == 1


def test_a_proxy_is_used_except_for_this_machine(ask, server, dead_url, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    assert ask(base_url="http://model.invalid/v1").answer == "2"
    assert server.requests[0].path == "http://model.invalid/v1/chat/completions"
    monkeypatch.setenv("http_proxy", dead_url.removesuffix("/v1"))
    assert ask().answer == "2"
