"""Compares the head of a diff, which is the side being judged, with each suite's anchor.

An *anchor* is a fixed revision, such as a release's tag, that `gates.anchor` names. Comparing with
it catches a series of drops that are each too small to be significant.
"""

from collections.abc import Sequence

from benchsite.analysis.comparison import Comparison, Match, compare
from benchsite.analysis.kinds import kind_of
from benchsite.errors import UserError
from benchsite.project.gates import gates_for
from benchsite.project.project import Project
from benchsite.project.sides import open_side
from benchsite.records import selection
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import RunSet


def compare_with_anchors(
    project: Project, head: RunSet, comparisons: Sequence[Comparison]
) -> list[Comparison]:
    """Return a comparison with the anchor for each of the head's suites and models that has one.

    `comparisons` are the diff's own. A pair of runs that is among them is not compared again.
    """
    compared_ids = set()
    for comparison in comparisons:
        if comparison.base is not None:
            compared_ids.add((comparison.base.run.id, comparison.head.run.id))
    judged_runs = [comparison.head for comparison in comparisons]

    runs_by_anchor: dict[str, dict[RunKey, StoredRun]] = {}
    matches = []
    for key, stored in selection.anchor_candidates(head, judged_runs).items():
        run = stored.run
        gates = gates_for(project, run)
        if gates.anchor is None or not kind_of(run).is_anchored or project.is_retired(key):
            continue
        if gates.anchor not in runs_by_anchor:
            runs_by_anchor[gates.anchor] = _read_anchor(project, gates.anchor, run.suite)

        anchor_run = runs_by_anchor[gates.anchor].get(key)
        if anchor_run is None or anchor_run.run.id == run.id:
            continue
        if (anchor_run.run.id, run.id) not in compared_ids:
            matches.append(Match(anchor_run, stored, gates))
    return compare(matches)


def _read_anchor(project: Project, anchor: str, suite: str) -> dict[RunKey, StoredRun]:
    """Return the anchor's newest full run of each suite and model.

    Raise UserError, naming the suite that asked for this anchor, if it is unknown or has no runs.
    """
    try:
        side = open_side(project, anchor)
    except UserError as error:
        raise UserError(f"gates.anchor, for {suite}: {error}") from None
    runs = selection.baseline_runs(side)
    if not runs:
        raise UserError(
            f'gates.anchor, for {suite}: "{anchor}" has no results. Name a revision that has some.'
        )
    return runs
