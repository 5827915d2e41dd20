"""Reads a project's history from git: which commit added which runs.

The history is a list of *steps*, each a first-parent commit with some runs. Normally a run belongs
to the commit that stored it. If results are kept on a branch of their own, it belongs to the commit
that brought in the code that it measured. A *bundle* is one stored run.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from benchsite.records.names import short_commit
from benchsite.records.run import RunKey
from benchsite.records.run_set import History, RunSet, Step
from benchsite.records.selection import in_order_of_arrival
from benchsite.store.bundle import RUN_FILE, Bundle
from benchsite.store.git import Commit, Repo
from benchsite.store.lineage import Lineage
from benchsite.store.results import Results

UNCOMMITTED_STEP_ID = "uncommitted"

_STEP_ID_CHARS = 12
# This is a commit's id and the number of one of its batches of runs, as in "0a1b2c3-2".
_BATCH_NAME = re.compile(r"([0-9a-f]{7,64})-([1-9][0-9]{0,5})")


def read_history(results: Results, bundles: Sequence[Bundle], revision: str = "HEAD") -> History:
    """Return the steps in which the bundles were added up to a revision, oldest first.

    The commit that a run was measured on does not have to exist any longer, so no run is lost to a
    squash or a rebase. Runs that belong to no commit form a last step.
    """
    repo = results.repo
    if repo is None or results.git_folder is None:
        return _history_without_git(bundles, "There is no git history here")
    if repo.shallow:
        reason = "This clone is shallow (`git fetch --unshallow` fixes that)"
        return _history_without_git(bundles, reason)

    head_commit = repo.resolve(revision)
    if head_commit is None:
        steps = []
    elif results.branch:
        steps = _steps_by_measured_commit(Lineage(results, head_commit), bundles)
    else:
        steps = _steps_by_storing_commit(repo, head_commit, results.git_folder, bundles)

    uncommitted = _bundles_in_no_step(bundles, steps)
    if uncommitted:
        steps.append(_uncommitted_step(uncommitted))
    return History(steps, by_measured_commit=results.branch is not None)


def runs_up_to_batch(results: Results, name: str) -> RunSet | None:
    """Return the runs that a step such as "0a1b2c3-2" had, or None if the name is no such step.

    With a results branch, a commit that was measured several times has a step for each time.
    """
    match = _BATCH_NAME.fullmatch(name)
    if match is None or results.branch is None or results.repo is None:
        return None
    commit = results.repo.resolve(match[1])
    if commit is None:
        return None

    # The name comes from the history of what is checked out, unless that lacks the commit.
    head_commit = results.repo.resolve("HEAD") or commit
    tip = head_commit if results.repo.is_ancestor(commit, of=head_commit) else commit
    steps = _steps_by_measured_commit(Lineage(results, tip), results.stored().bundles_or_raise())
    positions = [position for position, step in enumerate(steps) if step.commit == commit]
    batch_number = int(match[2])
    if batch_number > len(positions):
        return None
    steps_so_far = steps[: positions[batch_number - 1] + 1]
    runs = [stored for step in steps_so_far for stored in step.new_runs]
    ordered_runs = in_order_of_arrival(runs, steps_so_far)
    return RunSet(label=name, runs=ordered_runs, commit=commit, by_measured_commit=True)


def is_past_step(results: Results, commit: str) -> bool:
    """Return whether a results branch's history has a step for a commit that is not checked out."""
    assert results.repo
    head_commit = results.repo.resolve("HEAD")
    if head_commit is None or head_commit == commit:
        return False
    arrivals = Lineage(results, head_commit).arrivals(results.stored().bundles)
    return any(arrival.commit.id == commit for arrival in arrivals)


def _steps_by_storing_commit(
    repo: Repo, head_commit: str, results_folder: str, bundles: Sequence[Bundle]
) -> list[Step]:
    """Return a step for each commit that was the first to store some of the bundles."""
    unplaced = {bundle.run.id: bundle for bundle in bundles}
    known_ids = set(unplaced)
    lost_paths: list[str] = []
    steps = []
    for commit, paths in repo.commits_adding_files(head_commit, results_folder):
        added = []
        for path in paths:
            if not path.endswith(f"/{RUN_FILE}"):
                continue
            # A bundle's files are at ".../RUN_ID/run.json" and beside it.
            run_id = path.split("/")[-2]
            if run_id in unplaced:
                added.append(unplaced.pop(run_id))
            elif run_id not in known_ids:
                lost_paths.append(path)
        if added:
            added.sort(key=lambda bundle: bundle.run.id)
            lost_paths = [path for path in lost_paths if repo.read_object(f"{commit.id}:{path}")]
            steps.append(replace(commit_step(commit, added), lost_runs=len(lost_paths)))
    return steps


def _steps_by_measured_commit(lineage: Lineage, bundles: Sequence[Bundle]) -> list[Step]:
    """Return steps for the commits that brought in the code that the bundles measured.

    A commit that was measured several times, such as by a nightly job, gets a step for each time.
    """
    steps = []
    for arrival in lineage.arrivals(bundles):
        batches = _split_at_repeats([*arrival.new_runs, *arrival.restored])
        for number, batch in enumerate(batches, start=1):
            restored = [bundle for bundle in batch if bundle in arrival.restored]
            if number == 1:
                step = commit_step(arrival.commit, batch)
            elif restored:
                step = _undoing_step(arrival.commit, batch, number)
            else:
                step = _repeat_step(arrival.commit, batch, number)
            # The commit's own id stands for every run of its files, whenever that was made.
            name = step.name
            if len(batches) > 1 or arrival.commit_means_other_runs:
                name = f"{short_commit(arrival.commit.id)}-{number}"
            steps.append(replace(step, name=name, restored=restored))
    return steps


def _undoing_step(commit: Commit, added: Sequence[Bundle], number: int) -> Step:
    """Return the step for the runs that come back, in a merge of a change and of its revert."""
    step = commit_step(commit, added)
    return replace(step, id=f"{step.id}-{number}", subject=f"{commit.subject} (undone again)")


def commit_step(commit: Commit, added: Sequence[Bundle]) -> Step:
    """Return the step for a commit's first batch of runs."""
    return Step(
        id=commit.id[:_STEP_ID_CHARS],
        commit=commit.id,
        name=short_commit(commit.id),
        subject=commit.subject,
        time=commit.time,
        added=added,
    )


def _repeat_step(commit: Commit, added: Sequence[Bundle], number: int) -> Step:
    """Return the step for a commit's second or later batch of runs, dated by those runs."""
    first_finished = added[0].run.provenance.finished
    return Step(
        id=f"{commit.id[:_STEP_ID_CHARS]}-{number}",
        commit=commit.id,
        subject=f"{commit.subject} (measured again, {first_finished:%Y-%m-%d})",
        time=added[-1].run.provenance.finished,
        added=added,
    )


def _bundles_in_no_step(bundles: Sequence[Bundle], steps: Sequence[Step]) -> list[Bundle]:
    """Return the bundles that none of the steps added."""
    unplaced = {bundle.run.id: bundle for bundle in bundles}
    for step in steps:
        for stored in step.new_runs:
            del unplaced[stored.run.id]
    return list(unplaced.values())


def _uncommitted_step(added: Sequence[Bundle]) -> Step:
    """Return the step for the runs that belong to no commit."""
    return Step(
        id=UNCOMMITTED_STEP_ID,
        commit=None,
        subject="Not committed yet",
        time=max(bundle.run.provenance.finished for bundle in added),
        added=added,
    )


def _split_at_repeats(bundles: Sequence[Bundle]) -> list[list[Bundle]]:
    """Split the bundles into batches, starting a new one whenever a suite and model repeats."""
    batches: list[list[Bundle]] = []
    keys_in_batch: set[RunKey] = set()
    for bundle in bundles:
        if not batches or bundle.run.key in keys_in_batch:
            batches.append([])
            keys_in_batch = set()
        batches[-1].append(bundle)
        keys_in_batch.add(bundle.run.key)
    return batches


def _history_without_git(bundles: Sequence[Bundle], reason: str) -> History:
    """Return a history made from what the runs recorded, with a note that gives the reason.

    Consecutive runs on the same commit form one step, until a suite and model repeats.
    """
    steps = []
    for commit, commit_bundles in groupby(bundles, lambda bundle: bundle.run.provenance.commit):
        for batch in _split_at_repeats(list(commit_bundles)):
            first_run = batch[0].run
            step = Step(
                id=first_run.id,
                commit=commit,
                subject=first_run.provenance.subject or "Runs made outside git",
                time=batch[-1].run.provenance.finished,
                added=batch,
            )
            steps.append(step)
    note = f"{reason}, so history follows the times and commits that the runs record."
    return History(steps, note)
