"""The pairs that remain are tested, and the diff and `accept` say all that they know."""

import json

import pytest

from tests.support.server import adding
from tests.support.workspace import gate_failures, sums

pytestmark = pytest.mark.slow


@pytest.fixture
def base(repo):
    """Sixty items, measured at 100% and committed."""
    repo.suite(60)
    repo.commit()
    repo.measure("--commit")
    return repo


def reword_ten(workspace, **keys):
    suite = sums(60, **keys)
    for item in suite["items"][:10]:
        item["prompt"] += " Thanks."
    workspace.write("suites/sums.yaml", suite)


def test_a_collapse_beside_reworded_items_is_a_failure_of_its_own(base):
    reword_ten(base)
    base.measure(wrong=range(10, 60))
    assert gate_failures(base, "HEAD") == ["not_comparable", "regressed"]
    assert base.json("diff", "HEAD")["comparisons"][0]["verdict"] == "not_comparable"
    headline = "in sums on m, the 50 items that can be compared fell from 100.0% to 0.0%"
    assert headline in base("comment", "HEAD", "--dry-run").out.split("\n")[1]

    printed = " ".join(base("accept", "--reason", "New wording").out.split())
    assert "not comparable" in printed
    assert "the 50 items that can be compared regressed from 100.0% to 0.0%" in printed
    assert 'the group "even" regressed' in printed
    assert gate_failures(base, "HEAD") == []


def test_accepting_reworded_items_does_not_cover_a_later_collapse(base):
    reword_ten(base)
    base.measure()
    base("accept", "--reason", "New wording")
    base.measure(wrong=range(10, 60))
    assert gate_failures(base, "HEAD") == ["regressed"]


def test_a_waiver_from_the_first_release_still_covers_its_run(base):
    reword_ten(base)
    base.measure(wrong=range(10, 60))
    path = base.path / base.json("accept", "--reason", "New wording")["path"]
    waiver = json.loads(path.read_text())
    del waiver["rules"], waiver["failures"][1]
    path.write_text(json.dumps(waiver))
    assert gate_failures(base, "HEAD") == []


def test_a_drop_beside_an_outage_is_a_failure_of_its_own(base):
    base.measure(errors=range(6), wrong=range(6, 30), code=3)
    assert gate_failures(base, "HEAD") == ["incomplete", "regressed"]


def test_a_group_that_drops_beside_reworded_items_fails_too(repo):
    repo.suite(60)
    repo.measure(wrong=range(11, 31, 2))
    repo.commit()
    reword_ten(repo)
    repo.measure(wrong=range(10, 30, 2))
    assert gate_failures(repo, "HEAD") == ["not_comparable", "slice"]


def test_a_rise_in_cost_beside_reworded_items_fails_too(repo):
    repo.suite(60)
    repo.configure({"m": {"price": {"input": 100, "output": 0}}})
    repo.measure()
    repo.commit()
    repo.configure({"m": {"price": {"input": 200, "output": 0}}})
    reword_ten(repo, gates={"fail_on": "cost"})
    repo.measure()
    assert gate_failures(repo, "HEAD") == ["not_comparable", "cost"]


def test_a_drop_since_the_anchor_is_named_beside_reworded_items(base):
    base.git("tag", "v1")
    reword_ten(base, gates={"anchor": "v1"})
    base.measure(wrong=range(10, 60))
    base.commit()
    assert gate_failures(base, "HEAD") == ["anchor", "anchor"]
    assert "the 50 items that can be compared" in base.json("diff", "HEAD")["gate"]["reasons"][1]


@pytest.mark.parametrize("models", [["m"], ["m", "n"]])
def test_added_items_that_fail_are_named(repo, models):
    repo.configure(models)
    repo.measure()
    repo.commit()
    repo.suite(25)
    repo.measure("--stale", wrong=range(20, 25))
    for command in (["diff", "HEAD", "--markdown"], ["comment", "HEAD", "--dry-run"]):
        report = repo(*command).out
        assert "5 items added, 5 of them fail." in report
        assert "New items fail" in report
    assert len(repo.json("diff", "HEAD")["comparisons"][0]["added_failing"]) == 5


def test_the_comment_uses_plain_words_and_shows_the_groups_that_moved(base):
    base.suite(60, system="Other.")
    base.measure(wrong=[*range(0, 24, 2), 1])
    comment = base("comment", "HEAD", "--dry-run").out
    assert "| Before | After | Change in points |" in comment
    assert "regressed | even (group) | 30 | 100.0% | 60.0% | −40.0 |" in comment
    assert "| odd | 30 | 100.0% | 96.7% | −3.3 |" in comment
    assert "How to read this" in comment
    # "lice" finds both "slice" and "Slice".
    for jargon in ("Adj. p", "95% CI", "lice", "paired", "| Base |", "| Head |"):
        assert jargon not in comment


def test_the_comment_shows_a_metric_that_moved_although_no_score_did(repo):
    def report_steps(steps):
        reply = {"output": "1", "metrics": {"steps": steps, "constant": 1}}
        repo.write("benchsite.yaml", {"models": {"app": {"command": ["echo", json.dumps(reply)]}}})
        repo("run")

    repo.suite(2)
    report_steps(2)
    repo.commit()
    report_steps(5)
    comment = repo("comment", "HEAD", "--dry-run").out
    assert "| Steps | 2.00 | 5.00 | +3.00 |" in comment
    assert "| Constant |" not in comment


def test_following_the_advice_after_changing_a_check_gives_a_comparable_diff(base):
    suite = sums(60)
    for item in suite["items"]:
        item["checks"][0]["tolerance"] = 0.5
    base.write("suites/sums.yaml", suite)
    base("run", "--stale")
    (reason,) = base.json("diff", "HEAD")["gate"]["reasons"]
    _benchsite, *advised_command = reason.split("`")[1].split()
    base(*advised_command)
    assert base.json("diff", "HEAD", "--gate")["verdict"] == "unchanged"


IN_LATIN = [
    {"role": "system", "content": "Answer in Latin."},
    {"role": "user", "content": "What is 0 + 1?"},
]
TOOL = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}


@pytest.mark.parametrize("suite_changes_too", [False, True])
@pytest.mark.parametrize("edit", [{"messages": IN_LATIN}, {"tools": [TOOL]}])
def test_rescore_leaves_out_an_item_that_asks_something_else_now(repo, edit, suite_changes_too):
    repo.measure()
    suite = sums(20, system="Other.") if suite_changes_too else sums(20)
    suite["items"][0] |= edit
    if "messages" in edit:
        del suite["items"][0]["prompt"]
    repo.write("suites/sums.yaml", suite)
    repo("rescore", "latest")
    assert "q0" not in [item["id"] for item in repo.json("show", "latest")["items"]]
    repo("status", "--check", code=1)


def test_rescore_does_not_judge_the_redacted_text_of_an_answer(repo, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "the-models-key")
    repo.configure({"m": {"api_key_env": "MODEL_KEY"}})
    repo.server.script = lambda request: adding()(request) if request.number else "the-models-key"
    repo("run")
    repo("rescore", "latest")
    assert "q0" not in [item["id"] for item in repo.json("show", "latest")["items"]]
