"""Records a run's *provenance*: when it began, and what was checked out in git at the time."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchsite import __version__
from benchsite.records.run import Origin, Provenance
from benchsite.store.git import Repo
from benchsite.store.pull import base_of_pull_merge, current_pull
from benchsite.store.results import Results

SITE_FOLDER = "site"
"""`benchsite build` writes to this folder of the project by default."""


def current_provenance(results: Results, inputs: Iterable[Path], origin: Origin) -> Provenance:
    """Return the provenance for a run that starts now and reads the files in `inputs`.

    Its `finished` time is also now. The caller replaces that when the run ends.
    """
    now = datetime.now(UTC)
    provenance = Provenance(origin=origin, started=now, finished=now, benchsite=__version__)
    repo = results.repo
    checked_out = repo.resolve("HEAD") if repo else None
    if repo is None or checked_out is None:
        return provenance

    commit = repo.commits(checked_out, "-1")[0]
    pull = current_pull()
    provenance = replace(
        provenance,
        commit=commit.id,
        tree=commit.tree,
        subject=commit.subject,
        # An event about an issue also has a number, but only a pull request has a head.
        pull_request=pull.number if pull.head else None,
        dirty=is_dirty(results, repo, inputs),
    )
    base = base_of_pull_merge(repo, checked_out, pull)
    if base is None or pull.head is None:
        return provenance

    # CI has checked out a temporary merge, whose own subject is only "Merge ... into ...".
    subject = commit.subject
    authors_commit = repo.resolve(pull.head)
    if authors_commit:
        subject = repo.commits(authors_commit, "-1")[0].subject
    return replace(provenance, subject=subject, head=pull.head, base=base)


def is_dirty(results: Results, repo: Repo, inputs: Iterable[Path] = ()) -> bool:
    """Return True if a tracked file has changed, or if one of a run's `inputs` is untracked.

    Changes to the results and the site do not count, because runs produce those files rather than
    read them. They do count if they are among `inputs`.
    """
    site_folder = repo.relative_path(results.root / SITE_FOLDER)
    output_prefixes = (f"{results.git_folder}/", f"{site_folder}/")
    input_paths = set()
    for path in inputs:
        git_path = repo.relative_path(path)
        if git_path:
            input_paths.add(git_path)

    for changed_path in repo.changed_files(untracked=input_paths):
        if changed_path in input_paths or not changed_path.startswith(output_prefixes):
            return True
    return False


def same_sources(results: Results, one: Provenance, other: Provenance) -> bool:
    """Return True if two runs were made on commits whose files differ only in stored results."""
    if one.tree == other.tree:
        return True
    if results.repo is None or not one.tree or not other.tree:
        return False
    outside_results = f":(exclude,literal){results.git_folder}"
    # With --quiet, the command fails if there is any difference.
    output = results.repo.try_run(
        "diff-tree", "--quiet", "-r", one.tree, other.tree, "--", outside_results
    )
    return output is not None
