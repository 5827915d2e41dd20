"""The failure review of tasks that were done by commands, and whether two arms were held alike."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from benchsite.records.result import Attempt
from benchsite.records.run import Run, StoredRun
from benchsite.records.summary import total
from benchsite.records.task_categories import CATEGORIES


@dataclass(frozen=True, kw_only=True)
class Review:
    """Of attempts, which are tasks unless there are repeats."""

    solved: int
    total: int
    categories: dict[str, int]
    verdict: Literal["clean", "scored-failure", "blocked"]
    cost_per_solved: float | None
    """What all cost, over those solved. Unknown unless each reported a cost."""
    wall_ms_per_solved: float | None


def category(attempt: Attempt) -> str:
    return "solved" if attempt.status == "pass" else attempt.reason or attempt.status


def failure_review(stored: StoredRun) -> Review | None:
    if not stored.run.settings.setup.held:
        return None
    attempts = [
        attempt
        for item in stored.items()
        for attempt in item.attempts
        if attempt.status != "skipped"
    ]
    counts = Counter(map(category, attempts))
    solved = counts["solved"]
    blocked = not attempts or any(name not in ("solved", "incorrect-patch") for name in counts)
    cost, time = total([a.cost for a in attempts]), total([a.latency_ms for a in attempts])
    return Review(
        solved=solved,
        total=len(attempts),
        categories={name: counts[name] for name in (*CATEGORIES, *counts) if counts[name]},
        verdict="blocked" if blocked else "clean" if solved == len(attempts) else "scored-failure",
        cost_per_solved=cost / solved if solved and cost is not None else None,
        wall_ms_per_solved=time / solved if solved and time is not None else None,
    )


def control_mismatch(one: Run, other: Run) -> str | None:
    """Why two arms cannot be set against each other. One arm's two runs can: that is a change under test."""
    ours, theirs = one.settings.setup.held, other.settings.setup.held
    if one.model == other.model:
        return None
    names = list(ours | theirs)
    if unstated := [name for name in names if ours.get(name) is None or theirs.get(name) is None]:
        return f"held settings are not stated: {', '.join(unstated)}"
    differing = [name for name in names if ours[name] != theirs[name]]
    return f"held settings differ: {', '.join(differing)}" if differing else None
