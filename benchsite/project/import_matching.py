"""Finds out whether another tool's report is of one of the project's own suites.

Such a report joins that suite's leaderboard. Its items take the fingerprints of the suite's, so
that they pair with other runs' items, and become stale when those are edited.
"""

from collections.abc import Callable

from benchsite.errors import UserError, did_you_mean
from benchsite.files.text import display_path
from benchsite.importers.base import ImportedRun
from benchsite.project.project import Project
from benchsite.records.item import last_user_text
from benchsite.suites.suite import Suite


def suite_of_report(
    project: Project, report: ImportedRun, suite_id: str, warn: Callable[[str], None]
) -> Suite | None:
    """Return the suite in suites/ with this id, if it has every item of the report, or else None.

    `warn` is called with the reason if the report will get no rank that the user may expect.
    """
    files = project.openable_suite_files
    if suite_id not in files:
        suggestion = did_you_mean(suite_id, files)
        if suggestion:
            warn(f'"{suite_id}" has no file, so it gets a leaderboard of its own. {suggestion}')
        return None
    try:
        suite = files[suite_id].load()
    except UserError:
        return None
    if not suite.cases or not report.rows:
        return None

    path = display_path(suite.metadata.path)
    mismatch = _first_mismatch(report, suite)
    if mismatch:
        warn(f"the results get no rank, because they are not of the items in {path}: {mismatch}.")
        return None
    item_count = len({row.id for row in report.rows})
    if item_count < len(suite.cases):
        warn(
            f"the results get no rank, because they have only {item_count:,} of the "
            f"{len(suite.cases):,} items in {path}."
        )
    return suite


def _first_mismatch(report: ImportedRun, suite: Suite) -> str | None:
    """Return how an item of a report differs from the suite's, or None if none does.

    Each id must be one of the suite's, and any prompt that the report has must be that item's.
    """
    prompts = {case.item.id: last_user_text(case.item.messages) for case in suite.cases}
    for row in report.rows:
        if row.id not in prompts:
            return f'it has no item "{row.id}"'
        if row.messages and last_user_text(row.messages).strip() != prompts[row.id].strip():
            return f'item "{row.id}" has another prompt there'
    return None
