"""What a side of a diff means."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.records.names import RUN_ID
from benchsite.records.run import StoredRun
from benchsite.records.run_set import RunSet
from benchsite.store.bundle import RUN, Bundle
from benchsite.store.git import SHALLOW
from benchsite.store.lineage import Lineage
from benchsite.store.provenance import is_dirty
from benchsite.store.pull import baseline
from benchsite.store.results import Results

_SHORTEST_PREFIX = 4


def require_fetched(results: Results) -> None:
    """A results branch that this clone never asked for would pass for an empty one."""
    if (branch := results.branch) and branch.may_be_unfetched():
        raise UserError(
            f"This clone does not fetch the results branch. Run `git remote set-branches --add {branch.remote} "
            f"'{branch.name}*' && git fetch`, or check out with fetch-depth: 0."
        )


def is_settled(results: Results) -> Callable[[Bundle], bool]:
    """Whether a run has to stand as the newest, even if an older one matches the files better.

    It does if it was made here and now, or belongs to the main branch's past, which history shows.
    """
    repo = results.repo
    if repo is None or (head := repo.resolve("HEAD")) is None:
        return lambda _: True
    trunk = head
    with suppress(UserError):
        trunk = baseline(repo)[0]
    past = Lineage(results, trunk)

    def is_settled(bundle: Bundle) -> bool:
        run = bundle.run
        here = run.provenance.commit == head and (
            not run.provenance.dirty or bool(run.settings.overrides)
        )
        return bundle.blobs is None or here or past.holds(run)

    return is_settled


def runs_on_branch(results: Results, bundles: Sequence[Bundle]) -> list[Bundle]:
    """Of the stored runs, those of the work tree. A results branch also holds those of other branches."""
    repo = results.repo
    head = repo.resolve("HEAD") if repo and results.branch else None
    if repo is None or head is None:
        return list(bundles)
    require_fetched(results)
    lineage, dirty = Lineage(results, head), is_dirty(results, repo)

    def is_local(bundle: Bundle) -> bool:
        provenance = bundle.run.provenance
        if bundle.blobs is None:
            return True
        # Commits that a shallow clone lacks may be its own, but a pull request's are not assumed to be.
        unknown = provenance.commit is None or (repo.shallow and provenance.pull_request is None)
        return unknown or (dirty and provenance.commit == head)

    held = lineage.runs(bundles)
    others = [bundle for bundle in bundles if not lineage.holds(bundle.run) and is_local(bundle)]
    latest = max((bundle.run.id for bundle in held), default="")
    return [
        *(b for b in others if b.run.id < latest),
        *held,
        *(b for b in others if b.run.id > latest),
    ]


def resolve_side(results: Results, written: str) -> RunSet:
    """A bundle's path, `at:REV`, a revision, or a run id: tried in that order."""
    if written.startswith("at:"):
        return _measured_at(results, written)
    if (
        _bundle_folder(results, written) is None
        and results.repo
        and (commit := results.repo.resolve(written))
    ):
        if results.branch:
            return _measured_at(results, written)
        return RunSet(label=written, runs=results.at(commit).bundles_or_raise(), commit=commit)
    if bundle := _find_run(results, written):
        return RunSet(label=f"run {bundle.run.id}", runs=[bundle], is_single_run=True)
    raise _unknown(results, written, "a git revision, a run id or a bundle's path")


def resolve_run(results: Results, written: str) -> Bundle:
    if written == "latest" and (bundles := results.stored().bundles):
        return bundles[-1]
    if bundle := _find_run(results, written):
        return bundle
    raise UserError(
        f'"{written}" is not a run id or a bundle\'s path. `benchsite list --runs` shows the runs.'
    )


def _bundle_folder(results: Results, written: str) -> Path | None:
    for path in (Path(written).absolute(), results.root / written):
        folder = path.parent if path.name == RUN else path
        if len(written) < 255 and (folder / RUN).is_file():
            return folder
    return None


def _find_run(results: Results, written: str) -> Bundle | None:
    if folder := _bundle_folder(results, written):
        return results.open(folder)
    if len(written) < _SHORTEST_PREFIX:
        return None

    wanted = (
        in_path[0] if (in_path := RUN_ID.search(written)) else written
    )  # a path may be on a branch

    def matching(bundles: list[Bundle]) -> list[Bundle]:
        return [
            b for b in bundles if b.run.id.startswith(wanted) or b.run.id.endswith(f"-{wanted}")
        ]

    listing = results.stored()
    found = matching(listing.bundles)
    if not found and (damaged := [problem for problem in listing.problems if written in problem]):
        raise UserError(*damaged)
    found = found or matching(_everywhere(results))
    if len(found) > 1:
        ids = ", ".join(bundle.run.id for bundle in found[-4:])
        raise UserError(f'"{written}" fits {len(found)} runs, such as {ids}. Type more of the id.')
    return found[0] if found else None


def _everywhere(results: Results, *commits: str) -> list[Bundle]:
    """The runs in `commits`, on any branch or tag, and in the work tree."""
    by_id: dict[str, Bundle] = {}
    if (repo := results.repo) and results.git_folder:
        tips = sorted({*commits, *repo.references().values()})
        trees = [repo.blob(f"{tip}:{results.git_folder}") for tip in tips]
        # Most branches hold the same results, and one reading serves them all.
        for tip in {tree: tip for tip, tree in zip(tips, trees, strict=True) if tree}.values():
            by_id |= {bundle.run.id: bundle for bundle in results.at(tip).bundles}
    by_id |= {bundle.run.id: bundle for bundle in results.stored().bundles}
    return list(by_id.values())


def _measured_at(results: Results, written: str) -> RunSet:
    repo = results.repo
    commit = repo.resolve(written.removeprefix("at:")) if repo else None
    if repo is None or commit is None:
        raise _unknown(results, written.removeprefix("at:"), "a git revision")
    if results.branch and repo.shallow:
        raise UserError(
            f"With a results branch, runs are found through the history of {written}. {SHALLOW}"
        )
    require_fetched(results)
    results.stored().bundles_or_raise()
    runs = Lineage(results, commit).runs(_everywhere(results, commit))
    return RunSet(label=written, runs=runs, commit=commit, by_measured_commit=True)


def measured_earlier(results: Results, side: RunSet, runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Those of `runs` that a side has from an older ancestor, for want of any on its own commit."""
    if not side.by_measured_commit or side.commit is None:
        return []
    lineage = Lineage(results, side.commit)
    return [stored for stored in runs if not lineage.is_at_tip(stored.run)]


def stored_later(everything: Sequence[StoredRun], side: RunSet) -> int:
    """How many runs were measured on a side's commit but are not in its tree."""
    if side.commit is None or side.by_measured_commit:
        return 0
    held = {stored.run.id for stored in side.runs}
    runs = (stored.run for stored in everything if stored.run.id not in held)
    return sum(run.provenance.commit == side.commit and not run.provenance.dirty for run in runs)


def likely_bases(results: Results) -> list[str]:
    """Revisions that someone reviewing the work tree would compare it with, likeliest first."""
    repo = results.repo
    head = repo.resolve("HEAD") if repo else None
    if repo is None or head is None or results.git_folder is None:
        return []
    bases = [head]
    with suppress(UserError):
        bases.insert(0, baseline(repo)[0])
    additions = repo.additions(head, results.git_folder)
    added_runs = [
        commit.id for commit, paths in additions if any(path.endswith(f"/{RUN}") for path in paths)
    ]
    if added_runs and (before := repo.resolve(f"{added_runs[-1]}^")):
        bases.append(before)
    return list(dict.fromkeys(base[:12] for base in bases))


def _unknown(results: Results, written: str, wanted: str) -> UserError:
    repo = results.repo
    if repo is None:
        advice = "This folder is not in a git repository: name a run from `benchsite list --runs`."
    elif repo.shallow:
        advice = SHALLOW
    elif repo.resolve("HEAD") is None:
        advice = "The repository has no commit yet: name a run from `benchsite list --runs`."
    elif written.startswith("HEAD"):
        count = len(repo.commits("HEAD", "--first-parent"))
        advice = f"History has {count} commit{'s' * (count > 1)}: see `git log`."
    elif not (advice := suggest(written, ["HEAD", *repo.references()])).endswith("?"):
        advice = "See `git log --oneline` and `benchsite list --runs`."
    return UserError(f'"{written}" is not {wanted}. {advice}')
