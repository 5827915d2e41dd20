"""Turns a verdict round, for a check that has `not: true`."""

from dataclasses import replace

from benchsite.checks.base import quoted
from benchsite.records.outcome import Verdict


def turned_round(verdict: Verdict) -> Verdict:
    """Return a failure for a pass, and a pass for a failure. A grade becomes 1 minus that grade.

    A check that broke, or that could not be measured, has said nothing that could be turned round.
    """
    if verdict.status not in ("pass", "fail"):
        return verdict

    grade = None if verdict.grade is None else 1 - verdict.grade
    scores = {name: 1 - score for name, score in verdict.scores.items()}
    verdict = replace(verdict, grade=grade, scores=scores)
    # Only a check that grades explains itself either way. A judge's reply must be kept as it is.
    explanation = verdict.detail if grade is not None else ""
    if verdict.status == "fail":
        return replace(verdict, status="pass", reason=None, detail=explanation)

    found = f"it found {quoted(verdict.extracted)}" if verdict.extracted else "it does"
    detail = explanation or f"the answer must not meet this check, but {found}"
    return replace(verdict, status="fail", reason="wrong_answer", detail=detail)
