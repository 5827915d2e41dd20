"""A public data set's files: from --data, or downloaded from its publisher, checked and cached."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchsite.errors import UserError
from benchsite.files.text import MAX_BYTES, display_path, nearest_file
from benchsite.suites.builder import Builder


class DataMissing(UserError):
    pass


@dataclass(frozen=True)
class Source:
    name: str
    home: str
    """Where a person gets it."""
    base: str = ""
    """The address under which its files lie."""
    pins: tuple[tuple[str, str], ...] = ()
    """Each file that can be downloaded, with its SHA-256."""

    def find(self, builder: Builder, name: str, *, main: bool = False) -> Path:
        """`name` is a pattern, within the publisher's layout. --data may name the `main` file itself."""
        if (given := builder.data()) is None:
            return self._downloaded(name, allowed=builder.load_context.download)
        if not given.exists():
            raise DataMissing(
                f"--data {display_path(given)}: no such file or folder. {nearest_file(given)}"
            )
        folder = given.parent if given.is_file() else given
        found = (
            [given]
            if main and given.is_file()
            else sorted(folder.glob(name)) or sorted(folder.rglob(name))
        )
        if not found:
            raise DataMissing(
                f"--data {display_path(given)}: there is no {name} here. Get {self.name} from {self.home}."
            )
        builder.files.append(found[0])
        return found[0]

    def _downloaded(self, name: str, *, allowed: bool) -> Path:
        advice = f"Get it from {self.home}, and pass --data PATH."
        if (pin := dict(self.pins).get(name)) is None:
            raise DataMissing(f"{self.name}: benchsite knows no address for {name}. {advice}")
        path = cache_folder() / self.name / name
        if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == pin:
            return path
        if not allowed:
            raise DataMissing("its data is downloaded on first use, or given with --data")
        mirror = os.environ.get("BENCHSITE_MIRROR")
        url = f"{mirror.rstrip('/')}/{self.name}/{name}" if mirror else f"{self.base}/{name}"
        try:
            content = _fetch(url)
        except OSError as error:
            raise DataMissing(f"{self.name}: {url} cannot be had ({error}). {advice}") from None
        if hashlib.sha256(content).hexdigest() != pin:
            raise DataMissing(
                f"{self.name}: {url} is not the file that benchsite knows, and was not kept. {advice}"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_suffix(f".{os.getpid()}")).write_bytes(content)
        return partial.replace(path)


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "benchsite"
    return Path(os.environ.get("BENCHSITE_CACHE") or usual)


def _fetch(url: str) -> bytes:
    from benchsite.models.route import Route

    return Route(urlsplit(url)).fetch(url, MAX_BYTES, 300, follow=True)
