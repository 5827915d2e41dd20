"""Carries out the trials of one comparison on worker threads, and saves them as they go.

A *trial* asks an item that fell again and again, as it was before the change (the *base*) and as it
is after it (the *head*), until it is settled as a real break or as noise.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from benchsite.records.confirmation import TrialAnswer
from benchsite.records.outcome import Output
from benchsite.records.result import Attempt
from benchsite.records.summary import COST_DECIMALS
from benchsite.records.trial import SideName, Trial
from benchsite.runner.budget import Bill, Budget, Meter
from benchsite.runner.lane import POLL_SECONDS
from benchsite.runner.setbacks import Setback, SetbackDetector, budget_setback, counts_as_attempt
from benchsite.runner.trial_sides import TrialSides
from benchsite.store.confirmations import ConfirmationWriter

_SECONDS_BETWEEN_SAVES = 1.0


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
        self._detector = SetbackDetector(sides, self._worker_count)
        self._stop: Setback | None = None
        self._worker_exception: BaseException | None = None
        self._saved_trials = list(trials)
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
        trials = list(self._trials.values())
        if trials != self._saved_trials:
            self._writer.save_trials(trials)
            self._saved_trials = trials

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
        trial = self._trials[item_id]
        while not trial.is_over and trial.problem is None and self._may_go_on():
            side = trial.next_side
            meter = Meter(self._budget)
            attempt, output = self._sides.attempt(side, item_id, trial.rounds_done, meter)
            with self._lock:
                if self._closed:
                    return
                self._charge(item_id, meter.take_bill())
                if meter.was_refused and self._budget.stop_reason:
                    self._stop = self._stop or budget_setback(self._budget.stop_reason)
                    return
                self._record(side, attempt, output)
                trial = self._trials[item_id]

    def _charge(self, item_id: str, bill: Bill) -> None:
        """Add what an attempt cost to its trial and to the whole bill."""
        self.bill.add(bill)
        trial = self._trials[item_id]
        spent = None
        if trial.spent is not None and bill.spent is not None:
            spent = round(trial.spent + bill.spent, COST_DECIMALS)
        self._trials[item_id] = replace(trial, calls=trial.calls + bill.calls, spent=spent)

    def _record(self, side: SideName, attempt: Attempt, output: Output) -> None:
        """Add an attempt to its trial if it counts, and decide whether the work can go on."""
        trial = self._trials[output.id]
        stop = self._detector.for_all_trials(side, attempt, output, len(self._queue))
        if stop:
            self._stop = self._stop or stop
            return

        self._writer.add_answer(TrialAnswer(side=side, score=attempt.score, output=output))
        if attempt.score is not None and counts_as_attempt(trial, side, attempt, output):
            self._trials[trial.item] = trial.with_score(side, attempt.score)
            return
        setback = self._detector.for_one_trial(trial, side, attempt, output)
        if setback:
            self._give_up(trial.item, setback)

    def _give_up(self, item_id: str, setback: Setback) -> None:
        """Leave a trial unfinished, with the reason."""
        self._trials[item_id] = replace(self._trials[item_id], problem=setback.problem)
        if setback not in self.setbacks:
            self.setbacks.append(setback)
