"""What was checked out when a run began."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from benchsite import __version__
from benchsite.records.run import Origin, Provenance
from benchsite.store.git import Repo
from benchsite.store.pull import current_pull, merged_into
from benchsite.store.results import Results

SITE_FOLDER = "site"


def observe(results: Results, inputs: Iterable[Path], origin: Origin) -> Provenance:
    now = datetime.now(UTC)
    repo = results.repo
    head = repo.resolve("HEAD") if repo else None
    if repo is None or head is None:
        return Provenance(origin=origin, started=now, finished=now, benchsite=__version__)
    commit = repo.commits(head, "-1")[0]
    pull = current_pull()
    base = merged_into(repo, head, pull)
    real = repo.resolve(pull.head) if base and pull.head else None
    return Provenance(
        origin=origin,
        started=now,
        finished=now,
        benchsite=__version__,
        commit=commit.id,
        tree=commit.tree,
        subject=repo.commits(real, "-1")[0].subject if real else commit.subject,
        pull_request=pull.number if pull.head else None,
        head=pull.head if base else None,
        base=base,
        dirty=is_dirty(results, repo, inputs),
    )


def is_dirty(results: Results, repo: Repo, inputs: Iterable[Path] = ()) -> bool:
    """A tracked file has changed, or one of a run's `inputs` is untracked.

    Results and the site do not count: they are what runs produce, not what they measure.
    """
    products = tuple(
        f"{folder}/" for folder in (results.git_folder, repo.inside(results.root / SITE_FOLDER))
    )
    used = {path for path in map(repo.inside, inputs) if path}
    return any(
        path in used or not path.startswith(products) for path in repo.changed(untracked=used)
    )


def same_sources(results: Results, one: Provenance, other: Provenance) -> bool:
    """Whether two runs were made on the same files, results apart."""
    if one.tree == other.tree or not (results.repo and one.tree and other.tree):
        return one.tree == other.tree
    elsewhere = f":(exclude,literal){results.git_folder}"
    return (
        results.repo.ask("diff-tree", "--quiet", "-r", one.tree, other.tree, "--", elsewhere)
        is not None
    )
