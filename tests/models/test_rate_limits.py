"""Waiting out a rate limit: its rules in a simulation, and its effect at a real socket."""

import threading
import time
from functools import partial

import pytest

from benchsite.models.base import ChatRequest
from benchsite.models.transport import retry_rules, throttle
from benchsite.retrying import backoff
from tests.support.rate_limits import (
    at_most_in_flight,
    fixed_window,
    refusing_at_random,
    simulate,
    sliding_window,
    token_bucket,
)
from tests.support.server import Server, adding, failure

ANSWERS = 200


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(retry_rules, "backoff", partial(backoff, first=0.0005))
    monkeypatch.setattr(throttle, "backoff", partial(backoff, first=0.0005))


@pytest.mark.parametrize("latency", [0.002, 0.2, 1])
@pytest.mark.parametrize(
    ("make_limiter", "rate"),
    [
        (lambda: token_bucket(10, burst=10), 10),
        (lambda: token_bucket(1, burst=5), 1),
        (lambda: fixed_window(10, seconds=1), 10),
        (lambda: sliding_window(10, seconds=1), 10),
        (lambda: sliding_window(60, seconds=60), 1),
    ],
)
def test_a_rate_is_found_with_few_refusals(make_limiter, rate, latency):
    result = simulate(make_limiter(), answers=ANSWERS, concurrency=32, latency=latency, seed=0)
    assert result.seconds <= 1.2 * ANSWERS / rate
    assert result.requests_per_answer < 2


def test_a_limit_on_requests_in_flight_is_found():
    result = simulate(at_most_in_flight(4), answers=ANSWERS, concurrency=32, latency=1, seed=0)
    assert result.seconds <= 1.4 * ANSWERS / 4
    assert result.requests_per_answer < 2


@pytest.mark.parametrize(("share", "seconds"), [(0.1, 50), (0.5, 3000)])
def test_random_refusals_never_bring_a_run_to_a_crawl(share, seconds):
    limiter = refusing_at_random(share, seed=1)
    assert simulate(limiter, answers=1000, concurrency=32, latency=1, seed=0).seconds < seconds


def test_full_speed_returns_once_a_limit_is_lifted():
    bucket = token_bucket(2, burst=2)

    def accepts(now, serving):
        return now > 20 or bucket(now, serving)

    # At 2 a second this would take 1,000 s. With no limit at all, it would take 63 s.
    assert simulate(accepts, answers=2000, concurrency=32, latency=1, seed=0).seconds < 110


@pytest.mark.slow
def test_waiting_uses_up_no_retry(ask, server):
    outcome = ask(*[failure(429)] * 4, failure(500), "ok", retries=1)
    assert (outcome.answer, len(server.requests)) == ("ok", 6)


def test_no_retries_means_none(ask, server):
    assert ask(failure(429), "ok", retries=0).fault.kind == "rate_limited"
    assert len(server.requests) == 1


def test_with_no_patience_a_refusal_counts_as_a_retry(ask, server):
    assert ask(failure(429), retries=2, rate_limit_wait=0).fault.kind == "rate_limited"
    assert len(server.requests) == 3


@pytest.mark.slow
def test_patience_runs_out_when_nothing_is_answered(ask, server):
    assert ask(failure(429), retries=1, rate_limit_wait=0.5).fault.kind == "rate_limited"
    assert server.requests[-1].time - server.requests[0].time >= 0.5


@pytest.mark.slow
def test_closing_a_model_ends_its_wait(endpoint, server):
    model = endpoint(retries=3, rate_limit_wait=86_400)

    def refuse_and_close_later(_request):
        if len(server.requests) == 3:
            threading.Timer(0.01, model.close).start()
        return failure(429)

    server.script = refuse_and_close_later
    assert model.chat(ChatRequest([{"role": "user", "content": "Hello"}])).fault


def limited(rate, burst):
    """Return a script that can add, and refuses requests beyond a rate with no hint."""
    bucket = token_bucket(rate, burst)
    lock = threading.Lock()

    def script(request):
        with lock:
            is_accepted = bucket(time.monotonic(), 0)
        return adding()(request) if is_accepted else failure(429)

    return script


@pytest.mark.slow
def test_a_run_loses_no_attempt_to_a_limit_that_outlasts_its_patience(plain):
    plain.suite(100)
    plain.configure({"m": {"retries": 1, "concurrency": 32, "rate_limit_wait": 1.5}})
    plain.server.script = limited(rate=40, burst=10)
    result = plain("run", "--json")
    (run,) = result.json["runs"]
    assert (run["counts"]["pass"], run["calls"]["made"]) == (100, 100)
    assert result.err.count("the server is limiting the rate") == 1


@pytest.mark.slow
def test_a_pool_waits_when_all_its_members_are_limited(plain):
    spare = Server()
    try:
        plain.server.script = limited(rate=20, burst=2)
        spare.script = limited(rate=20, burst=2)
        pool = {"endpoints": [plain.server.url, spare.url], "retries": 1, "concurrency": 16}
        plain.write("benchsite.yaml", {"models": {"m": pool}})
        assert plain.json("run")["runs"][0]["counts"]["pass"] == 20
    finally:
        spare.close()


@pytest.mark.slow
def test_a_request_that_is_always_refused_ends_as_the_only_error(plain):
    plain.suite(60)
    plain.configure({"m": {"retries": 1, "rate_limit_wait": 1}})
    plain.server.script = lambda request: failure(429) if request.number == 0 else adding()(request)
    assert plain.json("run")["runs"][0]["reasons"] == {"rate_limited": 1}
