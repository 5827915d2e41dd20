"""Collections of stored runs: one side of a diff, and the steps of a project's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from benchsite.records.names import short_commit
from benchsite.records.run import RunKey, StoredRun

NO_SUBJECT = "(no subject)"

_RESULTS_COMMIT_PREFIX = "Benchmark "
"""The commits that `benchsite run --commit` has made in users' histories start with this."""


@dataclass(frozen=True, kw_only=True)
class RunSet:
    """The runs of the work tree or of a git revision, or one run that the user named."""

    label: str
    """Reports call the set by this name, such as "main" or "the work tree"."""
    runs: Sequence[StoredRun]
    """The runs are oldest first: by id, or by the commit that measured or that stored them."""
    is_single_run: bool = False
    """True if the user named one run, rather than a revision."""
    work_tree: bool = False
    """True if these are the work tree's runs."""
    commit: str | None = None
    """This is the id of the commit, if the set stands for a revision."""
    by_measured_commit: bool = False
    """True if the runs were measured on `commit` or its ancestors, wherever they are stored.

    Otherwise they are the runs that are stored in the commit's tree.
    """

    def without_stand_ins(self) -> list[StoredRun]:
        """Return the runs that are results of their own, oldest first.

        A stand-in, which is a rescored copy for comparisons, is left out unless the user named it.
        """
        if self.is_single_run:
            return list(self.runs)
        return [stored for stored in self.runs if not stored.run.stand_in]

    def by_key(self) -> dict[RunKey, list[StoredRun]]:
        """Return the runs of each suite and model, oldest first, sorted by suite and model."""
        runs_by_key: dict[RunKey, list[StoredRun]] = {}
        for stored in self.without_stand_ins():
            runs_by_key.setdefault(stored.run.key, []).append(stored)
        return dict(sorted(runs_by_key.items()))

    def run_ids(self) -> set[str]:
        """Return the ids of the runs."""
        return {stored.run.id for stored in self.runs}


@dataclass(frozen=True, kw_only=True)
class Step:
    """One entry in a project's history: a commit, with the runs that it added."""

    id: str
    """This identifies the step in the addresses of the site's pages."""
    commit: str | None
    """This is the id of the commit, or None for runs that are not committed."""
    name: str | None = None
    """Readers see this id, which `leaderboard --at` and `diff` take, if the step has one."""
    subject: str
    time: datetime
    added: Sequence[StoredRun]
    restored: Sequence[StoredRun] = ()
    """These are among `added`, but an earlier step had them first. A revert brings runs back."""
    superseded: Sequence[StoredRun] = ()
    """These are among `added`, but a newer run was there before them and keeps its place."""
    lost_runs: int = 0
    """The commit has this many more runs, which have since been deleted or cannot be read."""
    is_tag: bool = False
    """If this is True, `name` is a git tag. Such a step adds no runs, and has no pages."""

    @property
    def new_runs(self) -> list[StoredRun]:
        """Return the runs that no earlier step had."""
        return [stored for stored in self.added if stored not in self.restored]

    @property
    def stands_for_its_files(self) -> bool:
        """Return False for a step without a name, or with one such as "0a1b2c3-2".

        Such a numbered batch of a commit's runs stands for those runs, whatever they measured.
        """
        if self.commit is None or self.name is None:
            return False
        return self.is_tag or self.commit.startswith(self.name)

    @cached_property
    def title(self) -> str:
        """Return the commit subject that best says what the step tried.

        A commit made by `benchsite run --commit` says only that runs were added, so the subject
        of the commit that they measured is preferred. It is then not the subject of `commit`.
        """
        if self.subject.startswith(_RESULTS_COMMIT_PREFIX):
            measured_subject = self._measured_subject()
            if measured_subject and not measured_subject.startswith(_RESULTS_COMMIT_PREFIX):
                return measured_subject
        return self.subject or NO_SUBJECT

    @property
    def measured_change(self) -> str | None:
        """Return the subject of the commit that the step's runs measured, if that says more."""
        return None if self.title in (self.subject, NO_SUBJECT) else self.title

    @property
    def measured_commit(self) -> str | None:
        """Return the id of the commit whose subject is `measured_change`, if there is one."""
        commits = {stored.run.provenance.commit for stored in self.added}
        return commits.pop() if self.measured_change and len(commits) == 1 else None

    @property
    def description(self) -> str:
        """Return the words to show beside `name`, which say so if they are another commit's."""
        if self.measured_commit:
            return f"Results of {short_commit(self.measured_commit)}: {self.measured_change}"
        if self.measured_change:
            return f"Results of: {self.measured_change}"
        return self.title

    def _measured_subject(self) -> str | None:
        """Return the subject of the commit that all the runs measured with no uncommitted edits."""
        subjects = set()
        for stored in self.added:
            provenance = stored.run.provenance
            subjects.add(None if provenance.dirty else provenance.subject)
        return subjects.pop() if len(subjects) == 1 else None


@dataclass(frozen=True)
class History:
    """The steps in which a project's runs were added.

    A step's runs replace those of earlier steps, even if they were made before them.
    """

    steps: Sequence[Step]
    """The steps are oldest first."""
    note: str | None = None
    """This tells the reader why git could not supply the history, if it could not."""
    by_measured_commit: bool = False
    """True if each step is the commit that its runs measured, not the one that stored them."""
