"""Makes a run's attempts on worker threads, and writes each finished attempt to the journal.

A job is one attempt that is still to be made. A warm-up sends the same requests before the run, to
load the model and fill caches, and throws the answers away.
"""

import random
import threading
from collections import Counter, deque
from typing import NamedTuple

from benchsite.records.item import Item
from benchsite.records.outcome import Fault, FaultKind, Output
from benchsite.records.result import Attempt
from benchsite.records.summary import percentiles
from benchsite.runner.attempts import AttemptRunner
from benchsite.runner.context import RunContext
from benchsite.runner.cpu_monitor import BOTTLENECK_WARNING, CpuMonitor
from benchsite.runner.events import AttemptFinished, ItemFinished, ItemStarted, RunWarning
from benchsite.runner.journal import Journal
from benchsite.runner.plan import Plan
from benchsite.runner.stops import OutageDetector, StopReason, stop_reason_for
from benchsite.suites.suite import Case

# After a run has to stop, answers that are already paid for get this long to arrive.
_GRACE_SECONDS = 2.0

# On Windows, Ctrl-C interrupts only a wait that has a time limit.
_POLL_SECONDS = 0.2


class Job(NamedTuple):
    """A job is a case and the number of the repeat, which counts from 0."""

    case: Case
    repeat: int


def pending_jobs(plan: Plan, journal: Journal) -> list[Job]:
    """Return the attempts that the journal does not have, followed by those that errored."""
    jobs = []
    for case in plan.cases:
        for repeat in range(plan.repeats_for(case.item)):
            jobs.append(Job(case, repeat))
    # Every item is asked once before any is repeated, so that no cache serves the repeats.
    jobs.sort(key=lambda job: job.repeat)

    missing = []
    errored = []
    for job in jobs:
        attempt = journal.attempts.get((job.case.item.id, job.repeat))
        if attempt is None:
            missing.append(job)
        elif attempt.status == "error":
            errored.append(job)
    return missing + errored


def _warmup_jobs(jobs: list[Job], rounds: int) -> list[Job]:
    """Return `rounds` jobs for each item that has any job in `jobs`."""
    job_by_item = {job.case.item.id: Job(job.case, 0) for job in jobs}
    return list(job_by_item.values()) * rounds


class Scheduler:
    """This works through the pending jobs of one run, or through its warm-up. Use it only once."""

    def __init__(
        self, context: RunContext, attempt_runner: AttemptRunner, *, warmup: bool = False
    ) -> None:
        self._plan = context.plan
        self._journal = context.journal
        self._budget = context.budget
        self._emit = context.emit
        self._attempt_runner = attempt_runner
        self._is_warmup = warmup

        jobs = pending_jobs(self._plan, self._journal)
        if warmup:
            jobs = _warmup_jobs(jobs, self._plan.settings.warmup)
        self._cpu_monitor = CpuMonitor()

        # The lock guards the state below, the journal and the emitting of events.
        self._lock = threading.Lock()
        self._queue = deque(jobs)
        self._jobs_left_by_item = Counter(job.case.item.id for job in jobs)
        self._started_items: set[str] = set()
        self._latencies_ms: list[float | None] = []
        self._worker_count = min(self._plan.model.settings.concurrency, len(jobs))
        self._outage_detector = OutageDetector(self._worker_count)
        self._stop_reason: StopReason | None = None
        self._worker_exception: BaseException | None = None
        # After `run` has returned, a late worker must not touch the journal.
        self._closed = False

        self._no_more_jobs = threading.Event()
        self._all_workers_done = threading.Event()

    def run(self) -> StopReason | None:
        """Work through the jobs. Return None if all were done, or else why the run stopped."""
        if not self._worker_count:
            return None
        try:
            # The threads are daemons, so that Ctrl-C need not wait for a server or a user's check.
            for _ in range(self._worker_count):
                threading.Thread(target=self._work, daemon=True).start()
            self._wait_for_workers()
        finally:
            with self._lock:
                self._closed = True
        if self._worker_exception:
            raise self._worker_exception

        median_latency_ms = percentiles(self._latencies_ms).p50
        if self._cpu_monitor.latency_is_inflated(len(self._latencies_ms), median_latency_ms):
            self._journal.latency_inflated = True
            self._journal.add_warning(BOTTLENECK_WARNING)
        return self._stop_reason

    def _wait_for_workers(self) -> None:
        """Wait until every worker is done, or until a stopped run's grace period has passed."""
        while not self._no_more_jobs.wait(_POLL_SECONDS):
            pass
        self._all_workers_done.wait(_GRACE_SECONDS)

        # After a stop for the budget, the server is healthy. The requests in flight are paid for
        # and will be answered, so they are waited for however long they take.
        stopped_by_budget = self._stop_reason is not None and self._stop_reason.fault is None
        while stopped_by_budget and not self._worker_exception:
            if self._all_workers_done.wait(_POLL_SECONDS):
                return

    def _work(self) -> None:
        """Do jobs until there are no more. This is the body of a worker thread."""
        try:
            with self._cpu_monitor.measure_worker():
                while job := self._take_job():
                    self._do_job(job)
        except BaseException as error:
            # The main thread raises the first exception again.
            if self._worker_exception is None:
                self._worker_exception = error
            self._no_more_jobs.set()
        finally:
            with self._lock:
                self._worker_count -= 1
                if not self._worker_count:
                    self._all_workers_done.set()
                    self._no_more_jobs.set()

    def _take_job(self) -> Job | None:
        """Remove a job from the queue and return it, or return None if the worker should end."""
        with self._lock:
            if self._closed or self._no_more_jobs.is_set() or not self._queue:
                return None
            if self._budget.stop_reason:
                self._stop(self._budget.stop_reason)
                return None

            # While attempts are failing, jobs are drawn from all over the suite. A long series of
            # failures then means an outage, and not a few bad items that are next to each other.
            index = 0
            if self._outage_detector.is_failing:
                index = random.randrange(len(self._queue))
            job = self._queue[index]
            del self._queue[index]

            item = job.case.item
            if not self._is_warmup and item.id not in self._started_items:
                self._started_items.add(item.id)
                self._emit(ItemStarted(self._plan, item))
            return job

    def _do_job(self, job: Job) -> None:
        """Make one attempt and record it. Asking and judging are slow, so they hold no lock."""
        outcome = self._attempt_runner.ask(job.case)
        judged = None
        if not self._is_warmup:
            judged = self._attempt_runner.judge(job.case, job.repeat, outcome)

        fault = outcome.fault
        with self._lock:
            if self._closed or self._worker_exception:
                return
            # A fault that stops the run says nothing about the item, so it is not recorded.
            stop_reason = self._immediate_stop_reason(fault)
            if stop_reason:
                self._stop(stop_reason)
            elif judged:
                attempt, output = judged
                self._record_attempt(job.case.item, attempt, output)
                outage = self._outage_detector.observe(attempt, fault, len(self._queue))
                if outage:
                    self._stop(outage)
            elif fault and fault.kind in (FaultKind.TIMEOUT, FaultKind.NETWORK):
                self._queue.clear()  # There is no point in warming up a server that is down.

    def _immediate_stop_reason(self, fault: Fault | None) -> StopReason | None:
        """Return why the run must stop, if this one fault is enough to stop it."""
        if fault is None:
            return None
        if fault.kind is FaultKind.BUDGET:
            return self._budget.stop_reason
        return stop_reason_for(fault)

    def _record_attempt(self, item: Item, attempt: Attempt, output: Output) -> None:
        """Write an attempt to the journal and emit its events. The caller holds the lock."""
        plan = self._plan
        journal = self._journal
        new_warnings = [text for text in output.outcome.warnings if not journal.has_warning(text)]
        journal.append(attempt, output)
        self._latencies_ms.append(attempt.latency_ms)

        self._emit(AttemptFinished(plan, attempt, output))
        for warning in new_warnings:
            self._emit(RunWarning(plan, warning))

        self._jobs_left_by_item[item.id] -= 1
        if not self._jobs_left_by_item[item.id]:
            repeats = range(plan.repeats_for(item))
            attempts = [journal.attempts[item.id, repeat] for repeat in repeats]
            self._emit(ItemFinished(plan, item, attempts))

    def _stop(self, reason: StopReason) -> None:
        """Hand out no more jobs. Only the first reason is kept. The caller holds the lock."""
        if self._stop_reason is None:
            self._stop_reason = reason
        self._no_more_jobs.set()
