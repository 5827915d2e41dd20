"""Finds the file of a model's `function:`, and the project's other modules that it imports.

The files are only parsed, so that commands such as `status` never run the user's code.
"""

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from benchsite.config.models import FunctionSettings
from benchsite.errors import UserError
from benchsite.files.text import display_path, read_bytes, suggest_file

_PACKAGE_FILE = "__init__.py"


@dataclass(frozen=True)
class FunctionSource:
    """This says how to import a function."""

    module: str
    name: str
    search_path: list[Path]
    """Python looks in these folders first."""
    file: Path | None
    """This is None if the module is in none of them, and so has to be an installed one."""


def locate_function(settings: FunctionSettings, root: Path) -> FunctionSource:
    """Return where a model's function is. Raise UserError if it names a file that is missing."""
    folder = (root / settings.folder).resolve()
    search_path = [folder]
    if (folder / "src").is_dir():
        search_path.append(folder / "src")

    place, _, name = settings.function.rpartition(":")
    if not place.endswith(".py"):
        return FunctionSource(place, name, search_path, _find_module(place.split("."), search_path))

    file = Path(os.path.normpath(folder / place))
    if not file.is_file():
        raise UserError(f"there is no file {display_path(file)}. {suggest_file(file)}")
    # A file in a package is imported as a part of it, so that its relative imports work.
    top_folder = file.parent
    while (top_folder / _PACKAGE_FILE).is_file() and top_folder != top_folder.parent:
        top_folder = top_folder.parent
    parts = file.relative_to(top_folder).with_suffix("").parts
    module = ".".join(parts).removesuffix(".__init__")
    return FunctionSource(module, name, list(dict.fromkeys([top_folder, *search_path])), file)


def source_files(source: FunctionSource) -> list[Path]:
    """Return the function's file, and each file on its search path that an `import` leads to."""
    if source.file is None:
        return []
    found = {source.file}
    found.update(_files_of_module(source.module.split("."), source.search_path))
    unread = list(found)
    while unread:
        for imported in _imported_files(unread.pop(), source.search_path):
            if imported not in found:
                found.add(imported)
                unread.append(imported)
    return sorted(found)


def _imported_files(file: Path, search_path: Sequence[Path]) -> Iterator[Path]:
    """Yield the files that the import statements of one file run."""
    for level, parts in _import_statements(read_bytes(file)):
        folders = file.parents[level - 1 : level] if level else search_path
        yield from _files_of_module(parts, folders)


@lru_cache(maxsize=4096)
def _import_statements(code: bytes) -> list[tuple[int, list[str]]]:
    """Return the number of leading dots, and the parts of the name, of all that `code` imports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return []  # It may be for a newer Python. A run warns of the modules that were missed.

    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = node.module.split(".") if node.module else []
            # In `from a import b`, the name b may be a module too.
            imports += [(node.level, [*package, alias.name]) for alias in node.names]
    return imports


def _files_of_module(parts: Sequence[str], folders: Sequence[Path]) -> Iterator[Path]:
    """Yield the files that importing `a.b` runs: that of `a`, and that of `a.b`."""
    for length in range(1, len(parts) + 1):
        file = _find_module(parts[:length], folders)
        if file:
            yield file


def _find_module(parts: Sequence[str], folders: Sequence[Path]) -> Path | None:
    """Return the file of a module or a package in the first of `folders` that has it."""
    for folder in folders:
        path = folder.joinpath(*parts)
        for candidate in (path / _PACKAGE_FILE, path.with_name(f"{path.name}.py")):
            if candidate.is_file():
                return candidate
    return None
