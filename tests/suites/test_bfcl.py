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
