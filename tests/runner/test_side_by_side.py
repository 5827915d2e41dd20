"""Models that run at once, and models that take turns. No test here depends on a clock."""

import json
import signal
import ssl
import sys
import threading
from collections import Counter

import pytest
import trustme

from tests.support.judging import answering_and_judging, judged_sums
from tests.support.server import adding, failure

LONG_ENOUGH_SECONDS = 30


class InFlight:
    """A script that keeps the most requests, and the most models, that were being served at once.

    The first `gather` requests are answered only when all of them have arrived.
    """

    def __init__(self, gather=1, script=None):
        self.peak_by_model = Counter()
        self.peak_models = 0
        self._serving = Counter()
        self._arrivals = 0
        self._gather = gather
        self._gathered = threading.Event()
        self._lock = threading.Lock()
        self._script = script or adding()

    def __call__(self, request):
        model = request.body["model"]
        with self._lock:
            self._serving[model] += 1
            self.peak_by_model |= self._serving
            self.peak_models = max(self.peak_models, len(+self._serving))
            self._arrivals += 1
            if self._arrivals == self._gather:
                self._gathered.set()
        has_gathered = self._gathered.wait(LONG_ENOUGH_SECONDS)
        threading.Event().wait(0.002)  # This gives a request that should not be sent time to come.
        with self._lock:
            self._serving[model] -= 1
        return self._script(request) if has_gathered else failure(401)


def on_own_servers(workspace, more_servers, script, concurrency_by_model):
    models = {}
    for name, concurrency in concurrency_by_model.items():
        server = more_servers()
        server.script = script
        models[name] = {"base_url": server.url, "concurrency": concurrency}
    workspace.configure(models)


def test_models_run_at_once_each_within_its_own_concurrency(plain, more_servers):
    concurrency = {"a": 1, "b": 2, "c": 3, "d": 4}
    script = InFlight(gather=10)
    on_own_servers(plain, more_servers, script, concurrency)
    plain.suite(5, name="more")
    runs = plain.json("run")["runs"]
    assert script.peak_by_model == concurrency
    assert [(run["suite"], run["model"], run["score"]) for run in runs] == [
        (suite, model, 1) for model in "abcd" for suite in ("more", "sums")
    ]


@pytest.mark.parametrize("jobs", [1, 2])
def test_jobs_limits_the_models_that_run_at_once(plain, more_servers, jobs):
    script = InFlight(gather=jobs)
    on_own_servers(plain, more_servers, script, dict.fromkeys("abc", 1))
    assert len(plain.json("run", "--jobs", jobs)["runs"]) == 3
    assert script.peak_models == jobs


def test_models_at_one_plain_address_take_turns_with_all_their_suites(plain):
    other_name = plain.server.url.replace("127.0.0.1", "localhost") + "/other"
    pool = {"endpoints": [plain.server.url], "retries": 0}
    models = {"a": {"base_url": plain.server.url}, "b": {"base_url": other_name}, "c": pool}
    plain.write("benchsite.yaml", {"models": models})
    plain.suite(5, name="more")
    plain("run")
    assert [request.body["model"] for request in plain.server.requests] == sorted("abc" * 25)


@pytest.mark.slow
def test_models_at_one_tls_address_run_at_once(plain, more_servers):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    plain.write("ca.pem", authority.cert_pem.bytes())
    plain.server = more_servers(tls=context)
    plain.server.script = script = InFlight(gather=2)
    plain.configure({name: {"ca_file": "ca.pem", "concurrency": 1} for name in "ab"})
    plain("run")
    assert script.peak_models == 2


@pytest.mark.slow
def test_commands_that_take_one_request_at_a_time_take_turns(plain):
    plain.suite(3)
    plain.write("app.py", "import sys; open('log', 'a').write(sys.argv[1]); print(1)")
    models = {
        name: {"command": [sys.executable, "-S", "app.py", name], "concurrency": 1} for name in "ab"
    }
    plain.write("benchsite.yaml", {"models": models})
    plain("run")
    assert plain.read("log") == "aaabbb"


def test_the_next_suite_starts_while_a_slow_answer_is_awaited(plain):
    plain.suite(3, name="a-first", system="First.")
    second_has_started = threading.Event()

    def script(request):
        if request.system != "First.":
            second_has_started.set()
        elif request.number == 2 and not second_has_started.wait(LONG_ENOUGH_SECONDS):
            return failure(500)
        return adding()(request)

    plain.server.script = script
    first, second = plain.json("run", "--concurrency", 2)["runs"]
    assert (first["score"], first["coverage"], second["score"]) == (1, 1, 1)
    assert first["provenance"]["finished"] < second["provenance"]["finished"]


def test_a_model_that_stops_does_not_stop_the_others_or_try_its_other_suites(plain, more_servers):
    refusing = more_servers()
    refusing.replies(failure(401))
    plain.configure({"bad": {"base_url": refusing.url, "concurrency": 1}, "good": {}})
    plain.suite(5, name="more")
    report = plain.json("run", code=2)
    assert [run["model"] for run in report["runs"]] == ["good", "good"]
    assert [stop["reason"] for stop in report["stopped"]] == ["auth", "auth"]
    assert len(refusing.requests) == 1


def test_a_judges_own_concurrency_holds(plain):
    judged_sums(plain, judge={"concurrency": 1})
    plain.server.script = script = InFlight(gather=4, script=answering_and_judging())
    plain("run")
    assert script.peak_by_model == {"m": 4, "j": 1}


def test_progress_and_events_show_each_run(plain, more_servers, monkeypatch):
    monkeypatch.setattr("benchsite.cli.progress._SECONDS_BETWEEN_LINES", 0)
    on_own_servers(plain, more_servers, InFlight(gather=2), {"a": 1, "b": 1})
    err = plain("run", "--events", "events.jsonl").err
    events = [json.loads(line) for line in plain.read("events.jsonl").splitlines()]
    for model in "ab":
        assert f"sums on {model}: 20 of 20 (20 pass)" in err
        names = [event["event"] for event in events if event["model"] == model]
        assert (names[0], names[-1]) == ("run_started", "run_finished")
        assert names.count("attempt_finished") == 20


@pytest.mark.slow
def test_ctrl_c_keeps_every_models_answers(plain, more_servers):
    waiting = threading.Semaphore(0)

    def script(request):
        if request.number == 5:
            waiting.release()
            plain.server.closing.wait()
        return adding()(request)

    on_own_servers(plain, more_servers, script, dict.fromkeys("abc", 1))
    process = plain.spawn("run")
    assert all(waiting.acquire(timeout=60) for _ in range(3))
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (130, False)
    planned = plain.json("run", "--resume", "--dry-run")["planned"]
    assert [row["requests"] for row in planned] == [15, 15, 15]
