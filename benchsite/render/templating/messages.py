"""Explains the errors in a project's templates: what went wrong, and how to fix it."""

import re
from collections.abc import Collection

from jinja2 import TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.exceptions import SecurityError

from benchsite.errors import suggest
from benchsite.render.templating.sources import BUILT_IN_PREFIX

# Jinja's message for an unknown variable, which is the only place where it gives the name.
_UNDEFINED_VARIABLE = re.compile(r"'(\w+)' is undefined")


def explain_render_error(
    error: Exception, name: str, variables: Collection[str], template_names: Collection[str]
) -> str:
    """Return the cause and the fix of an error in the template `name`, given its variables."""
    cause = str(error).rstrip(".")
    if isinstance(error, TemplateNotFound):
        return explain_missing_template(str(error.name), template_names)
    if isinstance(error, UndefinedError):
        variable = _UNDEFINED_VARIABLE.fullmatch(cause)
        if variable:
            return f'{name} has no variable "{variable[1]}". {suggest(variable[1], variables)}'
        return (
            f"{cause}. Use only what the comment at the top of the built-in template lists, "
            "or test the value with `is defined`."
        )
    if isinstance(error, SecurityError):
        return (
            f"the sandbox does not allow this: {cause}. A template can read its variables, but "
            "cannot change them or reach Python's internals. Remove the expression."
        )
    if isinstance(error, RecursionError):
        return (
            "a template or macro includes, extends or calls itself without end. Remove the loop. "
            f'To build on a built-in template, put "{BUILT_IN_PREFIX}" before its name.'
        )
    return f"this line failed with {type(error).__name__}: {cause}. Correct the expression."


def explain_syntax_error(error: TemplateSyntaxError) -> str:
    """Return the cause of a syntax error, and the fix."""
    cause = (error.message or "").rstrip(".")
    return (
        f"this is not valid Jinja: {cause}. Correct it, or put text that only looks like Jinja "
        "between {% raw %} and {% endraw %}."
    )


def explain_missing_template(name: str, template_names: Collection[str]) -> str:
    """Return why a template cannot be included, imported or extended, and the fix."""
    if name.startswith("/") or ".." in name.split("/"):
        return (
            f'"{name}" is not a path inside the templates folder. Put the file in that folder, '
            'and give its path from there, without "..".'
        )
    # Every built-in template has two names. Suggest only those of the form that was tried.
    has_prefix = name.startswith(BUILT_IN_PREFIX)
    candidates = [
        other for other in template_names if other.startswith(BUILT_IN_PREFIX) == has_prefix
    ]
    return f'there is no template "{name}". {suggest(name, candidates)}'
