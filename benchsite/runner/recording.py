"""Writes a run's finished attempts to its journal, and reports each as an event."""

from collections import Counter
from collections.abc import Sequence

from benchsite.records.item import Item
from benchsite.records.outcome import Output
from benchsite.records.result import UNREPORTED_REASONS, Attempt
from benchsite.runner.budget import Bill
from benchsite.runner.context import RunContext
from benchsite.runner.events import AttemptFinished, ItemFinished, ItemStarted, RunWarning
from benchsite.runner.jobs import Job


class AttemptRecorder:
    """This records the attempts of one run, in all of its stages. It is not thread-safe."""

    def __init__(self, context: RunContext, jobs: Sequence[Job]) -> None:
        """`jobs` are all the attempts that the run still has to make."""
        self._plan = context.plan
        self._journal = context.journal
        self._emit = context.emit
        self._jobs_left_by_item = Counter(job.case.item.id for job in jobs)
        self._started_items: set[str] = set()
        self._reported_warnings: set[str] = set()

    def note_started(self, item: Item) -> None:
        """Report that work on an item has begun, unless that was reported before."""
        if item.id not in self._started_items:
            self._started_items.add(item.id)
            self._emit(ItemStarted(self._plan, item))

    def record(self, item: Item, attempt: Attempt, output: Output, bill: Bill) -> None:
        """Write a judged attempt to the journal, and emit its events."""
        plan = self._plan
        self._journal.append(attempt, output, bill)

        self._emit(AttemptFinished(plan, attempt, output))
        for warning in [*output.outcome.warnings, *_check_warnings(item, output)]:
            if warning not in self._reported_warnings:
                self._reported_warnings.add(warning)
                self._emit(RunWarning(plan, warning))

        self._jobs_left_by_item[item.id] -= 1
        if not self._jobs_left_by_item[item.id]:
            repeats = range(plan.repeats_for(item))
            attempts = [self._journal.attempts[item.id, repeat] for repeat in repeats]
            self._emit(ItemFinished(plan, item, attempts))


def _check_warnings(item: Item, output: Output) -> list[str]:
    """Return a warning for each check whose trouble the attempt's status does not explain."""
    warnings = []
    for check, verdict in zip(item.checks, output.verdicts, strict=False):
        name = check.get("name") or check["type"]
        decides_nothing = check.get("weight") == 0
        if verdict.status == "error" and decides_nothing:
            warnings.append(
                f'the check "{name}" ended in an error, so its score is missing for some items. '
                "`benchsite show RUN --full` has the details."
            )
        elif verdict.reason in UNREPORTED_REASONS and not decides_nothing:
            warnings.append(
                f'the check "{name}" is unmeasured, so some right answers are skipped: '
                f"{verdict.detail}. To score them without it, give the check `weight: 0`."
            )
    return warnings
