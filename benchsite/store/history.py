"""History: the first-parent commits that added runs or, with a results branch, that brought in what they measured."""

from collections.abc import Callable, Iterable, Sequence

from benchsite.records.run_set import History, Step
from benchsite.store.bundle import RUN, Bundle
from benchsite.store.lineage import Lineage
from benchsite.store.results import Results

UNCOMMITTED = "uncommitted"


def read_history(results: Results, bundles: Sequence[Bundle]) -> History:
    """The steps by which `bundles` arrived. None needs its own commit to exist, so a squash or a rebase loses none."""
    repo = results.repo
    if repo is None or results.git_folder is None:
        return _as_recorded(bundles, "There is no git history here")
    if repo.shallow:
        return _as_recorded(bundles, "This clone is shallow (`git fetch --unshallow` mends that)")
    head = repo.resolve("HEAD")
    unplaced = {bundle.run.id: bundle for bundle in bundles}
    steps = []
    if results.branch:
        arrivals = Lineage(results, head).arrivals(bundles) if head else []
        spells = [
            (commit, n, spell)
            for commit, added in arrivals
            for n, spell in enumerate(_spells(added))
        ]
    else:
        stored = repo.additions(head, results.git_folder) if head else []
        spells = [(commit, 0, _named(paths, unplaced)) for commit, paths in stored]
    for commit, number, spell in spells:
        if added := [unplaced.pop(bundle.run.id) for bundle in spell if bundle.run.id in unplaced]:
            again = f" (measured again, {added[0].run.provenance.finished:%Y-%m-%d})" * (number > 0)
            steps.append(
                Step(
                    id=commit.id[:12] + f"-{number + 1}" * (number > 0),
                    commit=commit.id,
                    subject=commit.subject + again,
                    time=added[-1].run.provenance.finished if number else commit.time,
                    added=added,
                )
            )
    if rest := list(unplaced.values()):
        time = max(bundle.run.provenance.finished for bundle in rest)
        steps.append(
            Step(id=UNCOMMITTED, commit=None, subject="Not committed yet", time=time, added=rest)
        )
    return History(steps, by_measured_commit=results.branch is not None)


def _named(paths: Iterable[str], bundles: dict[str, Bundle]) -> list[Bundle]:
    ids = sorted({path.split("/")[-2] for path in paths if path.endswith(f"/{RUN}")})
    return [bundles[run_id] for run_id in ids if run_id in bundles]


def _spells(
    bundles: Sequence[Bundle], by: Callable[[Bundle], object] = lambda _: None
) -> list[list[Bundle]]:
    """A spell lasts while `by` stays the same, and until a suite and model comes round again."""
    spells: list[list[Bundle]] = []
    for bundle in bundles:
        last = spells[-1] if spells else []
        if (
            last
            and by(last[0]) == by(bundle)
            and all(other.run.key != bundle.run.key for other in last)
        ):
            last.append(bundle)
        else:
            spells.append([bundle])
    return spells


def _as_recorded(bundles: Sequence[Bundle], why: str) -> History:
    steps = [
        Step(
            id=group[0].run.id,
            commit=group[0].run.provenance.commit,
            subject=group[0].run.provenance.subject or "Runs made outside git",
            time=group[-1].run.provenance.finished,
            added=group,
        )
        for group in _spells(bundles, lambda bundle: bundle.run.provenance.commit)
    ]
    return History(steps, f"{why}, so history follows the times and commits that the runs record.")
