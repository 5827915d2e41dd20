"""Answers and judges' replies that are easy to misread, each through a complete run."""

import json
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("answers.jsonl").read_text(encoding="utf-8").splitlines()
SAMPLES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["kind"])
def test_each_gets_its_right_status(plain, sample):
    def script(request):
        is_for_judge = request.body["model"] == "j"
        return sample["judge_reply"] if is_for_judge else sample["answer"]

    plain.configure({"m": {}, "j": {"role": "judge"}})
    attempt = plain.attempt({"checks": [sample["check"]]}, script)
    assert attempt["status"] in sample["right"].split(" or ")
