"""The results folder, in the work tree and at any commit."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from benchsite.config import ResultsSettings
from benchsite.errors import Problems, UserError
from benchsite.records.item import Item
from benchsite.records.names import RUN_ID, new_run_id, safe_name
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import Run
from benchsite.store.branch import Branch
from benchsite.store.bundle import RUN, Bundle, Reader, folder_reader, parse_run, write_bundle
from benchsite.store.git import Repo

STATE_FOLDER = ".benchsite"


def private_folder(folder: Path) -> Path:
    """Makes a folder that tells git to ignore it."""
    folder.mkdir(parents=True, exist_ok=True)
    if (
        not (rules := folder / ".gitignore").exists() or not rules.stat().st_size
    ):  # a full disk leaves it empty
        rules.write_text("*\n", encoding="utf-8")
    return folder


@dataclass(frozen=True)
class Renames:
    """Present names, by earlier ones."""

    suites: Mapping[str, str] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)

    def apply(self, run: Run) -> Run:
        key = self.suites.get(run.suite, run.suite), self.models.get(run.model, run.model)
        return run if key == run.key else replace(run, suite=key[0], model=key[1])


class Unreadable(UserError):
    """Some bundles are damaged, or too new."""


@dataclass(frozen=True)
class Listing:
    bundles: list[Bundle]
    """Oldest first."""
    problems: list[str]

    def bundles_or_raise(self) -> list[Bundle]:
        """For figures that one missing bundle would make wrong."""
        if self.problems:
            raise Unreadable(*self.problems)
        return self.bundles


class Results:
    def __init__(
        self, root: Path, settings: ResultsSettings, renames: Renames | None = None
    ) -> None:
        self.root = root
        self.folder = Path(os.path.normpath(root / settings.dir))
        self.settings = settings
        self._renames = renames or Renames()
        self._runs_by_blob: dict[str, Run] = {}

    @cached_property
    def repo(self) -> Repo | None:
        return Repo.find(self.root)

    @cached_property
    def git_folder(self) -> str | None:
        """The folder as git names it. None if git cannot hold it."""
        return self.repo.inside(self.folder) if self.repo else None

    @cached_property
    def branch(self) -> Branch | None:
        """The results branch, if there is to be one."""
        name = self.settings.branch
        return (
            Branch(self.repo, name, self.settings.remote)
            if name and self.repo and self.git_folder
            else None
        )

    @property
    def state(self) -> Path:
        """For journals and locks."""
        return self.root / STATE_FOLDER

    def stored(self) -> Listing:
        """What the work tree holds, and the results branch."""
        listings = [*map(self.at, self.branch.tips() if self.branch else []), self._in_work_tree()]
        bundles = _in_order([bundle for listing in listings for bundle in listing.bundles])
        return Listing(bundles, [problem for listing in listings for problem in listing.problems])

    def _in_work_tree(self) -> Listing:
        problems, bundles = Problems(), []
        for home in sorted(self.folder.glob("*/*/")):
            place = self._from_root(home)
            for folder in sorted(filter(_is_bundle, home.iterdir())):
                with problems.gathering():
                    bundles.append(self.open(folder, f"{place}/{folder.name}"))
        return Listing(_in_order(bundles), problems.found)

    def open(self, folder: Path, path: str | None = None) -> Bundle:
        path, read = path or self._from_root(folder), folder_reader(folder)
        return Bundle(self._renames.apply(parse_run(read(RUN), path)), path, read)

    def stamp(self, bundle: Bundle) -> str:
        """It changes whenever one of the bundle's files does."""
        if bundle.blobs is not None:
            return "|".join([bundle.path, *bundle.run.key, *bundle.blobs.values()])
        with os.scandir(f"{self.root}/{bundle.path}") as entries:
            files = sorted(
                f"{entry.name[:2]}{(status := entry.stat()).st_size}:{status.st_mtime_ns}"
                for entry in entries
            )
        return "|".join([bundle.path, *bundle.run.key, *files])

    def committed_files(self) -> set[Path]:
        """Those that HEAD holds just as they are in the work tree."""
        repo = self.repo
        if repo is None or self.git_folder is None or repo.resolve("HEAD") is None:
            return set()
        return {
            repo.top / path for path in repo.files("HEAD", self.git_folder).keys() - repo.changed()
        }

    def committed_ids(self) -> set[str]:
        if self.branch:
            return {bundle.run.id for tip in self.branch.tips() for bundle in self.at(tip).bundles}
        return {path.parent.name for path in self.committed_files() if path.name == RUN}

    def at(self, commit: str, folder: str | None = None) -> Listing:
        """What a commit's tree holds, read from git's objects."""
        folder = folder or self.git_folder
        if self.repo is None or folder is None:
            return Listing([], [])
        trees: dict[str, dict[str, str]] = {}
        for path, blob in self.repo.files(commit, folder).items():
            parent, _, name = path.rpartition("/")
            if RUN_ID.fullmatch(parent.rpartition("/")[2]):
                trees.setdefault(parent, {})[name] = blob
        problems, bundles = Problems(), []
        for parent, blobs in trees.items():
            with problems.gathering():
                path, blob = self._from_root(self.repo.top / parent), blobs.get(RUN, "")
                if blob not in self._runs_by_blob:
                    run = parse_run(self.repo.blob(blob) if blob else None, f"{commit[:7]}:{path}")
                    self._runs_by_blob[blob] = self._renames.apply(run)
                read: Reader = partial(_read_blob, self.repo, blobs)
                bundles.append(Bundle(self._runs_by_blob[blob], path, read, blobs))
        return Listing(_in_order(bundles), problems.found)

    def store(
        self,
        run: Run,
        items: Iterable[ItemResult],
        inputs: Iterable[Item],
        outputs: Iterable[Output],
    ) -> Bundle:
        """Gives `run` its id, and writes it."""
        suites = [
            run.suite,
            *(old for old, new in self._renames.suites.items() if new == run.suite),
        ]
        models = [
            run.model,
            *(old for old, new in self._renames.models.items() if new == run.model),
        ]
        homes = [
            self.folder / safe_name(suite) / safe_name(model)
            for suite in suites
            for model in models
        ]
        existing = [entry.name for home in homes for entry in home.glob("*")]
        if branch := self.branch:
            held = (
                branch.repo.files(tip, str(branch.repo.inside(home)))
                for tip in branch.tips()
                for home in homes
            )
            existing += [path.split("/")[-2] for paths in held for path in paths]
        run_id = new_run_id(datetime.now(UTC), existing)
        self.folder.mkdir(parents=True, exist_ok=True)
        same_disk = private_folder(self.state).stat().st_dev == self.folder.stat().st_dev
        staging = self.state / "staging" if same_disk else private_folder(self.folder / ".staging")
        folder = homes[0] / run_id
        run = write_bundle(
            folder, staging / run_id, replace(run, id=run_id), items, inputs, outputs
        )
        return Bundle(run, self._from_root(folder), folder_reader(folder))

    def _from_root(self, folder: Path) -> str:
        return Path(os.path.relpath(folder, self.root)).as_posix()


def _is_bundle(folder: Path) -> bool:
    """git may leave an empty folder behind."""
    return bool(RUN_ID.fullmatch(folder.name)) and (
        (folder / RUN).exists() or any(folder.glob("*.jsonl"))
    )


def _read_blob(repo: Repo, blobs: dict[str, str], name: str) -> bytes | None:
    return repo.blob(blobs[name]) if name in blobs else None


def _in_order(bundles: list[Bundle]) -> list[Bundle]:
    """A run that was copied to a second folder is still one run."""
    by_id = {bundle.run.id: bundle for bundle in bundles}
    return [by_id[run_id] for run_id in sorted(by_id)]
