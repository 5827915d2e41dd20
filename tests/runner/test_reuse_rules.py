"""Which answers are reused, and which never are."""

import json
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.judging import (
    answering_and_judging,
    calls_by_model,
    judged_sums,
    store_as_early_release,
)
from tests.support.needs import ROOT
from tests.support.server import adding, agent, call, failure
from tests.support.workspace import sums


def calls_with_reuse(workspace, *arguments, **options):
    """Run with reuse, and return the number of requests that reached the server."""
    workspace.server.requests.clear()
    workspace.measure("--reuse", *arguments, **options)
    return len(workspace.server.requests)


def age(bundle, days):
    """Make a stored run look as if it began so many days ago."""
    run = json.loads((bundle / "run.json").read_bytes())
    run["provenance"]["started"] = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    (bundle / "run.json").write_text(json.dumps(run))


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"model": "other"}, 20),
        ({"params": {"temperature": 1}}, 20),
        ({"extra_body": {"thinking": True}}, 20),
        ({"labels": {"quant": "Q4"}}, 20),
        ({"query": {"api-version": "2"}}, 20),
        ({"headers": {"x-deployment": "b"}}, 20),
        ({"origin": "replayed"}, 20),
        ({"watch": "notes.txt"}, 20),
        ({"concurrency": 2, "timeout": 9, "stream": False, "retries": 1}, 0),
        ({"api_key_env": "SOME_KEY"}, 0),
    ],
)
def test_a_models_setting_counts_if_it_can_decide_the_answer(plain, monkeypatch, settings, calls):
    monkeypatch.setenv("SOME_KEY", "a-long-key")
    plain.write("notes.txt", "Notes")
    plain.measure()
    plain.configure({"m": settings})
    assert calls_with_reuse(plain) == calls


TOOL = {"name": "add", "description": "Adds.", "parameters": {"type": "object"}}


@pytest.mark.parametrize(
    ("keys", "calls"),
    [
        ({"system": "Other."}, 20),
        ({"params": {"seed": 1}}, 20),
        ({"tools": [TOOL]}, 20),
        ({"mode": "agent"}, 20),
        ({"watch": "../notes.txt"}, 20),
        ({"id": "renamed", "title": "Sums"}, 0),
        ({"must_pass": range(20)}, 0),
    ],
)
def test_a_suites_setting_counts_if_it_can_decide_the_answer(plain, keys, calls):
    plain.write("notes.txt", "Notes")
    plain.measure()
    plain.suite(**keys)
    assert calls_with_reuse(plain) == calls


def test_a_path_counts_but_a_port_on_this_machine_does_not(plain, more_servers):
    plain.measure()
    plain.server = more_servers()
    plain.configure({"m": {"base_url": plain.server.url.replace("127.0.0.1", "localhost") + "/"}})
    assert calls_with_reuse(plain) == 0
    plain.configure({"m": {"base_url": plain.server.url.replace("/v1", "/other/v1")}})
    assert calls_with_reuse(plain) == 20


def test_a_host_and_its_port_count(plain):
    def reused_at(url):
        plain.configure({"m": {"base_url": url, "proxy": proxy}})
        return plain.measure("--reuse")["calls"]["reused"]

    # The scripted server acts as the proxy, so these hosts are never looked up.
    proxy = plain.server.url.removesuffix("/v1")
    urls = ["a.invalid", "b.invalid", "a.invalid:81", "A.invalid:80"]
    assert [reused_at(f"http://{url}/v1") for url in urls] == [0, 0, 0, 20]


def test_two_models_that_differ_only_in_their_ports_do_not_share_answers(plain, more_servers):
    other = more_servers()
    plain.configure({"q8": {"model": "x"}})
    plain.measure()
    plain.configure({"q4": {"model": "x", "base_url": other.url}})
    plain.measure("--stale")
    assert len(other.requests) == 20
    plain.configure({"renamed": {"model": "x", "was": "q8"}})
    assert calls_with_reuse(plain) == 0


def test_two_judges_that_differ_only_in_their_ports_do_not_share_replies(plain, more_servers):
    harsh = more_servers()
    harsh.replies("GRADE: I")
    judge = {"role": "judge", "model": "j"}
    plain.configure({"m": {}, "kind": judge, "harsh": judge | {"base_url": harsh.url}})
    checks = [{"type": "judge", "rubric": "Right?", "model": name} for name in ("kind", "harsh")]
    plain.write("suites/sums.yaml", {"items": [{"prompt": "What is 1 + 1?", "checks": checks}]})
    plain.server.script = answering_and_judging()
    assert [plain.json("run", "--reuse")["runs"][0]["score"] for _ in range(2)] == [0.5, 0.5]
    assert len(harsh.requests) == 1


def test_a_path_in_a_check_counts_because_an_agent_can_list_it(plain):
    def calls_made(path, pattern):
        tools = [{**TOOL, "name": "bash"}]
        checks = [{"type": "write_regex", "path": path, "pattern": pattern}]
        item = {"prompt": "Look.", "checks": checks}
        plain.write("suites/sums.yaml", {"mode": "agent", "tools": tools, "items": [item]})
        return plain.json("run", "--reuse")["runs"][0]["calls"]["made"]

    plain.server.script = agent()
    assert [calls_made("a.txt", "x"), calls_made("a.txt", "y")] == [1, 0]
    assert calls_made("b.txt", "y") == 1


@pytest.mark.slow
def test_tasks_are_reused_only_while_their_suites_watched_files_stay_the_same(plain):
    def calls_made(task_ids, **keys):
        arms = {"solo": [sys.executable, "-S", "agent.py"]}
        tasks = [{"id": task_id} for task_id in task_ids]
        plain.write("suites/sums.yaml", {"mode": "command", "arms": arms, "items": tasks, **keys})
        return plain.json("run", "--reuse")["runs"][0]["calls"]["made"]

    plain.write("suites/agent.py", """print('{"solved": true}')""")
    assert [calls_made("a"), calls_made("ab")] == [1, 2]
    assert [calls_made("a", watch="agent.py"), calls_made("ab", watch="agent.py")] == [1, 1]
    plain.write("suites/agent.py", """print('{"solved": false}')""")
    assert calls_made("ab", watch="agent.py") == 2


def test_a_resume_that_lacked_its_key_does_not_make_the_next_one_pay_again(plain, monkeypatch):
    plain.measure(errors={1, 2}, code=3)
    shutil.rmtree(plain.path / ".benchsite")
    plain.configure({"m": {"api_key_env": "SOME_KEY"}})
    plain("run", "--resume", code=2)
    monkeypatch.setenv("SOME_KEY", "a-long-key")
    assert plain.measure("--resume")["calls"] == {"made": 2, "reused": 18}


def test_resuming_a_run_that_is_too_old_gives_a_warning(plain):
    plain.measure(errors={1, 2}, code=3)
    shutil.rmtree(plain.path / ".benchsite")
    age(plain.bundles()[0], days=31)
    assert "older than `reuse_days`" in plain("run", "--resume", "--dry-run").err


def test_the_journal_of_an_early_release_is_resumed_and_its_calls_are_counted(plain):
    plain.server.script = lambda request: failure(402) if request.number > 9 else adding()(request)
    plain("run", "--concurrency", 1, code=3)
    (journal,) = plain.journals()
    header, *entries = map(json.loads, journal.read_bytes().splitlines())
    records = [{name: header[name] for name in ("fingerprints", "provenance")}]
    for entry in entries[:10]:
        del entry["bill"], entry["attempt"]["request"]
        records.append(entry)
    journal.write_text("".join(json.dumps(record) + "\n" for record in records))
    plain.server.requests.clear()
    assert plain.measure("--resume")["calls"] == {"made": 20, "reused": 0}
    assert len(plain.server.requests) == 10


def test_a_trial_of_some_items_is_reused_but_never_in_place_of_a_whole_run(plain):
    plain.measure("--limit", 5)
    assert calls_with_reuse(plain, wrong={9}) == 15
    plain.measure("--item", "q9")
    assert plain.measure("--reuse")["counts"]["fail"] == 1


def test_identical_items_keep_their_own_answers(plain):
    item = {"prompt": "What is 1 + 1?", "checks": [{"type": "number", "value": 2}]}
    plain.write("suites/sums.yaml", {"items": [{"id": "a", **item}, {"id": "b", **item}]})
    plain.server.replies("2", "3")
    plain("run", "--concurrency", 1)
    assert plain.measure("--reuse")["score"] == 0.5


def test_an_error_is_asked_again_and_a_scored_fault_is_not(plain):
    responses = {1: failure(500), 2: failure(400), 3: failure(400, "prompt is too long")}
    plain.server.script = lambda request: responses.get(request.number) or adding()(request)
    plain("run", code=3)
    plain.server.requests.clear()
    assert plain.measure("--reuse")["reasons"] == {"context_overflow": 1}
    assert sorted(request.number for request in plain.server.requests) == [1, 2]


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize("text", ["1 a-long-secret", "1 data:image/png;base64,AAAA"])
def test_a_redacted_answer_is_asked_again(plain, monkeypatch, text, is_early):
    monkeypatch.setenv("SOME_KEY", "a-long-secret")
    plain.configure({"m": {"api_key_env": "SOME_KEY"}})
    plain.server.script = lambda request: text if request.number == 0 else adding()(request)
    plain("run")
    if is_early:
        store_as_early_release(plain.bundles()[0])
    assert calls_with_reuse(plain) == 1


def test_a_pruned_run_is_passed_over_for_one_that_is_whole(plain):
    first = plain.measure()
    plain.measure()
    (plain.bundles()[1] / "outputs.jsonl").unlink()
    run = plain.measure("--reuse")
    attempt = plain.json("show", run["id"])["items"][0]["attempts"][0]
    assert attempt["reused_from"]["run"] == first["id"]
    for bundle in plain.bundles():
        (bundle / "outputs.jsonl").unlink(missing_ok=True)
    assert calls_with_reuse(plain) == 20


def test_an_answer_that_was_tampered_with_is_not_reused(plain):
    plain.measure(wrong={1})
    outputs = plain.bundles()[0] / "outputs.jsonl"
    outputs.write_text(outputs.read_text().replace('"102"', '"2"'))
    plain.server.requests.clear()
    assert "none of its answers is reused" in plain("run", "--reuse").err
    assert len(plain.server.requests) == 20


def test_reuse_does_not_make_an_answer_younger(plain):
    plain.measure()
    age(plain.bundles()[0], days=29)
    assert calls_with_reuse(plain) == 0
    plain.configure(reuse_days=28)
    assert calls_with_reuse(plain) == 20


@pytest.mark.parametrize(("settings", "days"), [({}, 31), ({"reuse_days": 0}, 0)])
def test_an_old_answer_is_asked_again(plain, settings, days):
    plain.configure(**settings)
    plain.measure()
    age(plain.bundles()[0], days)
    assert calls_with_reuse(plain) == 20


@pytest.mark.slow
def test_a_command_is_reused_only_while_its_watched_files_stay_the_same(plain):
    def calls_made(**settings):
        model = {"command": [sys.executable, "-S", "app.py"], **settings}
        plain.write("benchsite.yaml", {"models": {"m": model}})
        return plain.json("run", "--reuse")["runs"][0]["calls"]["made"]

    plain.suite(2)
    plain.write("app.py", "print(1)")
    assert [calls_made(), calls_made()] == [2, 2]
    assert [calls_made(watch="app.py"), calls_made(watch="app.py")] == [2, 0]
    plain.write("app.py", "print(2)")
    assert calls_made(watch="app.py") == 2


def test_a_conversation_counts_one_call_for_each_turn(plain):
    item = {"id": "a", "prompt": "Add.", "checks": [{"type": "contains", "value": "Done"}]}
    suite = {"mode": "agent", "tools": [TOOL], "items": [item]}
    plain.write("suites/sums.yaml", suite)
    plain.server.script = agent([call("add")], [call("add")])
    assert plain.json("run")["runs"][0]["calls"] == {"made": 3, "reused": 0}
    assert plain.json("run", "--reuse")["runs"][0]["calls"] == {"made": 0, "reused": 3}
    assert len(plain.server.requests) == 3


@pytest.mark.parametrize("flags", [["--stale"], ["--resume", "--reuse"]])
def test_the_journal_of_a_stopped_run_is_reused_after_an_edit(plain, flags):
    plain.server.script = lambda request: failure(402) if request.number > 9 else adding()(request)
    plain("run", "--concurrency", 1, code=3)
    plain.suite(21)
    plain.server.requests.clear()
    run = plain.measure(*flags)
    assert (len(plain.server.requests), run["calls"]) == (11, {"made": 11, "reused": 10})
    assert "Reused from a run that was interrupted" in plain("show", run["id"]).out


def test_resume_alone_takes_nothing_from_another_run(plain):
    plain.measure()
    plain.measure(errors={1, 2}, code=3)
    shutil.rmtree(plain.path / ".benchsite")
    plain.server.requests.clear()
    assert plain.measure("--resume")["calls"] == {"made": 2, "reused": 18}


def test_a_resumed_run_does_not_count_again_what_its_stored_part_paid(plain):
    plain.configure({"m": {"price": {"input": 1000, "output": 0}}})
    first = plain.measure(errors={1, 2}, code=3)
    second = plain.measure("--resume")
    assert (first["calls"], second["calls"]) == (
        {"made": 20, "reused": 0},
        {"made": 2, "reused": 18},
    )
    assert (first["spent"], second["spent"], second["cost"]) == pytest.approx((0.18, 0.02, 0.2))


def test_a_reused_attempt_sends_no_exchange_event(plain):
    plain.measure("--limit", 19)
    plain.measure("--reuse", "--events", "events.jsonl")
    events = [json.loads(line) for line in plain.read("events.jsonl").splitlines()]
    assert (events[0]["reused"], events[-1]["calls"]) == (19, {"made": 1, "reused": 19})
    assert [event["item"] for event in events if event["event"] == "exchange"] == ["q19"]


# Judges


@pytest.fixture
def judged(plain):
    judged_sums(plain)
    plain.server.script = answering_and_judging()
    plain("run")
    plain.server.requests.clear()
    return plain


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize(
    ("change", "judge_calls"),
    [
        ({"pass_at": 0.5}, 0),
        ({"rubric": "Is it kind?"}, 20),
        ({"judge": {"params": {"temperature": 1}}}, 20),
    ],
)
def test_a_judge_is_asked_again_only_if_its_request_changes(judged, change, judge_calls, is_early):
    if is_early:
        store_as_early_release(judged.bundles()[0])
    judged_sums(judged, **change)
    assert judged.json("run", "--stale")["runs"][0]["score"] == 1
    assert calls_by_model(judged.server) == (0, judge_calls)


def test_a_judges_reply_is_reused_for_the_same_answer_from_another_model(judged):
    judged.write("benchsite.yaml", judged.read("benchsite.yaml").replace("  m:", "  n:"))
    judged("run", "--stale")
    assert calls_by_model(judged.server) == (20, 0)


def test_a_plain_run_asks_the_judge_afresh(judged):
    judged("run")
    assert calls_by_model(judged.server) == (20, 20)


def test_a_reply_with_no_grade_is_not_reused(plain):
    judged_sums(plain)
    plain.server.script = answering_and_judging(reply="Hmm.")
    plain("run", code=3)
    plain.server.requests.clear()
    plain.server.script = answering_and_judging()
    plain("run", "--stale")
    assert calls_by_model(plain.server) == (0, 20)


@pytest.mark.slow
def test_an_answer_survives_a_kill_while_its_judge_is_at_work(plain):
    judged_sums(plain, 3)
    process = None

    def script(request):
        if request.body["model"] == "j":
            process.kill()
        return answering_and_judging()(request)

    plain.server.script = script
    process = plain.spawn("run", "--concurrency", "1")
    process.communicate(timeout=60)
    plain.server.requests.clear()
    plain.server.script = answering_and_judging()
    (run,) = plain.json("run", "--resume")["runs"]
    assert calls_by_model(plain.server) == (2, 3)
    assert run["calls"] == {"made": 3, "reused": 0}


# Runs from before request fingerprints


def test_the_answers_of_release_0_1_0_are_reused(empty):
    shutil.copytree(ROOT / "tests" / "format-1", empty.path, dirs_exist_ok=True)
    config = empty.read("benchsite.yaml").replace("http://127.0.0.1:8080/v1", empty.server.url)
    empty.write("benchsite.yaml", config + "reuse_days: 36500\n")
    for suite in ("sums", "agent", "team"):
        (bundle,) = empty.path.glob(f"results/{suite}/m/*")
        old = empty.json("show", bundle.name)
        planned = empty.json("run", suite, "--model", "m", "--reuse", "--dry-run")
        assert planned["calls"]["made"] == old["counts"]["error"], suite
        assert planned["calls"]["reused"] >= old["counts"]["pass"] + old["counts"]["fail"] > 0


def test_an_early_run_serves_only_the_requests_that_it_made(plain):
    plain.measure()
    store_as_early_release(plain.bundles()[0])
    plain.suite(params={"seed": 1})
    assert plain.json("run", "--reuse", "--dry-run")["calls"]["reused"] == 0
    suite = sums(20)
    suite["items"][3]["prompt"] += "!"
    plain.write("suites/sums.yaml", suite)
    elsewhere = ["--model", "m", "--base-url", plain.server.url]
    assert plain.json("run", "--reuse", "--dry-run", *elsewhere)["calls"]["reused"] == 0
    assert calls_with_reuse(plain) == 1
