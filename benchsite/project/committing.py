"""Commits finished runs to git and pushes them, for `--commit` and `--push`.

When results are kept on a branch of their own, a run is tied to the commit that it was measured
on. The work tree may also be using a run from another commit whose files were identical, for
example after a squash merge. Adopting such a run ties it to the current commit as well.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchsite.analysis.kinds import kind_of
from benchsite.errors import UserError
from benchsite.project.current_runs import runs_to_adopt
from benchsite.project.project import Project
from benchsite.records.run import Run, StoredRun
from benchsite.records.selection import completeness
from benchsite.store.bundle import Bundle
from benchsite.store.committer import ResultCommitter
from benchsite.store.confirmations import uncommitted_confirmations
from benchsite.store.git_command import GitError
from benchsite.store.lineage import adoption_files
from benchsite.store.provenance import current_provenance

# A commit's subject counts the suites or the models if there are more than this many.
_MAX_NAMES_IN_SUBJECT = 2


@dataclass(frozen=True)
class CommitResult:
    """This says what was committed and pushed. Its fields are part of the `--json` output."""

    commit: str | None = None
    """This is the new commit's id, or None if there was nothing new to commit."""
    adopted: Sequence[str] = ()
    """These are the ids of the runs that were adopted."""
    pushed: str | None = None
    """This is where the commit was pushed to, if it was pushed."""


def commit_and_push_runs(
    project: Project,
    committer: ResultCommitter,
    runs: Sequence[StoredRun],
    *,
    with_evidence: bool = False,
) -> CommitResult:
    """Commit the runs and any adoptions in one commit, and push it if the committer pushes.

    With `with_evidence`, the commit also has the new files that `benchsite confirm` stored.
    """
    adoptions_to_write: Mapping[str, str | None] = {}
    adoptable_runs = runs_to_adopt(project)
    if adoptable_runs:
        provenance = current_provenance(project.results, [], "live")
        # With uncommitted changes, matching the files does not mean matching the commit.
        if provenance.dirty is False:
            adoptions_to_write = adoption_files(project.results, adoptable_runs, provenance)

    paths = [project.root / stored.path for stored in runs]
    evidence_paths = uncommitted_confirmations(project.results) if with_evidence else []
    message = _commit_message([stored.run for stored in runs], has_evidence=bool(evidence_paths))
    try:
        commit = committer.commit([*paths, *evidence_paths], message, adoptions_to_write)
    except GitError as error:
        command = "benchsite store --push" if committer.pushes else "benchsite store"
        raise UserError(
            f"The runs are saved, but git did not commit them: {error.output or 'a hook refused'}\n"
            f"Fix that, then run `{command}`."
        ) from None

    try:
        pushed_to = committer.push()
    except GitError as error:
        raise UserError(
            f"The runs are committed, but {error}\nFix that, then run `benchsite store --push`."
        ) from None

    adopted_ids = [bundle.run.id for bundle in adoptable_runs] if adoptions_to_write else []
    return CommitResult(commit, adopted_ids, pushed_to)


def uncommitted_runs(project: Project) -> list[Bundle]:
    """Return the stored runs that have not been committed yet."""
    committed_ids = project.results.committed_ids()
    bundles = project.results.stored().bundles_or_raise()
    return [bundle for bundle in bundles if bundle.run.id not in committed_ids]


def _commit_message(runs: Sequence[Run], *, has_evidence: bool) -> str:
    """Return a subject that names the suites and models, followed by a line for each run."""
    if not runs and has_evidence:
        return "Confirm which items broke"
    if not runs:
        return "Adopt runs that match these files"
    suites = _name_or_count([run.suite for run in runs], "suites")
    models = _name_or_count([run.model for run in runs], "models")
    body = "\n".join(_describe_run(run) for run in runs)
    # The site's timeline recognises benchsite's own commits, old and new, by this first word.
    return f"Benchmark {suites} on {models}\n\n{body}"


def _name_or_count(names: Sequence[str], plural_noun: str) -> str:
    """Return the distinct names, as in "a and b", or their number, as in "3 models"."""
    distinct_names = list(dict.fromkeys(names))
    if len(distinct_names) > _MAX_NAMES_IN_SUBJECT:
        return f"{len(distinct_names)} {plural_noun}"
    return " and ".join(distinct_names)


def _describe_run(run: Run) -> str:
    """Return a line such as "sums on small: 75.0% (partial)"."""
    if kind_of(run).has_findings:
        result = "capabilities"
    elif run.summary.score is None:
        result = "nothing measured"
    else:
        result = f"{run.summary.score:.1%}"

    line = f"{run.suite} on {run.model}: {result}"
    if run.stand_in:
        line += " (a rescored copy, for comparisons)"
    elif completeness(run) != "full":
        line += f" ({completeness(run)})"
    return line
