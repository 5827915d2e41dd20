"""Does a list of a run's jobs on worker threads, and writes each finished attempt to the journal.

A job is one attempt that is still to be made. A run has up to three stages, each with a scheduler:

- "judge": the journal holds an answer for each job, and only the checks are run.
- "warm up": the model is asked, to load it and to fill caches, and the answers are thrown away.
- "ask": the model is asked, and the checks are run.
"""

import random
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from benchsite.checks.scoring import accept_expected_error
from benchsite.records.outcome import Fault, FaultKind, Output
from benchsite.records.result import Attempt
from benchsite.records.summary import percentiles
from benchsite.runner.answer import Answer
from benchsite.runner.asking import Asker
from benchsite.runner.budget import Meter
from benchsite.runner.context import RunContext
from benchsite.runner.cpu_monitor import BOTTLENECK_WARNING, CpuMonitor
from benchsite.runner.jobs import Job
from benchsite.runner.recording import AttemptRecorder
from benchsite.runner.stops import CrashDetector, OutageDetector, StopReason, stop_reason_for

Stage = Literal["judge", "warm up", "ask"]

# After a run has to stop, answers that are already paid for get this long to arrive.
_GRACE_SECONDS = 2.0


class Scheduler:
    """This works through the jobs of one stage. Give it at least one job, and use it only once."""

    def __init__(
        self, context: RunContext, recorder: AttemptRecorder, stage: Stage, jobs: Sequence[Job]
    ) -> None:
        self._journal = context.journal
        self._budget = context.budget
        self._lane = context.lane
        self._asker = Asker(context.plan, context.model, context.services)
        self._scorer = context.scorer
        self._recorder = recorder
        self._stage = stage

        # The lock guards the state below, the journal and the recorder.
        self._lock = threading.Lock()
        self._queue = deque(jobs)
        self._latencies_ms: list[float | None] = []
        self._worker_count = min(context.plan.model.settings.concurrency, len(jobs))
        self._active_workers = 0
        self._outage_detector = OutageDetector(self._worker_count)
        self._crash_detector = CrashDetector(context.journal.attempts)
        self._unrecorded_count = len(jobs)
        self._stop_reason: StopReason | None = None
        self._worker_exception: BaseException | None = None
        # After `run` has returned, a late worker must not touch the journal.
        self._closed = False

        self._no_more_jobs = threading.Event()
        self._all_jobs_ended = threading.Event()

    def run(self) -> StopReason | None:
        """Work through the jobs. Return None if all were done, or else why the run stopped."""
        cpu_monitor = CpuMonitor(self._lane.clocks)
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
        if self._stop_reason and self._crash_detector.has_only_crashed:
            # Once the program is mended, these must not be resumed or reused as wrong answers.
            self._journal.forget_attempts()

        if cpu_monitor.latency_is_inflated(percentiles(self._latencies_ms).p50):
            self._journal.latency_inflated = True
            self._journal.add_warning(BOTTLENECK_WARNING)
        return self._stop_reason

    def _wait_for_workers(self) -> None:
        """Wait until every job has ended, or until a stopped run's grace period has passed."""
        self._lane.wait_for(self._no_more_jobs)
        # After a stop for the budget, the server is healthy. The requests in flight are paid for
        # and will be answered, so they are waited for however long they take.
        stopped_by_budget = self._stop_reason is not None and self._stop_reason.fault is None
        if stopped_by_budget:
            self._lane.wait_for(self._all_jobs_ended)
        else:
            self._all_jobs_ended.wait(_GRACE_SECONDS)

    def _work(self) -> None:
        """Do jobs until there are no more. This is the body of a worker thread."""
        # The slots may still be held by the workers of the model's previous run.
        with self._lane.slots:
            with self._lock:
                self._active_workers += 1
            try:
                while job := self._take_job():
                    self._do_job(job)
                    self._lane.clocks.note_job_done()
            except BaseException as error:
                # The run's own thread raises the first exception again.
                self._worker_exception = self._worker_exception or error
                self._no_more_jobs.set()
            finally:
                self._end_worker()

    def _end_worker(self) -> None:
        """Count a worker as ended, and wake the run's own thread if no other is at work.

        A worker ends only when no job is left for it, so one that has not started is not awaited.
        """
        with self._lock:
            self._active_workers -= 1
            if not self._active_workers:
                self._all_jobs_ended.set()
                self._no_more_jobs.set()

    def _take_job(self) -> Job | None:
        """Remove a job from the queue and return it, or return None if the worker should end."""
        with self._lock:
            if self._is_over() or self._no_more_jobs.is_set() or not self._queue:
                return None
            if self._budget.stop_reason and self._stage != "judge":
                self._stop(self._budget.stop_reason)
                return None

            # While attempts are failing, jobs are drawn from all over the suite. A long series of
            # failures then means an outage, and not a few bad items that are next to each other.
            index = 0
            if self._outage_detector.is_failing or self._crash_detector.has_only_crashed:
                index = random.randrange(len(self._queue))
            job = self._queue[index]
            del self._queue[index]

            if self._stage != "warm up":
                self._recorder.note_started(job.case.item)
            if self._stage == "ask" and not self._queue:
                self._lane.all_sent.set()
            return job

    def _do_job(self, job: Job) -> None:
        """Make one attempt and record it. Asking and judging are slow, so they hold no lock."""
        meter = Meter(self._budget)
        answer = self._get_answer(job, meter)

        # A fault that stops the run says nothing about the item, so it is not recorded.
        fault = answer.outcome.fault
        stop_reason = self._immediate_stop_reason(fault)
        if stop_reason or self._stage == "warm up":
            self._end_without_attempt(meter, fault, stop_reason)
            return

        if self._stage == "ask" and job.case.judge_names:
            # A judge takes a while, and an interruption meanwhile must not lose the answer.
            self._hold(job, answer, meter)
        attempt, output = self._scorer.score(job, answer, meter)
        if meter.was_refused:
            answer = replace(answer, judge_replies=output.judge_replies)
            self._hold(job, answer, meter, self._budget.stop_reason)
        else:
            self._record(job, attempt, output, meter)

    def _get_answer(self, job: Job, meter: Meter) -> Answer:
        """Return the model's answer, or in the stage "judge", the one that the journal holds."""
        if self._stage != "judge":
            return self._asker.ask(job, meter)
        with self._lock:
            answer = self._journal.answer(job.key)
        return replace(answer, outcome=accept_expected_error(job.case.checks, answer.outcome))

    def _immediate_stop_reason(self, fault: Fault | None) -> StopReason | None:
        """Return why the run must stop, if this one fault is enough to stop it."""
        if fault is None:
            return None
        if fault.kind is FaultKind.BUDGET:
            return self._budget.stop_reason
        return stop_reason_for(fault)

    def _end_without_attempt(
        self, meter: Meter, fault: Fault | None, stop_reason: StopReason | None
    ) -> None:
        """Record only what a job spent, because it was a warm-up or because it stops the run."""
        with self._lock:
            if self._is_over():
                return
            self._journal.add_bill(meter.take_bill())
            if stop_reason:
                self._stop(stop_reason)
            elif fault and fault.kind in (FaultKind.TIMEOUT, FaultKind.NETWORK):
                self._queue.clear()  # There is no point in warming up a server that is down.

    def _hold(
        self, job: Job, answer: Answer, meter: Meter, stop_reason: StopReason | None = None
    ) -> None:
        """Write an answer that has no verdict yet to the journal, and stop if there is a reason."""
        attempt, output = self._scorer.unjudged(job, answer)
        with self._lock:
            if self._is_over():
                return
            self._journal.append(attempt, output, meter.take_bill())
            if stop_reason:
                self._stop(stop_reason)

    def _record(self, job: Job, attempt: Attempt, output: Output, meter: Meter) -> None:
        """Record a finished attempt, and stop the run if the server or the program is broken."""
        with self._lock:
            if self._is_over():
                return
            self._recorder.record(job.case.item, attempt, output, meter.take_bill())
            if self._stage == "judge":
                return
            self._latencies_ms.append(attempt.latency_ms)
            self._unrecorded_count -= 1
            fault = output.outcome.fault
            outage = self._outage_detector.observe(attempt, fault, len(self._queue))
            crashes = self._crash_detector.observe(
                output.id, attempt, fault, is_last=not self._unrecorded_count
            )
            stop_reason = outage or crashes
            if stop_reason:
                self._stop(stop_reason)

    def _is_over(self) -> bool:
        """Return whether nothing more may be recorded. The caller holds the lock."""
        return self._closed or self._worker_exception is not None or self._lane.cancelled.is_set()

    def _stop(self, reason: StopReason) -> None:
        """Hand out no more jobs. Only the first reason is kept. The caller holds the lock."""
        if self._stop_reason is None:
            self._stop_reason = reason
        self._no_more_jobs.set()
