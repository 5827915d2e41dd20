"""Finds suite files, and opens each in its format."""

from pathlib import Path

from benchsite.files.document import read_document
from benchsite.suites.native import open_native
from benchsite.suites.suite import SuiteFile

FOLDER = "suites"


def open_suite(path: Path) -> SuiteFile:
    return open_native(path.absolute(), read_document(path))


def suite_paths(folder: Path) -> list[Path]:
    """The YAML files directly in `folder`. Its other files, and its subfolders, are left for data."""
    files = (path for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(path for path in files if not path.name.startswith("."))
