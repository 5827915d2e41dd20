"""The `number` check against the labels that GSM8K's publisher gave to four models' answers."""

import json

import pytest

from tests.support.needs import public_data

LABELLED = {"6b_finetuning": 286, "6b_verification": 515, "175b_finetuning": 458, "175b_verification": 742}


def test_recorded_solutions_score_as_their_publisher_labelled_them(empty):
    solutions = public_data("gsm8k/example_model_solutions.jsonl")
    rows = {row["question"]: row for row in map(json.loads, solutions.read_bytes().splitlines())}
    empty.server.script = lambda request: rows[request.prompt][request.body["model"]]["solution"]
    empty.configure(list(LABELLED))
    checks = [{"type": "number", "value": "{{ answer }}"}]
    dataset = str(public_data("gsm8k/test.jsonl"))
    empty.write("suites/gsm8k.yaml", {"dataset": dataset, "prompt": "{{ question }}", "checks": checks})

    runs = empty.json("run")["runs"]

    assert {run["model"]: run["counts"]["pass"] for run in runs} == LABELLED
    for run in runs:
        items = empty.json("show", run["id"])["items"]
        assert len(items) == 1319
        assert all(i["score"] == rows[i["messages"][0]["content"]][run["model"]]["is_correct"] for i in items)
    (comparison,) = empty.json("compare", "6b_verification", "175b_finetuning")["comparisons"]
    assert (len(comparison["broken"]), len(comparison["fixed"]), comparison["verdict"]) == (209, 152, "regressed")
    assert comparison["p"] == pytest.approx(0.00315066, abs=5e-9)
