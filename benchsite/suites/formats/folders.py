"""Folders that are one suite, as opposed to folders of separate suite files.

The only such folder is one of coordination cases, which has a JSON file for each item.
"""

from pathlib import Path

from benchsite.files.document import Document, read_document
from benchsite.files.text import display_path


def is_suite_folder(path: Path) -> bool:
    """Return whether `path` is a folder that is one suite, judging by its first JSON file."""
    first_file = min(path.glob("*.json"), default=None)
    if first_file is None:
        return False
    data = read_document(first_file).data
    return isinstance(data, dict) and "fixture" in data


def folder_document(path: Path) -> Document:
    """Return the suite file that would describe the folder, if one were saved beside it."""
    return Document(display_path(path), {"cases": path.name})
