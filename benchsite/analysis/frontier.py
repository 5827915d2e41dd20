"""Finds the best trade-offs between a score and a quantity of which less is better."""

from collections.abc import Sequence

from benchsite.analysis.pairing import FLOAT_TOLERANCE
from benchsite.analysis.ranking import Placed


def pareto_frontier(points: Sequence[tuple[float, float]]) -> list[int]:
    """Return the indexes of the best trade-offs among (cost, score) points, cheapest first.

    A point is left out if another is better in cost or in score, and no worse in the other.
    """

    def cheapest_then_best(index: int) -> tuple[float, float]:
        cost, score = points[index]
        return cost, -score

    indexes: list[int] = []
    for index in sorted(range(len(points)), key=cheapest_then_best):
        if not indexes:
            indexes.append(index)
            continue
        cost, score = points[index]
        best_cost, best_score = points[indexes[-1]]
        is_tied = cost == best_cost and score >= best_score - FLOAT_TOLERANCE
        if score > best_score + FLOAT_TOLERANCE or is_tied:
            indexes.append(index)
    return indexes


def mark_best_values(rows: Sequence[Placed]) -> None:
    """Mark the ranked rows that no other beats on both score and cost, if several have a cost.

    Like a rank, the mark follows the strict score, so that unscored attempts cannot earn it.
    """
    priced_rows = []
    points = []
    for row in rows:
        if row.place is not None and row.cost is not None:
            priced_rows.append(row)
            points.append((row.cost, row.place.strict_score))
    if len(priced_rows) < 2:
        return
    for index in pareto_frontier(points):
        priced_rows[index].is_best_value = True
