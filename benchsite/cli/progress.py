"""Shows the progress of runs on standard error: a live bar on a terminal, and lines elsewhere."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchsite.cli.output import print_message
from benchsite.records.outcome import Output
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


class _ProgressLines:
    """This subscriber prints a line every few seconds, which suits a CI log."""

    def __init__(self) -> None:
        self._count_by_status: Counter[str] = Counter()
        self._attempts_done = 0
        self._last_line_time = 0.0
        self._printed_stop_messages: set[str] = set()

    def __call__(self, event: Event) -> None:
        """Show one event."""
        match event:
            case RunStarted():
                self._count_by_status = Counter()
                self._attempts_done = event.resumed_attempts
                self._last_line_time = time.monotonic()
                self._show_start(event)
            case AttemptFinished():
                self._count_attempt(event)
                self._show_progress(event.plan)
            # The command prints warnings about a suite once, before the first run.
            case RunWarning(about_suite=False):
                print_message(f"warning: {event.plan.name}: {event.message}")
            case RunFinished():
                self._clear_progress()
                outcome = "already finished, in" if event.already_finished else "saved to"
                print_message(f"{event.plan.name}: {outcome} {event.bundle.path}")
            case RunStopped():
                self._clear_progress()
                # One cause, such as a missing key, may stop several runs.
                if event.message not in self._printed_stop_messages:
                    self._printed_stop_messages.add(event.message)
                    print_message(event.message)

    def _count_attempt(self, event: AttemptFinished) -> None:
        """Count an attempt. A run's first error is printed at once, so the user can stop early."""
        status = event.attempt.status
        self._count_by_status[status] += 1
        self._attempts_done += 1
        if status == "error" and self._count_by_status["error"] == 1:
            print_message(
                f'{event.plan.name}: the first error, on item "{event.output.id}": '
                f"{_error_message(event.output)}"
            )

    def _status_summary(self) -> str:
        """Return the counts so far, as in "12 pass, 3 fail"."""
        parts = []
        for status in ("pass", "fail", "error", "skipped"):
            if self._count_by_status[status]:
                parts.append(f"{self._count_by_status[status]} {status}")
        return ", ".join(parts)

    def _show_start(self, event: RunStarted) -> None:
        """Show that a run has started, and how much it has to do."""
        plan = event.plan
        work = run_kind(plan.suite).activity or count(plan.attempt_count, "attempt")
        if event.resumed_attempts:
            work += f", {event.resumed_attempts:,} already done"
        print_message(f"{plan.name}: {work}")

    def _show_progress(self, plan: Plan) -> None:
        """Show how far the run is, unless a line was printed recently."""
        now = time.monotonic()
        if now - self._last_line_time >= _SECONDS_BETWEEN_LINES:
            self._last_line_time = now
            done = f"{self._attempts_done:,} of {plan.attempt_count:,}"
            print_message(f"{plan.name}: {done} ({self._status_summary()})")

    def _clear_progress(self) -> None:
        """Remove the display of a run that has ended. Printed lines need no removing."""


class _ProgressBar(_ProgressLines):
    """This subscriber shows a live bar in place of the periodic lines."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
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
        self.display.add_task(
            one_line(event.plan.name),
            # Without a total, as when the items are not known yet, the bar only pulses.
            total=event.plan.attempt_count or None,
            completed=event.resumed_attempts,
            summary="",
        )

    def _show_progress(self, plan: Plan) -> None:
        task_id = self.display.task_ids[0]
        self.display.update(task_id, completed=self._attempts_done, summary=self._status_summary())

    def _clear_progress(self) -> None:
        for task_id in self.display.task_ids:
            self.display.remove_task(task_id)


def _error_message(output: Output) -> str:
    """Return why an attempt errored: either its request failed, or one of its checks did."""
    if output.outcome.fault:
        return output.outcome.fault.message
    return next(verdict.detail for verdict in output.verdicts if verdict.status == "error")
