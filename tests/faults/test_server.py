"""The server fails, or says what it should not."""

import itertools
import json
import random
from collections import Counter
from functools import partial

import pytest

from benchsite.checks import patterns
from benchsite.models.transport import retry_rules
from benchsite.retrying import backoff
from tests.support.github import WRITER
from tests.support.server import (
    DONE,
    Response,
    adding,
    answer,
    delta,
    event,
    failure,
    stream,
    whole,
)

pytestmark = pytest.mark.slow

FAULTS = [
    failure(429, headers={"retry-after-ms": "1"}),
    failure(500),
    failure(503),
    whole("<html>Bad gateway</html>", 502),
    stream(reset=True),
    b"",
    b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{",
    stream(delta("999")),
    stream(delta("999"), reset=True),
    stream(delta("999"), event({"error": {"message": "overloaded"}}), DONE),
    whole({"error": {"message": "overloaded", "code": 503}}),
    whole("<html>Back soon</html>"),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("retries", [0, 12])
def test_a_server_that_fails_three_requests_in_ten_gives_the_same_verdicts(
    plain, monkeypatch, seed, retries
):
    monkeypatch.setattr(retry_rules, "backoff", partial(backoff, first=0.0005))
    plain.suite(150)
    wrong = range(0, 150, 4)
    healthy = plain.measure(wrong=wrong)
    healthy_script = adding(wrong)
    tries = Counter()
    failed = []

    def script(request):
        tries[request.number] += 1
        chance = random.Random(f"{seed} {request.number} {tries[request.number]}")
        if chance.random() >= 0.3:
            return healthy_script(request)
        fault = chance.randrange(len(FAULTS))
        failed.append(fault)
        return FAULTS[fault]

    plain.server.script = script
    options = ["--retries", retries]
    if seed == 2:
        options.append("--no-stream")
    (run,) = plain.json("run", *options, code=0 if retries else 3)["runs"]
    while run["counts"]["error"]:
        assert plain.json("diff", healthy["id"], run["id"])["comparisons"][0]["broken"] == []
        (run,) = plain.json("run", *options, "--resume", code=None)["runs"]

    (comparison,) = plain.json("diff", healthy["id"], run["id"])["comparisons"]
    assert (comparison["verdict"], comparison["pairs"]) == ("unchanged", 150)
    assert 0.2 < len(failed) / tries.total() < 0.4
    assert len(set(failed)) >= 10


@pytest.mark.parametrize(
    ("parts", "status", "reason"),
    [
        ([b":", 0.05], "error", "timeout"),
        ([delta("and "), 0.02], "fail", "runaway"),
        ([delta("x" * 2**20)], "fail", "runaway"),
        ([b"x" * 2**20], "error", "bad_reply"),
    ],
    ids=["drips", "never ends", "floods", "floods one line"],
)
def test_a_reply_with_no_end(plain, parts, status, reason):
    seconds = 1 if len(parts) > 1 else 120
    item = {"checks": [{"type": "contains", "value": "x"}]}
    attempt = plain.attempt(item, lambda _: Response(itertools.cycle(parts)), "--timeout", seconds)
    assert (attempt["status"], attempt["reason"]) == (status, reason)


@pytest.mark.parametrize(
    "schema",
    [
        {"items": {"pattern": "^(a|aa)+$"}},
        {"items": {"patternProperties": {"^(a|aa)+$": {}}, "additionalProperties": False}},
    ],
)
def test_a_schemas_pattern_cannot_hang_a_run(plain, monkeypatch, schema):
    monkeypatch.setattr(patterns, "TIME_LIMIT_SECONDS", 0.2)
    item = {"checks": [{"type": "json", "schema": schema}]}
    results = [
        plain.attempt(item, lambda _, text=text: json.dumps([text, {text: 1}]))["status"]
        for text in ("aa", "b", "a" * 80 + "b")
    ]
    assert results == ["pass", "fail", "error"]


def test_a_planted_key_appears_nowhere(repo, github, monkeypatch):
    key = "planted0key1with2no3usual4shape"
    variables = {
        "KEY": key,
        "GITHUB_API_URL": github.url,
        "GITHUB_REPOSITORY": "team/app",
        "GITHUB_TOKEN": WRITER,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    repo.configure(
        {"m": {"api_key_env": "KEY", "query_env": {"key": "KEY"}}}, gates={"min_coverage": 0.5}
    )
    repo.measure("--commit")

    def echo(request):
        echoed = f"{request.headers['authorization']} at {request.path}"
        replies = [
            failure(500, echoed),
            failure(400, f"context length: {echoed}"),
            whole(f"<p>{echoed}</p>"),
            answer(request, echoed, model=key),
            answer(request, f"{'.' * 70}{key}"),
            stream(delta(key[:9], reasoning=key), delta(key[9:], finish="stop"), DONE),
            stream(
                delta(
                    tool_calls=[{"id": key, "function": {"name": key, "arguments": key}}],
                    finish="stop",
                ),
                DONE,
            ),
            stream(delta(refusal=key, finish="content_filter"), DONE),
        ]
        return replies[request.number] if request.number < len(replies) else adding()(request)

    repo.server.script = echo
    results = [repo("run", "--events", ".benchsite/events.jsonl")]
    results += [
        repo(*line.split())
        for line in ("show latest --json", "diff HEAD --full", "comment HEAD --pr 7", "build")
    ]
    repo.server.script = lambda request: failure(401, f"{key} is not a key")
    results += [repo(command, code=2) for command in ("run", "probe")]

    texts = [
        *(result.out + result.err for result in results),
        *github.ours,
        repo.everything("results", "site"),
    ]
    texts += [
        path.read_bytes().decode(errors="replace")
        for path in repo.path.glob(".benchsite/**/*")
        if path.is_file()
    ]
    assert repo.journals()
    assert "redacted" in github.ours[0]
    assert [text for text in texts if key[:9] in text] == []
