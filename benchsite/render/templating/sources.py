"""Finds the text of a template by its name.

A plain name, such as "page.html", means the project's own file if it has one, and otherwise the
built-in template. "benchsite/page.html" always means the built-in one, so that an override can
extend or include the template that it replaces.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

BUILT_IN_PREFIX = "benchsite/"


@dataclass(frozen=True)
class UserTemplate:
    """One file in a project's `templates:` folder."""

    path: str
    """The path of the file, as messages show it."""
    text: str


@cache
def built_in_names() -> frozenset[str]:
    """Return the file names of the built-in templates."""
    folder = files("benchsite.render") / "templates"
    return frozenset(entry.name for entry in folder.iterdir())


def available_names(user_templates: Mapping[str, UserTemplate]) -> set[str]:
    """Return every name that a template can include, import or extend."""
    prefixed_names = {BUILT_IN_PREFIX + name for name in built_in_names()}
    return prefixed_names.union(built_in_names(), user_templates)


def read_built_in(name: str) -> str | None:
    """Return the text of a built-in template, or None if there is none with this name.

    Only the listed names are read, so a name such as "../secret" never reaches the file system.
    """
    file_name = name.removeprefix(BUILT_IN_PREFIX)
    if file_name not in built_in_names():
        return None
    return (files("benchsite.render") / "templates" / file_name).read_text(encoding="utf-8")
