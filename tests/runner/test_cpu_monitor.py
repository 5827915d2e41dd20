"""Whether benchsite was the bottleneck, from clocks that the test sets."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchsite.analysis.spending import exceeded_limits, unchecked_limits
from benchsite.records.run import Gates
from benchsite.records.summary import Percentiles
from benchsite.runner import cpu_monitor
from tests.support.runs import InMemoryRun


def clocks(monkeypatch, readings, cpu):
    monkeypatch.setattr(
        cpu_monitor,
        "time",
        SimpleNamespace(perf_counter=iter(readings).__next__, thread_time=lambda: cpu),
    )


@pytest.mark.parametrize(
    ("workers", "seconds", "cpu", "latency", "inflated"),
    [
        (32, 1, 0.9, 10, True),
        (32, 1, 0.6, 2, True),
        (128, 3.3, 0.8, 200, False),
        (128, 1.4, 0.8, 200, False),
        (1, 1, 0.9, 1, False),
    ],
)
def test_it_is_when_replies_queue(monkeypatch, workers, seconds, cpu, latency, inflated):
    clocks(monkeypatch, [0, seconds], cpu / workers)
    monitor = cpu_monitor.CpuMonitor()
    for _ in range(workers):
        with monitor.measure_worker():
            pass
    assert monitor.latency_is_inflated(2000, latency) == inflated


def test_the_run_says_so(plain, monkeypatch):
    clocks(monkeypatch, [0, 0, 1], 0.25)
    assert "benchsite itself was the bottleneck" in plain("run").out
    (bundle,) = plain.bundles()
    assert json.loads((bundle / "run.json").read_bytes())["latency_inflated"] is True


def test_such_a_latency_is_not_gated():
    base, gates = InMemoryRun([1]).run, Gates(fail_on=["latency"])
    base, head = (
        replace(base, summary=replace(base.summary, latency_ms=Percentiles(ms, ms)))
        for ms in (100, 900)
    )
    assert [kind for kind, _ in exceeded_limits(base, head, gates)] == ["latency"]
    head = replace(head, latency_inflated=True)
    assert list(exceeded_limits(base, head, gates)) == []
    assert "bottleneck" in next(unchecked_limits(base, head, gates))
