"""What each kind of change costs, counted at the server's socket, in a fresh clone."""

import itertools

import pytest

from tests.support.judging import answering_and_judging, calls_by_model, judged_sums
from tests.support.server import adding
from tests.support.workspace import sums

pytestmark = pytest.mark.slow

ITEMS = 200
WRONG = {7, 70}


@pytest.fixture(params=["results in the tree", "results on a branch"])
def fresh_clone(request, repo, remote):
    """Return a function that clones the project, as pushed so far, and forgets all requests."""
    numbers = itertools.count()
    repo.settings = {"results": {"branch": "results"}} if "branch" in request.param else {}
    repo.suite(ITEMS)
    repo.configure(**repo.settings)
    share(repo)

    def clone():
        repo.server.requests.clear()
        return repo.clone(remote, f"clone-{next(numbers)}")

    return clone


def share(workspace):
    workspace.commit()
    workspace.git("push")


def run_and_check(clone, *arguments, made, reused):
    """Check that the dry run, the socket and the run agree, and that the run is whole."""
    expected_calls = {"made": made, "reused": reused}
    assert clone.json("run", *arguments, "--dry-run")["calls"] == expected_calls
    run = clone.measure(*arguments, "--push", wrong=WRONG)
    assert len(clone.server.requests) == made
    assert run["calls"] == expected_calls
    assert (run["complete"], run["partial"], run["unranked"]) == (True, False, None)
    assert sum(run["counts"].values()) == made + reused
    clone("status", "--check")
    clone("verify")
    return run


def test_editing_three_items_and_adding_two_costs_five_calls(repo, fresh_clone):
    first = repo.measure("--push", wrong=WRONG)
    clone = fresh_clone()
    suite = sums(ITEMS + 2)
    for number in (1, 50, 199):
        suite["items"][number]["prompt"] += " Think."
    clone.write("suites/sums.yaml", suite)
    share(clone)

    run = run_and_check(clone, "--stale", made=5, reused=197)

    asked = sorted(request.number for request in clone.server.requests)
    assert asked == [1, 50, 199, 200, 201]
    assert run["counts"]["fail"] == len(WRONG)
    items = clone.json("show", run["id"])["items"]
    assert items[0]["attempts"][0]["reused_from"]["run"] == first["id"]
    assert items[1]["attempts"][0]["reused_from"] is None
    assert f"Reused from run {first['id']}" in clone("show", run["id"], "--item", "q0").out


def test_changing_a_check_costs_nothing(repo, fresh_clone):
    repo.measure("--push", wrong=WRONG)
    clone = fresh_clone()
    suite = sums(ITEMS)
    for item in suite["items"]:
        item["checks"][0]["tolerance"] = 100
    clone.write("suites/sums.yaml", suite)
    share(clone)
    assert run_and_check(clone, "--stale", made=0, reused=ITEMS)["score"] == 1


def test_reverting_a_prompt_costs_nothing(repo, fresh_clone):
    first = repo.measure("--push", wrong=WRONG)
    repo.suite(ITEMS, system="Be rude.")
    share(repo)
    assert repo.measure("--stale", "--push")["calls"] == {"made": ITEMS, "reused": 0}

    clone = fresh_clone()
    clone.suite(ITEMS)
    share(clone)
    # With a results branch, the first run itself is current again, and no new one is needed.
    clone("run", "--stale")
    assert clone.server.requests == []
    (current,) = clone.json("status", "--check")["results"]
    assert clone.json("show", current["run"])["counts"] == first["counts"]


def test_a_second_repeat_costs_one_call_an_item(repo, fresh_clone):
    repo.measure("--push", wrong=WRONG)
    run_and_check(fresh_clone(), "--reuse", "--repeats", 2, made=ITEMS, reused=ITEMS)


def test_resuming_a_stored_run_asks_only_for_its_errors(repo, fresh_clone):
    errors = range(0, ITEMS, 10)
    repo.measure("--push", errors=errors, code=3)
    clone = fresh_clone()
    run_and_check(clone, "--resume", made=20, reused=180)
    assert sorted(request.number for request in clone.server.requests) == list(errors)


@pytest.mark.parametrize("flag", ["--resume", "--stale"])
def test_after_a_judges_outage_only_the_judge_is_asked_again(repo, fresh_clone, flag):
    judged_sums(repo, ITEMS)
    repo.write("benchsite.yaml", repo.read("benchsite.yaml") + results_key(repo))
    share(repo)
    repo.server.script = answering_and_judging(judge_fails_on=range(0, ITEMS, 5))
    repo("run", "--push", code=3)

    clone = fresh_clone()
    clone.server.script = answering_and_judging()
    assert clone.json("run", flag, "--dry-run")["judge_calls"] == {"made": 40, "reused": 160}
    (run,) = clone.json("run", flag)["runs"]
    assert calls_by_model(clone.server) == (0, 40)
    assert (run["score"], run["coverage"]) == (1, 1)
    assert (run["spent"], run["cost"]) == pytest.approx((4, 2))


def results_key(workspace):
    return "results: {branch: results}\n" if workspace.settings else ""


@pytest.mark.parametrize("flags", [[], ["--stale", "--no-reuse"]])
def test_without_reuse_everything_is_asked_afresh(repo, fresh_clone, flags):
    repo.measure("--push", wrong=WRONG)
    clone = fresh_clone()
    clone.suite(ITEMS + 1)
    share(clone)
    clone.server.script = adding()
    run_and_check(clone, *flags, made=ITEMS + 1, reused=0)
