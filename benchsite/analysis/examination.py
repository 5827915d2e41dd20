"""Makes all of a diff's tests: of each comparison, its slices and its items, and the overall one.

The *base* is the earlier side of the diff, and the *head* is the side being judged.
"""

from collections.abc import Sequence

from benchsite.analysis.comparison import Comparison, Match, compare
from benchsite.analysis.overall import Overall, overall_change
from benchsite.analysis.pairing import scores_by_item
from benchsite.analysis.slices import add_slices
from benchsite.records.confirmation import FindTrials, trials_between
from benchsite.records.item import is_same_item
from benchsite.records.trial import Trial


def examine(
    matches: Sequence[Match], find_trials: FindTrials | None = None
) -> tuple[list[Comparison], Overall | None]:
    """Return a comparison for each match, with its slices and trials, and the overall change."""
    comparisons = compare(matches)
    add_slices(comparisons)
    if find_trials:
        for comparison in comparisons:
            comparison.trials = _trials_of(comparison, find_trials)
    return comparisons, overall_change(comparisons)


def _trials_of(comparison: Comparison, find_trials: FindTrials) -> dict[str, Trial]:
    """Return the trial of each item that fell and has one, in the order of the head's items.

    An item that a change is known to break stays broken, even if a rerun was lucky with it.
    """
    base = comparison.base
    head = comparison.head
    if base is None or not comparison.paired.pairs:
        return {}
    base_items = scores_by_item(base)
    head_items = scores_by_item(head)

    trial_by_item: dict[str, Trial] = {}
    for trial in trials_between(base.run, head.run, find_trials):
        base_item = base_items.get(trial.item)
        head_item = head_items.get(trial.item)
        if base_item is None or head_item is None or head_item.revisions != trial.revisions:
            continue
        if is_same_item(base_item, head_item) and is_same_item(head_item, trial):
            trial_by_item.setdefault(trial.item, trial)

    fallen_ids = set(comparison.paired.broken)
    relevant_trials = {}
    for item_id in sorted(trial_by_item, key=lambda item_id: head_items[item_id].position):
        trial = trial_by_item[item_id]
        if item_id in fallen_ids or trial.result == "confirmed":
            relevant_trials[item_id] = trial
    return relevant_trials
