"""What differs between the kinds of run, seen from the command line."""

import json
import sys

import pytest

from tests.support.media import capable

WRITE_REPORT = "open('report.json', 'w').write('{\"score\": 0.5}')"
HARNESS = {
    "harness": {
        "command": [sys.executable, "-c", WRITE_REPORT],
        "result": "report.json",
        "read": {"score": "score"},
    }
}
TASKS = {"mode": "command", "arms": {"a": [sys.executable, "-c", "pass"]}, "items": ["t"]}


@pytest.fixture
def project(plain):
    """Return a project that has a standard suite, a suite of tasks and a harness."""
    plain.write("suites/tasks.yaml", TASKS)
    plain.write("suites/outside.yaml", HARNESS)
    return plain


@pytest.mark.parametrize(
    ("arguments", "kind", "rescorable"),
    [
        (["run", "sums"], "standard", True),
        (["run", "coordination", "--model", "full-wave"], "standard", True),
        (["run", "tasks"], "arms", False),
        (["run", "outside"], "harness", False),
        (["probe"], "probe", False),
    ],
)
def test_a_run_stores_its_kind_which_decides_rescoring(project, arguments, kind, rescorable):
    if kind == "probe":
        project.server.script = capable
    project(*arguments)
    (bundle,) = project.bundles()
    assert json.loads((bundle / "run.json").read_bytes()).get("kind", "standard") == kind

    if rescorable:
        project("rescore", "latest")
    else:
        assert f'"{kind}" cannot be rescored' in project("rescore", "latest", code=2).err


def test_a_finished_harness_is_current_although_its_items_were_unknown(project):
    (run,) = project.json("run", "outside")["runs"]
    assert project.json("run", "outside", "--stale")["runs"] == []
    assert project.json("run", "outside", "--resume")["runs"][0]["id"] == run["id"]


def test_a_harness_refuses_max_cost(project):
    assert "cannot limit a harness" in project("run", "outside", "--max-cost", 1, code=2).err
    assert project.bundles() == []


def test_status_and_run_plan_the_same_runs_for_every_kind(project):
    def planned_keys(*flags):
        planned = project.json("run", "--dry-run", *flags)["planned"]
        return {(plan["suite"], plan["model"]) for plan in planned}

    def outdated_keys():
        entries = project.json("status")["results"]
        return {(row["suite"], row["model"]) for row in entries if row["state"] != "current"}

    assert planned_keys() == outdated_keys() == {("sums", "m"), ("tasks", "a"), ("outside", "m")}
    project("run", "tasks", "outside")
    assert planned_keys("--stale") == outdated_keys() == {("sums", "m")}
