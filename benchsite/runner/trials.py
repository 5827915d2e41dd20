"""Carries out the trials of one comparison on worker threads, and saves them as they go.

A *trial* asks an item that fell again and again, as it was before the change (the *base*) and as it
is after it (the *head*), until it is settled as a real break or as noise.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchsite.errors import Exit
from benchsite.records.confirmation import TrialAnswer
from benchsite.records.outcome import FaultKind, Output
from benchsite.records.result import Attempt
from benchsite.records.summary import COST_DECIMALS
from benchsite.records.trial import SideName, Trial
from benchsite.runner.budget import Bill, Budget, Meter
from benchsite.runner.lane import POLL_SECONDS
from benchsite.runner.stops import OutageDetector, StopReason, stop_reason_for
from benchsite.runner.trial_sides import TrialSides
from benchsite.store.confirmations import ConfirmationWriter

# After this many errors, a trial is left unfinished. Each has had the model's own retries.
_MAX_ERRORS_PER_TRIAL = 3
_SECONDS_BETWEEN_SAVES = 1.0
_MAX_DETAIL_CHARACTERS = 200

# On the base, these faults mean that it cannot be recreated, which nobody can mend.
_FAULTS_OF_A_LOST_BASE = (
    FaultKind.UNKNOWN_MODEL,
    FaultKind.BAD_SETTING,
    FaultKind.NO_ROUTE,
    FaultKind.NO_COMMAND,
    FaultKind.CRASHED,
)


@dataclass(frozen=True)
class Setback:
    """This says why some trials were left unfinished."""

    problem: str
    """This is a clause that can follow "because". It is safe to store."""
    exit_code: Exit
    advice: str = ""


class TrialRunner:
    """This works through some unfinished trials. Give it at least one, and use it only once."""

    def __init__(
        self, trials: Sequence[Trial], sides: TrialSides, budget: Budget, writer: ConfirmationWriter
    ) -> None:
        self._sides = sides
        self._budget = budget
        self._writer = writer
        self._worker_count = min(sides.concurrency, len(trials))
        self.bill = Bill()
        self.setbacks: list[Setback] = []

        # The lock guards the two fields above, the state below, and the writer.
        self._lock = threading.Lock()
        self._trials = {trial.item: replace(trial, problem=None) for trial in trials}
        self._queue = deque(self._trials)
        self._outage_detectors: dict[SideName, OutageDetector] = {
            "base": OutageDetector(self._worker_count),
            "head": OutageDetector(self._worker_count),
        }
        self._stop: Setback | None = None
        self._worker_exception: BaseException | None = None
        self._has_unsaved_work = False
        self._closed = False

    def run(self) -> None:
        """Take each trial as far as it can go. What was paid for is saved even after Ctrl-C."""
        # The threads are daemons, so that Ctrl-C need not wait for a server or a user's check.
        workers = [
            threading.Thread(target=self._work, daemon=True) for _ in range(self._worker_count)
        ]
        try:
            for worker in workers:
                worker.start()
            self._save_until_ended(workers)
        finally:
            with self._lock:
                self._closed = True
                self._note_stop_on_unfinished_trials()
                self._save()
        if self._worker_exception:
            raise self._worker_exception

    def _save_until_ended(self, workers: Sequence[threading.Thread]) -> None:
        """Wait for the workers, and save their progress from time to time."""
        last_save = time.monotonic()
        for worker in workers:
            while worker.is_alive():
                worker.join(POLL_SECONDS)
                if time.monotonic() - last_save >= _SECONDS_BETWEEN_SAVES:
                    with self._lock:
                        self._save()
                    last_save = time.monotonic()

    def _save(self) -> None:
        """Write the trials, if any has changed. The caller holds the lock."""
        if self._has_unsaved_work:
            self._writer.save_trials(list(self._trials.values()))
            self._has_unsaved_work = False

    def _note_stop_on_unfinished_trials(self) -> None:
        """Give each unfinished trial the reason why all work stopped, if it did."""
        if self._stop is None:
            return
        for item_id, trial in list(self._trials.items()):
            if not trial.is_over and trial.problem is None:
                self._give_up(item_id, self._stop)

    def _work(self) -> None:
        """Carry out one trial after another. This is the body of a worker thread."""
        try:
            while (item_id := self._take_item()) is not None:
                self._carry_out(item_id)
        except BaseException as error:
            self._worker_exception = error

    def _take_item(self) -> str | None:
        """Return the next item to try, or None if the worker should end."""
        with self._lock:
            return self._queue.popleft() if self._queue and self._may_go_on() else None

    def _may_go_on(self) -> bool:
        return not self._closed and self._stop is None and self._worker_exception is None

    def _carry_out(self, item_id: str) -> None:
        """Ask the two sides in turns, until the trial is over or cannot go on."""
        error_count = 0
        trial = self._trials[item_id]
        while not trial.is_over and trial.problem is None and self._may_go_on():
            side = trial.next_side
            meter = Meter(self._budget)
            attempt, output = self._sides.attempt(side, item_id, trial.rounds_done, meter)
            with self._lock:
                if self._closed:
                    return
                self._charge(item_id, meter.take_bill())
                if meter.was_refused:
                    self._stop_for(side, self._budget.stop_reason)
                    return
                if attempt.score is None:
                    error_count += 1
                self._record(side, attempt, output, error_count)
                trial = self._trials[item_id]

    def _charge(self, item_id: str, bill: Bill) -> None:
        """Add what an attempt cost to its trial and to the whole bill."""
        self.bill.add(bill)
        trial = self._trials[item_id]
        spent = None
        if trial.spent is not None and bill.spent is not None:
            spent = round(trial.spent + bill.spent, COST_DECIMALS)
        self._update(replace(trial, calls=trial.calls + bill.calls, spent=spent))

    def _record(self, side: SideName, attempt: Attempt, output: Output, error_count: int) -> None:
        """Add an attempt to its trial if it counts, and decide whether the work can go on."""
        trial = self._trials[output.id]
        fault = output.outcome.fault
        self._writer.add_answer(TrialAnswer(side=side, score=attempt.score, output=output))

        outage = self._outage_detectors[side].observe(attempt, fault, len(self._queue))
        stop_reason = (stop_reason_for(fault) if fault else None) or outage
        # A base that has never passed may have crashed because its checkout lacks something.
        has_crashed = fault is not None and fault.kind is FaultKind.CRASHED
        base_is_unproven = side == "base" and not trial.count_passes(trial.base.scores)
        if stop_reason:
            self._stop_for(side, stop_reason)
        elif has_crashed and base_is_unproven:
            problem = f"the base's program crashed ({self._describe_error(attempt, output)})"
            self._give_up(trial.item, Setback(problem, Exit.OK))
        elif attempt.score is not None:
            self._update(trial.with_score(side, attempt.score))
        elif error_count >= _MAX_ERRORS_PER_TRIAL:
            detail = self._describe_error(attempt, output)
            problem = f"asking the {side} kept ending in errors ({detail})"
            self._give_up(trial.item, Setback(problem, Exit.INCOMPLETE))

    def _describe_error(self, attempt: Attempt, output: Output) -> str:
        """Return one short line that says why an attempt gave no usable answer."""
        fault = output.outcome.fault
        details = [verdict.detail for verdict in output.verdicts if verdict.status == "error"]
        message = fault.message if fault else "; ".join(details)
        one_line = " ".join(self._sides.safe_to_store(message).split()).rstrip(".")
        # The end of a program's output is where its error is.
        return one_line[-_MAX_DETAIL_CHARACTERS:] or str(attempt.reason)

    def _stop_for(self, side: SideName, reason: StopReason | None) -> None:
        """Start no more attempts, because all would fail. Only the first reason is kept."""
        if self._stop or reason is None:
            return
        fault = reason.fault
        if fault is None:
            problem = "`--max-cost` stopped the rounds"
            self._stop = Setback(problem, reason.exit_code, reason.description)
            return
        base_is_lost = side == "base" and fault.kind in _FAULTS_OF_A_LOST_BASE
        exit_code = Exit.OK if base_is_lost else reason.exit_code
        advice = f"{fault.message.rstrip('.')}. {self._sides.advice(side, fault)}".strip()
        self._stop = Setback(f"on the {side}, {reason.description}", exit_code, advice)

    def _give_up(self, item_id: str, setback: Setback) -> None:
        """Leave a trial unfinished, with the reason."""
        self._update(replace(self._trials[item_id], problem=setback.problem))
        if setback not in self.setbacks:
            self.setbacks.append(setback)

    def _update(self, trial: Trial) -> None:
        self._trials[trial.item] = trial
        self._has_unsaved_work = True
