"""Renders the Jinja templates that all of the site's HTML, SVG and XML comes from.

The built-in templates are the files in `benchsite/render/templates/`. A project can replace any of
them with a file of the same name, which is called an override.

Jinja is imported, and a template is compiled, only when something is first rendered. A build in
which nothing has changed therefore pays for neither.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import starmap
from typing import TYPE_CHECKING

from markupsafe import Markup

from benchsite.render.templating.sources import UserTemplate

if TYPE_CHECKING:
    from benchsite.render.templating.sandbox import Sandbox

_MAX_CACHED_FRAGMENTS = 32_768


class Templates:
    """The built-in templates, together with a project's own.

    Pass templates only plain data: text, numbers, None, and lists and tuples of those. A template
    can call the public methods of whatever it is given, so a richer object could let it read
    files, or text that the site must not publish.
    """

    def __init__(self, user_templates: Mapping[str, UserTemplate] | None = None) -> None:
        self._user_templates = user_templates or {}
        # `typed` keeps the text "<b>" apart from the markup "<b>", which compare as equal.
        self.render_cached = lru_cache(_MAX_CACHED_FRAGMENTS, typed=True)(self.render)
        """Render like `render`, but reuse the result when the same variables come again.

        This is for short fragments, such as a badge, that recur thousands of times in a site. The
        variables must be hashable.
        """
        self._renderers: dict[str, Callable[..., Markup]] = {}

    def render_each(
        self, name: str, variable_names: Sequence[str], rows: Iterable[Sequence[Hashable]]
    ) -> Markup:
        """Render a template once for each row of values, and return all the output joined.

        It caches like `render_cached`, and is several times faster for a long list. One template
        must always be given the same `variable_names`.
        """
        if name not in self._renderers:

            def render_row(*values: object) -> Markup:
                return self.render(name, **dict(zip(variable_names, values, strict=True)))

            self._renderers[name] = lru_cache(_MAX_CACHED_FRAGMENTS, typed=True)(render_row)
        return Markup("".join(starmap(self._renderers[name], rows)))

    def render(self, name: str, /, **variables: object) -> Markup:
        """Return a template's output, marked as safe to insert into another template."""
        return Markup(self._sandbox.render(name, variables))

    def render_file(self, name: str, /, **variables: object) -> str:
        """Return a template's output as the text of a file, which ends with a line break."""
        return self._sandbox.render(name, variables) + "\n"

    def check(self) -> None:
        """Raise UserError for the mistakes in a project's templates that show without rendering."""
        if self._user_templates:
            from benchsite.render.templating.checking import check_templates

            check_templates(self._sandbox, self._user_templates)

    @cached_property
    def _sandbox(self) -> "Sandbox":
        from benchsite.render.templating.sandbox import Sandbox

        return Sandbox(self._user_templates)


BUILT_IN_TEMPLATES = Templates()
"""The templates of a project that overrides none."""
