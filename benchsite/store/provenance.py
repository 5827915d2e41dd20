"""What was checked out when a run began."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from benchsite import __version__
from benchsite.records.run import Origin, Provenance
from benchsite.store.results import Results

SITE_FOLDER = "site"


def observe(results: Results, inputs: Iterable[Path], origin: Origin) -> Provenance:
    """Dirty means that a tracked file has changed, or that one of the run's `inputs` is untracked.

    Results and the site do not count: they are what runs produce, not what they measure.
    """
    now = datetime.now(UTC)
    repo = results.repo
    head = repo.resolve("HEAD") if repo else None
    if repo is None or head is None:
        return Provenance(origin=origin, started=now, finished=now, benchsite=__version__)
    commit = repo.commits(head, "-1")[0]
    products = tuple(f"{folder}/" for folder in (results.git_folder, repo.inside(results.root / SITE_FOLDER)))
    used = {path for path in map(repo.inside, inputs) if path}
    changed = repo.changed(untracked=used)
    return Provenance(
        origin=origin,
        started=now,
        finished=now,
        benchsite=__version__,
        commit=commit.id,
        tree=commit.tree,
        subject=commit.subject,
        dirty=any(path in used or not path.startswith(products) for path in changed),
    )
