"""The failure review."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchsite.analysis.failures import category, failure_review
from benchsite.records.run import StoredRun
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Code,
    Column,
    Heading,
    Inline,
    Table,
    Tone,
    joined,
    numeric,
)
from benchsite.render.text import shorten

_TONES: dict[str, Tone] = {
    "clean": "good",
    "solved": "good",
    "scored-failure": "bad",
    "incorrect-patch": "bad",
}


def arms_table(runs: Sequence[StoredRun], names: Sequence[str] = ()) -> Iterator[Table]:
    rows: list[list[Inline]] = [
        [
            name,
            Badge(review.verdict, _TONES.get(review.verdict, "warn")),
            f"{review.solved:,} of {review.total:,}",
            f.money(review.cost_per_solved),
            f.duration(review.wall_ms_per_solved),
            ", ".join(f"{kind} {n:,}" for kind, n in review.categories.items() if kind != "solved")
            or "none",
        ]
        for name, stored in zip(names or [stored.run.model for stored in runs], runs, strict=True)
        if (review := failure_review(stored))
    ]
    if rows:
        columns = [
            Column("Arm"),
            Column("Review"),
            *numeric("Solved", "Cost a solve", "Time a solve"),
            Column("Failures"),
        ]
        yield Table(columns, rows).without_empty_columns(f.UNKNOWN)


def task_rows(stored: StoredRun) -> Iterator[dict[str, Any]]:
    """One for each attempt. Once answers are pruned, there is no detail or path."""
    outputs = stored.outputs()
    for item in stored.items():
        for repeat, attempt in enumerate(item.attempts):
            outcome = outputs[item.id][repeat].outcome if item.id in outputs else None
            paths = outcome.data.get("task", {}).get("paths", {}) if outcome else {}
            yield {
                "id": item.id,
                "category": category(attempt),
                "detail": outcome and outcome.answer,
                "paths": paths,
            }


def review_view(stored: StoredRun) -> Iterator[Block]:
    if not (arms := list(arms_table([stored]))):
        return
    yield Heading(2, "Failure review")
    yield from arms
    rows: list[list[Inline]] = [
        [
            row["id"],
            Badge(row["category"], _TONES.get(row["category"], "warn")),
            shorten(" ".join((row["detail"] or "").split()), 200),
            joined([Code(path) for path in row["paths"].values()]) if row["paths"] else "",
        ]
        for row in task_rows(stored)
    ]
    yield Table(
        [Column(title) for title in ("Task", "Category", "Detail", "Paths")], rows
    ).without_empty_columns("")
