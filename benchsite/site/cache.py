"""Lets a build skip the files that have not changed. Losing the cache costs only time.

A *key* is a hash of everything that a group of files is made from. A *stamp* is a file's size and
modification time, which shows whether anyone has touched the file since it was written.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import benchsite
from benchsite.analysis.history import Flips, Movement
from benchsite.analysis.item_timeline import ItemChanges
from benchsite.records.codec import from_json, to_line
from benchsite.records.run import Gates, RunKey
from benchsite.records.selection.matching import Requirement
from benchsite.site.folder import SiteFolder, size_in_stamp

Files = Iterable[tuple[str, str | bytes]]
"""Files to write, each as its path from the site's root and its content."""

_KEY_BYTES = 12
_PACKAGES_THAT_SHAPE_PAGES = ("analysis", "project", "records", "render", "site")


@dataclass(frozen=True, slots=True)
class StepSummary:
    """What later pages need to know about a commit that added runs, without reading the runs."""

    movements: list[Movement]
    """These are the verdicts and score changes of its diff, the most serious first."""
    first_flips: list[Flips]
    """For each run that it added, these are the items that first proved flaky in that run."""
    item_changes: list[ItemChanges]
    """For each run that it added, these are the items that did differently in that run."""
    waiver_reasons: list[str]
    """These are the reasons given to `benchsite accept` for its regressions."""
    overall_drop: float | None = None
    """This is the change over all of its comparisons, if that is the only regression found."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RevisionFacts:
    """What the files of a commit say about how its runs are chosen and judged in a diff."""

    gates: dict[str, Gates]
    """These are by suite."""
    retired: list[str]
    external_models: list[str]
    new_requirements: list[tuple[RunKey, list[Requirement]]]
    """This is what the files would measure, where that may differ from the step before."""
    has_same_files: bool
    """This is True if the files are those of the step or the tag just before, but for results."""


@dataclass
class BuildRecord:
    """What one build leaves in the cache file for the next."""

    stamps_by_key: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """For each key, this gives the name and the stamp of every file that was written under it."""
    step_summaries: dict[str, StepSummary] = field(default_factory=dict)
    revision_facts: dict[str, RevisionFacts] = field(default_factory=dict)
    verified_bundles: set[str] = field(default_factory=set)
    """These are the stamps of the bundles whose files matched their checksums."""


def key_of(*inputs: object) -> str:
    """Return a short hash of some values, whose `repr` must be the same in every process."""
    text = repr(inputs).encode(errors="replace")
    return hashlib.blake2b(text, digest_size=_KEY_BYTES).hexdigest()


@cache
def code_version_key() -> str:
    """Return a key that changes when benchsite's code does, so that an upgrade rebuilds all."""
    root = Path(benchsite.__file__).parent
    modification_times = []
    for package in _PACKAGES_THAT_SHAPE_PAGES:
        for path in (root / package).rglob("*.*"):
            if path.suffix != ".pyc":
                modification_times.append((path.name, path.stat().st_mtime_ns))
    return key_of(benchsite.__version__, sorted(modification_times))


class Cache:
    """Writes files to the site's folder, and remembers what they were made from.

    `previous` is the record of the last build. `current` holds only what this build uses, and
    replaces it, so the cache never grows beyond the site.
    """

    def __init__(self, path: Path | None, folder: SiteFolder) -> None:
        """Read the cache file at `path`. One that is missing or damaged counts as empty."""
        self._path = path
        self._folder = folder
        self.previous = BuildRecord()
        self.current = BuildRecord()
        if path is not None:
            with suppress(OSError, ValueError):
                self.previous = from_json(BuildRecord, path.read_bytes())

    def has(self, key: str) -> bool:
        """Return whether the last build wrote files under this key."""
        return key in self.previous.stamps_by_key

    def write_if_changed(self, key: str, make_files: Callable[[], Files]) -> None:
        """Call `make_files` and write the result, unless the files for `key` are already there."""
        stamps = self.previous.stamps_by_key.get(key)
        if stamps is None or not self._are_untouched(stamps):
            names = self.write(make_files())
            stamps = {name: self._folder.stamp(name) for name in names}
        self._folder.current_files.update(stamps)
        self.current.stamps_by_key[key] = stamps

    def write(self, files: Files) -> list[str]:
        """Write files without consulting the cache, and return their names."""
        names = []
        for name, content in files:
            data = content.encode() if isinstance(content, str) else content
            self._folder.write(name, data)
            names.append(name)
        return names

    def total_bytes(self) -> int:
        """Return the size of the files written under a key, which is nearly the whole site."""
        # A file that several groups share is listed under each of their keys.
        stamp_by_name = {}
        for stamps in self.current.stamps_by_key.values():
            stamp_by_name.update(stamps)
        return sum(size_in_stamp(stamp) for stamp in stamp_by_name.values() if stamp)

    def restart(self) -> None:
        """Prepare to build again after a build that stopped early, reusing what it finished."""
        self.previous.stamps_by_key |= self.current.stamps_by_key
        self.previous.step_summaries |= self.current.step_summaries
        self.previous.revision_facts |= self.current.revision_facts
        self.current = BuildRecord(verified_bundles=self.current.verified_bundles)
        self._folder.current_files.clear()

    def save(self) -> None:
        """Write the cache file if possible. Without it, the next build is only slower."""
        if self._path is not None:
            with suppress(OSError):
                self._path.write_bytes(to_line(self.current))

    def _are_untouched(self, stamps: dict[str, str | None]) -> bool:
        """Return whether every file still has the stamp that it had when it was written."""
        for name, stamp in stamps.items():
            if stamp is None or self._folder.stamp(name) != stamp:
                return False
        return True
