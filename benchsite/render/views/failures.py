"""Shows the failure review, which says how each task of an "arms" run ended.

In such a run, a command such as a coding agent carries out tasks, and each command under test is
called an *arm*. Every attempt ends in a *category*, such as "solved" or "incorrect-patch". The
review's verdict is "clean" if all were solved, "scored-failure" if the only failures were
incorrect patches, and "blocked" if anything else went wrong.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchsite.analysis.failures import FailureReview, attempt_category, failure_review
from benchsite.records.run import StoredRun
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Column,
    Heading,
    Inline,
    Table,
    Tone,
    join_inline,
    numeric_columns,
)
from benchsite.render.text import shorten

# Any other verdict or category is shown as a warning.
_TONE_BY_RESULT: dict[str, Tone] = {
    "clean": "good",
    "solved": "good",
    "scored-failure": "bad",
    "incorrect-patch": "bad",
}

_MAX_DETAIL_CHARS = 200


@dataclass(frozen=True)
class TaskEnding:
    """Says how one attempt at a task ended. The field names are keys of the JSON output."""

    id: str
    category: str
    detail: str | None
    """This is the text stored as the attempt's answer, or None if answers were pruned."""
    paths: dict[str, str]
    """These are the files that the attempt reported, such as its patch, by name."""


def task_endings(stored: StoredRun) -> list[TaskEnding]:
    """Return how each attempt of the run ended, in the order of the tasks."""
    outputs_by_task = stored.outputs()
    endings = []
    for result in stored.items():
        outputs = outputs_by_task.get(result.id)
        for index, attempt in enumerate(result.attempts):
            detail = None
            paths = {}
            if outputs is not None:
                outcome = outputs[index].outcome
                detail = outcome.answer
                paths = outcome.data.get("task", {}).get("paths", {})
            endings.append(TaskEnding(result.id, attempt_category(attempt), detail, paths))
    return endings


def review_view(stored: StoredRun) -> Iterator[Block]:
    """Yield the "Failure review" section of one run: its totals, and a row for each attempt."""
    yield Heading(2, "Failure review")
    yield arms_table([(stored.run.model, stored)])
    columns = [Column(title) for title in ("Task", "Category", "Detail", "Paths")]
    rows = [_task_row(ending) for ending in task_endings(stored)]
    yield Table(columns, rows).without_empty_columns("")


def _task_row(ending: TaskEnding) -> list[Inline]:
    """Return the table row of one attempt at a task."""
    detail_on_one_line = " ".join((ending.detail or "").split())
    return [
        ending.id,
        _result_badge(ending.category),
        shorten(detail_on_one_line, _MAX_DETAIL_CHARS),
        join_inline([Code(path) for path in ending.paths.values()]),
    ]


def arms_table(named_runs: Sequence[tuple[str, StoredRun]]) -> Table:
    """Return a table that compares arms, given each one's name and run."""
    columns = [
        Column("Arm"),
        Column("Review"),
        *numeric_columns("Solved", "Cost per solve", "Time per solve"),
        Column("Failures"),
    ]
    rows = []
    for name, stored in named_runs:
        review = failure_review(stored)
        if review is not None:
            rows.append(_arm_row(name, review))
    return Table(columns, rows).without_empty_columns(figures.UNKNOWN)


def _arm_row(name: str, review: FailureReview) -> list[Inline]:
    """Return the table row of one arm."""
    failures = []
    for category_name, attempts in review.categories.items():
        if category_name != "solved":
            failures.append(f"{category_name} {attempts:,}")
    return [
        name,
        _result_badge(review.verdict),
        f"{review.solved:,} of {review.total:,}",
        figures.money(review.cost_per_solved),
        figures.duration(review.wall_ms_per_solved),
        ", ".join(failures) or "none",
    ]


def _result_badge(result: str) -> Badge:
    """Return a coloured badge for a review's verdict or an attempt's category."""
    return Badge(result, _TONE_BY_RESULT.get(result, "warn"))
