"""Verdicts on a family of comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import fsum
from typing import Literal

from benchsite.analysis.capabilities import Shift, shifts
from benchsite.analysis.changes import Change, loosened, run_changes
from benchsite.analysis.failures import control_mismatch
from benchsite.analysis.pairing import (
    TINY,
    Paired,
    ScoresByItem,
    Unpaired,
    pair,
    scores_by_item,
    unpaired,
)
from benchsite.analysis.sensitivity import detectable_drop
from benchsite.analysis.significance import holm
from benchsite.records.run import Gates, StoredRun

Verdict = Literal[
    "regressed", "incomplete", "not_comparable", "improved", "no_clear_change", "new", "unchanged"
]
VERDICTS: tuple[Verdict, ...] = (
    "regressed",
    "incomplete",
    "not_comparable",
    "improved",
    "no_clear_change",
    "new",
    "unchanged",
)
"""Those that need attention first."""

Shortfall = Literal["partial", "coverage", "hidden_drop", "unconfirmed"]


@dataclass(frozen=True)
class Match:
    """Two runs to be compared, and the gates in force on each side."""

    base: StoredRun | None
    head: StoredRun
    gates: Gates
    base_gates: Gates | None = None
    only: frozenset[str] | None = None
    """The items to pair, if not all."""


@dataclass(kw_only=True)
class Comparison:
    base: StoredRun | None
    head: StoredRun
    gates: Gates
    verdict: Verdict = "new"
    shortfall: Shortfall | None = None
    """Why it is incomplete."""
    paired: Paired = field(default_factory=Paired)
    unpaired: Unpaired = field(default_factory=Unpaired)
    p_adjusted: float | None = None
    family: int = 0
    """How many comparisons the correction was over."""
    retained: float = 0.0
    """The share of the base's scored items that are still there, unedited."""
    lost: dict[str, float] = field(default_factory=dict)
    """The base's scores on the items that the head left unscored."""
    changes: list[Change] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)
    """Between two probes, which are compared by their findings and put to no test."""
    alike: list[StoredRun] = field(default_factory=list)
    """Every run in sight with the head's fingerprints, the head included. Empty if none was looked for."""

    @property
    def suite(self) -> str:
        return self.head.run.suite

    @property
    def model(self) -> str:
        return self.head.run.model

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < self.gates.alpha

    @property
    def sensitivity(self) -> float | None:
        """The drop that would be caught four times in five, at the strictest step of Holm's correction."""
        if not self.paired.pairs:
            return None
        noise = round(fsum(move * move for move in self.paired.moves.values()), 2)
        drop = detectable_drop(self.paired.pairs, noise, self.gates.alpha / self.family)
        return None if drop is None else max(drop, self.gates.min_drop)

    @property
    def interval_disagrees(self) -> bool:
        """The interval is uncorrected and the test decides, so only one of them may rule out 0."""
        if not self.paired.pairs:
            return False
        low, high = self.paired.interval
        return self.significant != (low > 0 or high < 0)


def compare(matches: Sequence[Match], also_tested: Sequence[float] = ()) -> list[Comparison]:
    """Holm's correction is over every comparison that has pairs, and the p-values in `also_tested`."""
    comparisons = [_measure(match) for match in matches]
    family = [comparison for comparison in comparisons if comparison.paired.pairs]
    p_values = [*(comparison.paired.p for comparison in family), *also_tested]
    for comparison, adjusted in zip(family, holm(p_values), strict=False):
        comparison.p_adjusted, comparison.family = adjusted, len(p_values)
    for comparison in comparisons:
        others = (
            [other.paired.p for other in family if other is not comparison]
            if comparison.lost
            else []
        )
        comparison.verdict, comparison.shortfall = _verdict(comparison, [*others, *also_tested])
    return comparisons


def _measure(match: Match) -> Comparison:
    comparison = Comparison(base=match.base, head=match.head, gates=match.gates)
    if match.base is None:
        return comparison
    if match.head.run.findings:
        comparison.shifts = shifts(match.base.run, match.head.run)
        comparison.changes = run_changes(match.base.run, match.head.run)
        return comparison
    if match.base.run.totals_only or match.head.run.totals_only:
        return comparison
    base, head = scores_by_item(match.base), scores_by_item(match.head)
    comparison.paired = pair(base, head, match.only)
    left = unpaired(
        base, head, base_partial=match.base.run.partial, head_partial=match.head.run.partial
    )
    comparison.unpaired = left
    comparison.lost = {
        i: score for i in left.unmeasured if i in base and (score := base[i].score) is not None
    }
    if scored := sum(mark.score is not None for mark in base.values()):
        gone = sum(base[item_id].score is not None for item_id in left.removed + left.edited)
        comparison.retained = 1 - gone / scored
    comparison.changes = [
        *run_changes(match.base.run, match.head.run),
        *loosened(match.base_gates or match.gates, match.gates),
        *_no_longer_must_pass(base, head),
    ]
    return comparison


def _no_longer_must_pass(base: ScoresByItem, head: ScoresByItem) -> list[Change]:
    ids = (i for i, mark in base.items() if mark.must_pass and i in head and not head[i].must_pass)
    return [Change(f"must_pass.{item_id}", True, False) for item_id in ids]


def _verdict(
    comparison: Comparison, other_p_values: list[float]
) -> tuple[Verdict, Shortfall | None]:
    head, gates, paired = comparison.head.run, comparison.gates, comparison.paired
    if head.findings and comparison.base:
        return _verdict_on_shifts(comparison.shifts)
    if head.partial:
        return "incomplete", "partial"
    if not head.complete or not head.summary.covers(gates.min_coverage):
        return "incomplete", "coverage"
    if comparison.base is None:
        return "new", None
    if (
        comparison.retained < gates.min_coverage - TINY
        or not paired.pairs
        or control_mismatch(comparison.base.run, head)
    ):
        return "not_comparable", None
    real = comparison.significant and abs(paired.delta) >= gates.min_drop - TINY
    if real and paired.delta < 0:
        return "regressed", None
    if _could_hide_a_regression(comparison, other_p_values):
        return "incomplete", "hidden_drop"
    if real:
        return "improved", None
    return ("no_clear_change" if paired.moves else "unchanged"), None


def _verdict_on_shifts(found: Sequence[Shift]) -> tuple[Verdict, Shortfall | None]:
    if any(shift.lost for shift in found):
        return "regressed", None
    if any(shift.unconfirmed for shift in found):
        return "incomplete", "unconfirmed"
    return ("improved" if any(shift.gained for shift in found) else "unchanged"), None


def _could_hide_a_regression(comparison: Comparison, other_p_values: list[float]) -> bool:
    """Whether it would have regressed, had each newly unscored item scored 0. Failures are not random."""
    if not comparison.lost:
        return False
    paired, gates = comparison.paired, comparison.gates
    moves = paired.moves | {item_id: -score for item_id, score in comparison.lost.items() if score}
    worst = Paired(pairs=paired.pairs + len(comparison.lost), moves=moves)
    big_enough = worst.delta < 0 and -worst.delta >= gates.min_drop - TINY
    return big_enough and holm([worst.p, *other_p_values])[0] < gates.alpha
