"""Says why a run cannot be given a rank on a leaderboard."""

from dataclasses import dataclass
from typing import Literal

from benchsite.analysis.kinds import kind_of
from benchsite.records.run import Run


@dataclass(frozen=True)
class UnrankedReason:
    """Why a run has no rank. As text it reads, for example, "partial: shard 1 of 4"."""

    detail: str
    label: Literal["partial", "incomplete"] | None = None
    """This is the word that goes before the detail, if the run lacks items or scored attempts."""

    def __str__(self) -> str:
        if self.label is None:
            return self.detail
        return f"{self.label}: {self.detail}"


def unranked_reason(run: Run) -> UnrankedReason | None:
    """Return why the run cannot be ranked on any leaderboard, or None if it can be."""
    if run.stand_in:
        return UnrankedReason("it is a rescored copy, which only comparisons use")
    if kind_of(run).is_on_leaderboards:
        reason = _missing_results_reason(run)
        if reason is not None:
            return reason
    if run.unranked is None:
        return None
    return UnrankedReason(run.unranked)


def why_unranked(run: Run) -> str | None:
    """Return as text why the run cannot be ranked on any leaderboard, or None if it can be."""
    reason = unranked_reason(run)
    return None if reason is None else str(reason)


def _missing_results_reason(run: Run) -> UnrankedReason | None:
    """Return how the run falls short of real scores for the whole suite, or None if it does not."""
    shard = run.settings.shard
    if shard is not None:
        return UnrankedReason(f"shard {shard.index} of {shard.count}", "partial")
    if run.summary.is_unscored_by_design:
        return UnrankedReason("no item has a check")
    if run.summary.score is None:
        return UnrankedReason("nothing was measured")
    if run.provenance.origin == "canned":
        return UnrankedReason("its outcomes are from a mock or smoke mode", "partial")
    if run.partial and run.unranked is None:
        return UnrankedReason(f"only {run.summary.items} of the items", "partial")
    if not run.complete:
        coverage = run.summary.coverage or 0
        return UnrankedReason(f"{coverage:.1%} of attempts were scored", "incomplete")
    return None
