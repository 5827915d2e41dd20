"""Finds the stored runs that count as the work tree's.

Normally they are simply the runs in the results folder. A project can instead keep its results on
a *results branch*, which holds the runs of every code branch. The work tree then has the runs that
were measured on its own history, and it can *borrow* others that match its files.

A run *matches* the files if a new run would have the same fingerprints, which are hashes of the
items, the prompt setup and the model settings.
"""

from collections.abc import Sequence

from benchsite.errors import UserError
from benchsite.project.project import Project
from benchsite.project.status import check_freshness, required_results
from benchsite.records import selection
from benchsite.records.run_set import RunSet
from benchsite.records.selection import results_branch
from benchsite.store.branch_runs import make_made_here_test, make_settled_test, runs_on_branch
from benchsite.store.bundle import Bundle
from benchsite.store.lineage import Lineage


def work_tree(project: Project) -> RunSet:
    """Return the work tree's runs as a side of a diff. Raise UserError if any run is damaged."""
    all_runs = project.results.stored().bundles_or_raise()
    return _as_work_tree(work_tree_runs(project, all_runs))


def work_tree_runs(project: Project, all_runs: Sequence[Bundle]) -> list[Bundle]:
    """Return those of the stored runs that count as the work tree's, oldest first.

    With a results branch, if the newest run of a suite and model does not match the files, a run
    that does match is borrowed. That is how a pull request's run survives a squash onto a base
    that has moved on, and why reverting a change needs no new run.
    """
    branch_runs = runs_on_branch(project.results, all_runs)
    if not project.results.branch:
        return branch_runs
    was_made_here = make_made_here_test(project.results)
    candidates = results_branch.borrowable_runs(all_runs, branch_runs, was_made_here)
    borrowed_runs = _runs_matching_files(project, candidates, branch_runs)
    if not borrowed_runs:
        return branch_runs
    is_settled = make_settled_test(project.results)
    return results_branch.with_borrowed_runs(branch_runs, borrowed_runs, is_settled)


def runs_to_adopt(project: Project) -> list[Bundle]:
    """Return the work tree's newest full runs that match its files, if its history has others.

    *Adopting* such a run records, on the results branch, that it belongs to the checked-out commit.
    After a revert, it may be a run from earlier in that history.
    """
    results = project.results
    if not results.branch or results.repo is None:
        return []
    head_commit = results.repo.resolve("HEAD")
    if head_commit is None:
        return []

    lineage = Lineage(results, head_commit)
    all_runs = results.stored().bundles_or_raise()
    current_runs = work_tree_runs(project, all_runs)
    newest_runs = selection.newest_full_runs(current_runs).values()
    newest_in_history = selection.newest_full_runs(lineage.select_runs(all_runs)).values()
    untied_runs = [bundle for bundle in newest_runs if bundle not in newest_in_history]
    return _runs_matching_files(project, untied_runs, current_runs)


def _as_work_tree(runs: Sequence[Bundle]) -> RunSet:
    return RunSet(label="the work tree", runs=runs, work_tree=True)


def _runs_matching_files(
    project: Project, candidates: Sequence[Bundle], current_runs: Sequence[Bundle]
) -> list[Bundle]:
    """Return the candidates that match the project's files.

    `current_runs` are the runs that the work tree already has. They show which suites and models
    are in use besides those in the files.
    """
    if not candidates:
        return []
    # A candidate may be the only record of a model that the settings do not describe in full.
    config = project.config
    known_runs = []
    for bundle in candidates:
        if not config.has_own_models or config.is_external(bundle.run.model):
            known_runs.append(bundle)
    known_runs += current_runs
    try:
        all_entries = check_freshness(project, _as_work_tree(known_runs))
    except UserError:
        # No run can match files that are invalid.
        return []
    entries = required_results(project, all_entries)
    entries += [entry for entry in all_entries if entry.expected.external]
    matching_runs = []
    for entry in entries:
        matching_runs += [bundle for bundle in candidates if entry.expected.is_met_by(bundle.run)]
    return sorted(matching_runs, key=lambda bundle: bundle.run.id)
