"""Reads the folder that `templates:` in benchsite.yaml names.

All of its files are read here, before any is rendered. Jinja is given only their text and never
touches the file system, so no template can include a file from outside the folder.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from benchsite.errors import Problems, UserError
from benchsite.files.text import display_path, read_text, suggest_file
from benchsite.render.templating.sources import UserTemplate

# Windows adds these to folders by itself.
_SYSTEM_FILES = ("desktop.ini", "thumbs.db")


def read_template_folder(
    folder: Path, setting_location: str, protected_folders: Mapping[str, Path]
) -> dict[str, UserTemplate]:
    """Return the templates in a folder, by their paths inside it. Raise UserError for a bad one.

    `setting_location` is the file and line of `templates:`, for messages. `protected_folders`
    gives a description and a path for each folder whose files no template may read.
    """
    _check_folder(folder, setting_location, protected_folders)
    problems = Problems()
    templates = {}
    for path in _list_entries(folder):
        with problems.gathering():
            _check_link(path, folder)
            if path.is_file():
                name = path.relative_to(folder).as_posix()
                templates[name] = UserTemplate(display_path(path), read_text(path))
    problems.raise_any()
    return templates


def _check_folder(folder: Path, location: str, protected_folders: Mapping[str, Path]) -> None:
    """Raise UserError unless the folder exists and holds none of the protected folders."""
    name = display_path(folder)
    if not folder.exists():
        raise UserError(
            f'{location}: the templates folder "{name}" does not exist. {suggest_file(folder)}'
        )
    if not folder.is_dir():
        raise UserError(
            f'{location}: "{name}" is a file. Set `templates:` to the folder that holds it.'
        )
    for description, protected_folder in protected_folders.items():
        if protected_folder.resolve().is_relative_to(folder.resolve()):
            raise UserError(
                f'{location}: the templates folder "{name}" contains {description}, which '
                "templates must not read. Give the templates a folder of their own."
            )


def _list_entries(folder: Path) -> Iterator[Path]:
    """Yield the files and symbolic links at any depth in a folder, in order of name.

    Hidden files and editors' backups are skipped. A link to a folder is not followed.
    """
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.endswith("~"):
            continue
        if path.name.lower() in _SYSTEM_FILES:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _list_entries(path)
        else:
            yield path


def _check_link(path: Path, folder: Path) -> None:
    """Raise UserError if the path is a symbolic link to anything but a file inside the folder."""
    if not path.is_symlink():
        return
    if not path.exists():
        problem = "is broken"
    elif not path.resolve().is_relative_to(folder.resolve()):
        problem = "leads out of the templates folder"
    elif not path.is_file():
        problem = "does not lead to a file"
    else:
        return
    raise UserError(
        f"{display_path(path)}: this symbolic link {problem}. Remove it, or replace it with a "
        "copy of what it should lead to."
    )
