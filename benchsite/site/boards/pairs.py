"""Chooses the pairs of models that get a page of their own.

The number of pairs grows with the square of the number of models, so a large leaderboard has pages
only for the pairs that readers most want.
"""

from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

from benchsite.analysis.leaderboard import Board

MAX_MODELS_WITH_ALL_PAIRS = 10

Pair = tuple[str, str]
"""These are two models, the one that is listed higher first."""


def pairing_order(board: Board) -> list[str]:
    """Return the ranked models, best first. In a tie the older run is first, whatever its name."""
    rows = sorted(board.ranked, key=lambda row: (row.rank, row.stored.run.id))
    return [row.model for row in rows]


def pairs_with_pages(models: Sequence[str], reference: str | None) -> list[Pair]:
    """Return the pairs that get a page, given the ranked models, best first.

    Past ten models, each is compared with only the leader, its neighbours and the reference.
    """
    if len(models) <= MAX_MODELS_WITH_ALL_PAIRS:
        return list(combinations(models, 2))
    leader, *others = models
    pairs = [(leader, model) for model in others]
    pairs += pairwise(models)
    if reference is not None and reference in models:
        position = models.index(reference)
        pairs += [(model, reference) for model in models[:position]]
        pairs += [(reference, model) for model in models[position + 1 :]]
    return list(dict.fromkeys(pairs))


def pairs_with_retired_models(
    best_first: Sequence[str], retired: Collection[str], reference: str | None
) -> list[Pair]:
    """Return the pairs that had a page until one of the two models was retired.

    `best_first` are the suite's models, as they would stand if none were retired.
    """
    pairs = pairs_with_pages(best_first, reference)
    # Models are retired one by one, so each may once have been the only one of them on the board.
    for retired_model in sorted(set(best_first).intersection(retired)):
        models = [model for model in best_first if model == retired_model or model not in retired]
        pairs += pairs_with_pages(models, reference)
    return [pair for pair in dict.fromkeys(pairs) if any(model in retired for model in pair)]
