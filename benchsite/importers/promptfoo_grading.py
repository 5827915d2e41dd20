"""Telling a promptfoo grader's own failure from its verdict on an answer.

A "grader" is a model that an assertion such as `llm-rubric` asks. If it cannot be reached, or its
reply cannot be read, promptfoo fails the assertion with a score of 0, as if the answer were wrong.

A "grading" is the result of a test, or of one of its assertions. The grading of a test or of an
`assert-set` has the gradings of its assertions as `componentResults`.
"""

from typing import Any, NamedTuple

Grading = dict[str, Any]

# promptfoo marks a grader's failure as a `graderError` for only some types of assertion, and its
# older versions for none. These types ask a grader, so their unmarked failures are read too.
_GRADED_TYPES = (
    "answer-relevance",
    "classifier",
    "context-faithfulness",
    "context-recall",
    "context-relevance",
    "factuality",
    "g-eval",
    "llm-rubric",
    "model-graded-closedqa",
    "model-graded-factuality",
    "moderation",
    "select-best",
    "similar",
)
# The reason of an unmarked failure starts with one of these.
_FAILURE_PREFIXES = (
    "API call error:",
    "API error:",
    "API response error:",
    "Moderation API error:",
    "Could not perform remote grading:",
    "Could not extract JSON from",
    "Factuality checker output did not match",
    "Invalid select-best verdict:",
    "Model grader produced a malformed response:",
)
_EMPTY_REPLY_REASONS = ("No output", "No embedding", "Embedding not found")


class _Verdict(NamedTuple):
    """This is whether a test or an assertion passes, and its score."""

    passes: bool
    score: float


def outage_message(grading: Grading, threshold: float | None) -> str | None:
    """Return why a grader failed, if the failed test might have passed but for that, or else None.

    `threshold` is the score that the test needs, if it does not need every assertion to pass.
    """
    broken_assertions = _broken_assertions(grading)
    if not broken_assertions or not _best_verdict_of_all(grading, threshold).passes:
        return None
    return f"the grader failed: {broken_assertions[0].get('reason')}"


def spoiled_metrics(grading: Grading) -> set[str]:
    """Return the names of the test's named scores in which a grader's failure was counted as 0."""
    names = set()
    for component in grading.get("componentResults") or []:
        name = _definition(component).get("metric")
        if name and _broken_assertions(component):
            names.add(name)
    return names


def _broken_assertions(grading: Grading) -> list[Grading]:
    """Return the gradings in which a grader failed, among this one and its components."""
    candidates = [grading, *(grading.get("componentResults") or [])]
    return [candidate for candidate in candidates if _is_broken(candidate)]


def _is_broken(grading: Grading) -> bool:
    """Return whether an assertion's grader gave no verdict."""
    metadata = grading.get("metadata") or {}
    if metadata.get("graderError"):
        return True
    # A type may be negated, as in `not-similar`, or have a variant, as in `similar:dot`.
    assertion_type = _definition(grading).get("type", "")
    plain_type, _, _variant = assertion_type.removeprefix("not-").partition(":")
    # Only a verdict has the grader's prompt, and then the reason is in the grader's own words.
    if plain_type not in _GRADED_TYPES or "renderedGradingPrompt" in metadata:
        return False
    reason = str(grading.get("reason"))
    return reason in _EMPTY_REPLY_REASONS or reason.startswith(_FAILURE_PREFIXES)


def _definition(grading: Grading) -> dict[str, Any]:
    """Return the assertion or the `assert-set` that a grading is the result of."""
    metadata = grading.get("metadata") or {}
    return metadata.get("assertionSet") or grading.get("assertion") or {}


def _best_verdict(grading: Grading) -> _Verdict:
    """Return the verdict of an assertion or a set if each grader that failed gave full marks."""
    if _is_broken(grading):
        return _Verdict(passes=True, score=1.0)
    if _broken_assertions(grading):
        return _best_verdict_of_all(grading, _definition(grading).get("threshold"))
    return _Verdict(grading["pass"], grading.get("score") or 0.0)


def _best_verdict_of_all(grading: Grading, threshold: float | None) -> _Verdict:
    """Return the verdict that the best verdicts of a grading's components add up to."""
    all_pass = True
    total_score = 0.0
    total_weight = 0.0
    for component in _direct_components(grading):
        verdict = _best_verdict(component)
        weight = _definition(component).get("weight", 1)
        all_pass = all_pass and verdict.passes
        total_score += verdict.score * weight
        total_weight += weight
    score = total_score / total_weight if total_weight else 0.0
    passes = all_pass if threshold is None else score >= threshold
    return _Verdict(passes, score)


def _direct_components(grading: Grading) -> list[Grading]:
    """Return a grading's components, without the copies of its members that follow each set."""
    listed = grading.get("componentResults") or []
    components = []
    index = 0
    while index < len(listed):
        component = listed[index]
        components.append(component)
        members = component.get("componentResults") or []
        index += 1 + len(members)
    return components
