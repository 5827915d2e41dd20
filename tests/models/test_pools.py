"""Pools, and what else a model's settings say about reaching it."""

import ssl

import pytest
import trustme

from tests.support.server import Server, adding, failure


@pytest.fixture
def spare():
    spare = Server()
    yield spare
    spare.close()


def pool(workspace, first, second, **settings):
    endpoints = [
        {"name": "near", "base_url": first},
        {"name": "far", "base_url": second, "model": "big-m"},
    ]
    workspace.write(
        "benchsite.yaml",
        {"models": {"m": {"endpoints": endpoints, "concurrency": 1, "retries": 0, **settings}}},
    )


@pytest.mark.parametrize(
    ("fault", "switches"),
    [
        (failure(503), 0),
        (failure(429, headers={"retry-after": "100"}), 1),
        (failure(401), 0),
        (b"", 0),
    ],
)
def test_a_member_that_fails_is_skipped(plain, server, spare, fault, switches):
    pool(plain, server.url, spare.url)
    server.script = lambda request: fault if request.number >= 5 else adding()(request)
    (run,) = plain.json("run")["runs"]
    assert (run["score"], run["members"], spare.requests[0].body["model"]) == (
        1,
        {"near": 5, "far": 15},
        "big-m",
    )
    totals = [
        run["metrics"][name] * 20 for name in ("pool_attempts", "failovers", "rate_limit_switches")
    ]
    assert totals == pytest.approx([21, 1, switches])
    exchanges = plain.json("show", run["id"])["items"][5]["attempts"][0]["outcome"]["exchanges"]
    assert [exchange["member"] for exchange in exchanges] == ["near", "far"]
    assert "127.0.0.1" not in plain.everything("results")


def test_a_fault_in_the_request_causes_no_failover(plain, server, spare):
    pool(plain, server.url, spare.url)
    server.script = lambda _: failure(400, "prompt is too long")
    assert (plain.json("run")["runs"][0]["reasons"], spare.requests) == (
        {"context_overflow": 20},
        [],
    )


def test_the_run_stops_only_when_no_member_can_serve(plain, server, dead_url):
    pool(plain, dead_url, dead_url)
    assert "No endpoint of the pool served" in plain("run", code=3).err
    pool(plain, server.url, dead_url)
    assert plain.measure(errors={3})["counts"]["error"] == 1


def test_headers_and_query_parameters_from_the_environment_are_sent_and_never_stored(
    plain, server, monkeypatch
):
    plain.configure(
        {
            "m": {
                "headers_env": {"api-key": "AZ_KEY"},
                "query_env": {"code": "AZ_CODE"},
                "headers": {"X-Team": "qa"},
            }
        }
    )
    assert "AZ_KEY is not set" in plain("run", code=2).err
    monkeypatch.setenv("AZ_KEY", "header-secret")
    monkeypatch.setenv("AZ_CODE", "query-secret")
    server.script = lambda r: (
        failure(500, f"{r.headers} {r.path}") if r.number % 2 else f"{r.headers} {r.path}"
    )
    plain("run", "--events", "events.jsonl", code=3)
    request = server.requests[0]
    assert (request.headers["api-key"], request.headers["x-team"]) == ("header-secret", "qa")
    assert request.path == "/v1/chat/completions?code=query-secret"
    assert "-secret" not in plain.everything("results", ".benchsite") + plain.read("events.jsonl")


@pytest.mark.slow
def test_a_cap_on_requests_spaces_them_across_threads_and_suites(plain, server):
    plain.configure({"m": {"requests_per_minute": 1200, "concurrency": 8}})
    plain.suite(5)
    plain.suite(5, "more")
    plain("run")
    times = sorted(request.time for request in server.requests)
    assert times[-1] - times[0] > 0.25  # nine gaps of 0.05 s, less any delay to the first


def test_a_models_own_proxy_and_certificate_authority(plain, server):
    plain.configure(
        {"m": {"base_url": "http://model.invalid/v1", "proxy": server.url.removesuffix("/v1")}}
    )
    assert (plain.measure()["score"], server.requests[0].path) == (
        1,
        "http://model.invalid/v1/chat/completions",
    )
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    plain.write("ca.pem", authority.cert_pem.bytes())
    secure = Server(context)
    plain.configure({"m": {"base_url": secure.url, "ca_file": "ca.pem"}})
    assert plain.measure()["score"] == 1
    secure.close()
