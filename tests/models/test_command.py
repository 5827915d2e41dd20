"""A program as the model."""

import json
import signal
import sys

import pytest

from tests.support.processes import eventually, marked
from tests.support.workspace import gate_failures

READ = "import json, os, sys, time\nrequest = json.load(sys.stdin)\n"


def application(workspace, code, **settings):
    workspace.write("app.py", READ + code)
    model = {"command": [sys.executable, "app.py"], "watch": "app.py", "retries": 1, **settings}
    workspace.write("benchsite.yaml", {"models": {"app": model}})


@pytest.mark.slow
def test_an_application_is_measured_and_goes_stale_with_its_source(repo):
    code = "print(int(request['id'][1:]) + (request['messages'][0]['content'] == 'Be brief.'))"
    application(repo, code)
    assert repo.json("run", "--commit")["runs"][0]["score"] == 1
    repo("status", "--check")
    application(repo, code.replace("+", "-"))
    assert "model.watch.app.py changed" in repo("status", "--check", code=1).out
    repo("run")
    assert repo.json("diff", "HEAD")["verdict"] == "regressed"
    assert sys.executable not in repo.everything("results")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "status", "reason", "output"),
    [
        ("print('4')", "pass", None, "4"),
        ("print(json.dumps({'output': 4}))", "pass", None, "4"),
        (
            "print(json.dumps({'choices': [{'message': {'content': '<think>5</think>4'}}]}))",
            "pass",
            None,
            "4",
        ),
        (
            "print(json.dumps({'answer': 4, 'sure': True}))",
            "fail",
            "wrong_answer",
            '{"answer": 4, "sure": true}',
        ),
        ("pass", "fail", "no_answer", ""),
        ("print(4); raise KeyError('x')", "fail", "crashed", ""),
        ("time.sleep(60)", "fail", "runaway", ""),
        ("while True: print('4' * 99999)", "fail", "runaway", ""),
        ("sys.exit(75)", "error", "server_error", ""),
        (
            "print(json.dumps({'error': 'the index is down', 'code': 503}))",
            "error",
            "server_error",
            "",
        ),
        ("os.path.exists('t') or (open('t', 'w'), sys.exit(75)); print(4)", "pass", None, "4"),
    ],
)
def test_what_its_output_means(empty, code, status, reason, output):
    application(empty, code, timeout=2 if "sleep" in code else 60)
    attempt = empty.attempt({"checks": [{"type": "equals", "value": "4"}]}, None)
    assert (attempt["status"], attempt["reason"], attempt["output"]) == (status, reason, output)


def test_it_may_report_usage_and_metrics_and_its_keys_are_not_stored(empty, monkeypatch):
    monkeypatch.setenv("APP_API_KEY", "planted-key-value")
    figures = {
        "usage": {"input_tokens": 7, "output_tokens": 3},
        "cost": 0.5,
        "metrics": {"lookups": 2},
    }
    application(empty, f"print(json.dumps({{'output': os.environ['APP_API_KEY'], **{figures}}}))")
    attempt = empty.attempt({"checks": [{"type": "contains", "value": "planted"}]}, None)
    assert (attempt["score"], attempt["output_tokens"], attempt["cost"], attempt["metrics"]) == (
        1,
        3,
        0.5,
        {"lookups": 2},
    )
    assert "planted-key" not in empty.everything("results")


@pytest.mark.slow
@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "absent.py"]])
def test_one_that_cannot_start_is_no_score_of_zero(plain, command):
    plain.write("benchsite.yaml", {"models": {"app": {"command": command}}})
    assert command[-1] in plain("run", code=2).err
    assert command[-1] in plain.json("list")["models"][0]["lacks"]
    assert plain.bundles() == []


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_leaves_nothing_running(plain, how):
    mark = f"986.4{how:d}"
    application(plain, f"import subprocess; subprocess.run({json.dumps(['sleep', mark])})")
    process = plain.spawn("run")
    eventually(lambda: marked(mark))
    process.send_signal(how)
    process.communicate()
    assert process.returncode == 130
    eventually(lambda: not marked(mark))
    assert len(plain.journals()[0].read_text().splitlines()) == 1


CRASH = "open('starts', 'a').write('.')\nimport missing_package"


@pytest.mark.slow
@pytest.mark.parametrize("item_count", [3, 200])
def test_a_program_that_crashes_on_every_item_stops_the_run(empty, item_count):
    empty.suite(item_count)
    application(empty, CRASH)
    result = empty("run", "--json", code=3)
    assert result.json["stopped"][0]["reason"] == "crashed"
    assert "Traceback" in result.err
    assert "No module named 'missing_package'" in result.err
    assert empty.bundles() == []
    assert len(empty.read("starts")) < 30


@pytest.mark.slow
def test_a_change_that_breaks_the_program_commits_no_run_and_fails_the_gate(repo):
    repo.suite(3)
    application(repo, "print(int(request['id'][1:]) + 1)")
    repo.commit()
    repo("run", "--commit")
    repo.git("checkout", "-b", "feature")
    application(repo, "import missing_package")
    broken_commit = repo.commit()

    result = repo("run", "--stale", "--commit", code=3)
    assert "No module named 'missing_package'" in result.err
    assert repo.git("rev-parse", "HEAD") == broken_commit
    assert gate_failures(repo) == ["stale"]


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--resume", "--reuse"])
def test_the_crashes_of_a_broken_program_are_not_kept_as_wrong_answers(empty, flag):
    empty.suite(3)
    application(empty, "import missing_package\nprint(int(request['id'][1:]) + 1)")
    empty("run", code=3)
    empty.write("missing_package.py", "")
    assert empty.json("run", flag)["runs"][0]["score"] == 1


@pytest.mark.slow
def test_crashes_on_a_long_stretch_of_items_are_wrong_answers(empty):
    empty.suite(44)
    code = "number = int(request['id'][1:])\nassert number >= 22\nprint(number + 1)"
    application(empty, code)
    (run,) = empty.json("run")["runs"]
    assert (run["score"], run["reasons"]) == (0.5, {"crashed": 22})


def test_a_variable_that_a_program_needs_is_checked_before_it_starts(empty):
    empty.suite(2)
    application(empty, CRASH, env="APP_KEY")
    assert "APP_KEY is not set" in empty("run", code=2).err
    assert not (empty.path / "starts").exists()


@pytest.mark.slow
def test_a_stray_key_in_a_reply_is_named_and_reply_json_ignores_it(empty):
    code = "print(json.dumps({'output': '1', 'trace_id': 7}))"
    empty.suite(1)
    application(empty, code)
    (run,) = empty.json("run")["runs"]
    assert run["score"] == 0
    assert 'the key "trace_id"' in run["warnings"][0]
    assert "`reply: json`" in run["warnings"][0]

    application(empty, code, reply="json")
    (run,) = empty.json("run")["runs"]
    assert (run["score"], run["warnings"]) == (1, [])
    application(empty, code, reply="text")
    assert empty.json("run")["runs"][0]["warnings"] == []
    application(empty, "print(1)", reply="json")
    assert empty.json("run", code=3)["runs"][0]["counts"]["error"] == 1


@pytest.mark.slow
def test_a_program_and_its_children_end_when_benchsite_is_killed(empty):
    mark = str(empty.path)
    sleeper = [sys.executable, "-c", "import time; time.sleep(60)", mark]
    code = (
        "import subprocess\n"
        f"subprocess.Popen({sleeper!r})\n"
        f"subprocess.run({sleeper!r}, start_new_session=True)"
    )
    empty.suite(1)
    application(empty, code)
    with empty.spawn("run") as process:
        eventually(lambda: len(marked(mark)) == 2)
        process.kill()
    eventually(lambda: not marked(mark))
