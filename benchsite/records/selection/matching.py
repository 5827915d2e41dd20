"""The rules for choosing, on a side of a diff, the runs that match that side's own files.

The newest run is not always the one. A change can be undone, or be merged without its run being
tied to the new commit. Every function here is pure, and lists of runs are ordered oldest first.

A run's *key* is its suite and its model. A *full* run asked every item, and enough were scored.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace

from benchsite.records.run import Addresses, Fingerprints, Run, RunKey, StoredRun
from benchsite.records.run_set import RunSet
from benchsite.records.selection import newest_full_runs

MatchesFiles = Callable[[Run], bool]
"""This says whether a run measured what one side's files would."""


@dataclass(frozen=True, slots=True)
class Requirement:
    """This is what a commit's files ask a run of some suite and model to have measured."""

    fingerprints: Fingerprints
    addresses: Addresses

    def is_met_by(self, run: Run) -> bool:
        """Return whether a run of that suite and model measured just this."""
        return run.matches(self.fingerprints, self.addresses)


Requirements = dict[RunKey, list[Requirement]]
"""A key has none if the files do not test it, and several only if several names have become one."""


def with_matching_runs(
    side: RunSet, other_runs: Iterable[StoredRun], matches_files: MatchesFiles
) -> RunSet:
    """Return the side, rearranged so that the runs which match its files are those that count.

    If a key's newest full run does not match, the newest one that does is put last in the list,
    where it counts as the newest. It may be one of the side's own runs, or one of `other_runs`.
    """
    candidates = sorted([*other_runs, *side.runs], key=lambda stored: stored.run.id)
    matching = newest_full_runs(stored for stored in candidates if matches_files(stored.run))
    for key, stored in newest_full_runs(side.runs).items():
        if matches_files(stored.run):
            del matching[key]

    moved_ids = {stored.run.id for stored in matching.values()}
    unmoved = [stored for stored in side.runs if stored.run.id not in moved_ids]
    return replace(side, runs=[*unmoved, *matching.values()])


def in_order_of_base(head: RunSet, base_runs: Sequence[StoredRun]) -> RunSet:
    """Return the head, with the runs that the base has too in the order that they have there.

    The base's order follows its history, in which an older run can arrive after a newer one. If the
    head kept another order, a diff would compare two runs that both sides have.
    """
    base_positions = {stored.run.id: position for position, stored in enumerate(base_runs)}
    shared_runs = [stored for stored in head.runs if stored.run.id in base_positions]
    reordered = iter(sorted(shared_runs, key=lambda stored: base_positions[stored.run.id]))
    runs = []
    for stored in head.runs:
        runs.append(next(reordered) if stored.run.id in base_positions else stored)
    return replace(head, runs=runs)


def without_undone_runs(
    head: RunSet, base_ids: Container[str], matches_files: MatchesFiles
) -> RunSet:
    """Return the head without its own runs of changes that it has since undone.

    Such a run does not match the files, and comes before a run of the base that does.
    """
    keys_with_matching_base_run = set()
    newest_first = []
    for stored in reversed(head.runs):
        run = stored.run
        is_new = run.id not in base_ids and not run.stand_in
        if is_new and run.key in keys_with_matching_base_run and not matches_files(run):
            continue
        if run.id in base_ids and run.is_full_run and matches_files(run):
            keys_with_matching_base_run.add(run.key)
        newest_first.append(stored)
    return replace(head, runs=newest_first[::-1])
