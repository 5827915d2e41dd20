"""Carries out `benchsite accept`, which lets a diff pass despite its current failures.

It writes a *waiver*: a file in the results folder that lists the failures and the team's reason.
"""

from datetime import UTC, datetime
from pathlib import Path

from benchsite.analysis.diff import Diff
from benchsite.errors import UserError
from benchsite.project.diffs import diff_drift, diff_sides
from benchsite.project.project import Project
from benchsite.records.waiver import CURRENT_RULES, Waiver
from benchsite.store.sides import likely_bases
from benchsite.store.waivers import write_waiver


def accept_failures(
    project: Project, base: str | None, head: str | None, reason: str, *, drift: bool
) -> tuple[Diff, Path | None]:
    """Write a waiver for a diff's failures, and return the diff and the waiver's path.

    `base` and `head` name the sides as for `benchsite diff`. With `drift`, the diff is the one that
    `diff --drift` makes of `base`. If the diff passes, nothing is written and the path is None.
    """
    if drift:
        diff = diff_drift(project, base)
    elif base:
        diff = diff_sides(project, base, head)
    else:
        diff = _first_failing_diff(project, head)

    if diff.gate.passed:
        return diff, None
    waiver = Waiver(
        reason=reason, accepted=datetime.now(UTC), failures=diff.gate.failures, rules=CURRENT_RULES
    )
    return diff, write_waiver(project.results, waiver)


def _first_failing_diff(project: Project, head: str | None) -> Diff:
    """Try the bases that the user may have meant, likeliest first, and return the diff that fails.

    If the head passes against all of them, the last diff is returned.
    """
    bases = likely_bases(project.results)
    if not bases:
        raise UserError(
            "There is no commit to compare with. "
            "Name the base: `benchsite accept BASE --reason TEXT`."
        )
    for base in bases:
        diff = diff_sides(project, base, head)
        if not diff.gate.passed:
            break
    return diff
