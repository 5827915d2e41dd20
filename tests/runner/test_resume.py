import signal
import threading
from collections import Counter

import pytest

from tests.support.server import adding, failure

WRONG = {3, 11, 17}


def verdicts(workspace, run):
    return [
        (i["id"], [(a["status"], a["output"]) for a in i["attempts"]])
        for i in workspace.json("show", run["id"])["items"]
    ]


def start_and_hold(workspace, after, *arguments):
    """Start a run, answer its first `after` requests, and leave its four workers waiting.

    Return the process and the requests that are waiting.
    """
    waiting_workers = threading.Semaphore(0)
    seen = []
    lock = threading.Lock()

    def script(request):
        with lock:
            seen.append(request)
            hold = len(seen) > after
        if hold:
            waiting_workers.release()
            workspace.server.closing.wait()
        return adding(WRONG)(request)

    workspace.server.script = script
    process = workspace.spawn("run", *arguments)
    assert all(waiting_workers.acquire(timeout=60) for _ in range(4))
    return process, seen[after:]


def interrupt(workspace, after, *arguments):
    process, _ = start_and_hold(workspace, after, *arguments)
    process.kill()
    process.communicate()
    workspace.server.requests.clear()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)]
)
def test_a_killed_run_resumes_to_the_same_verdicts_and_repeats_only_what_was_in_flight(
    plain, stop, code
):
    plain.suite(repeats=2)
    unbroken = plain.measure(wrong=WRONG)
    plain.server.requests.clear()
    process, in_flight = start_and_hold(plain, 13)
    process.send_signal(stop)
    _, err = process.communicate(timeout=60)
    assert process.returncode == code
    assert "Traceback" not in err
    assert len(plain.bundles()) == 1
    assert plain.json("run", "--resume", "--dry-run")["requests"] == 27

    resumed = plain.measure("--resume", wrong=WRONG)

    assert verdicts(plain, resumed) == verdicts(plain, unbroken)
    asked = Counter(request.number for request in plain.server.requests)
    assert asked == Counter([*range(20), *range(20), *(request.number for request in in_flight)])
    assert plain.journals() == []


def test_only_errored_attempts_are_asked_again(plain):
    plain.measure(errors={4, 5}, wrong={6}, code=3)
    plain.server.requests.clear()
    run = plain.measure("--resume")
    assert sorted(request.number for request in plain.server.requests) == [4, 5]
    assert (run["counts"]["pass"], run["counts"]["fail"], run["complete"]) == (19, 1, True)


def test_a_run_that_a_fault_stopped_goes_on(plain):
    plain.server.script = lambda request: (
        failure(402) if request.number >= 10 else adding()(request)
    )
    plain("run", "--concurrency", 1, code=3)
    plain.server.requests.clear()
    assert plain.measure("--resume")["score"] == 1
    assert len(plain.server.requests) == 10


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda w: w.suite(21), "items"),
        (lambda w: w.suite(system="Other."), "setup"),
        (lambda w: w.configure({"m": {"model": "other"}}), "model"),
    ],
)
def test_a_changed_fingerprint_is_refused(plain, change, name):
    plain.measure(errors={4})
    before = plain.journals()[0].read_bytes()
    plain.server.requests.clear()
    change(plain)
    assert f"the {name} fingerprint changed" in plain("run", "--resume", code=2).err
    assert (plain.server.requests, plain.journals()[0].read_bytes()) == ([], before)


def test_starting_afresh_keeps_the_journal_and_says_so(plain):
    plain.measure(errors={4})
    before = plain.journals()[0].read_bytes()
    plain.server.script = adding()
    err = plain("run").err
    (backup,) = plain.journals()
    assert backup.read_bytes() == before
    assert backup.name in err


def test_a_quick_trial_leaves_a_whole_runs_journal_alone(plain):
    plain.measure(errors={4})
    plain.measure("--limit", 2)
    assert plain.json("run", "--resume", "--dry-run")["requests"] == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-25], lambda data: data[:-25] + b"\0\0\n"])
def test_a_torn_line_costs_only_its_attempt(plain, damage):
    plain.measure("--concurrency", 1, errors={0})
    journal = plain.journals()[0]
    # The last line only says that the run was stored. A crash would have come before that.
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(damage(b"".join(lines[:-1])))
    plain.server.requests.clear()
    assert plain.measure("--resume")["counts"]["pass"] == 20
    assert len(plain.server.requests) == 2


@pytest.mark.slow
def test_finished_runs_are_skipped_and_committed_with_the_rest(repo):
    repo.configure(["a", "b", "c"])
    repo.measure("--model", "c", "--commit")
    interrupt(repo, 25)
    repo.measure("--resume", "--commit")
    assert Counter(request.body["model"] for request in repo.server.requests) == {"b": 15, "c": 20}
    assert repo.git("show", "--name-only", "--format=").count("run.json") == 3
    repo.server.requests.clear()
    assert "already finished" in repo("run", "--resume").err
    assert not repo.server.requests


def test_a_journal_that_outlived_its_bundle_makes_no_second_one(plain, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.unlink", lambda *_, **__: None)
        first = plain.measure()
    assert plain.journals()
    assert plain.measure("--resume")["id"] == first["id"]
    assert plain.journals() == []


@pytest.mark.slow
def test_the_same_run_cannot_be_started_twice_at_once(plain):
    process, _ = start_and_hold(plain, 5)
    try:
        assert "another benchsite is running" in plain("run", code=2).err
    finally:
        process.kill()
        process.communicate()
    assert plain.json("run", "--resume", "--dry-run")["requests"] == 15


def test_the_journal_hides_from_git(repo):
    repo.measure("--commit", errors={1})
    assert repo.journals()
    assert repo.git("status", "--porcelain") == ""


def test_an_older_finished_run_does_not_hide_a_newer_ones_errors(plain):
    plain.measure()
    plain.measure(errors={1, 2}, code=3)
    for journal in plain.journals():
        journal.unlink()
    assert plain.measure("--resume")["id"] == plain.bundles()[2].name


@pytest.mark.slow
def test_stale_with_resume_commits_what_had_finished_and_asks_errors_again(repo):
    repo.configure(["m", "n"])
    repo.suite(100)
    repo.measure("--model", "m")
    assert repo.measure("--model", "n", errors={1})["complete"]
    repo.server.requests.clear()
    repo.measure("--stale", "--resume", "--commit")
    assert [request.number for request in repo.server.requests] == [1]
    assert {path.split("/")[2] for path in repo.git("ls-files", "results").split()} == {"m", "n"}
