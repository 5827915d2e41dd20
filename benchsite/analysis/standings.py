"""Builds all of a project's leaderboards at one moment, and the overall standing over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from benchsite.analysis.board_settings import BoardSettings, SuiteItems
from benchsite.analysis.leaderboard import (
    Board,
    build_leaderboard,
    runs_by_leaderboard,
    unranked_row,
)
from benchsite.analysis.overall_standing import OverallStanding, build_overall
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import RunSet

BuildLeaderboard = Callable[[tuple[StoredRun, ...], float, SuiteItems | None], Board]
"""This is `build_leaderboard`, or a version of it that caches its results."""


@dataclass(frozen=True, kw_only=True)
class Standings:
    """This is what `benchsite leaderboard`, the overview and each past board show."""

    boards: list[Board]
    """These are ordered by suite."""
    overall: OverallStanding
    settings: BoardSettings


def build_standings(
    side: RunSet,
    settings: BoardSettings,
    only_suites: Sequence[str] = (),
    build: BuildLeaderboard = build_leaderboard,
) -> Standings:
    """Return the standings on `only_suites`, or else on all suites. Retired ones are left out.

    Each of `only_suites` counts for the overall standing. Unless all have weights, they are equal.
    """

    def is_hidden(key: RunKey) -> bool:
        suite, _model = key
        if only_suites and suite not in only_suites:
            return True
        return settings.is_retired(key)

    if only_suites and not all(settings.weights.get(suite) for suite in only_suites):
        settings = replace(settings, weights=dict.fromkeys(only_suites, 1))

    boards = []
    for suite, runs in runs_by_leaderboard(side, is_hidden).items():
        suite_settings = settings.suites[suite]
        boards.append(build(tuple(runs), suite_settings.gates.alpha, suite_settings.items))
    return Standings(boards=boards, overall=build_overall(boards, settings), settings=settings)


def retired_leaderboards(side: RunSet, standings: Standings) -> list[Board]:
    """Return the last leaderboard of each suite that is retired, or whose models all are.

    A retired model stays retired there. It is listed, without a rank, only if no other model is.
    """
    settings = standings.settings
    active_suites = {board.suite for board in standings.boards}

    def is_active(key: RunKey) -> bool:
        suite, _model = key
        return suite in active_suites

    boards = []
    for suite, runs in runs_by_leaderboard(side, is_active).items():
        alpha = settings.suites[suite].gates.alpha
        remaining_runs = [stored for stored in runs if stored.run.model not in settings.retired]
        board = build_leaderboard(remaining_runs or runs, alpha, settings.suites[suite].items)
        if not remaining_runs:
            rows = [unranked_row(row.stored, "the model is retired") for row in board.rows]
            board = replace(board, ranked=[], unranked=rows, pairwise_tests={})
        boards.append(board)
    return boards
