"""Explains why a comparison could not be judged, and how to fix that.

The *base* is the earlier run, and the *head* is the run being judged. Each explanation is written
to follow the word "since", and has no final full stop.
"""

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.kinds import settings_conflict
from benchsite.records.result import UNREPORTED_REASONS


def why_incomplete(comparison: Comparison) -> str:
    """Return the reason for the verdict "incomplete", followed by the fix."""
    run = comparison.head.run
    reason = comparison.incomplete_reason
    if reason == "partial":
        if run.settings.shard:
            return "the run is partial. Join the shards with `benchsite merge`"
        return "the run is partial. Run the whole suite"
    if reason == "unconfirmed":
        names = ", ".join(shift.capability for shift in comparison.shifts if shift.unconfirmed)
        return f"{names} could not be probed this time. Run `benchsite probe` again"
    lacks_reports = any(name in run.summary.reasons for name in UNREPORTED_REASONS)
    if lacks_reports and not run.summary.counts["error"]:
        return (
            "some replies lack the context or the cost that a check needs, so they could not pass. "
            "Have the model report it, or give that check `weight: 0`"
        )
    if reason == "hidden_drop":
        return (
            f"it would have regressed with its {len(comparison.newly_unscored)} newly unscored "
            "items counted as 0. Retry them with `benchsite run --resume`"
        )
    if run.summary.score is None:
        return "nothing was measured. Fix the errors, then run `benchsite run --resume`"

    required_coverage = comparison.gates.min_coverage
    if not run.complete:
        # Lowering `min_coverage` afterwards does not make a stored run complete.
        required_coverage = max(required_coverage, run.settings.gates.min_coverage)
    coverage = run.summary.coverage or 0
    return (
        f"only {coverage:.1%} of its attempts were scored, and min_coverage is "
        f"{required_coverage:.1%}. Retry the rest with `benchsite run --resume`"
    )


def why_not_comparable(comparison: Comparison) -> str:
    """Return the reason for the verdict "not_comparable", followed by the fix."""
    base = comparison.base
    head = comparison.head
    if head.run.totals_only or (base is not None and base.run.totals_only):
        return "one side has only totals, which allow no paired test. Import it with its samples"

    if comparison.has_nothing_to_judge:
        return "no item has a check on either side. To gate the suite, give it checks"

    conflict = settings_conflict(base.run, head.run) if base else None
    if conflict is not None:
        return f"{conflict}. Give both arms the same values with `held:` or --set, and rerun them"

    rescore_both = f"`{comparison.rescore_command}`, which does not call the model"
    if is_blocked_by_revisions(comparison):
        return (
            "the two sides were judged by different revisions of a check, which could hide a "
            f"regression. Run {rescore_both}"
        )

    edited = comparison.unpaired.edited
    removed = comparison.unpaired.removed
    if not edited and not removed:
        return "no item was scored on both sides. Run the base again"

    sentences = [
        f"only {comparison.retained_share:.1%} of the base's scored items remain unedited "
        f"({len(edited)} edited, {len(removed)} removed)"
    ]
    if edited:
        sentences.append(f"If only their checks changed, run {rescore_both}")
    sentences.append(
        "Measure the base on the new items first, or accept the change with `benchsite accept`"
    )
    return ". ".join(sentences)


def is_blocked_by_revisions(comparison: Comparison) -> bool:
    """Return whether a revised check, and not an edit, is why two runs are not comparable."""
    return comparison.enough_items_remain and bool(comparison.unpaired.rejudged)
