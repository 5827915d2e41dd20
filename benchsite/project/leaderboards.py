"""Builds a project's leaderboards, using its current settings."""

from collections.abc import Sequence

from benchsite.analysis.leaderboard import Board, leaderboards
from benchsite.project.gates import gates_for
from benchsite.project.project import Project
from benchsite.project.sides import require_suites
from benchsite.records.run import Run, RunKey
from benchsite.records.run_set import RunSet


def project_leaderboards(project: Project, side: RunSet, suites: Sequence[str] = ()) -> list[Board]:
    """Return a leaderboard for each of `suites` or, if none is named, for each suite in `side`.

    Suites and models that are listed under `retired:` are left out.
    """
    require_suites(side, suites)

    def significance_level(run: Run) -> float:
        return gates_for(project, run).alpha

    def is_hidden(key: RunKey) -> bool:
        suite, _model = key
        if suites and suite not in suites:
            return True
        return project.is_retired(key)

    return leaderboards(side, alpha=significance_level, hidden=is_hidden)
