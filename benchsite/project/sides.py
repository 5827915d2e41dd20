"""Turns what the user typed for a side of a diff into a set of runs.

A *side* is the work tree, a git revision, `at:REV` (the runs measured on a commit), or one run.
A diff has two sides: the *base* is the earlier one, and the *head* is the one being judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.project.at_commit import ProjectAtCommit
from benchsite.project.current_runs import work_tree
from benchsite.project.project import Project
from benchsite.records.run import StoredRun
from benchsite.records.run_set import RunSet
from benchsite.store.pull import current_pull, default_base
from benchsite.store.sides import MEASURED_AT_PREFIX, resolve_side

_COMMIT_CHARS_IN_COMMAND = 12


@dataclass(frozen=True, kw_only=True)
class DiffSides:
    """The two sides of a diff."""

    base: RunSet
    head: RunSet
    base_files: ProjectAtCommit
    """These are the project's files as they were at the base."""
    notes: list[str]
    """These explain how the base was chosen, if the user did not name it."""

    @property
    def names_a_run(self) -> bool:
        """Return whether either side is one run. Such a diff is about that run alone."""
        return self.base.is_single_run or self.head.is_single_run

    @property
    def rescore_command(self) -> str:
        """Return the command that has today's checks judge both sides. It works in any clone."""
        names = [_portable_name(side) for side in (self.base, self.head) if not side.work_tree]
        return " ".join(["benchsite rescore --diff", *names])

    @property
    def confirm_command(self) -> str:
        """Return the command that asks again the items that fell. It works in any clone."""
        return f"benchsite confirm {_portable_name(self.base)}"


def _portable_name(side: RunSet) -> str:
    """Return a name for a run or a revision that does not depend on what is checked out."""
    if side.commit is None or side.is_single_run:
        return side.runs[0].run.id
    prefix = MEASURED_AT_PREFIX if side.by_measured_commit else ""
    return prefix + side.commit[:_COMMIT_CHARS_IN_COMMAND]


def open_diff_sides(project: Project, base_name: str | None, head_name: str | None) -> DiffSides:
    """Read the runs of both sides, after filling in a missing base or splitting "BASE..HEAD"."""
    base_notes: list[str] = []
    if base_name is None:
        base_name, base_notes = default_base(project.results.repo)
    elif head_name is None and ".." in base_name and not Path(base_name).exists():
        # The last test tells a range from a relative path to a run, such as "../results/...".
        base_name, head_name = split_range(base_name)
    base = open_side(project, base_name)
    head = open_side(project, head_name)
    base_files = ProjectAtCommit(project, base.commit)
    return DiffSides(base=base, head=head, base_files=base_files, notes=base_notes)


def all_known_runs(project: Project, sides: Sequence[RunSet]) -> list[StoredRun]:
    """Return every stored run and every run of these sides, once each, oldest first."""
    runs: list[StoredRun] = []
    # Without a results branch, the work tree already has every stored run.
    includes_work_tree = any(side.work_tree for side in sides)
    if project.results.branch or not includes_work_tree:
        runs.extend(project.results.stored().bundles)
    for side in sides:
        runs.extend(side.runs)
    runs_by_id = {stored.run.id: stored for stored in runs}
    return [runs_by_id[run_id] for run_id in sorted(runs_by_id)]


def open_side(project: Project, name: str | None) -> RunSet:
    """Return the runs of the side with this name. Without a name, the side is the work tree."""
    if name is None:
        return work_tree(project)
    results = project.results
    side = resolve_side(results, name)
    if side.runs or side.by_measured_commit or side.commit is None or results.repo is None:
        return side

    # The commit has nothing in today's results folder, but it may have used a different folder.
    old_config = ProjectAtCommit(project, side.commit).config
    old_folder = results.repo.relative_path(project.root / old_config.results.dir)
    runs = results.stored_at(side.commit, old_folder).bundles_or_raise()
    return replace(side, runs=runs)


def split_range(revision_range: str) -> tuple[str, str]:
    """Return the two ends of a range such as "main..feature". As in git, an empty end is HEAD."""
    base, _, head = revision_range.partition("..")
    if head.startswith("."):
        raise UserError(
            f'"{revision_range}": three dots are not supported. '
            'Pass "$(git merge-base A B)" as the base.'
        )
    return base or "HEAD", head or "HEAD"


def reviewed_commit(project: Project, head: str | None) -> str | None:
    """Return the id of the commit that a pull-request comment about this head should name.

    A CI job checks out a temporary merge of the pull request. If the head is what is checked out,
    this returns the author's own commit instead, because that is the one a reviewer can see.
    """
    repo = project.results.repo
    if repo is None:
        return current_pull().head or None
    checked_out = repo.resolve("HEAD")
    if head:
        named_commit = repo.resolve(head.removeprefix(MEASURED_AT_PREFIX))
        if named_commit is not None and named_commit != checked_out:
            return named_commit
    return current_pull().head or checked_out


def require_suites(side: RunSet, suites: Sequence[str]) -> None:
    """Raise UserError if the side has no run of one of these suites."""
    _require_known(suites, {stored.run.suite for stored in side.runs}, "suite")


def require_models(side: RunSet, models: Sequence[str]) -> None:
    """Raise UserError if the side has no run of one of these models."""
    _require_known(models, {stored.run.model for stored in side.runs}, "model")


def _require_known(names: Sequence[str], known_names: set[str], noun: str) -> None:
    """Raise UserError with a suggestion for each name that is not known, if there are any."""
    problems = []
    for name in names:
        if name not in known_names:
            problems.append(f'There is no run of a {noun} "{name}". {suggest(name, known_names)}')
    if problems:
        raise UserError(*problems)
