"""Works out which runs belong to a commit's history, by what they measured.

Where a run is stored does not matter here. A run is *tied* to:

- the commit that it was measured on, if the work tree had no uncommitted changes;
- any commit with the same tree, so that the run survives a squash or a rebase;
- for a run on a pull request's temporary merge, the later of that merge's two parents to arrive,
  once both are in the history;
- any commit that *adopted* it. An adoption is a file on the results branch which records that the
  run matches a commit's files, although it was measured on another commit.

The *mainline* is the chain of first parents. A commit *arrives* with the oldest mainline commit
that is it or descends from it, which for a commit on a merged branch is the merge.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchsite.errors import UserError
from benchsite.records.codec import from_json, to_document
from benchsite.records.run import Provenance, Run, RunKey, StoredRun
from benchsite.records.selection import newest_full_runs
from benchsite.store.branch import Changes
from benchsite.store.bundle import Bundle
from benchsite.store.git import Commit
from benchsite.store.results import Results

_ADOPTIONS_FOLDER = "_adopted"
_COMMIT_CHARS_IN_FILE_NAME = 12


@dataclass(frozen=True, slots=True)
class Adoption:
    """A record that a run matches a commit's files, although it was measured on another commit."""

    run: str
    """This is the id of the run."""
    commit: str | None
    tree: str | None
    head: str | None = None
    """If `commit` is a pull request's temporary merge, this is the pull request's own commit."""
    base: str | None = None
    """If `commit` is such a merge, this is the commit that `head` was merged into."""


@dataclass(frozen=True)
class Arrival:
    """A mainline commit, with the runs that arrived with it."""

    commit: Commit
    new_runs: list[Bundle]
    restored: list[Bundle]
    """These runs had arrived before and been replaced. The commit undoes what replaced them."""
    commit_means_other_runs: bool
    """This is True if naming the commit selects other runs than those that had arrived by then.

    That happens when commits have the same tree, so that a run is tied to several of them. It also
    happens after an experiment with flags, because a diff prefers a run that matches the files.
    """


def adoption_files(results: Results, runs: Iterable[StoredRun], checkout: Provenance) -> Changes:
    """Write an adoption of each run by the checked-out commit into git's object store.

    The result maps each file's path to its object id, ready to be committed to the results branch.
    """
    assert results.repo
    short_commit = str(checkout.commit)[:_COMMIT_CHARS_IN_FILE_NAME]
    object_ids = {}
    for stored in runs:
        run_id = stored.run.id
        adoption = Adoption(run_id, checkout.commit, checkout.tree, checkout.head, checkout.base)
        path = f"{results.git_folder}/{_ADOPTIONS_FOLDER}/{run_id}-{short_commit}.json"
        object_ids[path] = results.repo.write_blob(to_document(adoption))
    return object_ids


def _read_adoptions(results: Results) -> Iterator[Adoption]:
    """Yield the adoptions on the results branch. Raise UserError if one of them is invalid."""
    branch = results.branch
    if branch is None:
        return
    folder = f"{results.git_folder}/{_ADOPTIONS_FOLDER}"
    for tip in branch.tips():
        for path, object_id in branch.repo.blob_ids(tip, folder).items():
            content = branch.repo.read_object(object_id) or b""
            try:
                yield from_json(Adoption, content)
            except ValueError as error:
                raise UserError(
                    f"{branch.name}:{path}: {error}. Delete that file from the branch."
                ) from None


class Lineage:
    """The history of one commit, the *tip*, and the runs that are tied to it.

    Inside this class a commit is known by its *position* in the history. The tip is at 0, and a
    higher position is further back.
    """

    def __init__(self, results: Results, commit: str) -> None:
        assert results.repo
        self._commits = results.repo.commits(commit, "--date-order")
        # This has the ids of both commits and trees. Several commits can have the same tree.
        self._positions_by_id: dict[str, list[int]] = {}
        for position, ancestor in enumerate(self._commits):
            self._positions_by_id.setdefault(ancestor.id, []).append(position)
            self._positions_by_id.setdefault(ancestor.tree, []).append(position)
        self._adoptions_by_run_id: dict[str, list[Adoption]] = {}
        for adoption in _read_adoptions(results):
            self._adoptions_by_run_id.setdefault(adoption.run, []).append(adoption)

    def includes(self, run: Run) -> bool:
        """Return whether the run is tied to any commit in this history."""
        return bool(self._tied_positions(run))

    def is_tied_to_tip(self, run: Run) -> bool:
        """Return whether the run is tied to the tip itself, and not only to an ancestor."""
        return 0 in self._tied_positions(run)

    def select_runs(self, bundles: Iterable[Bundle]) -> list[Bundle]:
        """Return the runs that are tied to this history, ordered by their commits, oldest first.

        A commit that a merge brought in counts as newer than the mainline before that merge.
        """

        def oldest_first(bundle: Bundle) -> tuple[int, int, str]:
            newest_position = min(self._tied_positions(bundle.run), key=self._age)
            arrival, position = self._age(newest_position)
            return -arrival, -position, bundle.run.id

        tied_bundles = [bundle for bundle in bundles if self.includes(bundle.run)]
        return sorted(tied_bundles, key=oldest_first)

    def arrivals(self, bundles: Sequence[Bundle]) -> list[Arrival]:
        """Return each mainline commit, oldest first, that brought in some of the runs."""
        bundles = sorted(bundles, key=lambda bundle: bundle.run.id)
        new_by_position = self._first_arrivals(bundles)
        tied_by_position = self._tied_runs_by_arrival(bundles)

        arrivals = []
        already_arrived: set[Bundle] = set()
        tied_so_far: set[Bundle] = set()
        # The first has each key's newest run in History. The second has the one that a command
        # would select if it were given the commit's id.
        current_by_key: dict[RunKey, Bundle] = {}
        selected_by_key: dict[RunKey, Bundle] = {}
        # An older commit has a larger position.
        for position in sorted(tied_by_position, reverse=True):
            new_runs = new_by_position.get(position, [])
            current_by_key |= newest_full_runs(new_runs)
            newest_tied = newest_full_runs(tied_by_position[position])
            selected_by_key |= newest_tied
            restored = []
            for key, bundle in newest_tied.items():
                if bundle not in already_arrived:
                    continue
                if not bundle.run.measured_the_same_as(current_by_key[key].run):
                    restored.append(bundle)
            current_by_key |= newest_full_runs(restored)
            already_arrived.update(new_runs)
            tied_so_far.update(tied_by_position[position])
            if not new_runs and not restored:
                continue

            has_later_runs = len(tied_so_far) > len(already_arrived)
            current_runs = [bundle.run for bundle in current_by_key.values()]
            has_experiment = any(run.settings.has_flags for run in current_runs)
            newest_runs_differ = selected_by_key != current_by_key
            means_other_runs = has_later_runs or has_experiment or newest_runs_differ
            arrivals.append(Arrival(self._commits[position], new_runs, restored, means_other_runs))
        return arrivals

    def _tied_runs_by_arrival(self, bundles: Sequence[Bundle]) -> dict[int, list[Bundle]]:
        """Return the runs of the commits that each mainline commit brought in, by its position.

        The runs of older commits come first. A run is listed for each commit that it is tied to.
        """
        bundles_by_commit: dict[int, list[Bundle]] = {}
        for bundle in bundles:
            for position in self._tied_positions(bundle.run):
                bundles_by_commit.setdefault(position, []).append(bundle)

        bundles_by_arrival: dict[int, list[Bundle]] = {}
        for position in sorted(bundles_by_commit, reverse=True):
            arrival = self._arrivals[position]
            bundles_by_arrival.setdefault(arrival, []).extend(bundles_by_commit[position])
        return bundles_by_arrival

    def _first_arrivals(self, bundles: Sequence[Bundle]) -> dict[int, list[Bundle]]:
        """Return the runs by the position of the mainline commit that first brought them in.

        The bundles must be in the order in which they were made.
        """
        bundles_by_position: dict[int, list[Bundle]] = {}
        latest_by_key: dict[RunKey, int] = {}
        for bundle in bundles:
            run = bundle.run
            positions: list[int] = []
            if not run.provenance.dirty:
                positions = self._positions_of(run.provenance.commit)
            if not positions:
                positions = self._tied_positions(run)
            if not positions:
                continue
            # A revert has the same tree as an earlier commit. A run of it is listed under the
            # revert, because the runs that were made before it have arrived in between.
            arrivals = [self._arrivals[position] for position in positions]
            latest = latest_by_key.get(run.key, len(self._commits))
            arrivals_since_latest = [position for position in arrivals if position <= latest]
            # The largest position is that of the oldest commit.
            arrival = max(arrivals_since_latest or arrivals)
            latest_by_key[run.key] = min(latest, arrival)
            bundles_by_position.setdefault(arrival, []).append(bundle)
        return bundles_by_position

    def _positions_of(self, object_id: str | None) -> list[int]:
        """Return the positions of the commits that have this id, or whose tree has it."""
        if object_id is None:
            return []
        return self._positions_by_id.get(object_id, [])

    def _tied_positions(self, run: Run) -> list[int]:
        """Return the positions of the commits that the run is tied to."""
        checkouts: list[Provenance | Adoption] = []
        # A run that was made with uncommitted changes did not measure its commit.
        if run.provenance.dirty is False:
            checkouts.append(run.provenance)
        checkouts.extend(self._adoptions_by_run_id.get(run.id, ()))

        positions = []
        for checkout in checkouts:
            positions.extend(self._positions_of(checkout.commit))
            positions.extend(self._positions_of(checkout.tree))
            head_positions = self._positions_of(checkout.head)
            base_positions = self._positions_of(checkout.base)
            if head_positions and base_positions:
                # A CI job's temporary merge is in no history, but both of its parents are here.
                positions.append(min(head_positions + base_positions, key=self._age))
        return positions

    def _age(self, position: int) -> tuple[int, int]:
        """Return a key that is smaller for a newer commit: its arrival, and then its position."""
        return self._arrivals[position], position

    @cached_property
    def _arrivals(self) -> dict[int, int]:
        """Map each commit's position to that of the mainline commit with which it arrived."""
        position_by_id = {commit.id: position for position, commit in enumerate(self._commits)}

        mainline = [0]
        parents = self._commits[0].parents
        # In a shallow clone, a commit's parents may be missing.
        while parents and parents[0] in position_by_id:
            first_parent = position_by_id[parents[0]]
            mainline.append(first_parent)
            parents = self._commits[first_parent].parents

        # From oldest to newest, each mainline commit claims the ancestors that none has claimed.
        arrivals: dict[int, int] = {}
        for mainline_position in reversed(mainline):
            to_visit = [mainline_position]
            while to_visit:
                position = to_visit.pop()
                if position in arrivals:
                    continue
                arrivals[position] = mainline_position
                for parent in self._commits[position].parents:
                    if parent in position_by_id:
                        to_visit.append(position_by_id[parent])
        return arrivals
