"""Other ways of looking at a board's runs."""

from collections.abc import Sequence
from math import comb
from statistics import fmean

from benchsite.analysis.leaderboard import Board
from benchsite.analysis.pairing import ScoresByItem, scores_by_item
from benchsite.records.run import StoredRun


def group_scores(
    marks: ScoresByItem, only: frozenset[str] | None = None
) -> dict[str, tuple[float, int]]:
    """Each group's score, and how many items it rests on."""
    groups: dict[str, list[float]] = {}
    for item_id, mark in marks.items():
        if mark.group is not None and mark.score is not None and (only is None or item_id in only):
            groups.setdefault(mark.group, []).append(mark.score)
    return {name: (fmean(scores), len(scores)) for name, scores in groups.items()}


def failed_by_all(board: Board) -> list[str]:
    """The shared items that every ranked model was scored on, and none passed even once."""
    sheets = [scores_by_item(row.stored) for row in board.ranked]
    ids = [item_id for item_id in sheets[0] if item_id in board.shared] if sheets else []
    for marks in sheets:
        ids = [item_id for item_id in ids if marks[item_id].scores and not marks[item_id].passes]
    return ids


def pass_at(
    marks: ScoresByItem, k: int, only: frozenset[str] | None = None
) -> tuple[float, float] | None:
    """pass@k and pass^k: the chances that any, and that all, of k attempts at an item pass.

    Both are the unbiased estimators, averaged over the items that have at least k scored attempts.
    """
    counts = [
        (len(m.scores), m.passes)
        for i, m in marks.items()
        if len(m.scores) >= k and (only is None or i in only)
    ]
    if not counts:
        return None
    return (
        fmean(1 - comb(n - passes, k) / comb(n, k) for n, passes in counts),
        fmean(comb(passes, k) / comb(n, k) for n, passes in counts),
    )


def frontier(points: Sequence[tuple[float, float]]) -> list[int]:
    """Of (cost, score) points, the indexes of those that no other beats on one without losing on the other."""
    best: list[int] = []
    for at in sorted(range(len(points)), key=lambda at: (points[at][0], -points[at][1])):
        if not best or points[at][1] > points[best[-1]][1] or points[at] == points[best[-1]]:
            best.append(at)
    return best


def pass_rates(stored: StoredRun) -> dict[int, tuple[float, float]]:
    """pass@k and pass^k by k, for a run with repeats."""
    most = stored.run.settings.repeats
    ks = sorted({k for k in (1, 2, 3, 4, 5, 10, 100, most) if k <= most}) if most > 1 else []
    return {k: found for k in ks if (found := pass_at(scores_by_item(stored), k))}


def grid(stored: StoredRun, rows: str, columns: str) -> dict[str, dict[str, float | None]]:
    """Scores by the values of two tags. Empty unless the run has both."""
    cells: dict[str, dict[str, list[float]]] = {}
    for item in stored.items() if {rows, columns} <= stored.run.summary.by_tag.keys() else []:
        if rows in item.tags and columns in item.tags:
            cells.setdefault(item.tags[rows], {}).setdefault(item.tags[columns], []).extend(
                item.scores
            )
    return {
        row: {column: fmean(scores) if scores else None for column, scores in found.items()}
        for row, found in cells.items()
    }
