"""Mending a built-in check, changing a check of one's own, and `rescore --diff`."""

import re

import pytest

from benchsite.api import load_runs
from benchsite.checks.base import pass_or_fail
from benchsite.checks.number import Number
from tests.support.judging import (
    answering_and_judging,
    calls_by_model,
    judged_sums,
    store_as_early_release,
)
from tests.support.sites import broken_links
from tests.support.workspace import sums

pytestmark = pytest.mark.slow


@pytest.fixture
def mend(monkeypatch):
    """Return a function that upgrades the `number` check to one that rejects answers up to 10."""
    judge = Number.judge

    def stricter(self, item, outcome, services):
        if int(outcome.answer) <= 10:
            return pass_or_fail(False, "too small")
        return judge(self, item, outcome, services)

    def mend():
        monkeypatch.setattr(Number, "revision", Number.revision + 1)
        monkeypatch.setattr(Number, "judge", stricter)

    return mend


@pytest.fixture(params=["results in the tree", "results on a branch"])
def branch(request, repo):
    """Return the project on a new branch, after a run of 40 sums on the main branch."""
    repo.suite(40)
    if "branch" in request.param:
        repo.configure(results={"branch": "results"})
    repo.commit()
    repo.measure("--commit")
    repo.git("switch", "--create", "change")
    return repo


def change(workspace, suite, *arguments, **options):
    workspace.write("suites/sums.yaml", suite)
    workspace.commit()
    return workspace.measure("--stale", "--commit", *arguments, **options)


def run_named_command(workspace, text):
    """Run the rescoring command that a report names, and check that it called nothing."""
    (command,) = set(re.findall(r"`benchsite (rescore --diff[^`]*)`", text))
    workspace.server.requests.clear()
    runs = workspace.json(*command.split(), "--commit")["runs"]
    assert workspace.server.requests == []
    return runs


def with_tolerance(suite):
    for item in suite["items"]:
        item["checks"][0]["tolerance"] = 100
    return suite


def test_a_mended_check_makes_nothing_stale_and_is_not_blamed_on_an_edit(branch, mend):
    mend()
    branch("status", "--check")
    run = change(branch, sums(41))
    assert (run["calls"]["made"], run["counts"]["fail"]) == (1, 10)
    assert run["check_revisions"] == {"number": Number.revision}

    diff = branch.json("diff", "main", "--gate")
    (comparison,) = diff["comparisons"]
    assert (comparison["verdict"], comparison["broken"]) == ("unchanged", [])
    assert (len(comparison["rejudged"]), comparison["revised_checks"]) == (10, ["number"])
    assert [group["delta"] for group in comparison["groups"]] == [0, 0]
    assert "different revisions of benchsite's `number` check" in diff["notes"][0]


@pytest.mark.parametrize(("wrong", "verdict"), [((), "unchanged"), (range(20, 30), "regressed")])
def test_fresh_answers_under_a_mended_check_are_judged_after_one_command(
    branch, mend, wrong, verdict
):
    mend()
    change(branch, sums(40, system="Other."), wrong=wrong)
    diff = branch.json("diff", "main", "--gate", code=1)
    assert (diff["verdict"], diff["comparisons"][0]["broken"]) == ("not_comparable", [])

    (stand_in,) = run_named_command(branch, " ".join(diff["notes"] + diff["gate"]["reasons"]))

    assert (stand_in["stand_in"], stand_in["calls"]) == (True, {"made": 0, "reused": 40})
    diff = branch.json("diff", "main")
    assert (diff["verdict"], diff["comparisons"][0]["pairs"]) == (verdict, 40)
    assert "the earlier answers were judged again" in diff["notes"][0]
    assert branch.json("rescore", "--diff", "main")["runs"] == []


def test_a_rescored_base_is_never_the_newest_result(branch):
    head = change(branch, with_tolerance(sums(40, system="Other.")))
    diff = branch.json("diff", "main", "--gate", code=1)
    run_named_command(branch, diff["gate"]["reasons"][0])

    assert branch.json("diff", "main", "--gate")["comparisons"][0]["pairs"] == 40
    assert "older than the base" not in branch("diff", "main").out
    assert [entry["run"] for entry in branch.json("status", "--check")["results"]] == [head["id"]]
    assert [row["id"] for row in branch.json("leaderboard")["suites"][0]["rows"]] == [head["id"]]
    assert branch.json("run", "--resume")["runs"][0]["id"] == head["id"]
    assert branch.json("show", "latest")["id"] == load_runs(branch.path)[-1].id == head["id"]
    branch("verify")

    branch.git("switch", "main")
    branch("status", "--check")
    branch.git("merge", "--no-ff", "change")
    branch("build")
    assert broken_links(branch.path / "site") == []
    assert "ot comparable" not in branch.read("site/index.md")


def test_one_command_brings_both_sides_up_to_date(branch):
    branch.write("suites/sums.yaml", with_tolerance(sums(40)))
    branch.commit()
    runs = branch.json("rescore", "--diff", "--commit")["runs"]
    assert [run["stand_in"] for run in runs] == [True, False]
    branch("status", "--check")
    assert branch.json("diff", "--gate")["verdict"] == "unchanged"

    # The main branch keeps the result that its own checks gave.
    branch.git("switch", "main")
    branch("status", "--check")


def test_two_revisions_can_be_rescored_for_their_diff(branch, mend):
    change(branch, sums(40, system="Other."))
    mend()
    change(branch, sums(40, system="Third."))
    notes = branch.json("diff", "main", "HEAD")["notes"]
    run_named_command(branch, notes[0])
    assert branch.json("diff", "main", "HEAD~1")["verdict"] == "unchanged"


def test_pruning_removes_a_stand_in_together_with_its_original(branch):
    base = branch.json("show", "latest")
    change(branch, with_tolerance(sums(40)))
    (stand_in,) = branch.json("rescore", "--diff", "main", "--commit")["runs"]
    assert branch.json("prune", "--keep", 2, "--dry-run")["pruned"] == []
    assert branch.json("prune", "--keep", 1, "--dry-run")["pruned"] == [base["id"], stand_in["id"]]


def test_checks_that_were_tried_and_discarded_decide_nothing(branch):
    suite = sums(40)
    suite["items"][39]["checks"][0]["tolerance"] = 0.5
    change(branch, suite | {"system": "Other."}, wrong=range(15))
    branch.write("suites/sums.yaml", with_tolerance(sums(40, system="Other.")))
    branch("rescore", "--diff", "main", "HEAD")
    assert branch.json("diff", "main", "HEAD")["verdict"] == "unchanged"
    branch.git("checkout", "suites")
    assert branch.json("diff", "main")["verdict"] == "regressed"


@pytest.mark.parametrize("is_early", [False, True])
def test_a_redacted_answer_is_not_judged_again(repo, is_early):
    def write(text):
        item = {"id": "a", "prompt": "Draw.", "checks": [{"type": "contains", "value": text}]}
        repo.write("suites/sums.yaml", {"items": [item]})

    write("base64")
    repo.server.replies("data:image/png;base64,AAAA")
    repo("run")
    if is_early:
        store_as_early_release(repo.bundles()[0])
    repo.commit()
    write("base64,")
    assert repo.json("rescore", "--diff", "HEAD")["runs"] == []


def test_a_pruned_run_is_passed_over_with_a_warning(repo):
    repo.configure(["m", "n"])
    repo.measure()
    (repo.bundles()[0] / "outputs.jsonl").unlink()
    repo.commit()
    repo.write("suites/sums.yaml", with_tolerance(sums(20)))
    result = repo("rescore", "--diff", "HEAD", "--json")
    assert {run["model"] for run in result.json["runs"]} == {"n"}
    assert "its answers were pruned" in result.err


@pytest.mark.parametrize("flag", ["--reuse", "--no-reuse"])
def test_an_answer_that_both_sides_share_is_judged_once(repo, flag):
    judged_sums(repo)
    repo.server.script = answering_and_judging()
    repo("run")
    repo.commit()
    repo.server.requests.clear()
    judged_sums(repo, rubric="Is it kind?")
    assert len(repo.json("rescore", "--diff", "HEAD", flag)["runs"]) == 2
    assert calls_by_model(repo.server) == (0, 20)


def test_a_must_pass_failure_names_a_revision(repo, mend):
    repo.suite(must_pass={1})
    repo.measure("--commit")
    mend()
    repo.measure("--reuse")
    (reason,) = repo.json("diff", "HEAD")["gate"]["reasons"]
    assert "benchsite has revised one of its checks" in reason


def test_an_edited_question_stays_unpaired_and_a_must_pass_check_stays_guarded(repo):
    repo.suite(40, must_pass={0})
    repo.measure()
    repo.commit()
    suite = with_tolerance(sums(40, must_pass={0}))
    suite["items"][5]["prompt"] += " Think."
    repo.write("suites/sums.yaml", suite)
    repo.measure("--stale")
    repo("rescore", "--diff", "HEAD")
    diff = repo.json("diff", "HEAD")
    assert (diff["comparisons"][0]["edited"], diff["comparisons"][0]["pairs"]) == (["q5"], 39)
    assert [failure["kind"] for failure in diff["gate"]["failures"]] == ["must_pass_edited"]


def test_a_base_with_another_template_can_be_rescored(repo):
    def write(prompt, tolerance):
        check = {"type": "number", "value": "{{sum}}", "tolerance": tolerance}
        suite = {"dataset": "sums.csv", "prompt": prompt, "checks": [check]}
        repo.write("suites/sums.yaml", suite)

    repo.write("suites/sums.csv", "n,sum\n" + "".join(f"{n},{n + 1}\n" for n in range(20)))
    write("What is {{n}} + 1?", tolerance=0.1)
    repo.measure()
    repo.commit()
    write("Add {{n}} and 1.", tolerance=0.2)
    repo.measure("--stale")
    repo("rescore", "--diff", "HEAD")
    assert repo.json("diff", "HEAD")["comparisons"][0]["pairs"] == 20


def test_the_anchor_is_rescored_too(repo):
    repo.configure(gates={"anchor": "v1"})
    repo.measure("--commit")
    repo.git("tag", "v1")
    repo.suite(system="Other.")
    repo.measure()
    repo.commit()
    repo.write("suites/sums.yaml", with_tolerance(sums(20, system="Other.")))
    repo.measure("--stale")
    run_named_command(repo, " ".join(repo.json("diff", "HEAD")["gate"]["reasons"]))
    assert repo.json("diff", "HEAD", "--gate")["anchored"][0]["pairs"] == 20


def test_drift_boards_and_comparisons_of_models_name_the_revision(repo, mend):
    repo.configure(["m", "n"])
    repo.measure()
    mend()
    repo.measure("--model", "m")
    repo.commit()
    assert "n was judged by an older revision" in repo("leaderboard").out
    for report in (["diff", "--drift"], ["compare", "n", "m"]):
        run_named_command(repo, repo.json(*report)["notes"][0])
        assert repo.json(*report)["verdict"] == "unchanged"
    repo("rescore", "--diff", "HEAD")
    assert "older revision" not in repo("leaderboard").out


@pytest.mark.parametrize("is_early", [False, True])
def test_rescoring_reuses_a_judges_replies_of_any_age_and_needs_no_key(
    plain, monkeypatch, is_early
):
    monkeypatch.setenv("JUDGE_KEY", "a-long-key")
    judged_sums(plain, judge={"api_key_env": "JUDGE_KEY"})
    plain.server.script = answering_and_judging(reply="Half right. GRADE: P")
    (first,) = plain.json("run")["runs"]
    plain.server.requests.clear()
    if is_early:
        store_as_early_release(plain.bundles()[0])
    judged_sums(plain, judge={"api_key_env": "JUDGE_KEY"}, pass_at=0.5)
    plain.write("benchsite.yaml", plain.read("benchsite.yaml") + "reuse_days: 0\n")

    (fresh,) = plain.json("rescore", first["id"], "--no-reuse")["runs"]
    assert (calls_by_model(plain.server), fresh["spent"]) == ((0, 20), pytest.approx(2))
    monkeypatch.delenv("JUDGE_KEY")
    (reused,) = plain.json("rescore", first["id"])["runs"]
    assert (calls_by_model(plain.server), reused["spent"]) == ((0, 0), 0)
    assert reused["counts"]["pass"] == 20


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a RUN, or pass --diff"),
        (["--diff", "a", "b", "c"], "at most a BASE and a HEAD"),
        (["--diff", "--suite", "sums"], "--suite works only with named runs"),
    ],
)
def test_bad_arguments(plain, arguments, words):
    assert words in plain("rescore", *arguments, code=2).err
