"""Detects when benchsite's own CPU use makes a run's latencies too high.

Worker threads take turns on one Python interpreter. When it is busy, a reply that has arrived
waits before it is read, and that wait is measured as if it were the model's latency.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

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


class CpuMonitor:
    """This adds up the CPU time of a run's worker threads, from the moment that it is created."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._cpu_seconds_by_worker: list[float] = []

    @contextmanager
    def measure_worker(self) -> Iterator[None]:
        """Record the calling thread's total CPU time. Wrap the thread's whole work in this."""
        try:
            yield
        finally:
            self._cpu_seconds_by_worker.append(time.thread_time())

    def latency_is_inflated(self, attempt_count: int, median_latency_ms: float | None) -> bool:
        """Return whether waiting for the interpreter was a noticeable part of the latency."""
        elapsed_seconds = time.perf_counter() - self._started
        if not attempt_count or not median_latency_ms or elapsed_seconds < _MIN_RUN_SECONDS:
            return False

        cpu_seconds = sum(self._cpu_seconds_by_worker)
        utilisation = cpu_seconds / elapsed_seconds
        if utilisation < _NEGLIGIBLE_UTILISATION:
            return False

        other_workers = len(self._cpu_seconds_by_worker) - 1
        if utilisation > _SATURATED_UTILISATION and other_workers > 0:
            return True

        # In a queue with one server (M/M/1), an arrival finds u / (1 - u) others ahead of it on
        # average. Here there cannot be more than all the other workers.
        idle_fraction = max(1 - utilisation, _MIN_IDLE_FRACTION)
        workers_ahead = min(other_workers, utilisation / idle_fraction)
        mean_wait_ms = workers_ahead * cpu_seconds / attempt_count * 1000
        return mean_wait_ms > _TOLERATED_WAIT_FRACTION * median_latency_ms
