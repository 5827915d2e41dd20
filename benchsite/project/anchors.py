"""Compares the head of a diff, which is the side being judged, with each suite's anchor.

An *anchor* is a fixed revision, such as a release's tag, that `gates.anchor` names. Comparing with
it catches a series of drops that are each too small to be significant.
"""

from collections.abc import Sequence

from benchsite.analysis.comparison import Comparison, Match, compare
from benchsite.analysis.kinds import kind_of
from benchsite.analysis.revisions import with_stand_ins
from benchsite.errors import UserError
from benchsite.project.checking import check_matches
from benchsite.project.diff_sides import DiffSides
from benchsite.project.gates import gates_for
from benchsite.project.privacy import with_privacy
from benchsite.project.project import Project
from benchsite.project.sides import open_side
from benchsite.project.suite_limits import allows_run
from benchsite.records import selection
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import comparing


def compare_with_anchors(
    project: Project,
    sides: DiffSides,
    diff_pairs: Sequence[comparing.RunPair],
    known_runs: Sequence[StoredRun],
) -> list[Comparison]:
    """Return a comparison with the anchor for each of the head's suites and models that has one.

    `diff_pairs` are the runs that the diff itself compares. They are not compared again.
    """
    compared_ids = {(base.run.id, head.run.id) for base, head in diff_pairs if base}
    judged_runs = [head for _base, head in diff_pairs]

    matches = []
    for anchor_run, stored in anchor_pairs(project, sides.head, judged_runs):
        run_ids = (anchor_run.run.id, stored.run.id)
        if anchor_run.run.id == stored.run.id or run_ids in compared_ids:
            continue
        gates = gates_for(project, stored.run)
        match = Match(anchor_run, stored, gates, rescore_command=sides.rescore_command)
        matches.append(with_stand_ins(match, known_runs, project.current_item_fingerprints))
    check_matches(matches, sides.checker)
    return compare(with_privacy(project, matches))


def anchor_pairs(
    project: Project, head: RunSet, judged_runs: Sequence[StoredRun]
) -> list[tuple[StoredRun, StoredRun]]:
    """Return the anchor's run and the head's, for each suite and model that has an anchor.

    `judged_runs` are the head's runs that the diff compares with the base.
    """
    runs_by_anchor: dict[str, dict[RunKey, StoredRun]] = {}
    pairs = []
    for key, stored in comparing.anchor_candidates(head, judged_runs).items():
        run = stored.run
        gates = gates_for(project, run)
        if gates.anchor is None or not kind_of(run).is_anchored or project.is_retired(key):
            continue
        if project.config.is_external(run.model) or not allows_run(project, run):
            continue
        if gates.anchor not in runs_by_anchor:
            runs_by_anchor[gates.anchor] = _read_anchor(project, gates.anchor, run.suite)
        anchor_run = runs_by_anchor[gates.anchor].get(key)
        if anchor_run is not None:
            pairs.append((anchor_run, stored))
    return pairs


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
