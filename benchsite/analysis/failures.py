"""Builds the failure review: how the tasks ended when a command, such as an agent, did them.

The review separates tasks that the command really got wrong from those that ended some other way,
such as by a timeout or a broken environment.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from benchsite.analysis.kinds import kind_of
from benchsite.records.result import Attempt
from benchsite.records.run import StoredRun
from benchsite.records.summary import sum_if_all_known
from benchsite.records.task_categories import STATUS_BY_CATEGORY

ReviewVerdict = Literal["clean", "scored-failure", "blocked"]
"""How a run's tasks ended, taken together.

- "clean": every task was solved.
- "scored-failure": some tasks were not solved, and in each case the solution was incorrect.
- "blocked": some task ended in another way, or no task was attempted.
"""


@dataclass(frozen=True, kw_only=True)
class FailureReview:
    """Counts of how a run's attempts ended. Without repeats, each attempt is one task."""

    solved: int
    total: int
    categories: dict[str, int]
    """This is the number of attempts that ended in each way, such as "timeout"."""
    verdict: ReviewVerdict
    cost_per_solved: float | None
    """This is the cost of all attempts divided by `solved`. It is None if any cost is unknown."""
    wall_ms_per_solved: float | None
    """This is the time of all attempts divided by `solved`. It is None if any time is unknown."""


def attempt_category(attempt: Attempt) -> str:
    """Return how an attempt ended: "solved", or else the reason that it did not pass."""
    if attempt.status == "pass":
        return "solved"
    return attempt.reason or attempt.status


def failure_review(stored: StoredRun) -> FailureReview | None:
    """Return the run's failure review, or None if its tasks were not done by a command."""
    if not kind_of(stored.run).has_failure_review:
        return None
    attempts: list[Attempt] = []
    for item in stored.items():
        attempts.extend(attempt for attempt in item.attempts if attempt.status != "skipped")
    counts = Counter(attempt_category(attempt) for attempt in attempts)
    solved = counts["solved"]

    # The standard categories come first, in their usual order, and any others follow.
    ordered_counts = {name: counts[name] for name in STATUS_BY_CATEGORY if name in counts}
    ordered_counts.update(counts)

    total_cost = sum_if_all_known([attempt.cost for attempt in attempts])
    total_ms = sum_if_all_known([attempt.latency_ms for attempt in attempts])
    return FailureReview(
        solved=solved,
        total=len(attempts),
        categories=ordered_counts,
        verdict=_review_verdict(set(counts)),
        cost_per_solved=_per_solved(total_cost, solved),
        wall_ms_per_solved=_per_solved(total_ms, solved),
    )


def _review_verdict(categories: set[str]) -> ReviewVerdict:
    """Return the verdict on a run whose attempts ended in these ways."""
    if categories == {"solved"}:
        return "clean"
    if categories and categories.issubset({"solved", "incorrect-patch"}):
        return "scored-failure"
    return "blocked"


def _per_solved(amount: float | None, solved: int) -> float | None:
    """Return the amount for each solved task, or None if it is unknown or none was solved."""
    if amount is None or solved == 0:
        return None
    return amount / solved
