"""Picks out the checked-out branch's runs, when results are stored on a branch of their own.

That *results branch* holds the runs of every code branch. This module asks git for the facts, and
`records.selection` has the rules. A *bundle* is one stored run.
"""

from collections.abc import Callable, Sequence

from benchsite.errors import UserError
from benchsite.records.selection import results_branch
from benchsite.store.bundle import Bundle
from benchsite.store.lineage import Lineage
from benchsite.store.provenance import is_dirty
from benchsite.store.pull import default_base
from benchsite.store.results import Results


def require_fetched(results: Results) -> None:
    """Raise UserError if this clone is set up not to fetch the results branch.

    The branch would otherwise look empty, and a diff would pass for lack of anything to compare.
    """
    branch = results.branch
    if branch and branch.may_be_unfetched():
        raise UserError(
            "This clone does not fetch the results branch. "
            f"Run `git remote set-branches --add {branch.remote} '{branch.name}*' && git fetch`, "
            "or check out with fetch-depth: 0."
        )


def runs_on_branch(results: Results, bundles: Sequence[Bundle]) -> list[Bundle]:
    """Return the bundles that belong to the checked-out branch, oldest first.

    Without a results branch, they all do.
    """
    repo = results.repo
    if repo is None or not results.branch:
        return list(bundles)
    head_commit = repo.resolve("HEAD")
    if head_commit is None:
        return list(bundles)
    require_fetched(results)

    lineage = Lineage(results, head_commit)
    has_changes = is_dirty(results, repo)
    local_runs = []
    for bundle in bundles:
        if lineage.includes(bundle.run):
            continue
        if _is_in_work_tree(bundle) or results_branch.may_belong_to_checkout(
            bundle.run, head_commit, is_dirty=has_changes, is_shallow=repo.shallow
        ):
            local_runs.append(bundle)
    return results_branch.merge_local_runs(lineage.select_runs(bundles), local_runs)


def make_made_here_test(results: Results) -> Callable[[Bundle], bool]:
    """Return a function that says whether a run was made on this checkout."""
    head_commit = results.repo.resolve("HEAD") if results.repo else None

    def was_made_here(bundle: Bundle) -> bool:
        if head_commit is None or _is_in_work_tree(bundle):
            return True
        return results_branch.was_measured_on_checkout(bundle.run, head_commit)

    return was_made_here


def make_settled_test(results: Results) -> Callable[[Bundle], bool]:
    """Return a function that says whether a run is *settled*, so that no borrowed run hides it.

    A run is settled if it was made on this checkout, or if it belongs to the main branch's history,
    which the site already shows.
    """
    was_made_here = make_made_here_test(results)
    repo = results.repo
    head_commit = repo.resolve("HEAD") if repo else None
    if head_commit is None:
        return was_made_here
    try:
        fork_point, _notes = default_base(repo)
    except UserError:
        # No main branch can be found, so this branch's history stands in for it.
        fork_point = head_commit
    main_history = Lineage(results, fork_point)

    def is_settled(bundle: Bundle) -> bool:
        return was_made_here(bundle) or main_history.includes(bundle.run)

    return is_settled


def _is_in_work_tree(bundle: Bundle) -> bool:
    """Return whether the bundle is a folder on disk, rather than objects in git."""
    return bundle.blobs is None
