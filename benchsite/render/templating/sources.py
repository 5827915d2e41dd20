"""Finds the text of one of the site's Jinja templates by its name.

A plain name, such as "page.html", means the user's file of that name if there is one, and otherwise
the built-in template. "benchsite/page.html" always means the built-in one, so that a user's
template can extend or include the template that it replaces.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

BUILT_IN_PREFIX = "benchsite/"


@dataclass(frozen=True)
class UserTemplate:
    """One file in the folder that the `templates` setting names."""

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


def find_template(
    user_templates: Mapping[str, UserTemplate], name: str
) -> tuple[str, str, None] | None:
    """Return a template's text and path in the form that Jinja expects, or None if it is absent."""
    if name in user_templates:
        return user_templates[name].text, user_templates[name].path, None
    text = read_built_in(name)
    if text is None:
        return None
    return text, f"<built-in {name}>", None


def read_built_in(name: str) -> str | None:
    """Return the text of a built-in template, or None if there is none with this name.

    Only the listed names are read, so a name such as "../secret" never reaches the file system.
    """
    file_name = name.removeprefix(BUILT_IN_PREFIX)
    if file_name not in built_in_names():
        return None
    return (files("benchsite.render") / "templates" / file_name).read_text(encoding="utf-8")
