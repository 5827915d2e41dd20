"""Making readable names for items, models and files."""

import os
import re
import unicodedata
from collections.abc import Container
from pathlib import Path

import regex

_MAX_NAME_CHARACTERS = 48
# A word has letters, their marks and digits. A dot counts only between digits, as in gpt-4.1.
_WORD = r"(?:[\p{L}\p{M}\p{N}]|(?<=\d)\.(?=\d))+"


def slug(text: str) -> str:
    """Return the first words of `text` in lower case, joined by dashes. It may be empty."""
    text = re.sub("['’]", "", unicodedata.normalize("NFC", text).lower())
    name = "-".join(regex.findall(_WORD, text))
    if len(name) <= _MAX_NAME_CHARACTERS:
        return name
    whole_words, _, _ = name[: _MAX_NAME_CHARACTERS + 1].rpartition("-")
    return whole_words or name[:_MAX_NAME_CHARACTERS]


def ascii_slug(text: str) -> str:
    """Return a slug with no accents or other scripts, which any system can use in a file's name."""
    without_accents = unicodedata.normalize("NFKD", text).encode("ascii", errors="ignore")
    return slug(without_accents.decode())


def unused_name(name: str, used_names: Container[str], separator: str = "-") -> str:
    """Return `name`, followed by a number if it is already in use."""
    candidate = name
    number = 1
    while candidate in used_names:
        number += 1
        candidate = f"{name}{separator}{number}"
    return candidate


def unused_path(path: Path, planned_paths: Container[Path] = ()) -> Path:
    """Return `path`, with a number in its name if such a file exists or is planned."""
    separator = "_" if path.suffix == ".py" else "-"
    candidate = path
    number = 1
    while os.path.lexists(candidate) or candidate in planned_paths:
        number += 1
        candidate = path.with_stem(f"{path.stem}{separator}{number}")
    return candidate


def relative_path(path: Path, folder: Path) -> str:
    """Return the way from `folder` to `path`, with forward slashes."""
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
