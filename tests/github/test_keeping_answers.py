"""No answer that a job paid for is lost with its runner."""

import threading

import pytest

from tests.support.actions import jobs_of
from tests.support.server import adding, stream
from tests.support.team import GATE_STEP, NO_CONFIRM, SECRETS

pytestmark = pytest.mark.slow

BRANCH = {"branch": "benchmarks"}


def cancel_after(server, answer_count):
    """Return an event that is set once the server has given this many answers. It then hangs."""
    cancel = threading.Event()
    script = server.script
    server.requests.clear()

    def answer_or_hang(request):
        if len(server.requests) <= answer_count:
            return script(request)
        server.script = script
        cancel.set()
        return stream(60)

    server.script = answer_or_hang
    return cancel


def set_up_one_at_a_time(team, *options, **keys):
    team.set_up(*options, **keys)
    team.repo.configure({"m": {"api_key_env": "MODEL_KEY", "concurrency": 1}}, **keys)
    team.repo.commit()
    team.repo.git("push")


def refuse_pushes(remote):
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\n! grep -q refs/heads/")
    hook.chmod(0o755)
    return hook


def test_a_cancelled_review_leaves_its_answers_to_the_next(team, server):
    set_up_one_at_a_time(team, results=BRANCH)
    team.publish()
    team.propose("Be worse.")
    cancelled = team.review(cancel=cancel_after(server, 12))
    assert GATE_STEP not in cancelled.steps
    server.requests.clear()
    assert team.review(repository_variables=NO_CONFIRM).failed == [GATE_STEP]
    assert len(server.requests) == 8


@pytest.mark.parametrize("results", [{}, BRANCH])
def test_a_job_that_cannot_push_leaves_its_answers_to_the_next(team, server, remote, results):
    set_up_one_at_a_time(team, "--no-pages", results=results)
    (store_job,) = jobs_of(team.repo, "store")
    hook = refuse_pushes(remote)
    assert team.runner.play(store_job, {}, ref="refs/heads/main", secrets=SECRETS).failed
    hook.unlink()
    team.publish("store")
    assert len(server.requests) == 20
    assert team.repo.clone(remote, "after").json("status", "--check")["current"]


def test_running_a_cancelled_drift_job_again_goes_on_but_the_next_night_starts_afresh(team, server):
    set_up_one_at_a_time(team, "--nightly", "--no-pages", results=BRANCH)
    team.publish("store")
    (drift_job,) = jobs_of(team.repo, "drift")

    def play(**options):
        return team.runner.play(drift_job, {}, ref="refs/heads/main", secrets=SECRETS, **options)

    server.script = adding(range(10))
    cancelled = play(cancel=cancel_after(server, 12))
    server.requests.clear()
    assert play(job_id=cancelled.id, attempt=2).failed == [GATE_STEP]
    assert len(server.requests) == 8
    play()
    assert len(server.requests) == 8 + 20


def test_kept_journals_do_not_pile_up(plain):
    for number in range(6):
        plain.suite(2, system=f"Prompt {number}")
        plain("run", "--stale", "--keep-journal")
    assert len(plain.journals()) == 4
