"""Shows the progress of runs on standard error: a live bar on a terminal, and lines elsewhere."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchsite.cli.output import print_message
from benchsite.records.result import STATUSES
from benchsite.records.run import RunKey
from benchsite.render.figures import count
from benchsite.render.text import one_line
from benchsite.runner.eventlog import EventLog
from benchsite.runner.events import (
    AttemptFinished,
    Event,
    RunFinished,
    RunStarted,
    RunStopped,
    RunWarning,
    Subscriber,
)
from benchsite.runner.kinds import run_kind
from benchsite.runner.plan import Plan

_SECONDS_BETWEEN_LINES = 10.0
_BAR_REFRESHES_PER_SECOND = 5


@contextmanager
def showing_progress(
    events_path: Path | None = None, *, append: bool = False
) -> Iterator[Subscriber]:
    """Provide a subscriber that shows the runner's events, and also logs them to `events_path`."""
    with ExitStack() as exit_stack:
        subscribers: list[Subscriber] = []
        if events_path:
            log_file = exit_stack.enter_context(events_path.open("ab" if append else "wb"))
            subscribers.append(EventLog(log_file))
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            bar = _ProgressBar()
            exit_stack.enter_context(bar.display)
            subscribers.append(bar)
        else:
            subscribers.append(_ProgressLines())

        def broadcast(event: Event) -> None:
            for subscriber in subscribers:
                subscriber(event)

        yield broadcast


@dataclass
class _Tally:
    """This is how far one run has come."""

    attempts_done: int
    last_line_time: float = field(default_factory=time.monotonic)
    count_by_status: Counter[str] = field(default_factory=Counter)

    @property
    def summary(self) -> str:
        """Return the counts so far, as in "12 pass, 3 fail"."""
        parts = []
        for status in STATUSES:
            if self.count_by_status[status]:
                parts.append(f"{self.count_by_status[status]} {status}")
        return ", ".join(parts)


class _ProgressLines:
    """This subscriber prints a line about each run every few seconds, which suits a CI log."""

    def __init__(self) -> None:
        self._tallies: dict[RunKey, _Tally] = {}
        self._printed_stop_messages: set[str] = set()

    def __call__(self, event: Event) -> None:
        """Show one event. The events of runs that go on side by side come in any order."""
        match event:
            case RunStarted():
                self._tallies[event.plan.key] = _Tally(event.resumed_attempts)
                self._show_start(event)
            case AttemptFinished():
                tally = self._tallies[event.plan.key]
                _count_attempt(event, tally)
                self._show_progress(event.plan, tally)
            # The command prints warnings about a suite once, before the first run.
            case RunWarning(about_suite=False):
                print_message(f"warning: {event.plan.name}: {event.message}")
            case RunFinished():
                self._clear_progress(event.plan)
                outcome = "already finished, in" if event.already_finished else "saved to"
                print_message(f"{event.plan.name}: {outcome} {event.bundle.path}")
            case RunStopped():
                self._clear_progress(event.plan)
                # One cause, such as a missing key, may stop several runs.
                if event.message not in self._printed_stop_messages:
                    self._printed_stop_messages.add(event.message)
                    print_message(event.message)

    def _show_start(self, event: RunStarted) -> None:
        """Show that a run has started, and how much it has to do."""
        plan = event.plan
        work = run_kind(plan.suite).activity or count(plan.attempt_count, "attempt")
        if event.resumed_attempts:
            work += f", {event.resumed_attempts:,} already done"
        if event.reused_attempts:
            work += f", {event.reused_attempts:,} with a stored answer"
        print_message(f"{plan.name}: {work}")

    def _show_progress(self, plan: Plan, tally: _Tally) -> None:
        """Show how far a run is, unless a line about it was printed recently."""
        now = time.monotonic()
        if now - tally.last_line_time >= _SECONDS_BETWEEN_LINES:
            tally.last_line_time = now
            done = f"{tally.attempts_done:,} of {plan.attempt_count:,}"
            print_message(f"{plan.name}: {done} ({tally.summary})")

    def _clear_progress(self, plan: Plan) -> None:
        """Remove the display of a run that has ended. Printed lines need no removing."""


class _ProgressBar(_ProgressLines):
    """This subscriber shows a live bar for each run, in place of the periodic lines."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self._task_ids: dict[RunKey, progress.TaskID] = {}
        self.display = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=None),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[summary]}", markup=False),
            progress.TimeRemainingColumn(compact=True),
            console=Console(stderr=True, highlight=False, soft_wrap=True),
            transient=True,
            refresh_per_second=_BAR_REFRESHES_PER_SECOND,
        )

    def _show_start(self, event: RunStarted) -> None:
        self._task_ids[event.plan.key] = self.display.add_task(
            one_line(event.plan.name),
            # Without a total, as when the items are not known yet, the bar only pulses.
            total=event.plan.attempt_count or None,
            completed=event.resumed_attempts,
            summary="",
        )

    def _show_progress(self, plan: Plan, tally: _Tally) -> None:
        task_id = self._task_ids[plan.key]
        self.display.update(task_id, completed=tally.attempts_done, summary=tally.summary)

    def _clear_progress(self, plan: Plan) -> None:
        if plan.key in self._task_ids:
            self.display.remove_task(self._task_ids.pop(plan.key))


def _count_attempt(event: AttemptFinished, tally: _Tally) -> None:
    """Count an attempt. A run's first error is printed at once, so the user can stop early."""
    status = event.attempt.status
    tally.count_by_status[status] += 1
    tally.attempts_done += 1
    if status == "error" and tally.count_by_status["error"] == 1:
        print_message(
            f'{event.plan.name}: the first error, on item "{event.output.id}": '
            f"{_error_message(event)}"
        )


def _error_message(event: AttemptFinished) -> str:
    """Return why an attempt errored: either its request failed, or one of its checks did."""
    output = event.output
    if output.outcome.fault:
        return output.outcome.fault.message
    checks = next(case.checks for case in event.plan.cases if case.item.id == output.id)
    details = []
    for check, verdict in zip(checks, output.verdicts, strict=True):
        # A check with `weight: 0` is never the cause.
        if verdict.status == "error" and check.weight:
            details.append(verdict.detail)
    return details[0]
