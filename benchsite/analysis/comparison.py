"""Compares pairs of runs, and gives each pair a verdict such as "regressed" or "unchanged".

A `Match` names two runs to compare, and a `Comparison` is the result. This module exports those
types together with `compare`, which turns the one into the other.
"""

from collections.abc import Sequence

from benchsite.analysis.comparison_result import VERDICTS, Comparison, Match, Verdict
from benchsite.analysis.kinds import kind_of
from benchsite.analysis.significance import holm

__all__ = ["VERDICTS", "Comparison", "Match", "Verdict", "compare"]


def compare(matches: Sequence[Match], also_tested: Sequence[float] = ()) -> list[Comparison]:
    """Return one comparison, with its verdict, for each match.

    Testing many suites at once makes a false alarm more likely, so the p-values are adjusted with
    Holm's correction. The correction covers every comparison that has paired items, and also the
    p-values in `also_tested`, which come from tests that the caller made separately.
    """
    comparisons = [kind_of(match.head.run).measure(match.as_published()) for match in matches]

    tested = [comparison for comparison in comparisons if comparison.paired.pairs]
    p_values = [comparison.paired.p for comparison in tested]
    p_values.extend(also_tested)
    adjusted_p_values = holm(p_values)
    for index, comparison in enumerate(tested):
        comparison.p_adjusted = adjusted_p_values[index]
        comparison.family_size = len(p_values)

    for comparison in comparisons:
        other_p_values = []
        # The other p-values are needed only to retest with unpaired items counted as falls.
        if comparison.newly_unscored or comparison.doubtful_changes:
            other_p_values = [other.paired.p for other in tested if other is not comparison]
            other_p_values.extend(also_tested)
        verdict, incomplete_reason = kind_of(comparison.head.run).judge(comparison, other_p_values)
        comparison.verdict = verdict
        comparison.incomplete_reason = incomplete_reason
    return comparisons
