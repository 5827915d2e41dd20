"""A model that is an HTTP service, with a request and a reply of its own design."""

import re
import sys
from urllib.parse import parse_qs, unquote, urlsplit

import psutil
import pytest
import yaml

from benchsite.config.loading import load_config
from benchsite.project.project import Project
from tests.support.applications import attempts_of_latest_run, free_port, use_models
from tests.support.manual import blocks
from tests.support.schemas import misfits
from tests.support.server import failure, whole
from tests.support.workspace import gate_failures

AWKWARD = 'He said "hi" & left \\ ../{{ x }}?a=b#c\né 😀'
BODY = {"q": "{{ prompt }}"}


def use_http(workspace, path="/ask", model=None, **http):
    http = {"url": f"http://127.0.0.1:{workspace.server.port}{path}", **http}
    use_models(workspace, app={"http": http, **(model or {})})


def one_item(workspace, **item):
    item = {"id": "a", "prompt": AWKWARD, "checks": [{"type": "equals", "value": "ok"}], **item}
    workspace.write("suites/s.yaml", {"items": [item]})


def test_values_are_filled_in_before_the_body_becomes_json(empty, monkeypatch):
    monkeypatch.setenv("APP_KEY", "a-secret-value")
    body = {
        "question": "{{ prompt }}",
        "nested": [{"text": "Q: {{ prompt }} ({{ vars.userId }})"}],
        "history": "{{ messages }}",
        "user": "{{ vars.userId }}",
        "items": "{{ vars.items }}",
        "missing": "{{ vars.locale | default('en') }}",
        "top_k": 3,
        "debug": False,
    }
    http = {"body": body, "output": "data.0.reply", "context": "sources"}
    use_http(empty, headers_env={"X-Key": "APP_KEY"}, **http)
    one_item(empty, vars={"userId": 7, "items": [1, None], "unused": "never sent"})
    sources = [{"id": "d1", "text": "a-secret-value", "score": 0.9}, "loose", {"body": "other"}]
    empty.server.replies(whole({"data": [{"reply": "ok"}], "sources": sources}))
    assert empty.json("run")["runs"][0]["score"] == 1

    (request,) = empty.server.requests
    assert (request.path, request.headers["x-key"]) == ("/ask", "a-secret-value")
    assert request.body == {
        "question": AWKWARD,
        "nested": [{"text": f"Q: {AWKWARD} (7)"}],
        "history": [{"role": "user", "content": AWKWARD}],
        "user": 7,
        "items": [1, None],
        "missing": "en",
        "top_k": 3,
        "debug": False,
    }
    assert attempts_of_latest_run(empty)["a"]["context"] == [
        {"id": "d1", "text": "[redacted]"},
        {"id": None, "text": "loose"},
        {"id": None, "text": '{"body": "other"}'},
    ]
    stored = empty.everything("results")
    for private in ("a-secret-value", "127.0.0.1", "/ask", "never sent"):
        assert private not in stored


def test_values_are_escaped_in_the_url(empty):
    use_http(empty, "/shop é/{{ prompt }}/{{ vars.up }}?q={{ prompt }}&r={{ prompt | urlencode }}")
    one_item(empty, vars={"up": ".."})
    empty.server.replies(whole("ok"))
    assert empty.json("run")["runs"][0]["score"] == 1

    url = urlsplit(empty.server.requests[0].path)
    assert [unquote(step) for step in url.path.split("/")] == ["", "shop é", AWKWARD, ".."]
    assert ".." not in url.path.split("/")
    assert parse_qs(url.query) == {"q": [AWKWARD], "r": [AWKWARD]}
    assert attempts_of_latest_run(empty)["a"]["outcome"]["exchanges"][0]["method"] == "GET"


@pytest.mark.parametrize(
    ("reply", "status", "reason"),
    [
        (whole({"answer": None}), "fail", "no_answer"),
        (whole({"answer": {"a": 1}}), "fail", "wrong_answer"),
        (whole({"answer": "ok", "error": None}), "pass", None),
        (whole({"answer": "<think>Hm.</think>ok"}), "pass", None),
        (whole({"error": "the provider is down"}), "error", "server_error"),
        (whole({"answer": None, "error": {"code": 503}}), "error", "server_error"),
        (whole({"answer": "Sorry.", "error": "upstream down"}), "error", "server_error"),
        (whole("<html>Starting up</html>"), "error", "bad_reply"),
        (failure(500), "error", "server_error"),
        (failure(422), "error", "rejected"),
        (failure(429), "error", "rate_limited"),
    ],
)
def test_faults_are_those_of_an_endpoint(empty, reply, status, reason):
    use_http(empty, body=BODY, output="answer")
    one_item(empty)
    empty.server.replies(reply)
    empty("run", code=None)
    attempt = attempts_of_latest_run(empty)["a"]
    assert (attempt["status"], attempt["reason"]) == (status, reason)


def test_an_error_is_not_taken_for_a_reply_that_is_the_whole_answer(empty):
    use_http(empty, body=BODY)
    one_item(empty)
    empty.server.replies(whole({"error": "the database is down"}))
    assert empty.json("run", code=3)["runs"][0]["reasons"] == {"server_error": 1}


def test_an_address_or_a_path_in_the_settings_is_not_stored_but_its_change_shows(empty):
    def configure(index, start=None):
        body = BODY | {"backend": "http://10.1.2.3/v1", "index": index, "api_key": "hunter3hunter3"}
        use_http(empty, "/ask?code=hunter2hunter2", body=body, start=start)

    def identity():
        return Project(load_config(empty.path / "benchsite.yaml")).model_under_test("app").identity

    configure("/home/someone/v1/index")
    one_item(empty)
    empty.server.script = lambda request: failure(
        400, f"bad query {request.path.partition('?')[2]}"
    )
    empty("run", code=3)
    assert empty.server.requests[0].path == "/ask?code=hunter2hunter2"
    for private in ("hunter", "10.1.2.3", "someone"):
        assert private not in empty.everything("results")

    identities = [identity()]
    for index, start in [("v2", None), ("v2", "serve /data/v1/a"), ("v2", "serve /data/v2/a")]:
        configure(f"/home/someone/{index}/index", start)
        assert identity() not in identities
        identities.append(identity())


@pytest.mark.slow
def test_a_site_of_scores_shows_no_prompt_from_the_body(plain):
    use_http(plain, body={"q": "Unpublished wording: {{ prompt }}"})
    plain.write("benchsite.yaml", plain.read("benchsite.yaml") + "publish: scores\n")
    plain.server.replies(whole("1"))
    plain("run")
    plain("build")
    assert "Unpublished wording" not in plain.everything("site")


def test_a_variants_own_start_wins_wherever_the_parents_stands(plain):
    http = {"url": "http://127.0.0.1:1/ask", "body": BODY}
    use_models(
        plain, a={"http": http, "start": "parent"}, b={"like": "a", "http": {"start": "own"}}
    )
    models = load_config(plain.path / "benchsite.yaml").config.models
    assert [model.http.start for model in models.values()] == [["parent"], ["own"]]


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_of_one_item_does_not_stop_a_service_that_has_answered(plain, status):
    use_http(plain, body=BODY, model={"concurrency": 1})
    plain.server.replies(whole("1"), failure(status), whole("1"))
    assert plain.json("run")["runs"][0]["reasons"]["rejected"] == 1


def test_a_setting_that_the_request_leaves_out_is_warned_of(plain):
    plain.server.replies(whole("1"))
    model = {"system": "Be terse.", "params": {"temperature": 1}}
    use_http(plain, body=BODY, model=model)
    assert plain("run").err.count("not sent") == 2
    use_http(plain, body={"chat": "{{ messages }}", "t": "{{ params.temperature }}"}, model=model)
    assert "not sent" not in plain("run").err
    assert plain.server.requests[-1].body["t"] == 1


@pytest.mark.parametrize(("lost_count", "passes"), [(1, True), (2, False)])
def test_context_that_the_base_had_cannot_go_missing_unnoticed(plain, lost_count, passes):
    plain.suite(checks=[{"type": "retrieved", "value": "a"}])
    use_http(plain, body=BODY, output="answer", context="context")

    def run(lost_numbers):
        def script(request):
            number = int(request.body["q"].split()[2])
            return whole(
                {"answer": number + 1, "context": None if number in lost_numbers else ["a"]}
            )

        plain.server.script = script
        return plain.json("run")["runs"][0]["id"]

    gate = plain.json("diff", run([]), run(range(lost_count)))["gate"]
    assert gate["passed"] == passes
    assert "now lack the context" in " ".join(gate["reasons"] + gate["warnings"])


def test_a_passing_fault_is_retried(empty):
    use_http(empty, body=BODY, output="answer", model={"retries": 1})
    one_item(empty)
    empty.server.replies(failure(503, headers={"Retry_After": "0"}), whole({"answer": "ok"}))
    empty("run")
    attempt = attempts_of_latest_run(empty)["a"]
    assert (attempt["status"], attempt["retries"]) == ("pass", 1)


@pytest.mark.parametrize(
    ("http", "reply", "message"),
    [
        (
            {"output": "data.0.reply"},
            whole({"data": [{"text": "private", "n": 1}], "more": []}),
            'nothing at "data.0.reply". It has data.0.text: text, data.0.n: number, more: empty '
            "list). Correct `output`",
        ),
        ({"output": "a", "context": "docs"}, whole({"a": "ok"}), "Correct `context`"),
        ({"body": {"q": "{{ vars.tier }}"}}, whole("ok"), "in `body`, there is no 'tier'"),
        ({}, failure(401), "Check the keys that `headers_env`"),
        ({}, failure(404), "Check `url`, `method` and `body`"),
    ],
)
def test_a_mistake_in_the_settings_stops_the_run(plain, http, reply, message):
    use_http(plain, **({"body": BODY} | http), model={"concurrency": 1, "retries": 3})
    plain.server.replies(reply)
    assert message in plain("run", code=2).err
    assert len(plain.server.requests) <= 1
    assert plain.bundles() == []


@pytest.mark.parametrize(
    ("http", "message"),
    [
        ({"url": "http://{{ vars.host }}/a"}, "cannot have a template in its host"),
        ({"url": "127.0.0.1/ask", "body": BODY}, "must be an http or https address"),
        ({"body": {"q": "{{ question }}"}}, "write vars.question"),
        ({"body": {"q": "{{ prompt"}}, "has a bad template"),
        ({"body": '{"q": "{{ prompt }}"}'}, "Write it as a mapping"),
        ({"body": {"q": "{prompt}"}}, "the same request for every item"),
        ({"body": BODY, "ready": "http://127.0.0.1/"}, 'no "start" command'),
        ({"body": BODY, "context": "docs"}, 'no "output"'),
        ({"body": BODY, "headers": {"X-Key": "{{ env.K }}"}}, "use `headers_env`"),
        ({"body": BODY, "model": {"output": "a"}}, '"output" belongs under "http"'),
        ({"body": BODY, "ouptut": "a"}, 'Did you mean "output"?'),
    ],
)
def test_bad_settings_are_refused_with_their_line(plain, http, message):
    use_http(plain, **http)
    error = plain("status", code=2).err
    assert message in error
    assert error.startswith("benchsite.yaml:")


def test_answers_are_reused_if_it_is_watched_and_only_what_is_sent_counts(empty):
    empty.write("service.py", "")
    empty.write("suites/rows.csv", "id,q,right\na,one,ok\nb,two,no\n")
    suite = {"dataset": "rows.csv", "checks": [{"type": "equals", "value": "{{ right }}"}]}
    empty.write("suites/s.yaml", suite)
    empty.server.replies(whole("ok"))
    body = {"q": "{{ vars.Q }}"}
    use_http(empty, body=body)
    empty("run")
    assert empty.json("run", "--reuse")["runs"][0]["calls"]["reused"] == 0

    use_http(empty, body=body, model={"watch": ["service.py"]})
    empty("run")
    empty.write("suites/rows.csv", "id,q,right\na,uno,ok\nb,two,ok\n")
    run = empty.json("run", "--stale")["runs"][0]
    assert (run["calls"], run["score"]) == ({"made": 1, "reused": 1}, 1)
    use_http(empty, body=body | {"top_k": 1}, model={"watch": ["service.py"]})
    assert not empty.json("status")["current"]


@pytest.mark.slow
def test_a_change_of_code_behind_an_unwatched_service_fails_the_gate(repo):
    use_http(repo, body=BODY)
    repo.write("service.py", "")
    repo.commit()
    repo.server.replies(whole("1"))
    repo("run", "--commit")
    repo.write("service.py", "changed = True\n")
    repo.commit()
    assert gate_failures(repo, "HEAD~1") == ["stale"]


SERVICE = """
import json, os, signal, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WRONG = None

class Handler(BaseHTTPRequestHandler):
    probes = 0

    def do_GET(self):
        Handler.probes += 1
        self.reply(200 if Handler.probes > 1 else 503, {})

    def do_POST(self):
        assert Handler.probes > 1
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["question"]
        number = int(question.split()[2])
        if number == int(os.environ.get("FATAL_NUMBER", -1)):
            os._exit(7)
        if os.path.exists("end-in-next-reply"):
            os.remove("end-in-next-reply")
            self.send_response(200)
            self.end_headers()
            os._exit(7)
        reply = "no" if number == WRONG else str(number + 1)
        sources = [{"id": name, "text": reply} for name in ("returns", "refunds")]
        self.reply(200, {"data": [{"reply": reply}], "sources": sources})

    def reply(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

def stop(*_):
    print("stopped", file=open("service.log", "a"), flush=True)
    os._exit(0)

signal.signal(signal.SIGTERM, stop)
print(os.getpid(), file=open("service.log", "a"), flush=True)
ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
"""


@pytest.fixture
def served(repo, monkeypatch):
    """The project of the manual's example, with a service that adds."""
    monkeypatch.setenv("SERVICE_KEY", "a-key")
    port = str(free_port())
    (example,) = [block for block in blocks("applications", "yaml") if "service.py" in block]
    assert misfits("config", yaml.safe_load(example)) == []
    repo.write("benchsite.yaml", example.replace("8000", port).replace("python3", sys.executable))
    repo.write("service.py", SERVICE.replace("PORT", port))
    repo.write(".gitignore", "service.log\n")
    suite = yaml.safe_load(repo.read("suites/sums.yaml"))
    for item in suite["items"]:
        item["vars"] = {"shop": "main street"}
    repo.write("suites/sums.yaml", suite)
    return repo


@pytest.mark.slow
def test_a_service_is_started_once_and_stopped_gently(served):
    (checks,) = [block for block in blocks("checks", "yaml") if "type: retrieved" in block]
    served.write("suites/more.yaml", served.read("suites/sums.yaml") + f"checks:\n{checks}")
    judge = f"  small: {{base_url: '{served.server.url}', role: judge}}\n"
    served.write("benchsite.yaml", served.read("benchsite.yaml") + judge)
    served.server.replies("GRADE: C")

    more, sums = served.json("run")["runs"]
    assert (more["score"], sums["score"]) == (1, 1)
    assert more["scores"].keys() == {"retrieved", "grounded"}
    served("run", "--reuse")
    process_id, ending = served.read("service.log").split()
    assert ending == "stopped"
    assert not psutil.pid_exists(int(process_id))


@pytest.mark.slow
def test_an_item_that_ends_the_service_costs_only_itself(served, monkeypatch):
    monkeypatch.setenv("FATAL_NUMBER", "5")
    run = served.json("run", "--retries", 0)["runs"][0]
    assert (run["counts"]["pass"], run["reasons"]) == (19, {"server_error": 1})
    fault = attempts_of_latest_run(served)["q5"]["outcome"]["fault"]
    assert "ended with status 7" in fault["message"]


@pytest.mark.slow
def test_an_item_is_asked_again_if_the_service_ends_in_the_middle_of_its_reply(served):
    served.write("end-in-next-reply", "")
    run = served.json("run", "--retries", 0, "--concurrency", 1)["runs"][0]
    assert (run["counts"]["pass"], run["reasons"]) == (20, {})
    assert not (served.path / "end-in-next-reply").exists()


@pytest.mark.slow
def test_confirm_takes_turns_between_the_services_of_the_base_and_the_head(served, monkeypatch):
    # The service finds its package as it would through an editable install.
    monkeypatch.setenv("PYTHONPATH", str(served.path / "src"))
    served.write("src/shop.py", "WRONG = None\n")
    served.write(
        "service.py", served.read("service.py").replace("WRONG = None", "from shop import *")
    )
    served.write("benchsite.yaml", served.read("benchsite.yaml").replace("[service.py]", "[src]"))
    served.write(".gitignore", "service.log\n__pycache__\n")
    served.commit()
    served("run", "--commit")
    served.git("switch", "--create", "change")
    served.write("src/shop.py", "WRONG = 3\n")
    served.commit()
    served("run", "--stale", "--commit")
    assert served.json("confirm", "main")["comparisons"][0]["confirmed"] == ["q3"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "message"),
    [
        ([sys.executable, "-c", "exit('No database')"], "status 1 before.*\nNo database"),
        ([sys.executable, "-c", "import time; time.sleep(60)"], "did not answer after 0.5 s"),
        (["cd", "app", "&&", "serve"], "not run by a shell"),
        (["no-such-program"], 'the program "no-such-program" was not found'),
    ],
)
def test_a_service_that_does_not_start_stops_the_run(plain, start, message):
    http = {"url": f"http://127.0.0.1:{free_port()}/ask", "body": BODY}
    seconds = 0.5 if "sleep" in start[-1] else 60
    use_models(plain, app={"http": http, "start": start, "start_timeout": seconds})
    assert re.search(message, plain("run", code=2).err)


def test_a_service_is_not_started_where_something_else_listens(plain):
    use_http(plain, body=BODY, start=[sys.executable, "-c", "open('started', 'w')"])
    plain.server.replies(whole("1"))
    assert "already, and it may run other code" in plain("run", code=2).err
    assert not (plain.path / "started").exists()
