"""The runs that the work tree goes by."""

from collections.abc import Sequence
from contextlib import suppress

from benchsite.errors import UserError
from benchsite.project.project import Project
from benchsite.project.status import check_freshness, counted
from benchsite.records.run_set import RunSet
from benchsite.store.bundle import Bundle
from benchsite.store.lineage import Lineage
from benchsite.store.sides import is_settled, runs_on_branch


def work_tree(project: Project) -> RunSet:
    return _side(present_runs(project, project.results.stored().bundles_or_raise()))


def present_runs(project: Project, stored: Sequence[Bundle]) -> list[Bundle]:
    """Where its newest run does not match the files, the work tree borrows a run that does.

    That is how a pull request's run follows it through a squash onto a base that had moved, and why
    undoing a change costs nothing.
    """
    own = runs_on_branch(project.results, stored)
    if not project.results.branch:
        return own
    newest, held = {b.run.key: b for b in own if b.run.is_full_run}, set(own)
    stands = is_settled(project.results)
    settled = {bundle.run.key for bundle in filter(stands, newest.values())}
    others = {
        (b.run.key, b.run.fingerprints): b
        for b in sorted(stored, key=held.__contains__)
        if b.run.is_full_run and not (b in held and b.run.key in settled)
    }
    for bundle in newest.values():
        others.pop((bundle.run.key, bundle.run.fingerprints), None)
    borrowed = _matching(project, list(others.values()), own) if others else []
    replaced = {bundle.run.key for bundle in borrowed}
    return [
        *(b for b in own if b not in borrowed and (b.run.key not in replaced or stands(b))),
        *borrowed,
    ]


def unadopted_runs(project: Project) -> list[Bundle]:
    """Those that the work tree goes by and that match its files, though nothing ties them to its commit."""
    results, repo = project.results, project.results.repo
    if not results.branch or repo is None or (head := repo.resolve("HEAD")) is None:
        return []
    lineage, present = (
        Lineage(results, head),
        present_runs(project, results.stored().bundles_or_raise()),
    )
    newest = {bundle.run.key: bundle for bundle in present if bundle.run.is_full_run}
    loose = [bundle for bundle in newest.values() if not lineage.holds(bundle.run)]
    return _matching(project, loose, present) if loose else []


def _side(runs: Sequence[Bundle]) -> RunSet:
    return RunSet(label="the work tree", runs=runs, work_tree=True)


def _matching(
    project: Project, candidates: Sequence[Bundle], own: Sequence[Bundle]
) -> list[Bundle]:
    with suppress(UserError):  # files that cannot be read match nothing
        known = _side(own if project.config.models else [*candidates, *own])
        wanted = {
            (e.expected.key, e.expected.fingerprints)
            for e in counted(project, check_freshness(project, known))
        }
        return [
            bundle for bundle in candidates if (bundle.run.key, bundle.run.fingerprints) in wanted
        ]
    return []
