"""Turns whatever the function of a `python` check returned into a verdict."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from benchsite.checks.base import pass_or_fail
from benchsite.records.named_scores import MAX_NAME_CHARACTERS
from benchsite.records.outcome import Verdict
from benchsite.records.redact import without_paths


def verdict_for_result(result: Any, function: str) -> Verdict:
    """Return the verdict for a function's result. `function` names the function in messages."""
    result, explanation = _split_off_explanation(result)
    if isinstance(result, Mapping):
        return _verdict_for_named_scores(result, explanation, function)
    if isinstance(result, bool):
        return pass_or_fail(result, explanation or f"{function} returned false")
    if not _is_score(result):
        return Verdict(
            "error", f"{function} returned {result!r:.60}, not true, false or a grade from 0 to 1"
        )
    if result == 1:
        return Verdict("pass", explanation, grade=1.0)
    return Verdict("fail", explanation or f"graded {result:g}", "wrong_answer", grade=float(result))


def _split_off_explanation(result: Any) -> tuple[Any, str]:
    """Return a result and the explanation that came in a pair with it, or "" if none did."""
    if isinstance(result, tuple) and len(result) == 2:
        return result[0], without_paths(str(result[1]))
    return result, ""


def _is_score(value: Any) -> bool:
    """Return whether a value is true, false or a number from 0 to 1."""
    return isinstance(value, int | float) and 0 <= value <= 1


def _verdict_for_named_scores(
    results: Mapping[Any, Any], explanation: str, function: str
) -> Verdict:
    """Return the verdict that the scores would give together if each came from its own check."""
    scores: dict[str, Any] = {}
    shortfalls = []
    for name, result in results.items():
        value, remark = _split_off_explanation(result)
        if value is None:
            continue  # This score does not apply to the item.
        problem = _problem_with_named_score(name, value)
        if problem:
            return Verdict("error", f"{function} returned {problem}")
        scores[name] = value
        if value != 1:
            shortfalls.append(f"{name}: {remark or format(value, 'g')}")
    if not results:
        return Verdict("error", f"{function} returned no score")
    if not scores:
        return Verdict("unmeasured", explanation or f"{function} returned None for every score")

    grades = [value for value in scores.values() if not isinstance(value, bool)]
    failed_outright = any(value is False for value in scores.values())
    grade = fmean(grades) if grades and not failed_outright else None
    numbers = {name: float(value) for name, value in scores.items()}
    if not shortfalls:
        return Verdict("pass", explanation, grade=grade, scores=numbers)
    detail = explanation or "; ".join(shortfalls)
    return Verdict("fail", detail, "wrong_answer", grade=grade, scores=numbers)


def _problem_with_named_score(name: Any, value: Any) -> str | None:
    """Return what is wrong with one entry of a dictionary of scores, or None if nothing is."""
    is_text = isinstance(name, str) and name.isprintable() and bool(name.strip())
    if not is_text or len(name) > MAX_NAME_CHARACTERS:
        return f"a score named {name!r:.60}, but a name must be one short line of text"
    if not _is_score(value):
        return f'{value!r:.60} for "{name}", not true, false or a grade from 0 to 1'
    return None
