"""How `benchsite confirm` recreates the base, and what it says when it cannot."""

import sys

import pytest

from tests.support.changes import NEW_PROMPT, breaking, findings, propose
from tests.support.server import adding, answer, failure
from tests.support.workspace import Workspace

pytestmark = pytest.mark.slow

APP = """
    import json, re, sys
    from rules import WRONG
    number = int(re.search(r"\\d+", json.load(sys.stdin)["messages"][-1]["content"])[0])
    print(0 if number in WRONG else number + 1)
"""


def reasons(diff):
    return {trial["reason"] for trial in diff["comparisons"][0]["trials"]}


def assert_unconfirmed(repo, why, *arguments):
    """Check that q1 stays unconfirmed for this reason, and that it is stored only once."""
    repo.server.requests.clear()
    result = repo("confirm", *arguments, "--gate", "--json")
    assert findings(result.json) == ([], [], ["q1"])
    (reason,) = reasons(result.json)
    assert why in reason
    assert why in result.err
    assert repo.server.requests == []
    repo("confirm", *arguments)
    assert len(list(repo.path.glob("results/_confirmed/*"))) == 1
    assert "could not be settled" in repo("diff", *arguments).out


def measure_an_app(repo, model, rules="WRONG = []"):
    """Commit and measure a program that can add, and then break it on item 1."""
    repo.suite(4)
    repo.write("app.py", APP)
    repo.write("rules.py", rules)
    command = [sys.executable, "-B", "app.py"]
    repo.write("benchsite.yaml", {"models": {"app": {"command": command, **model}}})
    repo("run")
    repo.commit()
    repo.write("rules.py", "WRONG = [1]")
    repo("run")


@pytest.mark.parametrize("model", [{"watch": "*.py"}, {}], ids=["watched", "unwatched"])
def test_the_base_runs_its_own_code(repo, model):
    measure_an_app(repo, model)
    marker = repo.path / "hook-ran"
    hook = repo.write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch '{marker}'\n")
    hook.chmod(0o755)
    status = repo.git("status", "--porcelain", "--", ":!results")
    assert findings(repo.json("confirm", "HEAD")) == (["q1"], [], [])
    assert repo.git("status", "--porcelain", "--", ":!results") == status
    assert not marker.exists()


def test_mending_an_unwatched_program_is_not_held_to_the_old_evidence(repo):
    measure_an_app(repo, {})
    repo("confirm", "HEAD", "--gate", code=1)
    repo.write("rules.py", "WRONG = []")
    repo("run")
    repo("diff", "HEAD", "--gate")


def test_the_base_gets_installed_packages_but_not_what_was_built_from_the_head(repo):
    repo.write(".gitignore", "venv/\nbuild/\n")
    repo.write("venv/library.txt", "")
    repo.write("build/output.txt", "")
    measure_an_app(repo, {}, "open('venv/library.txt'); WRONG = []")
    assert findings(repo.json("confirm", "HEAD")) == (["q1"], [], [])

    repo.git("checkout", "rules.py")
    measure_an_app(repo, {}, "open('build/output.txt'); WRONG = []")
    diff = repo.json("confirm", "HEAD")
    assert findings(diff) == ([], [], ["q1"])
    (reason,) = reasons(diff)
    assert "the base's program crashed" in reason
    assert "output.txt" in reason

    repo.write("benchsite.yaml", repo.read("benchsite.yaml") + "publish: scores\n")
    repo.commit()
    repo("build")
    assert "could not be settled" in repo.everything("site/diffs")
    assert "output.txt" not in repo.everything("site/diffs")


def test_a_project_in_a_subfolder_with_an_ignored_data_set(repo, server):
    project = Workspace(repo.path / "evals", server)
    project.configure()
    project.write(".gitignore", "*.csv\n")
    rows = "".join(f"q{number},{number},{number + 1}\n" for number in range(9))
    project.write("suites/sums.csv", f"id,n,sum\n{rows}")
    checks = [{"type": "number", "value": "{{ sum }}"}]
    suite = {"dataset": "sums.csv", "prompt": "What is {{ n }} + 1?", "checks": checks}
    server.script = breaking([1])
    project.write("suites/sums.yaml", suite)
    project("run")
    project.commit()
    project.write("suites/sums.yaml", suite | {"system": NEW_PROMPT})
    project("run")
    assert findings(project.json("confirm", "HEAD")) == (["q1"], [], [])


def test_the_base_has_its_own_model_and_the_flags_that_it_was_run_with(repo, server):
    server.script = lambda request: adding([1] if request.body["model"] == "v2" else [])(request)
    repo.configure({"m": {"model": "v1"}})
    repo.commit()
    base_id = repo.json("run", "--param", "top_p=0.5")["runs"][0]["id"]
    repo.configure({"m": {"model": "v2"}})
    repo("run")
    server.requests.clear()
    assert findings(repo.json("confirm", base_id)) == (["q1"], [], [])
    sent = {(request.body["model"], request.body.get("top_p")) for request in server.requests}
    assert sent == {("v1", 0.5), ("v2", None)}


def test_a_base_whose_checks_were_rescored_is_judged_by_todays(repo, server):
    propose(repo, broken=[1])
    text = repo.read("suites/sums.yaml")
    repo.write("suites/sums.yaml", text.replace("type: number", "type: equals"))
    repo("rescore", "--diff")
    assert findings(repo.json("confirm")) == (["q1"], [], [])


def test_a_base_whose_files_do_not_match_its_run(repo, server):
    repo.measure()
    repo.suite(system="Never measured.")
    repo.commit()
    repo.suite(system=NEW_PROMPT)
    repo.measure(wrong=[1])
    repo("accept", "HEAD", "--reason", "The base cannot be measured any more")
    assert_unconfirmed(repo, "do not match its run", "HEAD")


def test_an_edit_to_another_item_of_the_base_does_not_matter(repo, server):
    server.script = breaking([1])
    repo("run")
    repo.write("suites/sums.yaml", repo.read("suites/sums.yaml").replace("15 + 1?", "15 + 1 ?"))
    repo.commit()
    repo.write("suites/sums.yaml", repo.read("suites/sums.yaml").replace("Be brief.", NEW_PROMPT))
    repo("run")
    assert findings(repo.json("confirm", "HEAD"))[0] == ["q1"]


def test_a_head_that_cannot_start_here_has_not_broken(repo, monkeypatch):
    measure_an_app(repo, {"watch": "*.py"})
    monkeypatch.setenv("NEEDED", "yes")
    repo.write("rules.py", "import os; os.environ['NEEDED']; WRONG = [1]")
    repo("run")
    monkeypatch.delenv("NEEDED")
    assert findings(repo.json("confirm", "HEAD", code=3)) == ([], [], ["q1"])
    monkeypatch.setenv("NEEDED", "yes")
    assert findings(repo.json("confirm", "HEAD")) == (["q1"], [], [])


def test_a_head_that_crashed_in_its_run_too_has_broken(repo):
    measure_an_app(repo, {})
    repo.write("app.py", APP.replace("0 if", "1 / 0 if"))
    repo("run")
    assert findings(repo.json("confirm", "HEAD")) == (["q1"], [], [])


def test_a_server_that_holds_only_the_heads_model(repo, server):
    repo.configure({"m": {"model": "v1"}})
    repo.measure()
    repo.commit()
    repo.configure({"m": {"model": "v2"}})
    server.script = lambda request: answer(request, adding([1])(request), model="v2")
    repo("run")
    diff = repo.json("confirm", "HEAD")
    assert reasons(diff) == {"the server answers the base's requests with the head's model"}
    assert diff["calls"]["made"] == 1


def test_a_move_away_from_a_server_that_is_gone_is_no_outage(repo, server, dead_url):
    repo.measure()
    repo.configure({"m": {"base_url": dead_url}})
    repo.commit()
    repo.configure()
    repo.measure(wrong=[1])
    assert reasons(repo.json("confirm", "HEAD")) == {"on the base, the server cannot be reached"}


def test_a_head_that_is_stale(repo):
    propose(repo, broken=[1])
    repo.suite(system="Changed again.")
    assert "benchsite run --stale" in reasons(repo.json("confirm")).pop()
    assert repo.server.requests == []
    repo.suite(system=NEW_PROMPT)
    assert findings(repo.json("confirm")) == (["q1"], [], [])


@pytest.mark.parametrize("change", ["labels", "watch"])
def test_a_server_that_someone_else_deploys(repo, change):
    def deploy(version):
        repo.write("app.py", version)
        repo.configure({"m": {change: {"version": version} if change == "labels" else "app.py"}})

    deploy("one")
    repo.measure()
    repo.commit()
    deploy("two")
    repo.measure(wrong=[1])
    assert_unconfirmed(repo, "a server that benchsite does not deploy", "HEAD")


@pytest.mark.parametrize("system", ["Be brief.", NEW_PROMPT])
def test_a_server_that_changed_unannounced_is_not_cleared_as_noise(repo, system):
    repo.measure("--commit")
    repo.suite(system=system)
    repo.measure(wrong=[1])
    diff = repo.json("confirm", "HEAD")
    assert findings(diff) == ([], [], ["q1"])
    assert "the base no longer passes either" in reasons(diff).pop()
    assert repo.json("confirm", "HEAD")["calls"]["made"] == 0
    repo.measure(wrong=[1])
    assert repo.json("diff", "HEAD")["comparisons"][0]["unexplained"] == ["q1"]


def test_a_provider_that_serves_another_model_under_the_same_name(repo, server):
    server.script = lambda request: answer(request, adding()(request), model="m-january")
    repo("run", "--commit")
    server.script = lambda request: answer(request, adding([1])(request), model="m-june")
    repo("run")
    assert_unconfirmed(repo, "no longer answers with the base's model, m-january", "HEAD")


def test_a_model_that_the_provider_has_retired(repo, server):
    repo.configure({"m": {"model": "old"}})
    repo.measure()
    repo.commit()
    repo.configure({"m": {"model": "new"}})
    repo.measure(wrong=[1])
    server.script = lambda _: failure(404, "The model `old` does not exist", code="model_not_found")
    assert "on the base, the server does not know" in reasons(repo.json("confirm", "HEAD")).pop()


def test_runs_whose_address_came_from_the_command_line(repo, server):
    repo.measure("--commit", "--base-url", server.url)
    repo.measure("--base-url", server.url, wrong=[1])
    assert "confirm" not in repo("diff", "HEAD").out
    assert_unconfirmed(repo, "--base-url", "HEAD")


def test_imported_runs(repo):
    def import_results(wrong):
        rows = "".join(f"q{number},{int(number not in wrong)}\n" for number in range(20))
        repo.write("table.csv", f"id,score\n{rows}")
        repo("import", "table.csv", "--suite", "outside", "--model", "other")

    import_results(wrong=[])
    repo.commit()
    import_results(wrong=[1])
    assert "confirm" not in repo("diff", "HEAD").out
    assert "cannot be asked again" in repo("confirm", "HEAD", "--dry-run").out
    assert_unconfirmed(repo, "the base was imported", "HEAD")
