"""A run's verdicts are read more quickly than its items, and must say the same."""

from dataclasses import replace

from benchsite.records.codec import to_line
from benchsite.records.result import Attempt, ItemResult, Labelling
from benchsite.store.bundle import Bundle, folder_reader, write_bundle
from tests.support.runs import InMemoryRun

USAGE = {"latency_ms": 1.5e-7, "ttft_ms": 2.0, "input_tokens": 3, "cost": 0.1, "request": "ab12"}
LOOKALIKES = {"first": 1.0, "latency_ms": 0.5, "cost": 0.25, "metrics": 0.0}


def test_only_what_an_attempt_took_is_left_out(tmp_path):
    attempts = [
        Attempt("pass", 1.0),
        Attempt("error", reason=',"latency_ms":1}]}'),
        Attempt("fail", 0.5, scores=LOOKALIKES, metrics=LOOKALIKES, revisions={"a": 2, "cost": 2}),
        Attempt("fail", 0.0, scores={"first": 1.0, "latency_ms": 0.5}),
        Attempt("fail", 0.0, labels=[Labelling(',"latency_ms":1,"a":"')], unanswered=True),
    ]
    lists = [[attempt] for attempt in attempts] + [attempts]

    def results(**usage):
        return [
            ItemResult(id="q", fingerprint="f", attempts=[replace(each, **usage) for each in some])
            for some in lists
        ]

    folder = tmp_path / "run"
    run = write_bundle(folder, tmp_path / "staging", InMemoryRun([1]).run, results(**USAGE))
    verdicts = Bundle(run, "run", folder_reader(folder, "run"), run.key).verdicts()
    for result in verdicts:
        assert b'"ttft_ms"' not in to_line(result)
    without_requests = [
        replace(result, attempts=[replace(attempt, request=None) for attempt in result.attempts])
        for result in verdicts
    ]
    assert without_requests == results()
