"""Tasks done by commands, and pilot manifests."""

import json
import shlex
import sys

import pytest

from benchsite.suites.tasks import HELD_SETTINGS
from tests.support.needs import public_data
from tests.support.processes import eventually, marked

STATED = dict.fromkeys(HELD_SETTINGS, "1")
PYTHON = shlex.quote(sys.executable)
PATCH = """
import json, pathlib, shutil, sys
task, arm, scratch = sys.argv[1:]
shutil.copytree("tiny", scratch, dirs_exist_ok=True)
if arm == "team" or task == "f0":
    source = pathlib.Path(scratch, f"{task}.py")
    source.write_text(source.read_text().replace("-", "+"))
print("working")
print(json.dumps({
    "totalCostUsd": 0.5,
    "wallClockMs": 1000,
    "tokenUsage": {"input_tokens": 9, "output_tokens": 1},
    "partialCorrectness": 0.5,
    "patchPath": str(pathlib.Path("patches", task).absolute()),
}))
"""


def write_tasks(workspace, count=1, **keys):
    suite = {"mode": "command", "held": STATED, "items": [f"f{n}" for n in range(count)]}
    workspace.write("suites/tasks.yaml", suite | keys)


def script(outcome=None, code=0):
    """Return a command that prints `outcome` as JSON, if there is one, and exits with `code`."""
    output = "" if outcome is None else json.dumps(outcome)
    return [sys.executable, "-c", f"print({output!r}); exit({code})"]


@pytest.mark.slow
def test_a_small_pilot_from_patches_to_a_diff_page(repo):
    for n in range(8):
        repo.write(f"tiny/f{n}.py", "def add(a, b):\n    return a - b\n")
        repo.write(f"tiny/test_f{n}.py", f"from f{n} import add\nassert add(2, 1) == 3\n")
    repo.write("patch.py", PATCH)
    execute = f"{PYTHON} patch.py {{task_id}} {{arm}} {{scratch}}"
    arms = {"solo": execute, "team": execute, "verify": f"{PYTHON} {{scratch}}/test_{{task_id}}.py"}
    repo.write("commands.json", json.dumps({"adapters": {"tiny": arms}}))
    listed = [{"taskId": f"f{n}", "repo": "tiny", "level": "ab"[n % 2]} for n in range(8)]
    repo.write("pilot.json", json.dumps({"id": "pilot", "benchmarkId": "tiny", "tasks": listed}))
    settings = [
        f"--set={name}={value}" for name, value in (STATED | {"commands": "commands.json"}).items()
    ]
    repo.commit()

    solo, team = repo.json("run", "pilot.json", *settings, "--commit")["runs"]

    review = solo["review"]
    assert (solo["score"], team["score"], team["review"]["verdict"]) == (1 / 8, 1, "clean")
    assert (review["verdict"], review["categories"]) == (
        "scored-failure",
        {"solved": 1, "incorrect-patch": 7},
    )
    assert (review["cost_per_solved"], review["wall_ms_per_solved"], solo["input_tokens"]) == (
        4,
        8000,
        72,
    )
    assert (review["tasks"][1]["paths"], solo["by_tag"]["level"]["a"]["score"]) == (
        {"patchPath": "patches/f1"},
        0.25,
    )
    assert "AssertionError" in review["tasks"][1]["detail"]
    assert "Failure review" in repo("show", solo["id"]).out
    assert repo.json("compare", "solo", "team")["verdict"] == "improved"
    assert [row["rank"] for row in repo.json("leaderboard")["suites"][0]["rows"]] == [1, 2]
    repo("verify")
    repo("build")
    versus = repo.read("site/versus/pilot/solo/team.html")
    page = repo.read(f"site/runs/{solo['id']}.html")
    assert all(
        words in versus for words in ("Partial correctness", "scored-failure", "AssertionError")
    )
    assert all(words in page for words in ("Failure review", "patches/f1"))
    assert "Cost per solve" in repo.read("site/suites/pilot.html")
    assert str(repo.path) not in repo.everything("results")


def test_ten_failures_in_set_up_measure_nothing(empty):
    write_tasks(empty, 10, arms={"a": script(code=1)}, verify=script())
    result = empty("run", code=3)
    assert "nothing was measured" in result.out
    assert "setup-harness 10" in result.out
    assert empty.json("show", "latest")["score"] is None


def test_a_model_with_a_null_arm_is_only_a_name_for_the_suites_command(empty):
    empty.write("benchsite.yaml", "models:\n  solo: {arm: null}\n")
    write_tasks(empty, execute=script())
    (run,) = empty.json("run")["runs"]
    assert (run["model"], run["score"]) == ("solo", 1)


def test_a_value_is_one_argument_whatever_it_holds(empty):
    ids = ["a b; touch x", "$(touch y) '\"{arm}"]
    echo = [
        sys.executable,
        "-c",
        "import sys, json; print(json.dumps(dict(detail=sys.argv[1:])))",
        "{task_id}",
        "{{arm}}",
    ]
    write_tasks(empty, items=ids, execute=echo, arms=["a"])
    assert empty.json("run", "--dry-run")["planned"][0]["commands"] == [
        [*echo[:3], name, "{arm}"] for name in ids
    ]
    assert "'a b; touch x'" in empty("run", "--dry-run").out
    assert empty.bundles() == []
    rows = empty.json("run")["runs"][0]["review"]["tasks"]
    assert [json.loads(row["detail"]) for row in rows] == [[name, "{arm}"] for name in ids]
    assert [path.name for path in (empty.path / "suites").iterdir()] == ["tasks.yaml"]


@pytest.mark.parametrize(
    ("execute", "verify", "category"),
    [
        (script(), None, "solved"),
        (script({"success": False}), None, "incorrect-patch"),
        (script({"success": False}, 1), script(), "solved"),
        (script({"success": True, "reviewCategory": "solved"}), script(code=1), "incorrect-patch"),
        (
            script(),
            script({"success": False, "detail": "FAILED to pull the image"}),
            "verifier-image",
        ),
        (script({"success": False, "detail": "Missing proof"}), None, "blocked-proof"),
        (script({"success": False, "detail": "no GPU"}), None, "harness-env"),
        (script({"reviewCategory": "timeout"}), None, "timeout"),
        (script({"reviewCategory": "great"}), None, "harness-env"),
        (script({"totalCostUsd": -1}), None, "harness-env"),
        (script({"totalCostUsd": {"model": 1}}), None, "harness-env"),
        (script({"wallClockMs": {"total": 1}}), None, "harness-env"),
        (script({"tokenUsage": {"input": {"cached": 1}, "output": None}}), None, "solved"),
        (script({"wallClockMs": float("nan")}), None, "harness-env"),
        (script({"success": "false"}), None, "harness-env"),
        (
            script(),
            ["sh", "-c", "echo checkout failed for an empty cart; exit 1"],
            "incorrect-patch",
        ),
        (
            script(),
            ["sh", "-c", "echo Cannot connect to the Docker daemon >&2; exit 1"],
            "verifier-image",
        ),
        (script(), ["sh", "-c", "no-such-program"], "harness-env"),
        (["no-such-program"], script(), "setup-harness"),
        (script(), ["no-such-program"], "harness-env"),
    ],
)
def test_categories(empty, execute, verify, category):
    keys = {"arms": {"a": execute}, "patterns": {"harness-env": "no gpu"}}
    if verify:
        keys["verify"] = verify
    write_tasks(empty, **keys)
    assert empty.json("run", code=None)["runs"][0]["review"]["categories"] == {category: 1}


@pytest.mark.slow
def test_the_time_limit_ends_the_whole_group(empty):
    write_tasks(empty, arms={"a": ["sh", "-c", "sleep 986.5 & sleep 986.5"]}, timeout=0.5)
    run = empty.json("run")["runs"][0]
    assert (run["score"], run["review"]["verdict"], run["reasons"]) == (
        0,
        "blocked",
        {"timeout": 1},
    )
    eventually(lambda: not marked("986.5"))


def test_a_command_that_only_prints_its_plan_stores_no_run(empty):
    write_tasks(empty, arms={"a": script({"reviewCategory": "dry-run-plan"})})
    empty("run", code=2)
    assert empty.bundles() == []


def test_arms_are_ranked_and_compared_only_when_their_held_settings_match(empty):
    def rank_and_verdict():
        rows = {
            row["model"]: row["unranked"] for row in empty.json("leaderboard")["suites"][0]["rows"]
        }
        return rows["b"], empty.json("compare", "a", "b")["verdict"]

    write_tasks(empty, arms=["a", "b"], execute=script(), held=STATED | {"maxTurns": ""})
    empty("run")
    assert rank_and_verdict() == ("held settings are not stated: maxTurns", "not_comparable")
    empty("run", "--model", "a", "--set", "maxTurns=5")
    empty("run", "--model", "b", "--set", "maxTurns=50")
    assert rank_and_verdict() == ("held settings differ: maxTurns", "not_comparable")
    first_row = empty.json("leaderboard")["suites"][0]["rows"][0]
    assert (first_row["model"], first_row["rank"]) == ("a", 1)  # The newcomer takes no rank away.
    write_tasks(empty, arms=["a", "b"], execute=script())
    empty("run", "--stale")
    assert rank_and_verdict() == (None, "unchanged")
    empty("status", "--check")


def test_configured_commands_are_arms_and_endpoints_are_not(plain):
    plain.write(
        "benchsite.yaml",
        {"models": {"m": {"base_url": plain.server.url}, "app": {"command": script()}}},
    )
    plain.write("suites/list.csv", "id,repo\nt,r\n")
    write_tasks(plain, 0, dataset="list.csv", verify=[*script(), "{repo}"])
    assert [(run["model"], run["score"]) for run in plain.json("run", "tasks")["runs"]] == [
        ("app", 1)
    ]
    assert "cannot run on" in plain("run", "tasks", "--model", "m", code=2).err


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"arms": {"a": "x {task}"}}, 'Did you mean "task_id"?'),
        ({"arms": {"a": "x {model_id}"}, "held": {}}, "--set modelId=VALUE"),
        ({"arms": {"a": {"execute": "x", "maxTurns": 3}}}, "overrides maxTurns"),
        ({"arms": {"a": "bash -lc 'x {task_id}'"}}, "pasted into a shell line"),
        ({"arms": {"a": "bash -e -c -- 'x {task_id}'"}}, "pasted into a shell line"),
        ({"arms": {"a": "x"}, "verify": None}, "nothing would judge"),
        ({"arms": ["a"]}, "has no command"),
        ({"arms": {"a": "x"}, "held": {"modelid": "m"}}, 'Did you mean "modelId"?'),
        ({"arms": {"a": "x"}, "items": ["t", "t"]}, "already used"),
    ],
)
def test_mistakes(empty, keys, words):
    write_tasks(empty, **keys)
    error = empty("run", code=2).err
    assert error.startswith("suites/tasks.yaml:")
    assert words in error


def test_smoke_outcomes_and_team_sizes(empty):
    task = {"instanceId": "t", "smoke": {"a": {"success": True}, "b": {"success": False}}}
    empty.write(
        "pilot.json",
        json.dumps({"id": "p", "benchmarkId": "x", "teamSizes": [2, 4], "tasks": [task]}),
    )
    runs = empty.json("run", "pilot.json")["runs"]
    assert [
        (run["score"], run["provenance"]["origin"], list(run["by_tag"]["team_size"]))
        for run in runs
    ] == [(score, "canned", ["2", "4"]) for score in (1, 0)]
    assert [row["rank"] for row in empty.json("leaderboard")["suites"][0]["rows"]] == [None, None]


def test_the_published_pilots_load_as_they_are(empty):
    commands = f"--set=commands={public_data('wave/external-command-config.sample.json')}"
    settings = commands, "--set=modelId=a model", "--set=executorCommand=codex exec"
    planned = empty.json(
        "run", public_data("wave/pilots/swe-bench-pro-public-pilot.json"), *settings, "--dry-run"
    )["planned"]
    assert [(plan["model"], len(plan["commands"])) for plan in planned] == [
        ("single-agent", 40),
        ("full-wave", 40),
    ]
    assert planned[0]["commands"][0][-4:] == ["--model", "a model", "--executor", "codex exec"]
    review = public_data("wave/pilots/swe-bench-pro-public-full-wave-review-10.json")
    empty("run", review, *settings, "--model", "full-wave", code=3)
    assert (
        json.loads((empty.bundles()[0] / "run.json").read_text())["unranked"]
        == "it is for review only"
    )


def test_max_cost_holds(empty):
    write_tasks(empty, 6, arms={"a": script({"totalCostUsd": 5})})
    assert "$10.0000 has been spent" in empty("run", "--max-cost", 6, code=3).err


def test_a_verifier_that_fails_every_task_identically_gets_a_warning(empty):
    write_tasks(empty, 3, arms={"a": script()}, verify=[sys.executable, "-c", "import absent"])
    assert (
        "check that the verifier works: ModuleNotFoundError"
        in empty.json("run")["runs"][0]["warnings"][0]
    )


@pytest.mark.slow
def test_a_site_that_publishes_only_scores_has_nothing_that_a_verifier_printed(repo):
    repo.write("benchsite.yaml", {"publish": "scores"})
    (repo.path / "suites/sums.yaml").unlink()
    repo.write("suites/verify.py", "raise SystemExit('the-hidden-answer')")
    write_tasks(repo, 3, arms={"a": script()}, verify=[sys.executable, "verify.py"])
    assert "the-hidden-answer" in repo.json("run")["runs"][0]["warnings"][0]
    repo.commit()
    repo("build")
    site = repo.everything("site")
    assert "warnings that are not published" in site
    assert "the-hidden-answer" not in site
