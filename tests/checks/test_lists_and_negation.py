"""Tests of a list as a check's `value`, of `not: true`, and of JSON values from a data set."""

import pytest

from tests.support.datasets import json_lines
from tests.support.server import failure

LABELS = {"type": "label", "options": ["fraud", "billing", "other"]}


def status_of(workspace, check, reply):
    return workspace.attempt({"checks": [check]}, lambda _: reply)["status"]


def write_rows(workspace, check, *values):
    rows = [{"id": f"r{index}", "a": value} for index, value in enumerate(values)]
    workspace.write("suites/rows.jsonl", json_lines(*rows))
    suite = {"dataset": "rows.jsonl", "prompt": "{{ id }}", "checks": [check]}
    workspace.write("suites/sums.yaml", suite)


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"type": "equals", "value": ["New York", "NYC"]}, "NYC", "York"),
        ({"type": "contains", "value": ["New York", "NYC"]}, "In NYC.", "In York."),
        ({"type": "contains", "value": ["red", "blue"], "all": True}, "blue, red", "red"),
        ({"type": "not_contains", "value": ["Acme", "Globex"]}, "Buy ours.", "Buy Globex."),
        ({"type": "regex", "value": ["^a", "z$"]}, "fizz", "bar"),
        ({"type": "number", "value": [-2, 2]}, "It is 2.", "It is 3."),
        ({"type": "choice", "value": ["A", "C"]}, "Answer: C", "Answer: A or C"),
        ({**LABELS, "value": ["fraud", "billing"]}, "billing", "other"),
        ({"type": "wer", "value": ["ten past two", "two ten"]}, "Two ten.", "two"),
    ],
)
def test_a_list_means_any_of_them_whether_typed_or_from_a_row(plain, check, passing, failing):
    assert status_of(plain, check, passing) == "pass"
    assert status_of(plain, check | {"not": True}, passing) == "fail"

    write_rows(plain, check | {"value": "{{ a }}"}, check["value"], check["value"])
    plain.server.script = lambda request: passing if request.prompt == "r0" else failing
    plain("run")
    items = plain.json("show", "latest")["items"]
    assert [item["attempts"][0]["status"] for item in items] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("check", "value", "reply", "score"),
    [
        ({"type": "equals", "value": "{{ a }}"}, [1, 2], "[1, 2]", 1),
        ({"type": "equals", "value": "{{ a | tojson }}"}, [1, 2], "1", 0),
        ({"type": "equals", "value": "{{ a }}"}, '["x"]', "x", 0),
        ({"type": "equals", "value": "{{ a }}"}, ["x", None, ""], "x", 1),
        ({"type": "contains", "value": ["{{ a }}", "y"]}, None, "x", 0),
        ({"type": "not_contains", "value": "{{ a }}"}, [], "[]", 1),
        ({"type": "status", "value": "{{ a }}"}, [201, 200], "x", 1),
        ({"type": "json", "value": "{{ a | tojson }}"}, True, "true", 1),
        ({"type": "json", "value": "{{ a | tojson }}"}, True, '"true"', 0),
        ({"type": "json", "value": "{{ a | tojson }}"}, None, "null", 1),
        ({"type": "json", "value": "{{ a | tojson }}"}, None, "0", 0),
        ({"type": "json", "value": "{{ a | tojson }}"}, "5", '"5"', 1),
        ({"type": "json", "value": "{{ a }}"}, 5, "5.0", 1),
        ({"type": "json", "value": "{{ a }}"}, "Paris", '"Paris"', 1),
        ({"type": "json", "value": "{{ a }}"}, [1, 2], "1", 0),
        ({"type": "json", "value": "{{ a }}", "extract": True}, [1, 2], "It is [1, 2].", 1),
    ],
)
def test_values_from_a_row(plain, check, value, reply, score):
    write_rows(plain, check, value)
    plain.server.script = lambda _: reply
    assert plain.json("run")["runs"][0]["score"] == score


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"type": "contains", "value": []}, '"value" is empty'),
        ({"type": "contains", "value": ["a", " "]}, "would test nothing"),
        ({"type": "equals", "value": {"a": 1}}, "must be text, or a list of texts"),
        ({"type": "number", "value": [1, "x"]}, 'not "x"'),
        ({"type": "number", "value": "2,5"}, "has a decimal comma"),
        ({"type": "number", "value": 3.142, "decimal_comma": True}, 'Write "3,142" or 3142'),
        ({"type": "choice", "value": ["A", "Z"]}, 'not "Z"'),
        ({"type": "choice", "value": "A", "pattern": "("}, "is not a regular expression"),
    ],
)
def test_a_value_that_would_test_nothing_is_refused(plain, check, message):
    plain.write("suites/sums.yaml", {"items": [{"prompt": "p", "checks": [check]}]})
    error = plain("run", code=2).err
    assert "sums.yaml:" in error
    assert message in error


def test_not_turns_a_grade_round_but_never_an_error_or_an_empty_answer(plain):
    plain.configure({"m": {}, "j": {"role": "judge"}})
    check = {"type": "judge", "rubric": "It is rude.", "scale": 10, "not": True}

    def attempt(answer, judge_reply):
        def script(request):
            return judge_reply if request.body["model"] == "j" else answer

        result = plain.attempt({"checks": [check]}, script, "--no-reuse")
        return result["status"], result["score"]

    assert attempt("Hello.", "GRADE: 2") == ("pass", pytest.approx(0.8))
    assert attempt("Go away.", "GRADE: 9") == ("fail", pytest.approx(0.1))
    assert attempt("Hello.", "No idea.") == ("error", None)
    assert attempt(" ", "GRADE: 2") == ("fail", 0)


def test_a_status_that_is_ruled_out_never_makes_an_outage_an_answer(plain):
    not_ok = {"type": "status", "value": 200, "not": True}
    assert status_of(plain, not_ok, failure(400)) == "pass"
    assert status_of(plain, not_ok, failure(503)) == "error"
    assert status_of(plain, not_ok | {"value": 404}, failure(503)) == "error"


def test_a_report_shows_that_a_check_is_turned_round(plain):
    status_of(plain, {"type": "regex", "value": "s.rry", "not": True}, "I am sorry.")
    report = " ".join(plain("show", "latest", "--full").out.split())
    assert 'not regex s.rry: the answer must not meet this check, but it found "sorry"' in report


FORMER_CHECKS = [
    {"type": "equals", "value": "{{ a }}"},
    {"type": "not_contains", "value": "{{ a }}"},
    {"type": "json", "value": "{{ a | length | tojson }}"},
    {"type": "number", "value": "{{ a | length }}"},
    {"type": "choice", "value": "(b)"},
    {"type": "status", "value": 200},
    {"type": "python", "function": "own.py:accept", "value": "{{ a }}"},
]
FINGERPRINT_IN_FIRST_RELEASE = "704a66fa5e153a6efca80fafba1bf21f77b539ccdeaa0146248879858a9644bf"


@pytest.mark.slow
def test_checks_keep_the_fingerprints_that_the_first_release_gave_them(plain):
    plain.write("suites/own.py", "def accept(answer):  # Anything will do.\n    return True\n")
    plain.write("suites/rows.jsonl", '{"q": "Largest city?", "a": ["New York", "NYC"]}\n')
    suite = {"dataset": "rows.jsonl", "prompt": "{{ q }}", "checks": FORMER_CHECKS}
    plain.write("suites/sums.yaml", suite)
    plain.server.script = lambda _: "NYC"
    assert plain.json("run")["runs"][0]["fingerprints"]["items"] == FINGERPRINT_IN_FIRST_RELEASE
