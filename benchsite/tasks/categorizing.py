"""Decides the category of a task's result, from what its commands reported.

A task has an *executor*, the command under test that does the work. It may also have a *verifier*,
a command that judges the work. The category separates the executor's own failures from problems
around it. The names of the categories come from the wave-orchestration project.

These categories are scored:

    solved            The task was done.
    incorrect-patch   The work was wrong.
    timeout           The time ran out.

These are errors. They say nothing about the quality of the work, so they are left out of the score:

    verifier-image    The verifier's container image could not be pulled or found.
    blocked-proof     A command said that it lacks the evidence to judge the work either way.
    setup-harness     The executor could not start, or crashed.
    harness-env       Something else is wrong with the environment. No built-in pattern gives this.
"""

from collections.abc import Mapping

from benchsite.checks.patterns import search
from benchsite.tasks.reports import Report

# Each of these patterns is searched in the detail of an unsolved task, ignoring case.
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
    r"|needs-more-work"  # wave-orchestration's status for work that has no proof yet
)
_FAILED_SETUP = (
    r"set-?up (has )?failed"
    r"|(failed|error) (during|in) set-?up"
    r"|(clone|checkout|bootstrap|init) failed"
    r"|failed to (clone|check ?out|prepare|set ?up)"
)


def categorize(report: Report, suite_patterns: Mapping[str, str]) -> str:
    """Return the category of a task's result.

    A command may name the category itself, as `reviewCategory` in the JSON that it prints. The
    caller has already checked that name. Otherwise an unsolved task is categorized by its *detail*:
    the `detail` in that JSON, or else the end of the command's output. `suite_patterns` maps
    categories to regular expressions, which are tried before the built-in ones.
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
    # The other patterns apply only to a crash message, or to a detail that the command stated. In
    # ordinary test output, words such as "checkout failed" may be about the code under test.
    if report.executor_crashed or "detail" in report.fields:
        patterns["blocked-proof"] = _MISSING_PROOF
        patterns["setup-harness"] = _FAILED_SETUP
    return patterns


def _matches(pattern: str, detail: str) -> bool:
    """Return whether `pattern` is found in `detail`. A search that times out finds nothing."""
    try:
        return bool(search(pattern, detail, ignore_case=True))
    except TimeoutError:
        return False
