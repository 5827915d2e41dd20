"""History: the first-parent commits that added runs."""

from collections.abc import Sequence

from benchsite.records.side import History, Step
from benchsite.store.bundle import RUN, Bundle
from benchsite.store.results import Results

UNCOMMITTED = "uncommitted"


def read_history(results: Results, bundles: Sequence[Bundle]) -> History:
    """The steps by which `bundles` arrived. A run is placed by where it is stored, not by the commit
    that it was measured on, so a squash or a rebase loses none."""
    repo = results.repo
    if repo is None or results.git_folder is None:
        return _as_recorded(bundles, "There is no git history here")
    if repo.shallow:
        return _as_recorded(bundles, "This clone is shallow (`git fetch --unshallow` mends that)")
    head = repo.resolve("HEAD")
    unplaced = {bundle.run.id: bundle for bundle in bundles}
    steps = []
    for commit, paths in repo.additions(head, results.git_folder) if head else []:
        ids = sorted({path.split("/")[-2] for path in paths if path.endswith(f"/{RUN}")})
        if added := [unplaced.pop(run_id) for run_id in ids if run_id in unplaced]:
            steps.append(
                Step(id=commit.id[:12], commit=commit.id, subject=commit.subject, time=commit.time, added=added)
            )
    if rest := list(unplaced.values()):
        time = max(bundle.run.provenance.finished for bundle in rest)
        steps.append(Step(id=UNCOMMITTED, commit=None, subject="Not committed yet", time=time, added=rest))
    return History(steps)


def _as_recorded(bundles: Sequence[Bundle], why: str) -> History:
    """A step is a spell of runs on one commit, until a suite and model comes round again."""
    groups: list[list[Bundle]] = []
    for bundle in bundles:
        last = groups[-1] if groups else []
        same_commit = last and last[0].run.provenance.commit == bundle.run.provenance.commit
        if same_commit and all(other.run.key != bundle.run.key for other in last):
            last.append(bundle)
        else:
            groups.append([bundle])
    steps = [
        Step(
            id=group[0].run.id,
            commit=group[0].run.provenance.commit,
            subject=group[0].run.provenance.subject or "Runs made outside git",
            time=group[-1].run.provenance.finished,
            added=group,
        )
        for group in groups
    ]
    return History(steps, f"{why}, so history follows the times and commits that the runs record.")
