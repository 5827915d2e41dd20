"""Shows a run's events: a live bar on a terminal, and plain lines elsewhere."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchsite.cli.output import say
from benchsite.render.figures import count
from benchsite.render.text import one_line
from benchsite.runner.eventlog import EventLog
from benchsite.runner.events import (
    AttemptFinished,
    Event,
    Notice,
    RunFinished,
    RunStarted,
    RunStopped,
    Subscriber,
)

_SECONDS_BETWEEN_LINES = 10.0


class _Lines:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._done = 0
        self._last_line = 0.0
        self._said: set[str] = set()

    def __call__(self, event: Event) -> None:
        name = event.plan.name
        match event:
            case RunStarted(_, resumed):
                self._counts, self._done, self._last_line = Counter(), resumed, time.monotonic()
                self._start(event)
            case AttemptFinished(_, attempt, output):
                self._counts[attempt.status] += 1
                self._done += 1
                if attempt.status == "error" and self._counts["error"] == 1:
                    fault = output.outcome.fault
                    why = (
                        fault.message
                        if fault
                        else next(v.detail for v in output.verdicts if v.status == "error")
                    )
                    say(f'{name}: the first error, on item "{output.id}": {why}')
                self._advance(event)
            case Notice(_, message, of_suite=False):
                say(f"warning: {name}: {message}")
            case RunFinished(_, bundle, earlier):
                self._finish()
                say(f"{name}: {'already finished, in' if earlier else 'saved to'} {bundle.path}")
            case RunStopped(_, _, message):
                self._finish()
                if message not in self._said:
                    self._said.add(message)
                    say(message)

    @property
    def _tally(self) -> str:
        return ", ".join(
            f"{self._counts[s]} {s}"
            for s in ("pass", "fail", "error", "skipped")
            if self._counts[s]
        )

    def _start(self, event: RunStarted) -> None:
        kept = f", {event.resumed:,} already done" if event.resumed else ""
        what = (
            "running its harness"
            if event.plan.suite.harness
            else count(event.plan.attempts, "attempt")
        )
        say(f"{event.plan.name}: {what}{kept}")

    def _advance(self, event: AttemptFinished) -> None:
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{event.plan.name}: {self._done:,} of {event.plan.attempts:,} ({self._tally})")

    def _finish(self) -> None:
        pass


class _Bar(_Lines):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self.progress = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=None),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[tally]}", markup=False),
            progress.TimeRemainingColumn(compact=True),
            console=Console(stderr=True, highlight=False, soft_wrap=True),
            transient=True,
            refresh_per_second=5,
        )

    def _start(self, event: RunStarted) -> None:
        self.progress.add_task(
            one_line(event.plan.name),
            total=event.plan.attempts or None,
            completed=event.resumed,
            tally="",
        )

    def _advance(self, event: AttemptFinished) -> None:
        self.progress.update(self.progress.task_ids[0], completed=self._done, tally=self._tally)

    def _finish(self) -> None:
        for task in self.progress.task_ids:
            self.progress.remove_task(task)


@contextmanager
def showing_progress(events: Path | None = None, *, append: bool = False) -> Iterator[Subscriber]:
    """`events` is a file that is to have them too."""
    with ExitStack() as stack:
        subscribers: list[Subscriber] = []
        if events:
            subscribers.append(EventLog(stack.enter_context(events.open("ab" if append else "wb"))))
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            subscribers.append(bar := _Bar())
            stack.enter_context(bar.progress)
        else:
            subscribers.append(_Lines())

        def tell(event: Event) -> None:
            for subscriber in subscribers:
                subscriber(event)

        yield tell
