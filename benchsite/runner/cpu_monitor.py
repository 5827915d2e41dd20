"""Detects when benchsite's own CPU use makes a run's latencies too high.

Worker threads take turns on one Python interpreter. When it is busy, a reply that has arrived
waits before it is read, and that wait is measured as if it were the model's latency. The workers
of all the runs that go on at once count, because they share the interpreter too.
"""

import threading
import time
from typing import NamedTuple

BOTTLENECK_WARNING = (
    "benchsite itself was the bottleneck, so the latencies are too high. "
    "Lower --concurrency to measure them accurately."
)

# A shorter run gives too rough an estimate.
_MIN_RUN_SECONDS = 0.5

# Utilisation is the workers' CPU time divided by the wall-clock time.
_NEGLIGIBLE_UTILISATION = 0.5
_SATURATED_UTILISATION = 0.8

# This avoids a division by zero when the interpreter is never idle.
_MIN_IDLE_FRACTION = 0.001

# Waiting for the interpreter may account for this much of the median latency.
_TOLERATED_WAIT_FRACTION = 0.05


class _Work(NamedTuple):
    """This is what one worker thread has done so far."""

    cpu_seconds: float = 0.0
    jobs: int = 0


class WorkerClocks:
    """This keeps the CPU time of every worker thread of a command."""

    def __init__(self) -> None:
        self._work_by_thread: dict[threading.Thread, _Work] = {}

    def note_job_done(self) -> None:
        """Read the clock of the calling thread, which has just done a job."""
        thread = threading.current_thread()
        earlier = self._work_by_thread.get(thread)
        jobs = earlier.jobs + 1 if earlier else 1
        self._work_by_thread[thread] = _Work(time.thread_time(), jobs)

    def snapshot(self) -> dict[threading.Thread, _Work]:
        """Return what each worker has done up to now."""
        return self._work_by_thread.copy()


class CpuMonitor:
    """This watches the workers' CPU time, from the moment that it is created."""

    def __init__(self, clocks: WorkerClocks) -> None:
        self._started = time.perf_counter()
        self._clocks = clocks
        self._work_at_start = clocks.snapshot()

    def latency_is_inflated(self, median_latency_ms: float | None) -> bool:
        """Return whether waiting for the interpreter was a noticeable part of the latency."""
        elapsed_seconds = time.perf_counter() - self._started
        if not median_latency_ms or elapsed_seconds < _MIN_RUN_SECONDS:
            return False

        work_since_start = self._work_since_start()
        cpu_seconds = sum(work.cpu_seconds for work in work_since_start)
        job_count = sum(work.jobs for work in work_since_start)
        utilisation = cpu_seconds / elapsed_seconds
        if utilisation < _NEGLIGIBLE_UTILISATION:
            return False

        other_workers = len(work_since_start) - 1
        if utilisation > _SATURATED_UTILISATION and other_workers > 0:
            return True

        # In a queue with one server (M/M/1), an arrival finds u / (1 - u) others ahead of it on
        # average. Here there cannot be more than all the other workers.
        idle_fraction = max(1 - utilisation, _MIN_IDLE_FRACTION)
        workers_ahead = min(other_workers, utilisation / idle_fraction)
        mean_wait_ms = workers_ahead * cpu_seconds / job_count * 1000
        return mean_wait_ms > _TOLERATED_WAIT_FRACTION * median_latency_ms

    def _work_since_start(self) -> list[_Work]:
        """Return what each worker has done while this monitor watched, if it did anything."""
        works = []
        for thread, work in self._clocks.snapshot().items():
            earlier = self._work_at_start.get(thread, _Work())
            if work.jobs > earlier.jobs:
                works.append(
                    _Work(work.cpu_seconds - earlier.cpu_seconds, work.jobs - earlier.jobs)
                )
        return works
