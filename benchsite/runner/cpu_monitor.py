"""Tells when a run's latencies are benchsite's own doing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

BOTTLENECK_WARNING = (
    "benchsite itself was the bottleneck, so the latencies are too high. "
    "Lower --concurrency to measure them accurately."
)

_BUSY = 0.5
_SHORTEST = 0.5
_TOLERATED = 0.05


class CpuMonitor:
    """Workers take turns at one interpreter, so a reply that has arrived may have to queue before it is read."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._cpu: list[float] = []

    @contextmanager
    def working(self) -> Iterator[None]:
        """Around the whole life of a worker's thread."""
        try:
            yield
        finally:
            self._cpu.append(time.thread_time())

    def inflates(self, attempts: int, latency_ms: float | None) -> bool:
        """By the mean wait in a queue with one server, which cannot be longer than all the other workers."""
        seconds, cpu = time.perf_counter() - self._started, sum(self._cpu)
        if not attempts or not latency_ms or seconds < _SHORTEST or (busy := cpu / seconds) < _BUSY:
            return False
        ahead = min(len(self._cpu) - 1, busy / max(1 - busy, 0.001))
        return ahead * cpu / attempts * 1000 > _TOLERATED * latency_ms or (
            busy > 0.8 and len(self._cpu) > 1
        )
