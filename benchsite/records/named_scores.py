"""Reads the named scores of items from their attempts.

A *named score* measures one aspect of an answer, such as its tone. It comes from the checks that
have that `name`, from a `python` check that returns several scores, or from an imported report.
"""

from collections.abc import Sequence

from benchsite.records.result import Attempt, ItemResult

MAX_NAME_CHARACTERS = 100


def score_names(attempts: Sequence[Attempt]) -> list[str]:
    """Return the names of the scores that any of these attempts has, in order of appearance."""
    names: dict[str, None] = {}
    for attempt in attempts:
        names.update(dict.fromkeys(attempt.scores or ()))
    return list(names)


def scores_named(name: str, attempts: Sequence[Attempt]) -> list[float]:
    """Return one named score of each attempt that has it.

    An attempt that gave no answer scores 0. Its checks never ran, so it may lack the name.
    """
    values = []
    for attempt in attempts:
        if attempt.scores and name in attempt.scores:
            values.append(attempt.scores[name])
        elif attempt.unanswered:
            values.append(0.0)
    return values


def item_scores_by_name(items: Sequence[ItemResult]) -> dict[str, list[float]]:
    """Return, for each named score, the mean of every item that has it.

    An item that was never answered cannot show which scores a `python` check would have given it.
    It is taken to have the names that all the answered items have.
    """
    names_by_item = {item.id: score_names(item.attempts) for item in items}
    if not any(names_by_item.values()):
        return {}

    names_of_answered_items = []
    for item in items:
        if item.scores and not _was_never_answered(item):
            names_of_answered_items.append(set(names_by_item[item.id]))
    shared_names = set.intersection(*names_of_answered_items) if names_of_answered_items else set()

    means_by_name: dict[str, list[float]] = {}
    for item in items:
        names = set(names_by_item[item.id])
        if _was_never_answered(item):
            names |= shared_names
        for name in names:
            values = scores_named(name, item.attempts)
            means_by_name.setdefault(name, []).append(sum(values) / len(values))
    return dict(sorted(means_by_name.items()))


def _was_never_answered(item: ItemResult) -> bool:
    """Return whether the item has scored attempts, and none of them gave an answer."""
    scored_attempts = [attempt for attempt in item.attempts if attempt.score is not None]
    return bool(scored_attempts) and all(attempt.unanswered for attempt in scored_attempts)
