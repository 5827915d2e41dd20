"""Whether benchsite was the bottleneck, from clocks that the test sets."""

import json
import threading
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


def work(worker_clocks, workers, jobs):
    def do_jobs():
        for _ in range(jobs // workers):
            worker_clocks.note_job_done()

    for _ in range(workers):
        thread = threading.Thread(target=do_jobs)
        thread.start()
        thread.join()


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
    worker_clocks = cpu_monitor.WorkerClocks()
    monitor = cpu_monitor.CpuMonitor(worker_clocks)
    work(worker_clocks, workers, jobs=2000)
    assert monitor.latency_is_inflated(latency) == inflated


def test_work_that_was_done_before_the_run_began_does_not_count(monkeypatch):
    clocks(monkeypatch, [0, 1], 0.9 / 32)
    worker_clocks = cpu_monitor.WorkerClocks()
    work(worker_clocks, workers=32, jobs=2000)
    assert not cpu_monitor.CpuMonitor(worker_clocks).latency_is_inflated(10)


def test_the_run_says_so(plain, monkeypatch):
    clocks(monkeypatch, [0, 1], 0.9)
    assert "benchsite itself was the bottleneck" in plain("run").out
    (bundle,) = plain.bundles()
    assert json.loads((bundle / "run.json").read_bytes())["latency_inflated"] is True


def test_such_a_latency_is_not_gated():
    gates = Gates(fail_on=["latency"])
    base, head = InMemoryRun([1]), InMemoryRun([1])
    for stored, ms in ((base, 100), (head, 900)):
        stored.with_fields(summary=replace(stored.run.summary, latency_ms=Percentiles(ms, ms)))
    assert [kind for kind, _ in exceeded_limits(base, head, gates)] == ["latency"]
    head.with_fields(latency_inflated=True)
    assert list(exceeded_limits(base, head, gates)) == []
    assert "bottleneck" in next(unchecked_limits(base, head, gates))
