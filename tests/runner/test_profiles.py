"""Profiles, --max-cost and --events."""

import json
from collections import Counter

import pytest

from tests.support.server import call, calling, failure

PRICED = {"price": {"input": 1000, "output": 0}, "concurrency": 1}


def test_warm_up_attempts_come_first_and_are_never_scored_or_timed(plain):
    asked = Counter()

    def script(request):
        asked[request.number] += 1
        is_warm_up = asked[request.number] <= 2
        is_the_one_failure = request.number == 1 and asked[1] == 5
        if is_warm_up or is_the_one_failure:
            return "cold"
        return str(request.number + 1)

    plain.suite(3)
    plain.configure({"m": {"concurrency": 1}})
    plain.server.script = script
    assert plain.json("run", "--profile", "ci", "--dry-run")["requests"] == 21
    (run,) = plain.json("run", "--profile", "ci")["runs"]
    assert (asked.total(), run["counts"]["pass"], run["counts"]["fail"], run["output_tokens"]) == (
        21,
        14,
        1,
        30,
    )
    assert run["below_pass_rate"] == ["q1"]


@pytest.mark.slow
def test_an_item_below_its_profiles_pass_rate_fails_the_gate(repo):
    repo.configure(profiles={"mine": {"repeats": 2, "pass_rate": 0.5}})
    repo.measure("--profile", "mine", wrong={4})
    assert repo.json("diff", "HEAD", "--gate", code=1)["gate"]["reasons"] == [
        "sums on m: q4 passed under 50% of the time."
    ]
    assert 'Did you mean "mine"?' in repo("run", "--profile", "mne", code=2).err


def test_max_cost_stops_every_run_and_can_be_resumed(plain, server):
    plain.configure({"m": PRICED, "n": PRICED})
    result = plain.json("run", "--max-cost", 0.05, code=3)
    assert result["runs"] == []
    assert [stop["reason"] for stop in result["stopped"]] == ["max_cost", "max_cost"]
    assert len(server.requests) == 5
    resumed = plain.json("run", "--resume", "--max-cost", 0.35)["runs"]
    assert [run["score"] for run in resumed] == [1, 1]
    assert len(server.requests) == 40


def test_max_cost_stops_the_run_if_costs_are_unknown(plain, server):
    plain.configure({"m": {"concurrency": 1}})
    assert "Set the model's `price:`" in plain("run", "--max-cost", 5, code=2).err
    assert len(server.requests) == 1


def test_events_are_written_as_the_run_goes(plain, monkeypatch):
    monkeypatch.setenv("KEY", "a-planted-key")
    plain.configure({"m": {"api_key_env": "KEY", "concurrency": 1, "params": {"max_tokens": 1}}})
    plain.suite(2, repeats=2)
    seen = []

    def script(request):
        seen.append(len(plain.read("events.jsonl").splitlines()))
        return failure(500, "saw a-planted-key") if request.number else "1 a-planted-key"

    plain.server.script = script
    (run,) = plain.json("run", "--events", "events.jsonl", code=3)["runs"]
    events = [json.loads(line) for line in plain.read("events.jsonl").splitlines()]
    attempt = ["exchange", "attempt_finished"]
    first_repeat = ["item_started", *attempt, "warning", "item_started", *attempt]
    second_repeat = [*attempt, "item_finished", *attempt, "item_finished"]
    names = [event["event"] for event in events]
    assert names == ["run_started", *first_repeat, *second_repeat, "run_finished"]
    assert seen == [2, 6, 8, 11]
    assert (events[2]["request"]["max_tokens"], events[-1]["fingerprints"]) == (
        1,
        run["fingerprints"],
    )
    assert "planted" not in plain.read("events.jsonl")


def test_max_cost_holds_inside_one_conversation(plain, server):
    plain.configure({"m": {"price": {"input": 1000, "output": 1000}}})
    item = {
        "prompt": "p",
        "tools": [{"name": "f"}],
        "max_turns": 50,
        "checks": [{"type": "no_tools"}],
    }
    plain.write("suites/sums.yaml", {"items": [item]})
    server.script = lambda request: calling(request, [call("f")])
    assert plain.json("run", "--max-cost", 0.02, code=3)["stopped"][0]["reason"] == "max_cost"
    assert (len(server.requests), plain.bundles()) == (2, [])
    plain("run", "--max-cost", "nan", code=2)
