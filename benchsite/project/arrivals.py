"""Puts a project's runs in the order in which its history took them in.

That is usually the order in which they were made. But a branch can be merged after the main branch
has made a newer run of the same suite and model. Its run is then a *late arrival*. A diff of the
merge judges that run, so the leaderboard has to show it too. The exception, in a diff as here, is
a late arrival that does not match the merged files while the newer run does. It is *superseded*.
"""

from collections.abc import Sequence
from dataclasses import replace

from benchsite.project.past_files import PastFiles
from benchsite.records import selection
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import History, Step
from benchsite.store.bundle import Bundle
from benchsite.store.history import read_history
from benchsite.store.results import Results


def history_of(
    results: Results, past_files: PastFiles, bundles: Sequence[Bundle], revision: str = "HEAD"
) -> History:
    """Return the steps in which the bundles were added, each with its superseded runs."""
    history = read_history(results, bundles, revision)
    if history.by_measured_commit:
        return history
    steps = []
    current_runs: dict[RunKey, StoredRun] = {}
    for step in history.steps:
        superseded = _superseded_runs(step, current_runs, past_files)
        steps.append(replace(step, superseded=superseded))
        current_runs |= selection.newest_full_runs(
            stored for stored in step.added if stored not in superseded
        )
    return replace(history, steps=steps)


def in_order_of_arrival(
    results: Results, past_files: PastFiles, bundles: Sequence[Bundle], revision: str = "HEAD"
) -> list[Bundle]:
    """Return the runs in a revision's tree, or in the work tree, in the order of its history."""
    keys = {bundle.run.key for bundle in bundles}
    if results.branch or len(keys) == len(bundles):
        return list(bundles)  # They are in that order already, or their order does not matter.
    history = history_of(results, past_files, bundles, revision)
    return selection.in_order_of_arrival(bundles, history.steps)


def _superseded_runs(
    step: Step, current_runs: dict[RunKey, StoredRun], past_files: PastFiles
) -> list[StoredRun]:
    """Return the step's late arrivals that do not take the place of one of `current_runs`."""
    late_arrivals = []
    for stored in step.added:
        current = current_runs.get(stored.run.key)
        if current is not None and stored.run.id < current.run.id and not stored.run.stand_in:
            late_arrivals.append(stored)
    if not late_arrivals or step.commit is None:
        return late_arrivals  # An old run that was never committed has not arrived at all.

    rivals = [current_runs[stored.run.key] for stored in late_arrivals]
    matching_ids = past_files.matching_runs(step.commit, [*late_arrivals, *rivals])
    superseded = []
    for stored, rival in zip(late_arrivals, rivals, strict=True):
        if rival.run.id in matching_ids and stored.run.id not in matching_ids:
            superseded.append(stored)
    return superseded
