"""The Jinja environment in which every template runs, whether built in or a project's own."""

import traceback
from collections.abc import Mapping, MutableMapping
from functools import partial
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from benchsite.errors import UserError
from benchsite.render.templating.messages import explain_render_error
from benchsite.render.templating.sources import UserTemplate, available_names, find_template
from benchsite.render.text import escape_control_characters


class Sandbox(ImmutableSandboxedEnvironment):
    """A Jinja sandbox that escapes all text, and loads only the templates that it was given."""

    def __init__(self, user_templates: Mapping[str, UserTemplate]) -> None:
        super().__init__(
            loader=FunctionLoader(partial(find_template, user_templates)),
            autoescape=True,
            finalize=_show_control_characters,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._user_templates = user_templates
        self._compiled: dict[str, Template] = {}
        """The templates rendered so far. Jinja's own cache is too slow to ask for each block."""

        # The same input must give the same site, so nothing random is on offer.
        del self.globals["lipsum"]
        del self.filters["random"]
        self.filters["e"] = _escape_filter
        self.filters["escape"] = _escape_filter

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Return a template's global variables as a plain dictionary.

        Jinja copies them for each rendering. With its default, a ChainMap, that takes longer than
        rendering a small template does.
        """
        return {**self.globals, **(d or {})}

    def render(self, name: str, variables: Mapping[str, object]) -> str:
        """Return a template's output. Raise UserError if a project's own template fails."""
        try:
            template = self._compiled.get(name)
            if template is None:
                template = self.get_template(name)
                self._compiled[name] = template
            return template.render(variables)
        except Exception as error:  # An expression in a template can raise anything.
            message = self._explain(error, name, variables)
            if message is None:
                raise
            raise UserError(message) from None

    def _explain(self, error: Exception, name: str, variables: Mapping[str, object]) -> str | None:
        """Return where and why a project's template failed, or None if none was involved."""
        template_names = available_names(self._user_templates)
        name_by_path = {template.path: key for key, template in self._user_templates.items()}
        # Jinja rewrites a traceback so that each template in it is a frame, with its file, line
        # and variables. The innermost one may have been included by the template being rendered.
        frames = list(traceback.walk_tb(error.__traceback__))
        for frame, line in reversed(frames):
            path = frame.f_code.co_filename
            if path in name_by_path:
                variable_names = set(frame.f_locals) - set(self.globals)
                cause = explain_render_error(
                    error, name_by_path[path], variable_names, template_names
                )
                return f"{path}:{line}: {cause}"
        if name in self._user_templates:
            cause = explain_render_error(error, name, variables, template_names)
            return f"{self._user_templates[name].path}:1: {cause}"
        return None


def _show_control_characters(value: object) -> object:
    """Return a value that is about to be printed, with its control characters written as escapes.

    Markup, a subclass of str, is left alone: it is the output of another template.
    """
    if type(value) is str:
        return escape_control_characters(value)
    return value


def _escape_filter(value: object) -> Markup:
    """Escape a value as printing it would. Jinja's own filter lets control characters through."""
    return escape(_show_control_characters(value))
