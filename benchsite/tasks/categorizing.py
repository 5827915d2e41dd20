"""Decides the category of a command task's result, from what its commands reported.

The category separates failures of the agent under test from problems around it:

    solved            The task was done.
    incorrect-patch   The work was wrong. This is a failure.
    timeout           The time ran out. This is a failure.
    verifier-image    The verifier's container image could not be had. This is an error.
    blocked-proof     Evidence that the work was done is missing. This is an error.
    setup-harness     The command that does the work could not start, or crashed. This is an error.
    harness-env       Something else is wrong with the environment. This is an error.
"""

from collections.abc import Mapping

from benchsite.checks.patterns import search
from benchsite.tasks.reports import Report

# Each of these patterns is searched in a failure's detail, ignoring case.
_MISSING_IMAGE = (
    r"(failed|unable) to (pull|find).{0,60}image"  # "Unable to find image 'x' locally"
    r"|image pull"
    r"|pull access denied"
    r"|manifest (for \S+ )?(unknown|not found)"
    r"|no such image"
    r"|ErrImagePull"
    r"|cannot connect to the docker daemon"
)
_MISSING_PROOF = (
    r"(missing|without|no) (proof|evidence)"
    r"|proof.{0,20}(missing|gap)"  # "proof is missing"
    r"|needs-more-work"
)
_FAILED_SETUP = (
    r"set-?up (has )?failed"
    r"|(failed|error) (during|in) set-?up"
    r"|(clone|checkout|bootstrap|init) failed"
    r"|failed to (clone|check ?out|prepare|set ?up)"
)


def categorize(report: Report, suite_patterns: Mapping[str, str]) -> str:
    """Return the category of a task's result.

    A category that a command reported itself comes first. Otherwise a failure is categorized by its
    detail. `suite_patterns` maps categories to regular expressions, which are tried before the
    built-in ones.
    """
    reported_category = report.fields.get("reviewCategory")
    if reported_category:
        return str(reported_category)
    if report.success:
        return "solved"
    if report.timed_out:
        return "timeout"

    for patterns in (suite_patterns, _built_in_patterns(report)):
        for category, pattern in patterns.items():
            if _matches(pattern, report.detail):
                return category
    return "setup-harness" if report.executor_crashed else "incorrect-patch"


def _built_in_patterns(report: Report) -> dict[str, str]:
    """Return the built-in patterns that can be trusted on this report's detail, by category."""
    patterns = {"verifier-image": _MISSING_IMAGE}
    # Otherwise the detail is ordinary output, in which a failing test may say "checkout failed".
    if report.executor_crashed or "detail" in report.fields:
        patterns["blocked-proof"] = _MISSING_PROOF
        patterns["setup-harness"] = _FAILED_SETUP
    return patterns


def _matches(pattern: str, detail: str) -> bool:
    """Return whether `pattern` matches some text in `detail`. One that takes too long does not."""
    try:
        return bool(search(pattern, detail, ignore_case=True))
    except TimeoutError:
        return False
