"""Worker threads that carry out a run's attempts."""

import random
import threading
from collections import Counter, deque

from benchsite.records.item import Item
from benchsite.records.outcome import FaultKind, Output
from benchsite.records.result import Attempt
from benchsite.records.summary import percentiles
from benchsite.runner.attempts import Attempter
from benchsite.runner.cpu_monitor import BOTTLENECK_WARNING, CpuMonitor
from benchsite.runner.events import AttemptFinished, ItemFinished, ItemStarted, Notice, Subscriber
from benchsite.runner.journal import Journal
from benchsite.runner.plan import Plan
from benchsite.runner.stops import Breaker, Budget, Stop
from benchsite.suites.suite import Case

_GRACE = 2.0
"""Seconds for which answers already paid for may still arrive, once a run has to stop."""


def outstanding(plan: Plan, journal: Journal) -> list[tuple[Case, int]]:
    """What is missing, and then what errored. Repeats go round, so that no cache serves them back to back."""
    jobs = sorted(
        ((case, n) for case in plan.cases for n in range(plan.repeats(case.item))),
        key=lambda job: job[1],
    )
    done = [journal.attempts.get((case.item.id, repeat)) for case, repeat in jobs]
    missing = [job for job, attempt in zip(jobs, done, strict=True) if attempt is None]
    return missing + [
        job
        for job, attempt in zip(jobs, done, strict=True)
        if attempt and attempt.status == "error"
    ]


class Scheduler:
    def __init__(
        self,
        plan: Plan,
        attempter: Attempter,
        journal: Journal,
        budget: Budget,
        emit: Subscriber,
        *,
        warmup: bool = False,
    ) -> None:
        """A `warmup` asks what is outstanding, and keeps nothing but its cost."""
        self._plan = plan
        self._attempter = attempter
        self._journal = journal
        self._budget = budget
        self._emit = emit
        self._warmup = warmup
        jobs = outstanding(plan, journal)
        self._left = Counter(case.item.id for case, _ in jobs)
        self._started: set[str] = set()
        once = {case.item.id: (case, 0) for case, _ in jobs}.values()
        self._queue = deque([*once] * plan.settings.warmup if warmup else jobs)
        self._workers = min(plan.subject.settings.concurrency, len(self._queue))
        self._breaker = Breaker(self._workers)
        self._load, self._latencies = CpuMonitor(), list[float | None]()
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._ending = threading.Event()
        self._closed = False
        self._stop: Stop | None = None
        self._crash: BaseException | None = None

    def run(self) -> Stop | None:
        """Returns when every attempt is in the journal, or with the reason why not."""
        if not self._workers:
            return None
        try:
            # Daemons, so that Ctrl-C need not wait for a connection or a user's check.
            for _ in range(self._workers):
                threading.Thread(target=self._work, daemon=True).start()
            while not self._ending.wait(0.2):  # on Windows, only a wait with a limit hears Ctrl-C
                pass
            self._idle.wait(_GRACE)
            while (
                self._stop and not self._stop.fault and not self._crash and not self._idle.wait(0.2)
            ):
                pass  # the server is well, so what has been paid for is waited for
        finally:
            with self._lock:
                self._closed = True
        if self._crash:
            raise self._crash
        if self._load.inflates(len(self._latencies), percentiles(self._latencies).p50):
            self._journal.latency_inflated = True
            self._journal.warnings[BOTTLENECK_WARNING] = None
        return self._stop

    def _work(self) -> None:
        try:
            with self._load.working():
                while job := self._next():
                    self._attempt(*job)
        except BaseException as error:
            self._crash = self._crash or error
            self._ending.set()
        finally:
            with self._lock:
                self._workers -= 1
                if not self._workers:
                    self._idle.set()
                    self._ending.set()

    def _next(self) -> tuple[Case, int] | None:
        with self._lock:
            if self._closed or self._ending.is_set() or not self._queue:
                return None
            if stop := self._budget.stop:
                self._end(stop)
                return None
            at = random.randrange(len(self._queue)) if self._breaker.suspicious else 0
            job = self._queue[at]
            del self._queue[at]
            if not self._warmup and job[0].item.id not in self._started:
                self._started.add(job[0].item.id)
                self._emit(ItemStarted(self._plan, job[0].item))
            return job

    def _attempt(self, case: Case, repeat: int) -> None:
        outcome = self._attempter.ask(case)
        judged = None if self._warmup else self._attempter.judge(case, repeat, outcome)
        with self._lock:
            if self._closed or self._crash:
                return
            if outcome.fault and outcome.fault.kind is FaultKind.BUDGET:
                stop = self._budget.stop
            elif not (stop := self._breaker.fatal(outcome.fault)) and judged:
                self._keep(case.item, *judged)
                stop = self._breaker.observe(judged[0], outcome.fault, len(self._queue))
            elif (
                outcome.fault
                and outcome.fault.kind in (FaultKind.TIMEOUT, FaultKind.NETWORK)
                and self._warmup
            ):
                self._queue.clear()  # there is no warming a server that is down
            if stop:
                self._end(stop)

    def _keep(self, item: Item, attempt: Attempt, output: Output) -> None:
        plan, journal = self._plan, self._journal
        fresh = [warning for warning in output.outcome.warnings if warning not in journal.warnings]
        journal.append(attempt, output)
        self._latencies.append(attempt.latency_ms)
        self._emit(AttemptFinished(plan, attempt, output))
        for warning in fresh:
            self._emit(Notice(plan, warning))
        self._left[item.id] -= 1
        if not self._left[item.id]:
            self._emit(
                ItemFinished(
                    plan, item, [journal.attempts[item.id, n] for n in range(plan.repeats(item))]
                )
            )

    def _end(self, stop: Stop) -> None:
        self._stop = self._stop or stop
        self._ending.set()
