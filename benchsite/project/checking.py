"""Checks the runs that a gate relies on, before they are compared."""

from collections.abc import Sequence

from benchsite.analysis.comparison import Match
from benchsite.analysis.pairing import remember_items
from benchsite.store.verify import RunChecker


def new_checker() -> RunChecker:
    """Return a checker whose reading of the runs' items also serves the comparisons."""
    return RunChecker(share_items=remember_items)


def check_matches(matches: Sequence[Match], checker: RunChecker | None = None) -> None:
    """Raise DamagedBundle if a run in one of the matches is not what its run.json says."""
    checker = checker or new_checker()
    for match in matches:
        checker.check_all(match.runs)
