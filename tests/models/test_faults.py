"""Errors in all their shapes, retries, and deadlines."""

import itertools
import ssl
import threading
import time
from email.utils import formatdate

import pytest
import trustme

from benchsite.models.base import ChatRequest
from benchsite.models.transport import messages
from benchsite.models.transport.hints import wait_hint
from tests.support.server import DONE, STOP, Response, Server, delta, event, failure, stream, whole

QUOTA = "You exceeded your current quota"
HELLO = ChatRequest([{"role": "user", "content": "1"}])


@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        # Under HTTP 200
        (
            whole({"error": "Unexpected endpoint or method. (POST /chat)"}),
            "no_route",
            "Unexpected endpoint",
        ),
        (failure(200, "upstream died", code=502), "server_error", "upstream died"),
        (
            stream(delta("4"), event({"error": {"code": 429, "message": "slow"}}), DONE),
            "rate_limited",
            "slow",
        ),
        (
            stream(delta("4"), event({"error": {"message": "x1"}, "choices": [{"delta": {}}]})),
            "server_error",
            "x1",
        ),
        (stream(delta("4"), delta(finish="error"), DONE), "server_error", "finish_reason"),
        (stream(b'error: {"code": 500, "message": "slot"}\n\n', DONE), "server_error", "slot"),
        (stream(b"event: error\ndata: overloaded\n\n", DONE), "server_error", "overloaded"),
        (stream(b"event: error\n\n", DONE), "server_error", "no message"),
        # Shapes of body
        (whole([{"error": {"code": 503, "message": "busy"}}], 503), "server_error", "busy"),
        (failure(200, "denied", code="401"), "auth", "denied"),
        (whole({"object": "error", "message": "odd", "code": 400}, 400), "rejected", "odd"),
        (
            whole("<html><style>a{}</style><h1>Bad Gateway</h1></html>", 502),
            "server_error",
            "502: Bad Gateway",
        ),
        (whole("", 500), "server_error", "Internal Server Error"),
        # Context overflow
        (failure(400, "too big", type="exceed_context_size_error"), "context_overflow", "too big"),
        (failure(500, "Context size has been exceeded."), "context_overflow", "Context"),
        (failure(400, "x", code="context_length_exceeded"), "context_overflow", "x"),
        (
            failure(400, "This model's maximum context length is 8192; max_tokens is 5"),
            "context_overflow",
            "8192",
        ),
        (failure(400, "prompt is too long: 210000 tokens"), "context_overflow", "210000"),
        (failure(400, "The input token count (9) exceeds the maximum"), "context_overflow", "(9)"),
        (whole("", 413), "request_too_large", "413"),
        (failure(503, "not enough memory for context size 8192"), "server_error", "memory"),
        (failure(500, "failed to allocate the context window"), "server_error", "allocate"),
        (
            whole({"choices": [{"message": {"content": "4"}, "finish_reason": "abort"}]}),
            "server_error",
            "abort",
        ),
        (failure(500, "context deadline exceeded"), "server_error", "deadline"),
        # Money and speed, which are told apart by code
        (failure(429, QUOTA, type="insufficient_quota"), "billing", QUOTA),
        (failure(429, "x", code="project_spend_limit_exceeded"), "billing", "x"),
        (failure(429, QUOTA, status="RESOURCE_EXHAUSTED"), "rate_limited", QUOTA),
        (failure(429, "too many tokens this minute"), "rate_limited", "minute"),
        (failure(402, "no credit"), "billing", "no credit"),
        (failure(402, "wait", {"retry-after": "0"}), "rate_limited", "wait"),
        # Filters
        (failure(400, "no", code="content_filter"), "filtered", "no"),
        (failure(403, "Your input was flagged"), "filtered", "flagged"),
        (
            stream(delta("a"), event({"error": {"code": "invalid_prompt", "message": "no"}})),
            "filtered",
            "no",
        ),
        (stream(delta("a"), delta(finish="content_filter")), "filtered", "filter"),
        (stream(delta(refusal="I cannot"), STOP), "filtered", "I cannot"),
        # Settings
        (failure(401, "Invalid API Key"), "auth", "Invalid"),
        (
            failure(400, "API key not valid", details=[{"reason": "API_KEY_INVALID"}]),
            "auth",
            "not valid",
        ),
        (failure(404, "The model `m` does not exist."), "unknown_model", "`m`"),
        (failure(400, "m is not a valid model ID"), "unknown_model", "valid"),
        (whole({"detail": "Not Found"}, 404), "no_route", "Not Found"),
        (whole("", 308, location="/elsewhere"), "no_route", "308"),
        (failure(400, "no", param="temperature", code="unsupported_value"), "bad_setting", "no"),
        (
            whole([{"error": {"code": 400, "message": 'Unknown name "seed"'}}], 400),
            "bad_setting",
            "seed",
        ),
    ],
)
def test_faults_are_classified_and_keep_the_servers_words(ask, response, kind, words):
    fault = ask(response, params={"temperature": 0.5, "seed": 1, "max_tokens": 5}).fault
    assert fault.kind == kind
    assert words in fault.message


@pytest.mark.parametrize(
    ("response", "requests"),
    [
        *((failure(status, headers={"retry-after": "0"}), 3) for status in (408, 409, 500, 503)),
        (failure(500, headers={"x-should-retry": "false"}), 1),
        (failure(400, headers={"x-should-retry": "true", "retry-after": "0"}), 3),
        (failure(429, headers={"x-should-retry": "false"}), 1),
        (failure(429, "Request too large for m on tokens per min (TPM): Limit 9"), 1),
        (failure(400), 1),
        (failure(401), 1),
        (failure(400, code="content_filter"), 1),
        (failure(429, type="insufficient_quota"), 1),
        (failure(500, "the context size is exceeded"), 1),
    ],
)
def test_only_transient_faults_are_retried(ask, server, response, requests):
    assert len(ask(response, retries=2).exchanges) == len(server.requests) == requests


RESETS = {"x-ratelimit-reset-requests": "1m30s", "x-ratelimit-reset-tokens": "250ms"}


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, "", 1.5),
        ({"retry-after": "2", **RESETS}, "", 2),
        ({"retry-after": "0.5"}, "", 0.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, "", 0),
        ({"retry-after": formatdate(4e9, usegmt=True)}, "", 120),
        ({"retry-after": "86400"}, "", 120),
        (RESETS, "", 0.25),
        (RESETS | {"x-ratelimit-remaining-requests": "0"}, "", 90),
        ({}, '{"retryDelay": "36s"}', 36),
        ({"retry-after-ms": "nan", "retry-after": "3"}, "", 3),
        *(({"retry-after": value}, "", None) for value in ("nan", "inf", "-1", "soon", "")),
    ],
)
def test_retry_hints(headers, body, seconds):
    assert wait_hint(429, headers, body) == seconds


@pytest.mark.slow
@pytest.mark.parametrize(
    "refusal",
    [
        failure(429, headers={"retry-after-ms": "700"}),
        failure(503, headers={"retry-after": "0.7"}),
        failure(429, headers={"x-ratelimit-reset-tokens": "700ms"}),
        failure(429, details=[{"retryDelay": "0.7s"}]),
    ],
)
def test_a_hint_is_waited_out(ask, server, refusal):
    assert ask(refusal, "ok", retries=1).answer == "ok"
    assert server.requests[1].time - server.requests[0].time >= 0.7


@pytest.mark.slow
def test_a_hint_holds_back_other_threads(endpoint, server):
    server.replies(failure(429, headers={"retry-after": "0.5"}), "ok")
    model = endpoint()
    assert model.chat(HELLO).fault.kind == "rate_limited"
    other = threading.Thread(target=model.chat, args=(HELLO,))
    other.start()
    other.join()
    assert server.requests[1].time - server.requests[0].time >= 0.5


def forever(*parts):
    return Response(itertools.cycle(parts))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "kind"),
    [
        pytest.param(lambda: forever(b": ping\n\n", 0.02), "timeout", id="keep-alives for ever"),
        pytest.param(lambda: stream(60), "timeout", id="silence"),
        pytest.param(lambda: stream(delta("a"), 60), "timeout", id="a token, then silence"),
        pytest.param(
            lambda: Response(itertools.cycle([b" ", 0.02]), content_type="application/json"),
            "timeout",
        ),
        pytest.param(lambda: forever(delta("a"), 0.02), "runaway", id="tokens for ever"),
        pytest.param(
            lambda: Response(itertools.chain([1.1], itertools.cycle([delta("a"), 0.02]))),
            "timeout",
            id="queued for most of the time",
        ),
    ],
)
def test_the_deadline_is_total_and_tells_a_runaway_from_a_timeout(ask, response, kind):
    assert ask(response(), timeout=2 if kind == "runaway" else 1.5).fault.kind == kind


@pytest.mark.slow
def test_a_connection_works_again_after_a_deadline(endpoint, server):
    server.replies(stream(60), "ok")
    model = endpoint(timeout=1)
    assert model.chat(HELLO).fault.kind == "timeout"
    assert model.chat(HELLO).answer == "ok"


def test_a_reply_has_a_size_cap(ask, monkeypatch):
    monkeypatch.setattr(messages, "MAX_REPLY_BYTES", 2**20)
    assert ask(forever(delta("a" * 50_000))).fault.kind == "runaway"


@pytest.mark.slow
def test_a_refused_connection_is_unreachable(ask, dead_url):
    outcome = ask(base_url=dead_url, retries=50)
    assert (outcome.fault.kind, len(outcome.exchanges)) == ("unreachable", 2)


@pytest.mark.slow
def test_tls_trusts_the_named_authority_and_keeps_the_deadline(endpoint, tmp_path, monkeypatch):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = Server(context)
    try:
        untrusting = endpoint(base_url=secure.url)
        assert "SSL_CERT_FILE" in untrusting.advice(untrusting.chat(HELLO).fault)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        secure.replies("ok", forever(b": ping\n\n", 0.02))
        model = endpoint(base_url=secure.url, timeout=1.5)
        assert model.chat(HELLO).answer == "ok"
        assert model.chat(HELLO).fault.kind == "timeout"
    finally:
        secure.close()


def test_closing_ends_a_call_in_progress(endpoint, server):
    server.replies(stream(3600))
    model = endpoint()
    caller = threading.Thread(target=model.chat, args=(HELLO,), daemon=True)
    caller.start()
    while not server.requests:
        time.sleep(0.01)
    model.close()
    caller.join(30)
    assert not caller.is_alive()


def test_a_token_cap_above_the_context_is_the_users_mistake(ask):
    refusal = failure(400, "max_tokens is larger than the context length", param="max_tokens")
    assert ask(refusal, params={"max_tokens": 10**6}).fault.kind == "bad_setting"


def test_a_kept_connection_that_the_server_closed_costs_no_retry(server, endpoint):
    model = endpoint(retries=0)
    request = ChatRequest([{"role": "user", "content": "?"}])
    server.replies("1", b"", "2", b"")
    assert [model.chat(request).answer for _ in range(2)] == ["1", "2"]
    assert model.chat(request).fault.kind == "network"
    assert len(server.requests) == 5
