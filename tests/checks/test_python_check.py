"""Tests that a `python` check cannot hang a run, and that its comments edit no item."""

import pytest

from tests.support.server import adding
from tests.support.workspace import gate_failures, sums

CHECK = {"type": "python", "function": "own.py:check"}
SOURCE = "def check(answer):\n    return answer.isdigit()\n"
COMMENTED = "# Digits only.\n\ndef check(\n    answer,\n):\n    return answer.isdigit()  # Yes.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "detail"),
    [
        ("time.sleep(600)", "ran for over 1 s"),
        ("re.match('(a+)+b', 'a' * 60)", "ran for over 1 s"),
        ("os._exit(1)", "ended the process"),
    ],
)
def test_a_call_that_never_returns_is_an_error_and_spares_the_others(plain, statement, detail):
    source = (
        f"import os, re, time\ndef check(answer):\n    if answer == '2': {statement}\n"
        "    time.sleep(0.05)\n    return True\n"
    )
    plain.write("suites/own.py", source)
    plain.write("suites/sums.yaml", sums(2, checks=[CHECK | {"seconds": 1}]))
    plain("run", code=3)
    first, second = [item["attempts"][0] for item in plain.json("show", "latest")["items"]]
    assert (first["status"], second["status"]) == ("pass", "error")
    assert detail in second["checks"][1]["detail"]


@pytest.mark.slow
def test_the_file_is_imported_once_and_may_tidy_up_when_the_run_ends(plain):
    source = (
        "import atexit, pathlib\nanswers = []\n"
        "atexit.register(lambda: pathlib.Path('count').write_text(str(len(answers))))\n"
        "def check(answer):\n    answers.append(answer)\n    return True\n"
    )
    plain.write("suites/own.py", source)
    plain.suite(5, checks=[CHECK])
    plain("run")
    assert plain.read("count") == "5"


@pytest.mark.slow
def test_comments_cost_nothing_and_the_items_still_pair(repo):
    repo.write("suites/own.py", SOURCE)
    repo.suite(20, must_pass=[19], checks=[CHECK])
    repo.measure()
    repo.commit()
    calls = len(repo.server.requests)

    repo.write("suites/own.py", COMMENTED)
    repo("status", "--check")
    assert gate_failures(repo, "HEAD") == []
    repo("run", "--stale")
    repo("run", "--reuse")
    assert len(repo.server.requests) == calls

    repo.server.script = adding(wrong=range(10))
    repo("run", "--no-reuse")
    assert repo.json("diff", "HEAD")["verdict"] == "regressed"
    assert len(gate_failures(repo, "HEAD")) == 1  # The `must_pass` item was not edited.

    repo.write("suites/own.py", COMMENTED.replace("isdigit", "isalpha"))
    assert "20 items edited" in repo("status", "--check", code=1).out


@pytest.mark.slow
def test_a_comment_does_not_stop_a_run_from_being_resumed(plain):
    plain.write("suites/own.py", SOURCE)
    plain.suite(5, checks=[CHECK])
    plain.measure(errors=[0], code=3)
    for comment in ("# One.\n", "# Two.\n"):
        plain.write("suites/own.py", comment + SOURCE)
        assert plain.measure("--resume")["score"] == 1
        assert len(plain.server.requests) == 6


@pytest.mark.slow
def test_a_comment_does_not_discard_what_confirm_found(repo):
    repo.write("suites/own.py", SOURCE)
    repo.suite(20, checks=[CHECK])
    repo.measure()
    repo.commit()

    def script(request):
        broken_items = [3] if "terse" in str(request.body) else []
        return adding(wrong=broken_items)(request)

    repo.suite(20, checks=[CHECK], system="Be terse.")
    repo.server.script = script
    repo("run")
    repo("confirm", "HEAD", code=None)
    failures = gate_failures(repo, "HEAD")
    assert failures

    repo.write("suites/own.py", COMMENTED)
    repo("run")
    assert gate_failures(repo, "HEAD") == failures
