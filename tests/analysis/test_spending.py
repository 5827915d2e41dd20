from dataclasses import replace

import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.gate import apply_gate
from benchsite.records.run import Gates
from benchsite.records.summary import Percentiles
from tests.support.runs import InMemoryRun


def timed(milliseconds, tokens_per_second, concurrency=4):
    stored = InMemoryRun([1] * 10)
    latency = Percentiles(milliseconds, milliseconds, milliseconds)
    summary = replace(stored.run.summary, latency_ms=latency, tokens_per_second=tokens_per_second)
    settings = replace(stored.run.settings, concurrency=concurrency)
    return stored.with_fields(summary=summary, settings=settings)


@pytest.mark.parametrize(
    ("base", "head", "failures", "warning"),
    [
        (timed(1000, 50), timed(1199, 40.1), [], None),
        (
            timed(1000, 50),
            timed(1200, 50),
            ["s on m: p95 latency rose 20%, from 1,000 ms to 1,200 ms."],
            None,
        ),
        (
            timed(1000, 50),
            timed(1000, 40),
            [],
            "throughput fell 20%, from 50.0 to 40.0 tokens a second",
        ),
        (timed(3, 900), timed(9, 300), [], None),
        (timed(1000, 50), timed(9000, 5, concurrency=64), [], "concurrency went from 4 to 64"),
        (timed(1000, 50), timed(None, None), [], "unknown"),
    ],
)
def test_latency_fails_by_choice_and_throughput_warns(base, head, failures, warning):
    gate = apply_gate(compare([Match(base, head, Gates(fail_on=["latency"]))]))
    assert [failure.message for failure in gate.failures] == failures
    if warning is None:
        assert gate.warnings == []
    else:
        assert len(gate.warnings) == 1
        assert warning in gate.warnings[0]
