"""Compares two runs by their items' scores, and decides the verdict.

The *base* is the earlier run, and the *head* is the run being judged. Items are *paired* if they
are identical, and scored, in both runs. *Gates* are the thresholds that a project sets.
"""

from collections.abc import Sequence

from benchsite.analysis.changes import Change, loosened_gates, run_changes
from benchsite.analysis.comparison_result import Comparison, IncompleteReason, Judgement, Match
from benchsite.analysis.evidence import items_with_same_answers, new_scores
from benchsite.analysis.pairing import (
    FLOAT_TOLERANCE,
    Paired,
    ScoresByItem,
    Unpaired,
    pair,
    scores_by_item,
    unpaired,
)
from benchsite.analysis.revisions import rejudged_changes, revised_check_types
from benchsite.analysis.significance import holm
from benchsite.records.run import Gates, Run, StoredRun


def measure_scores(match: Match) -> Comparison:
    """Pair the items of two runs, and return a comparison that has no verdict yet."""
    base = match.base
    head = match.head
    comparison = Comparison(
        base=base, head=head, gates=match.gates, recorded_base=match.recorded_base
    )
    # A run that was imported with only its totals has no items to pair.
    if base is None or base.run.totals_only or head.run.totals_only:
        return comparison

    base_items = scores_by_item(base)
    head_items = scores_by_item(head)
    comparison.counted_items = new_scores(head, base) if match.only_new_answers else head_items
    comparison.unpaired = unpaired(
        base_items, head_items, base_partial=base.run.partial, head_partial=head.run.partial
    )
    # A leaderboard, which names the items, ranks on all of them whichever revision judged them.
    if match.only_item_ids is None:
        _set_aside_rejudged_items(comparison, base)
    comparison.paired = pair(base_items, comparison.counted_items, match.only_item_ids)
    by_ids = f"benchsite rescore --diff {base.run.original_id} {head.run.original_id}"
    comparison.rescore_command = match.rescore_command or by_ids
    comparison.newly_unscored = _newly_unscored(base_items, comparison.unpaired)
    comparison.retained_share = _retained_share(base_items, comparison.unpaired)
    recorded_base_items = scores_by_item(match.recorded_base or base)
    comparison.changes = [
        *run_changes(base.run, head.run),
        *loosened_gates(match.base_gates or match.gates, match.gates),
        *_removed_must_pass_flags(recorded_base_items, head_items),
    ]
    return comparison


def _set_aside_rejudged_items(comparison: Comparison, base: StoredRun) -> None:
    """Keep out of the pairs each item whose score may have changed only because a check has."""
    comparison.revised_checks = revised_check_types(base, comparison.head)
    if not comparison.revised_checks:
        return
    changes = rejudged_changes(scores_by_item(base), comparison.counted_items)
    comparison.unpaired.rejudged = list(changes)
    comparison.counted_items = {
        item_id: item
        for item_id, item in comparison.counted_items.items()
        if item_id not in changes
    }
    # If the answers are the very same, only the check can have changed the score.
    explained_ids = items_with_same_answers(base, comparison.head, changes)
    for item_id, change in changes.items():
        if item_id not in explained_ids:
            comparison.doubtful_changes[item_id] = change


def _newly_unscored(base_items: ScoresByItem, unpaired_ids: Unpaired) -> dict[str, float]:
    """Return the base's score for each item that the base scored and the head did not."""
    base_scores = {}
    for item_id in unpaired_ids.unmeasured:
        item = base_items.get(item_id)
        if item is not None and item.score is not None:
            base_scores[item_id] = item.score
    return base_scores


def _retained_share(base_items: ScoresByItem, unpaired_ids: Unpaired) -> float:
    """Return the share of the base's scored items that were neither removed nor edited."""
    scored_count = sum(item.score is not None for item in base_items.values())
    if not scored_count:
        return 0.0
    changed_ids = unpaired_ids.removed + unpaired_ids.edited
    changed_count = sum(base_items[item_id].score is not None for item_id in changed_ids)
    return 1 - changed_count / scored_count


def _removed_must_pass_flags(base_items: ScoresByItem, head_items: ScoresByItem) -> list[Change]:
    """Return a change for each item that is in both runs, but is `must_pass` only in the base."""
    changes = []
    for item_id, item in base_items.items():
        if item.must_pass and item_id in head_items and not head_items[item_id].must_pass:
            changes.append(Change(f"must_pass.{item_id}", True, False))
    return changes


def judge_scores(comparison: Comparison, other_p_values: Sequence[float]) -> Judgement:
    """Return the verdict on a comparison whose adjusted p-value has been set.

    `other_p_values` are the unadjusted p-values of the comparisons that are corrected together
    with this one.
    """
    gates = comparison.gates
    paired = comparison.paired

    incomplete_reason = _why_run_is_incomplete(comparison.head.run, gates)
    if incomplete_reason:
        return "incomplete", incomplete_reason
    if comparison.base is None:
        return "new", None
    if not comparison.enough_items_remain or not comparison.is_tested:
        return "not_comparable", None

    if comparison.has_real_change and paired.delta < 0:
        return "regressed", None
    # Errors do not strike at random. The items that hit them may be those that got worse.
    falls_to_zero = {item_id: -score for item_id, score in comparison.newly_unscored.items()}
    if _would_regress_with(falls_to_zero, comparison, other_p_values):
        return "incomplete", "hidden_drop"
    # A mended check may have raised some scores, and so hidden a real fall in the others.
    doubtful_falls = {
        item_id: min(change, 0) for item_id, change in comparison.doubtful_changes.items()
    }
    all_falls = falls_to_zero | doubtful_falls
    if doubtful_falls and _would_regress_with(all_falls, comparison, other_p_values):
        return "not_comparable", None
    if comparison.has_real_change:
        return "improved", None
    if paired.score_changes or comparison.doubtful_changes:
        return "no_clear_change", None
    return "unchanged", None


def _why_run_is_incomplete(run: Run, gates: Gates) -> IncompleteReason | None:
    """Return why the run cannot be judged against any base, or None if it can."""
    if run.partial:
        return "partial"
    # The run has to reach both the coverage that was required when it ran, and today's.
    if not run.complete or not run.summary.meets_coverage(gates.min_coverage):
        return "coverage"
    return None


def _would_regress_with(
    further_changes: dict[str, float], comparison: Comparison, other_p_values: Sequence[float]
) -> bool:
    """Return whether the head would have regressed if some unpaired items had changed like this."""
    if not further_changes:
        return False
    differences = dict(comparison.paired.score_changes)
    for item_id, change in further_changes.items():
        if change:
            differences[item_id] = change
    pair_count = comparison.paired.pairs + len(further_changes)
    worst_case = Paired(pairs=pair_count, score_changes=differences)

    drop = -worst_case.delta
    if drop <= 0 or drop < comparison.gates.min_drop - FLOAT_TOLERANCE:
        return False
    adjusted_p = holm([worst_case.p, *other_p_values])[0]
    return adjusted_p < comparison.gates.alpha
