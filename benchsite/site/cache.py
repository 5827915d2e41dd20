"""Lets a build skip what has not changed. Losing the cache costs time and nothing else."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import benchsite
from benchsite.analysis.history import Flips, Movement
from benchsite.records.codec import from_json, to_line
from benchsite.site.folder import SiteFolder

Files = Iterable[tuple[str, str | bytes]]


@dataclass(frozen=True, slots=True)
class Digest:
    """What later pages need of one step of history."""

    movements: list[Movement]
    flips: list[Flips]
    """For each run that the step added."""
    accepted: list[str]


@dataclass
class Remembered:
    made: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """By the key of what they were made from: some files, each with its stamp."""
    digests: dict[str, Digest] = field(default_factory=dict)
    sound: set[str] = field(default_factory=set)
    """Stamps of bundles that were checked."""


def key_of(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=12).hexdigest()


@cache
def code_key() -> str:
    """Of benchsite's own files, so that an upgrade makes every page anew."""
    package = Path(benchsite.__file__).parent
    paths = (
        path
        for name in ("analysis", "records", "render", "site")
        for path in (package / name).rglob("*.*")
    )
    stamps = sorted((path.name, path.stat().st_mtime_ns) for path in paths if path.suffix != ".pyc")
    return key_of(benchsite.__version__, stamps)


class Cache:
    """Keeps only what the present build uses."""

    def __init__(self, path: Path | None, folder: SiteFolder) -> None:
        self._path = path
        self._folder = folder
        self.old, self.new = Remembered(), Remembered()
        with suppress(OSError, ValueError):
            self.old = from_json(Remembered, path.read_bytes()) if path else self.old

    def make(self, key: str, produce: Callable[[], Files]) -> None:
        """Writes what `produce` gives, unless the files made under `key` are still as they were left."""
        stamps = self.old.made.get(key)
        if stamps is None or any(
            stamp is None or self._folder.stamp(name) != stamp for name, stamp in stamps.items()
        ):
            stamps = {name: self._folder.stamp(name) for name in self.write(produce())}
        self._folder.files.update(stamps)
        self.new.made[key] = stamps

    def write(self, files: Files) -> list[str]:
        names = []
        for name, content in files:
            self._folder.write(name, content.encode() if isinstance(content, str) else content)
            names.append(name)
        return names

    @property
    def size(self) -> int:
        """In bytes, of what was made under a key: all but a few small pages."""
        return sum(
            int(stamp.partition(":")[0])
            for made in self.new.made.values()
            for stamp in made.values()
            if stamp
        )

    def start_again(self) -> None:
        """After a build that had to stop. What it made is not made twice."""
        self.old.made |= self.new.made
        self.old.digests |= self.new.digests
        self.new = Remembered(sound=self.new.sound)
        self._folder.files.clear()

    def save(self) -> None:
        with suppress(OSError):
            if self._path:
                self._path.write_bytes(to_line(self.new))
