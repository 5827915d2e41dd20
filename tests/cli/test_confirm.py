"""`benchsite confirm`: what it finds, what it stores, and what it costs."""

import json
import signal
import threading
from collections import Counter
from itertools import count

import pytest

from tests.support.changes import NEW_PROMPT, breaking, findings, propose
from tests.support.server import adding, failure
from tests.support.sites import Page, broken_links
from tests.support.workspace import sums

pytestmark = pytest.mark.slow

FOUR_BROKE = "4 items broke. Each passed 9 of 9 times before, and 0 of 9 now."
PRICE = {"input": 100_000, "output": 0}
"""Each answer of the mock costs a dollar."""


def evidence(repo):
    return sorted(repo.path.glob("results/_confirmed/*.json"))


def test_it_names_the_items_that_broke_and_clears_the_flaky_ones(repo, server):
    propose(repo, broken=[1, 2, 3, 4], flaky=[5], count=100)
    before = repo.json("diff", "--gate")
    assert findings(before) == ([], [], [])
    assert "5 items fell" in before["notes"][0]
    assert f"benchsite confirm {repo.git('rev-parse', 'main')[:12]}" in before["notes"][0]

    diff = repo.json("confirm")
    assert findings(diff) == (["q1", "q2", "q3", "q4"], ["q5"], [])
    assert Counter(request.system for request in server.requests) == {
        "Be brief.": 34,
        NEW_PROMPT: 34,
    }
    assert (diff["calls"]["made"], diff["notes"], diff["verdict"]) == (68, [], "regressed")
    (comparison,) = diff["comparisons"]
    assert comparison["verdict"] == "no_clear_change"
    assert comparison["head"] == before["comparisons"][0]["head"]
    (failed,) = diff["gate"]["failures"]
    assert (failed["kind"], failed["items"]) == ("broken", ["q1", "q2", "q3", "q4"])

    report = repo("diff", "--gate", code=1).out
    assert report.startswith(f"Regressed: {FOUR_BROKE}")
    assert "Asking again took 68 calls." in report
    assert "q5" not in report
    assert "q5" in repo("diff", "--full").out
    comment = repo("comment", "main", "--dry-run").out
    assert comment.split("\n")[1] == f"🔴 Regressed: {FOUR_BROKE} The gate fails."
    assert "<summary>Cleared as noise (1)</summary>" in comment


def test_another_clone_reads_the_evidence_and_nothing_is_asked_twice(repo, remote, server):
    propose(repo, broken=[1], flaky=[2])
    repo.git("push", "origin", "main", "feature")
    repo.write("notes.txt", "Not for the commit.")
    assert repo.json("confirm", "--push")["pushed"] == "origin/feature"
    assert repo.git("status", "--porcelain") == "?? notes.txt"
    assert repo.git("worktree", "list").count("\n") == 0
    server.requests.clear()

    clone = repo.clone(remote, "clone")
    expected = (["q1"], ["q2"], [])
    assert findings(clone.json("diff", "main", "origin/feature", "--gate", code=1)) == expected
    clone.git("checkout", "feature")
    assert findings(clone.json("confirm", "--gate", code=1)) == expected
    assert (server.requests, clone.git("status", "--porcelain")) == ([], "")


def test_the_evidence_goes_to_the_results_branch(repo, remote, server):
    repo.configure(results={"branch": "benchmarks"})
    propose(repo, broken=[1], store="--push")
    repo.git("push", "origin", "main", "feature")
    repo("confirm")
    repo("store", "--push")
    assert not (repo.path / "results").exists()

    clone = repo.clone(remote, "clone", "--branch", "feature")
    assert findings(clone.json("diff", "origin/main")) == (["q1"], [], [])
    assert clone.json("verify")["ok"]


def test_a_rerun_gets_no_second_chance_but_a_mended_prompt_does(repo, server):
    propose(repo, broken=[1])
    repo("confirm")
    repo.measure()
    assert findings(repo.json("diff", "--gate", code=1)) == (["q1"], [], [])
    repo.suite(system="Be mended.")
    repo.measure()
    assert findings(repo.json("diff", "--gate")) == ([], [], [])


def test_the_evidence_follows_a_rename_and_lapses_when_the_item_is_edited(repo, server):
    propose(repo, broken=[1, 2])
    repo.configure({"new": {"model": "m", "was": "m"}})
    assert findings(repo.json("confirm"))[0] == ["q1", "q2"]
    repo.configure({"newer": {"model": "m", "was": ["m", "new"]}})
    edited = sums(20, system=NEW_PROMPT)
    edited["items"][1]["prompt"] += " Think."
    repo.write("suites/sums.yaml", edited)
    repo("run")
    assert findings(repo.json("diff"))[0] == ["q2"]


def test_max_broken_and_an_improvement_let_broken_items_pass(repo, server):
    propose(repo, broken=[1, 2])
    repo("confirm")
    repo.configure(gates={"max_broken": 1})
    assert "max_broken is 1" in repo.json("diff", "--gate", code=1)["gate"]["reasons"][0]
    repo.configure(gates={"max_broken": 2})
    diff = repo.json("diff", "--gate")
    assert [change["setting"] for change in diff["gate"]["loosened"]] == ["gates.max_broken"]
    assert "That passes, because max_broken is 2." in repo("diff").out

    repo.configure()
    repo.suite(system="Be poor.")
    repo.measure(wrong=range(1, 16))
    poor = repo.commit()
    repo.suite(system="Be better.")

    def script(request):
        wrong = range(1, 16) if "poor" in request.system else [0]
        return adding(wrong)(request)

    server.script = script
    repo("run")
    diff = repo.json("confirm", poor, "--gate")
    assert (diff["verdict"], findings(diff)[0]) == ("improved", ["q0"])


def test_accepting_broken_items_covers_those_items_and_no_others(repo, server):
    propose(repo, broken=[1, 2])
    repo("confirm")
    repo("accept", "--reason", "Those two are outdated")
    assert repo.json("diff", "--gate")["gate"]["accepted"][0]["items"] == ["q1", "q2"]
    repo("run")
    repo("confirm", "--gate")
    server.script = breaking([1, 2, 3])
    repo("run")
    assert "q3" in repo.json("confirm", "--gate", code=1)["gate"]["reasons"][0]


def test_a_comparison_that_has_regressed_is_left_out(repo, server):
    propose(repo, broken=range(10))
    result = repo("confirm", "--json")
    assert (findings(result.json), server.requests, evidence(repo)) == (([], [], []), [], [])
    assert result.json["notes"] == []
    assert "Nothing to ask again." in result.err


def test_a_dry_run_counts_the_most_it_could_take_and_sends_nothing(repo, server):
    repo.configure({"m": {"price": PRICE}})
    propose(repo, broken=[1], flaky=[2])
    preview = repo.json("confirm", "--dry-run")
    assert (preview["requests"], preview["comparisons"][0]["items"]) == (32, ["q1", "q2"])
    assert preview["estimated_cost"] > 0
    assert "At most 32 requests" in repo("confirm", "--dry-run").out
    assert (server.requests, evidence(repo)) == ([], [])


def test_max_cost_stops_it_and_the_next_use_pays_only_for_the_rest(repo, server):
    repo.configure({"m": {"price": PRICE}})
    propose(repo, broken=[1])
    stopped = repo.json("confirm", "--max-cost", 5, code=3)
    assert (findings(stopped), stopped["spent"]) == (([], [], ["q1"]), 5)
    assert "--max-cost stopped the rounds" in repo("diff").out
    assert repo.json("confirm", "--dry-run")["requests"] == 11
    assert findings(repo.json("confirm")) == (["q1"], [], [])
    assert len(server.requests) == 16
    assert "Asking again took 16 calls for $16.00." in repo("diff").out


def test_an_outage_is_not_an_attempt(repo, server):
    propose(repo, broken=[1], flaky=[2])
    server.script = breaking(errors=[1, 2])
    assert findings(repo.json("confirm", "--gate", code=3)) == ([], [], ["q1", "q2"])
    assert "asking the head kept ending in errors" in repo("diff").out

    numbers = count()
    script = breaking([1])
    server.script = lambda request: failure(500) if next(numbers) in (0, 9) else script(request)
    assert findings(repo.json("confirm")) == (["q1"], ["q2"], [])


def test_a_dead_server_and_a_missing_key_are_reported(repo, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "the-models-key")
    repo.configure({"m": {"api_key_env": "MODEL_KEY"}})
    propose(repo, broken=[1])
    monkeypatch.delenv("MODEL_KEY")
    assert "MODEL_KEY" in repo("confirm", code=2).err

    monkeypatch.setenv("MODEL_KEY", "the-models-key")
    server.script = lambda _: failure(401, "bad key: the-models-key")
    assert "refused the key" in repo("confirm", code=2).err
    server.close()
    assert findings(repo.json("confirm", code=3)) == ([], [], ["q1"])
    files = sorted(repo.path.glob("results/_confirmed/*"))
    repo("confirm", code=3)
    assert sorted(repo.path.glob("results/_confirmed/*")) == files
    stored = repo.everything("results")
    assert "the-models-key" not in stored
    assert f"127.0.0.1:{server.port}" not in repo.everything("results/_confirmed")
    assert str(repo.path.parent) not in stored


def test_what_was_paid_for_survives_ctrl_c(repo, server):
    propose(repo, broken=[1])
    script = breaking([1])
    is_waiting = threading.Event()

    def hang_at_the_seventh(request):
        if len(server.requests) == 7:
            is_waiting.set()
            server.closing.wait(30)
        return script(request)

    server.script = hang_at_the_seventh
    process = repo.spawn("confirm")
    assert is_waiting.wait(30)
    assert "Another `benchsite confirm`" in repo("confirm", code=2).err
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    assert process.returncode == 130
    diff = repo.json("confirm")
    assert (findings(diff)[0], diff["calls"]["made"]) == (["q1"], 10)


def test_a_server_that_alternates_between_two_backends_confirms_nothing(repo, server):
    propose(repo, broken=[1])
    numbers = count()
    server.script = lambda request: adding([1] if next(numbers) % 2 else [])(request)
    assert findings(repo.json("confirm")) == ([], ["q1"], [])


def test_a_fall_in_a_judges_grade_is_judged_afresh_and_shown_as_a_score(repo, server):
    repo.configure({"m": {}, "j": {"role": "judge"}})
    checks = [{"type": "judge", "rubric": "It is kind.", "scale": 5}]
    items = [{"id": name, "prompt": f"Greet {name}.", "checks": checks} for name in "ab"]

    def script(request):
        if request.body["model"] == "j":
            return "GRADE: 2" if "Go away" in json.dumps(request.body) else "GRADE: 4"
        is_rude = request.system == NEW_PROMPT and "a." in request.prompt
        return "Go away" if is_rude else "Welcome"

    server.script = script
    repo.write("suites/sums.yaml", {"items": items})
    repo("run")
    repo.commit()
    repo.write("suites/sums.yaml", {"items": items, "system": NEW_PROMPT})
    repo("run")
    server.requests.clear()
    report = repo("confirm", "HEAD").out
    assert "1 item broke. Asked many times, it scored 80.0% before, and 40.0% now." in report
    assert Counter(request.body["model"] for request in server.requests) == {"m": 16, "j": 16}


def test_a_judge_that_is_down_stops_the_paying_for_answers(repo, server):
    repo.configure({"m": {"concurrency": 1}, "j": {"role": "judge"}})
    checks = [{"type": "judge", "rubric": "It is kind."}]
    items = [{"prompt": f"Greet {number}.", "checks": checks} for number in range(5)]
    repo.write("suites/sums.yaml", {"items": items})
    server.replies("GRADE: C")
    repo("run", "--commit")
    repo.commit()
    server.replies("GRADE: I")
    repo("run")
    server.script = lambda request: failure(401) if request.body["model"] == "j" else "Hello"
    result = repo("confirm", "HEAD", "--json", code=3)
    assert result.json["calls"]["made"] == 3
    assert "the checks could not judge the answers" in result.err


def test_a_slight_fall_in_a_grade_is_no_break(repo, server):
    repo.write("suites/own.py", "def grade(answer):\n    return float(answer)\n")
    checks = [{"type": "python", "function": "own.py:grade"}]
    items = [{"id": name, "prompt": name, "checks": checks} for name in ("0.89", "0.8", "0.5")]
    server.script = lambda request: request.prompt if request.system else "0.9"
    repo.write("suites/sums.yaml", {"items": items})
    repo("run")
    repo.commit()
    repo.write("suites/sums.yaml", {"items": items, "system": NEW_PROMPT})
    repo("run")
    assert repo.json("diff", "HEAD")["comparisons"][0]["unexplained"] == ["0.8", "0.5"]
    repo.configure(gates={"min_drop": 0.2})
    assert findings(repo.json("confirm", "HEAD"))[0] == ["0.5"]


def test_an_items_id_stays_text_in_the_gates_message(repo, server):
    def write_suite(**keys):
        suite = sums(20, **keys)
        suite["items"][1]["id"] = "a`b"
        suite["items"][2]["id"] = "c`d"
        repo.write("suites/sums.yaml", suite)

    server.script = breaking([1, 2])
    write_suite()
    repo("run")
    repo.commit()
    write_suite(system=NEW_PROMPT)
    repo("run")
    assert "a`b, c`d broke" in repo("confirm", "HEAD").out


def test_the_site_shows_what_broke_as_soon_as_it_is_confirmed(repo):
    propose(repo, broken=[1, 2, 3, 4], flaky=[5], count=100)
    page = repo.path / "site" / "diffs" / f"{repo.git('rev-parse', 'HEAD')[:12]}.html"
    repo("build")
    assert "broke." not in Page(page).text
    repo("confirm", "--commit")
    repo("build")
    assert FOUR_BROKE in Page(page).text
    assert "Cleared as noise (1)" in Page(page).text
    assert "sums on m regressed: 4 items broke" in repo.read("site/feed.xml")
    assert "1 regressed" in Page(repo.path / "site" / "history.html").text
    assert broken_links(repo.path / "site") == []


def test_damaged_evidence_is_named_and_never_passes_silently(repo):
    propose(repo, broken=[1])
    repo("confirm")
    (path,) = evidence(repo)
    content = path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    repo("diff", "--gate", code=1)

    path.write_bytes(content[:100])
    assert path.name in repo("diff", "--gate", code=2).err
    assert path.name in repo.json("verify", code=1)["problems"][0]
    for _ in range(2):
        assert path.name in repo("build", code=None).err
    path.write_bytes(content.replace(b'"format": 1', b'"format": 99'))
    assert "Upgrade benchsite" in repo("diff", code=2).err


def test_a_range_and_a_bad_limit_are_refused(repo):
    propose(repo, broken=[1])
    assert "takes no range" in repo("confirm", "main..feature", code=2).err
    assert "--max-cost" in repo("confirm", "--max-cost", 0, code=2).err
