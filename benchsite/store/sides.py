"""What a side of a diff means."""

from pathlib import Path

from benchsite.errors import UserError, suggest
from benchsite.records.side import Side
from benchsite.store.bundle import RUN, Bundle
from benchsite.store.git import Repo
from benchsite.store.results import Results

_SHORTEST_PREFIX = 4


def work_tree(results: Results) -> Side:
    return Side(label="the work tree", runs=results.in_work_tree().whole(), work_tree=True)


def resolve_side(results: Results, written: str) -> Side:
    """A bundle's path, `at:REV`, a revision, or a run id: tried in that order."""
    if written.startswith("at:"):
        return _measured_at(results, written)
    if _bundle_folder(results, written) is None and results.repo and (commit := results.repo.resolve(written)):
        return Side(label=written, runs=results.at(commit).whole(), commit=commit)
    if bundle := _find_run(results, written):
        return Side(label=f"run {bundle.run.id}", runs=[bundle], single=True)
    raise _unknown(results, written, "a git revision, a run id or a bundle's path")


def resolve_run(results: Results, written: str) -> Bundle:
    if written == "latest" and (bundles := results.in_work_tree().bundles):
        return bundles[-1]
    if bundle := _find_run(results, written):
        return bundle
    raise UserError(f'"{written}" is not a run id or a bundle\'s path. `benchsite list --runs` shows the runs.')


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

    def matching(bundles: list[Bundle]) -> list[Bundle]:
        return [b for b in bundles if b.run.id.startswith(written) or b.run.id.endswith(f"-{written}")]

    listing = results.in_work_tree()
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
        trees = repo.blobs([f"{tip}:{results.git_folder}" for tip in tips])
        # Most branches hold the same results, and one reading serves them all.
        for tip in {tree: tip for tip, tree in zip(tips, trees, strict=True) if tree}.values():
            by_id |= {bundle.run.id: bundle for bundle in results.at(tip).bundles}
    by_id |= {bundle.run.id: bundle for bundle in results.in_work_tree().bundles}
    return list(by_id.values())


def _measured_at(results: Results, written: str) -> Side:
    repo = results.repo
    commit = repo.resolve(written.removeprefix("at:")) if repo else None
    if repo is None or commit is None:
        raise _unknown(results, written.removeprefix("at:"), "a git revision")
    results.in_work_tree().whole()
    distance: dict[str | None, int] = {}
    for steps, ancestor in enumerate(repo.commits(commit, "--date-order")):
        distance.setdefault(ancestor.tree, steps)
    measured = [
        bundle
        for bundle in _everywhere(results, commit)
        if bundle.run.provenance.dirty is False and bundle.run.provenance.tree in distance
    ]
    measured.sort(key=lambda bundle: (-distance[bundle.run.provenance.tree], bundle.run.id))
    return Side(label=written, runs=measured)


def stored_later(results: Results, side: Side) -> int:
    """How many runs were measured on a side's commit but are not in its tree."""
    if side.commit is None:
        return 0
    held = {stored.run.id for stored in side.runs}
    runs = (bundle.run for bundle in results.in_work_tree().bundles if bundle.run.id not in held)
    return sum(run.provenance.commit == side.commit and not run.provenance.dirty for run in runs)


def likely_bases(results: Results) -> list[str]:
    """Revisions that someone reviewing the work tree would compare it with, likeliest first."""
    repo = results.repo
    head = repo.resolve("HEAD") if repo else None
    if repo is None or head is None or results.git_folder is None:
        return []
    bases = [base for base in [_branch_point(repo)] if base and base != head] + [head]
    additions = repo.additions(head, results.git_folder)
    added_runs = [commit.id for commit, paths in additions if any(path.endswith(f"/{RUN}") for path in paths)]
    if added_runs and (before := repo.resolve(f"{added_runs[-1]}^")):
        bases.append(before)
    return [base[:12] for base in dict.fromkeys(bases)]


def _branch_point(repo: Repo) -> str | None:
    trunk = next(filter(None, map(repo.resolve, ("origin/HEAD", "origin/main", "main", "master"))), None)
    return repo.ask("merge-base", trunk, "HEAD") if trunk else None


def _unknown(results: Results, written: str, wanted: str) -> UserError:
    repo = results.repo
    if repo is None:
        advice = "This folder is not in a git repository: name a run from `benchsite list --runs`."
    elif repo.shallow:
        advice = "This clone is shallow: run `git fetch --unshallow`, or check out with fetch-depth: 0."
    elif repo.resolve("HEAD") is None:
        advice = "The repository has no commit yet: name a run from `benchsite list --runs`."
    elif written.startswith("HEAD"):
        count = len(repo.commits("HEAD", "--first-parent"))
        advice = f"History has {count} commit{'s' * (count > 1)}: see `git log`."
    elif not (advice := suggest(written, ["HEAD", *repo.references()])).endswith("?"):
        advice = "See `git log --oneline` and `benchsite list --runs`."
    return UserError(f'"{written}" is not {wanted}. {advice}')
