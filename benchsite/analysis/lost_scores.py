"""Finds the named scores that the earlier run of a comparison has, and the later one lacks.

A check with `weight: 0` can end in errors without lowering its run's coverage. Its score must not
pass the gate just because nobody measured it.
"""

from collections import Counter
from dataclasses import replace

from benchsite.analysis.comparison_result import Comparison
from benchsite.analysis.gate_messages import make_failure, sentence_about
from benchsite.analysis.pairing import FLOAT_TOLERANCE, scores_by_item
from benchsite.analysis.slice_pairing import names_the_same_checks, paired_results
from benchsite.records.named_scores import score_names, scores_named
from benchsite.records.waiver import Failure


def check_lost_scores(comparison: Comparison) -> tuple[list[Failure], list[str]]:
    """Return failures for scores that errors left out, and warnings for any that was removed."""
    base = comparison.base
    head = comparison.head
    if base is None or not comparison.is_tested or not comparison.gates.slices:
        return [], []
    if not base.run.summary.scores:
        return [], []

    expected_counts: Counter[str] = Counter()
    missing_counts: Counter[str] = Counter()
    for base_result, head_result in paired_results(scores_by_item(base), comparison.counted_items):
        for name in score_names(base_result.attempts):
            is_declared = name in head_result.check_names
            is_expected = is_declared and names_the_same_checks(name, base_result, head_result)
            if is_expected and head_result.scores:
                expected_counts[name] += 1
                if not scores_named(name, head_result.attempts):
                    missing_counts[name] += 1

    failures = []
    warnings = []
    for name in base.run.summary.scores:
        missing = missing_counts[name]
        expected = expected_counts[name]
        if missing and 1 - missing / expected < comparison.gates.min_coverage - FLOAT_TOLERANCE:
            problem = (
                f'incomplete, since the check "{name}" gave no score for {missing:,} of '
                f"{expected:,} items. Mend it, and run `benchsite rescore {head.run.original_id}`"
            )
            failure = make_failure(head, "incomplete", problem)
            failures.append(replace(failure, slice=f"score:{name}"))
        elif name not in head.run.summary.scores:
            warnings.append(sentence_about(head, f'the score "{name}" is no longer measured'))
    return failures, warnings
