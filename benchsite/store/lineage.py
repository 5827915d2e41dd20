"""Which runs belong to a commit's past, by what they were measured on rather than where they are stored.

A run is tied to its commit, to any commit with the same tree (a squash or a rebase), to the parents of
its pull request's merge once both are there, and to each commit that adopted it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchsite.errors import UserError
from benchsite.records.codec import from_json, to_document
from benchsite.records.run import Provenance, Run, StoredRun
from benchsite.store.branch import Changes, store_blob
from benchsite.store.bundle import Bundle
from benchsite.store.git import Commit
from benchsite.store.results import Results

_FOLDER = "_adopted"


@dataclass(frozen=True, slots=True)
class Adoption:
    """The run has the fingerprints of this commit's files, though it was measured on another."""

    run: str
    commit: str | None
    tree: str | None
    head: str | None = None
    base: str | None = None


def adoptions(results: Results, runs: Iterable[StoredRun], here: Provenance) -> Changes:
    """The files that tie `runs` to what is checked out."""
    assert results.repo
    return {
        f"{results.git_folder}/{_FOLDER}/{stored.run.id}-{str(here.commit)[:12]}.json": store_blob(
            results.repo,
            to_document(Adoption(stored.run.id, here.commit, here.tree, here.head, here.base)),
        )
        for stored in runs
    }


def _adopted(results: Results) -> Iterator[Adoption]:
    branch = results.branch
    for tip in branch.tips() if branch else []:
        assert branch
        for path, blob in branch.repo.files(tip, f"{results.git_folder}/{_FOLDER}").items():
            try:
                yield from_json(Adoption, branch.repo.blob(blob) or b"")
            except ValueError as error:
                raise UserError(
                    f"{branch.name}:{path}: {error}. Delete that file from the branch."
                ) from None


class Lineage:
    def __init__(self, results: Results, commit: str) -> None:
        assert results.repo
        self._commits = results.repo.commits(commit, "--date-order")
        self._distances: dict[str, list[int]] = {}
        for distance, ancestor in enumerate(self._commits):
            for mark in (ancestor.id, ancestor.tree):
                self._distances.setdefault(mark, []).append(distance)
        self._adopted: dict[str, list[Adoption]] = {}
        for adoption in _adopted(results):
            self._adopted.setdefault(adoption.run, []).append(adoption)

    @cached_property
    def _brought_by(self) -> dict[int, int]:
        """For each commit, the first-parent commit that first had it as an ancestor. Both are by distance."""
        index = {commit.id: at for at, commit in enumerate(self._commits)}
        trunk = [0]
        while (parents := self._commits[trunk[-1]].parents) and parents[0] in index:
            trunk.append(index[parents[0]])
        brought_by: dict[int, int] = {}
        for step in reversed(trunk):
            waiting = [step]
            while waiting:
                if (at := waiting.pop()) not in brought_by:
                    brought_by[at] = step
                    waiting += [
                        index[parent] for parent in self._commits[at].parents if parent in index
                    ]
        return brought_by

    def _ties(self, run: Run) -> list[int]:
        """The distances of the commits that it is tied to. What was measured with changes is no commit's own."""
        own = [run.provenance] if run.provenance.dirty is False else []
        places: list[Provenance | Adoption] = [*own, *self._adopted.get(run.id, ())]
        ties = []
        for place in places:
            commit, tree, head, base = (
                self._distances.get(m or "", [])
                for m in (place.commit, place.tree, place.head, place.base)
            )
            ties += commit + tree
            if head and base:  # a job's merge is gone, but both its parents are here
                ties.append(min(head + base, key=lambda at: (self._brought_by[at], at)))
        return ties

    def holds(self, run: Run) -> bool:
        return bool(self._ties(run))

    def is_at_tip(self, run: Run) -> bool:
        return 0 in self._ties(run)

    def runs(self, bundles: Iterable[Bundle]) -> list[Bundle]:
        """Those that it holds, farthest first. What a merge brought in is nearer than what came before the merge."""
        held = (bundle for bundle in bundles if self.holds(bundle.run))
        return sorted(
            held,
            key=lambda b: (max((-self._brought_by[at], -at) for at in self._ties(b.run)), b.run.id),
        )

    def arrivals(self, bundles: Sequence[Bundle]) -> list[tuple[Commit, list[Bundle]]]:
        """The first-parent commits, oldest first, each with the runs that it brought in."""
        added: dict[int, list[Bundle]] = {}
        for bundle in bundles:
            # A revert has the tree of an earlier commit, so the commit itself is asked first.
            ties = (
                self._distances.get(bundle.run.provenance.commit or "")
                if not bundle.run.provenance.dirty
                else None
            )
            if ties := ties or self._ties(bundle.run):
                added.setdefault(max(self._brought_by[at] for at in ties), []).append(bundle)
        return [(self._commits[step], added[step]) for step in sorted(added, reverse=True)]
