"""Tells from two runs alone whether `benchsite confirm` has no way to ask their items again.

The *base* is the earlier run, and the *head* is the one being judged.
"""

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.kinds import kind_of
from benchsite.records.run import Run


def why_not_askable(comparison: Comparison) -> str | None:
    """Return why the two runs alone show that a side cannot be asked again, or else None."""
    if comparison.base is None:
        return "there is no base"
    base = comparison.base.run
    head = comparison.head.run
    for side, run in (("base", base), ("head", head)):
        reason = _why_no_files_recreate(run)
        if reason:
            return f"the {side} {reason}"

    served_before = base.provenance.served_models
    served_now = head.provenance.served_models
    is_same_model = base.settings.model.id == head.settings.model.id
    if is_same_model and served_before and served_now and set(served_before).isdisjoint(served_now):
        return f"the server no longer answers with the base's model, {', '.join(served_before)}"
    return None


def _why_no_files_recreate(run: Run) -> str | None:
    """Return why no files could recreate this run, as in "was imported", or else None."""
    if kind_of(run).takes_items_from_report(run):
        return "was imported from another tool's report"
    if run.provenance.origin == "canned":
        return "has canned results"
    if "base_url" in run.settings.given:
        return "was run with `--base-url`, and addresses are never stored"
    return None
