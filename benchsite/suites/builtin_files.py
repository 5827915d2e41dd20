"""Names the files that come with benchsite's own suites, in full and in a portable way."""

from collections.abc import Mapping
from pathlib import Path

BUILTIN_FOLDER = Path(__file__).with_name("builtin")


def with_full_paths(fixture_files: Mapping[str, str]) -> dict[str, str]:
    """Return a built-in item's `fixture_files`, so that a suite in another folder finds them."""
    return {fixture: str(BUILTIN_FOLDER / name) for fixture, name in fixture_files.items()}


def with_portable_names(fixture_files: Mapping[str, str]) -> dict[str, str]:
    """Return `fixture_files` without the folder that benchsite is installed in."""
    portable_files = dict(fixture_files)
    for fixture, name in fixture_files.items():
        path = Path(name)
        if path.is_relative_to(BUILTIN_FOLDER):
            portable_files[fixture] = path.relative_to(BUILTIN_FOLDER).as_posix()
    return portable_files
