"""A suite whose answers a second model grades, and a script that plays both models."""

import hashlib
import json
import re

from tests.support.server import adding, failure
from tests.support.workspace import sums

MODEL_PRICE = {"input": 1000, "output": 0}
"""Each of the mock's answers has 10 input tokens, so it costs one cent."""
JUDGE_PRICE = {"input": 10_000, "output": 0}


def judged_sums(workspace, count=20, rubric="Is it right?", judge=None, **check):
    """Write a suite of sums that the model "j" grades, at ten cents a reply."""
    judge_settings = {"role": "judge", "price": JUDGE_PRICE, **(judge or {})}
    workspace.configure({"m": {"price": MODEL_PRICE}, "j": judge_settings})
    suite = sums(count)
    for item in suite["items"]:
        item["checks"] = [{"type": "judge", "rubric": rubric, **check}]
    workspace.write("suites/sums.yaml", suite)


def answering_and_judging(judge_fails_on=(), reply="Fine. GRADE: C"):
    """Return a script in which the judge has an outage on the items with these numbers."""

    def script(request):
        if request.body["model"] != "j":
            return adding()(request)
        number = int(re.search(r"What is (\d+)", request.prompt)[1])
        return failure(500) if number in judge_fails_on else reply

    return script


def calls_by_model(server):
    """Return how many requests the model and the judge have got, and forget those requests."""
    judge_calls = sum(request.body["model"] == "j" for request in server.requests)
    counts = (len(server.requests) - judge_calls, judge_calls)
    server.requests.clear()
    return counts


def store_as_early_release(bundle):
    """Rewrite a bundle without the fields that came with request fingerprints."""
    run = json.loads((bundle / "run.json").read_bytes())
    for field in ("calls", "spent", "check_revisions", "stand_in"):
        del run[field]
    del run["settings"]["addresses"]
    for name in ("items.jsonl", "outputs.jsonl"):
        records = [json.loads(line) for line in (bundle / name).read_bytes().splitlines()]
        for record in records:
            for part in (record, *record.get("attempts", ())):
                for field in ("request", "judge_requests", "judge_replies", "redacted"):
                    part.pop(field, None)
        lines = [json.dumps(record, separators=(",", ":")) + "\n" for record in records]
        content = "".join(lines).encode()
        (bundle / name).write_bytes(content)
        run["files"][name] = hashlib.sha256(content).hexdigest()
    (bundle / "run.json").write_text(json.dumps(run))
