"""Chooses the pairs of models that get a page of their own.

The number of pairs grows with the square of the number of models, so a large leaderboard has pages
only for the pairs that readers most want.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, pairwise

MAX_MODELS_WITH_ALL_PAIRS = 10

Pair = tuple[str, str]
"""These are two models, the one that is listed higher first."""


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
    scores: Mapping[str, float], retired: Collection[str], reference: str | None
) -> list[Pair]:
    """Return the pairs that had a page until one of the two models was retired.

    `scores` has the last score of every model of a suite, whether or not it is retired.
    """
    best_first = sorted(scores, key=lambda model: (-scores[model], model))
    pairs = pairs_with_pages(best_first, reference)
    # Models are retired one by one, so each may once have been the only one of them on the board.
    for retired_model in sorted(scores.keys() & retired):
        models = [model for model in best_first if model == retired_model or model not in retired]
        pairs += pairs_with_pages(models, reference)
    return [pair for pair in dict.fromkeys(pairs) if any(model in retired for model in pair)]
