"""The built-in suite of the Berkeley Function Calling Leaderboard."""

import json

import pytest

from tests.support.needs import public_data
from tests.support.server import call, calling


def lines(name):
    return [json.loads(line) for line in public_data(name).read_bytes().splitlines()]


def first_allowed(value):
    if isinstance(value, dict):
        return {
            key: first_allowed(next(v for v in allowed if v != ""))
            for key, allowed in value.items()
            if set(map(str, allowed)) - {""}
        }
    return [first_allowed(inner) for inner in value] if isinstance(value, list) else value


@pytest.mark.slow
def test_bfcl_from_its_answer_files(plain):
    expected = {}
    for stem in ("simple_python", "multiple", "parallel"):
        answers = {
            row["id"]: row["ground_truth"]
            for row in lines(f"bfcl/possible_answer/BFCL_v4_{stem}.json")
        }
        for row in lines(f"bfcl/BFCL_v4_{stem}.json"):
            key = (
                row["question"][0][-1]["content"],
                tuple(f["description"] for f in row["function"]),
            )
            expected[key] = [
                call(n.replace(".", "_"), **first_allowed(a))
                for made in answers[row["id"]]
                for n, a in made.items()
            ]

    def script(request):
        calls = expected.get(
            (request.prompt, tuple(t["function"]["description"] for t in request.body["tools"]))
        )
        return calling(request, calls) if calls else "I cannot."

    plain.server.script = script
    (run,) = plain.json("run", "bfcl", "--data", public_data("bfcl"))["runs"]
    assert run["item_count"] == 1040
    assert [item["id"] for item in plain.json("show", "latest", "--status", "fail")["items"]] == []


ARGUMENTS = {
    "city": {"type": "string"},
    "days": {"type": "integer"},
    "unit": {"type": "string"},
    "layers": {"type": "array", "items": {"type": "string"}},
}
ACCEPTED = {"city": ["Oslo"], "days": ["", 1], "unit": ["C", ""], "layers": [["rain"], ""]}


def write_data(workspace, *extra_stems):
    """Write a copy of BFCL with one question in each category, and a suite that reads it."""
    parameters = {"type": "dict", "properties": ARGUMENTS, "required": ["city"]}
    function = {"name": "weather.get", "description": "Get a forecast.", "parameters": parameters}
    for stem in ("simple_python", "multiple", "parallel", "irrelevance", *extra_stems):
        messages = [{"role": "user", "content": f"How is Oslo? ({stem})"}]
        question = {"id": f"{stem}_0", "question": [messages], "function": [function]}
        answer = {"id": f"{stem}_0", "ground_truth": [{"weather.get": ACCEPTED}]}
        workspace.write(f"data/BFCL_v4_{stem}.json", json.dumps(question))
        workspace.write(f"data/possible_answer/BFCL_v4_{stem}.json", json.dumps(answer))
    workspace.write("suites/calls.yaml", {"extends": "bfcl", "data": "../data"})
    workspace.server.script = lambda request: calling(request, [call("weather_get", city="Oslo")])


def test_the_default_suite_has_the_fingerprints_of_the_first_version(plain):
    write_data(plain, "parallel_multiple")
    (run,) = plain.json("run", "calls")["runs"]
    fingerprints = run["fingerprints"]
    assert (
        fingerprints["items"] == "5ff891752b9d569600ac710dd404c80c218ff0b70fc637050d62156bef30b74d"
    )
    assert (
        fingerprints["setup"] == "073088597a16387d00a60d5d170d7f41c419575764271c62b0f5c1d046f57f21"
    )


@pytest.mark.parametrize(
    ("categories", "groups"),
    [
        ("all", ["simple", "multiple", "parallel", "parallel_multiple", "irrelevance"]),
        ("parallel_multiple, simple", ["simple", "parallel_multiple"]),
    ],
)
def test_the_categories_can_be_chosen(plain, categories, groups):
    write_data(plain, "parallel_multiple")
    plain("run", "calls", "--set", f"categories={categories}")
    items = plain.json("show", "latest")["items"]
    assert [item["group"] for item in items] == groups
    assert [item["score"] for item in items if item["group"] == "parallel_multiple"] == [1]


def test_an_unknown_category_is_refused(plain):
    write_data(plain)
    refusal = plain("run", "calls", "--set", "categories=paralel", code=2).err
    assert 'no category "paralel". Did you mean "parallel"?' in refusal


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"days": 1, "layers": ["rain"]}, "pass"),
        ({"unit": ""}, "pass"),
        ({"layers": []}, "pass"),
        ({"days": ""}, "fail"),
        ({"days": "-"}, "fail"),
        ({"layers": ""}, "fail"),
    ],
)
def test_an_argument_that_may_be_left_out_still_needs_its_type(plain, arguments, status):
    write_data(plain)
    calls = [call("weather_get", city="Oslo", **arguments)]
    plain.server.script = lambda request: calling(request, calls)
    (run,) = plain.json("run", "calls", "--item", "simple_python_0")["runs"]
    assert run["counts"][status] == 1


def test_a_run_records_the_revision_that_keeps_arguments_to_their_types(plain):
    write_data(plain)
    (run,) = plain.json("run", "calls")["runs"]
    record = json.loads(plain.read(f"{run['path']}/run.json"))
    assert record["check_revisions"] == {"tool_calls": 2}
