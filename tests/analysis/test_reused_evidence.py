"""A reused answer is left out of drift, flakiness and the gates on time."""

import pytest

from benchsite.analysis.history import Flakiness
from benchsite.project.project import Project
from tests.support.server import Response, adding, answer

pytestmark = pytest.mark.slow


def drift(workspace):
    (comparison,) = workspace.json("diff", "--drift")["comparisons"]
    return comparison


def test_a_run_of_reused_answers_neither_shows_drift_nor_hides_it(plain):
    plain.measure()
    plain.measure("--reuse")
    assert plain.json("diff", "--drift")["comparisons"] == []
    drifted = plain.measure(wrong=range(10))
    plain.measure("--reuse")
    assert (drift(plain)["verdict"], drift(plain)["head"]["id"]) == ("regressed", drifted["id"])


def test_drift_pairs_only_the_new_repeat(plain):
    plain.measure()
    plain.measure("--reuse", "--repeats", 2, wrong=range(10))
    assert (drift(plain)["pairs"], drift(plain)["delta"]) == (20, -0.5)


def test_drift_sees_all_of_a_run_that_was_resumed(plain):
    plain.measure()
    plain.measure(wrong=range(10), errors={18, 19}, code=3)
    plain.measure("--resume")
    assert (drift(plain)["pairs"], drift(plain)["verdict"]) == (20, "regressed")


def flips(workspace):
    flakiness = Flakiness()
    bundles = Project.open(workspace.path / "benchsite.yaml").results.stored().bundles
    return [[item_id for item_id, _ in flakiness.add(bundle)] for bundle in bundles]


def test_a_reused_answer_is_no_flip(plain):
    plain.suite(name="twin")
    plain.measure("twin", wrong={1})
    plain.measure("sums", errors={1})
    plain.measure("sums", "--item", "q1")
    # The twin suite's wrong answer is reused here, because a whole run is preferred.
    for bundle in plain.path.glob("results/sums/m/*"):
        (bundle / "outputs.jsonl").unlink()
    assert plain.measure("sums", "--reuse")["counts"]["fail"] == 1
    plain.measure("sums", wrong={1, 2})
    assert flips(plain) == [[], [], [], [], ["q2"]]


def slowly(request):
    return Response([0.15, *answer(request, adding()(request)).parts])


def time_gate(workspace):
    gate = workspace.json("diff", "HEAD")["gate"]
    return [failure["kind"] for failure in gate["failures"]], " ".join(gate["warnings"])


@pytest.fixture
def gated(repo):
    repo.configure({"m": {"concurrency": 10}}, gates={"fail_on": ["latency"]})
    return repo


def test_reverting_to_old_slow_answers_is_not_gated_on_time(gated):
    gated.server.script = slowly
    gated("run")
    gated.suite(system="Be quick.")
    gated.measure()
    gated.commit()
    gated.suite()
    gated.measure("--stale")
    failures, warnings = time_gate(gated)
    assert failures == []
    assert "latency was not gated, since answers were reused" in warnings


def test_a_few_slow_new_answers_are_not_gated_on_time(gated):
    gated.measure()
    gated.commit()
    gated.suite(23)
    gated.server.script = slowly
    gated("run", "--stale")
    assert time_gate(gated)[0] == []


def test_a_second_run_on_a_branch_does_not_get_a_slowdown_past_the_gate(gated):
    gated.measure()
    gated.commit()
    gated.suite(system="Take your time.")
    gated.server.script = slowly
    gated("run", "--stale")

    # Meanwhile the base gains an item, and so a run that is newer than the slow answers.
    gated.suite(21)
    base = gated.measure("--stale")
    gated.git("add", "suites", base["path"])
    gated.git("commit", "--message", "Add an item")

    gated.suite(21, system="Take your time.")
    assert gated.measure("--stale")["calls"] == {"made": 1, "reused": 20}
    assert time_gate(gated)[0] == ["latency"]


def test_a_run_of_reused_answers_is_not_reported_as_a_rerun(repo):
    repo.measure("--commit")
    repo.suite(system="Other.")
    repo.measure()
    repo.measure("--reuse")
    repo.measure("--reuse")
    assert repo.json("diff", "HEAD")["notes"] == []
    repo.measure()
    assert "has 2 runs with the same items" in repo.json("diff", "HEAD")["notes"][0]
