"""Worker threads that carry out a run's attempts."""

import random
import threading
from collections import deque
from dataclasses import replace

from benchsite.checks.base import Services
from benchsite.checks.scoring import score
from benchsite.models.base import Model
from benchsite.records.outcome import Output
from benchsite.records.redact import Redactor
from benchsite.runner.events import AttemptFinished, Notice, Subscriber
from benchsite.runner.journal import Journal
from benchsite.runner.plan import Plan
from benchsite.runner.stops import Breaker, Stop
from benchsite.suites.suite import Case
from benchsite.tasks import MODES
from benchsite.tasks.base import Task

_GRACE = 2.0
"""Seconds for which answers already paid for may still arrive, once a run has to stop."""


def outstanding(plan: Plan, journal: Journal) -> list[tuple[Case, int]]:
    """What is missing, and then what errored. Repeats go round, so that no cache serves them back to back."""
    jobs = sorted(((case, n) for case in plan.cases for n in range(plan.repeats(case.item))), key=lambda job: job[1])
    done = [journal.attempts.get((case.item.id, repeat)) for case, repeat in jobs]
    missing = [job for job, attempt in zip(jobs, done, strict=True) if attempt is None]
    return missing + [job for job, attempt in zip(jobs, done, strict=True) if attempt and attempt.status == "error"]


class Scheduler:
    def __init__(self, plan: Plan, model: Model, services: Services, journal: Journal, emit: Subscriber) -> None:
        self._plan = plan
        self._model = model
        self._services = services
        self._redactor = Redactor([*model.secrets, *services.equipment.secrets])
        self._journal = journal
        self._emit = emit
        self._queue = deque(outstanding(plan, journal))
        self._workers = min(plan.subject.settings.concurrency, len(self._queue))
        self._breaker = Breaker(self._workers)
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
        finally:
            with self._lock:
                self._closed = True
        if self._crash:
            raise self._crash
        return self._stop

    def _work(self) -> None:
        try:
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
            if not self._breaker.suspicious:
                return self._queue.popleft()
            job = self._queue[at := random.randrange(len(self._queue))]
            del self._queue[at]
            return job

    def _attempt(self, case: Case, repeat: int) -> None:
        plan, item = self._plan, case.item
        outcome = MODES[item.mode].run(Task(item, self._model, plan.params | item.params, self._services))
        if plan.subject.settings.origin == "replayed":  # the time of a replay is not the model's
            outcome = replace(outcome, latency_ms=None, ttft_ms=None, first_call_ms=None)
        attempt, verdicts = score(item, case.checks, outcome, self._services)
        output = replace(self._redactor.record(Output("", repeat, outcome, verdicts)), id=item.id)
        with self._lock:
            if self._closed or self._crash:
                return
            if not (stop := self._breaker.fatal(outcome.fault)):
                fresh = [warning for warning in outcome.warnings if warning not in self._journal.warnings]
                self._journal.append(attempt, output)
                self._emit(AttemptFinished(plan, attempt, output))
                for warning in fresh:
                    self._emit(Notice(plan, warning))
                stop = self._breaker.observe(attempt, outcome.fault, len(self._queue))
            if stop and not self._stop:
                self._stop = stop
                self._ending.set()
