"""The rules for which runs on a results branch count as the work tree's.

A *results branch* is a git branch that holds only results. It has the runs of every code branch, so
the work tree has to pick out those that belong to it. Every function here is pure, and lists of
runs are ordered oldest first.

Terms:

- A run's *key* is its suite and its model. A *full* run asked every item, and enough were scored.
- A run *matches* the project's files if a new run would have the same fingerprints and addresses.
- The work tree *borrows* a run that matches, to use in place of a newest run that does not.
- A run that was *made here*, on this very checkout, is never replaced by an older run of its own
  code branch. It may differ from the files on purpose, as with `--param`.
- A *settled* run was made here, or is part of the main branch's history.
"""

from collections.abc import Callable, Sequence

from benchsite.records.run import Addresses, Fingerprints, Run, RunKey
from benchsite.records.selection import StoredRunT, newest_full_runs


def may_belong_to_checkout(run: Run, head_commit: str, *, is_dirty: bool, is_shallow: bool) -> bool:
    """Return whether the work tree counts a run that git history does not tie to its commit."""
    provenance = run.provenance
    if provenance.commit is None:
        return True
    # A commit that a shallow clone lacks may be an ancestor. A pull request's probably is not.
    if is_shallow and provenance.pull_request is None:
        return True
    return is_dirty and provenance.commit == head_commit


def merge_local_runs(
    ancestor_runs: Sequence[StoredRunT], local_runs: Sequence[StoredRunT]
) -> list[StoredRunT]:
    """Return the runs of the commit's history and the work tree's other runs, in one order.

    `ancestor_runs` keep their order, which follows commits rather than time. A local run comes
    after them only if it is newer than all of them.
    """
    newest_id = max((stored.run.id for stored in ancestor_runs), default="")
    older = [stored for stored in local_runs if stored.run.id < newest_id]
    newer = [stored for stored in local_runs if stored.run.id > newest_id]
    return [*older, *ancestor_runs, *newer]


def was_measured_on_checkout(run: Run, head_commit: str) -> bool:
    """Return whether the run was made on this commit, either clean or with `--param` values."""
    if run.provenance.commit != head_commit:
        return False
    return not run.provenance.dirty or bool(run.settings.overrides)


def borrowable_runs(
    all_runs: Sequence[StoredRunT],
    branch_runs: Sequence[StoredRunT],
    was_made_here: Callable[[StoredRunT], bool],
) -> list[StoredRunT]:
    """Return the full runs that the work tree may use in place of its newest, if they match it.

    `branch_runs` are the runs of the checked-out branch. There is one result for each thing that
    was measured, and a run of this branch is preferred. If a key's newest full run was made here,
    the branch's older runs of that key cannot replace it, though other branches' runs can.
    """
    newest_runs = newest_full_runs(branch_runs)
    keys_run_here = {key for key, stored in newest_runs.items() if was_made_here(stored)}
    on_branch = set(branch_runs)

    candidates: dict[tuple[RunKey, Fingerprints, Addresses], StoredRunT] = {}
    # The sort puts this branch's runs last, so that they overwrite those of other branches.
    for stored in sorted(all_runs, key=lambda stored: stored in on_branch):
        run = stored.run
        is_superseded = stored in on_branch and run.key in keys_run_here
        if run.is_full_run and not is_superseded:
            candidates[run.key, run.fingerprints, run.settings.addresses] = stored

    borrowable = []
    for stored in candidates.values():
        newest = newest_runs.get(stored.run.key)
        # A run of what the newest run measured cannot match the files any better than that does.
        if newest is None or not stored.run.measured_the_same_as(newest.run):
            borrowable.append(stored)
    return borrowable


def with_borrowed_runs(
    branch_runs: Sequence[StoredRunT],
    borrowed_runs: Sequence[StoredRunT],
    is_settled: Callable[[StoredRunT], bool],
) -> list[StoredRunT]:
    """Return the branch's runs, followed by the borrowed runs as the newest of their keys.

    A borrowed run also hides the branch's runs of its key, except those that are settled.
    """
    borrowed_keys = {stored.run.key for stored in borrowed_runs}
    remaining = []
    for stored in branch_runs:
        if stored in borrowed_runs:
            continue
        if stored.run.key not in borrowed_keys or is_settled(stored):
            remaining.append(stored)
    return [*remaining, *borrowed_runs]
