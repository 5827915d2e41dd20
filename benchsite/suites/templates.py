"""Sandboxed Jinja templates, filled from a data set's rows."""

from collections.abc import Callable
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from benchsite.errors import UserError
from benchsite.files.document import Document, Location
from benchsite.files.table import column_name
from benchsite.files.values import as_text

Filler = Callable[[dict[str, Any]], Any]
"""Takes a row's cells. Raises ValueError if they do not suit the template."""

_ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    finalize=lambda value: (
        as_text(value) if value is None or isinstance(value, bool | list | dict) else value
    ),
    comment_start_string="{##",  # so that LaTeX and Markdown such as {#id} stay text
    comment_end_string="##}",
)
# Their output would differ from one reading to the next.
del _ENVIRONMENT.filters["random"], _ENVIRONMENT.globals["lipsum"]


class Templates:
    """Compiles the templates of one file, and notes the columns that they use."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.columns: dict[str, Location] = {}

    def compile(self, value: Any, location: Location) -> Filler:
        """Every text inside `value` is a template. A cell's text never is."""
        if isinstance(value, dict):
            fields = {key: self.compile(inner, (*location, key)) for key, inner in value.items()}
            return lambda cells: {key: fill(cells) for key, fill in fields.items()}
        if isinstance(value, list):
            entries = [self.compile(inner, (*location, at)) for at, inner in enumerate(value)]
            return lambda cells: [fill(cells) for fill in entries]
        if isinstance(value, str) and ("{{" in value or "{%" in value):
            return self._compile_text(value, location)
        return lambda cells: value

    def _compile_text(self, text: str, location: Location) -> Filler:
        try:
            tree = _ENVIRONMENT.parse(text)
            names = {name: column_name(name) for name in meta.find_undeclared_variables(tree)}
            template = _ENVIRONMENT.from_string(tree)
        except TemplateSyntaxError as error:
            raise UserError(
                f"{self._document.where(location)}: bad template: {str(error.message).rstrip('.')}. "
                "Write a column as {{ column_name }}, with _ for a space."
            ) from None
        template.globals = dict(
            template.globals
        )  # a chain of maps, which each row would otherwise pay to flatten
        for column in sorted(names.values()):
            self.columns.setdefault(column, location)

        def fill(cells: dict[str, Any]) -> Any:
            try:
                return template.render(
                    {name: cells[column] for name, column in names.items() if column in cells}
                )
            except Exception as error:  # an expression can raise anything
                raise ValueError(
                    f"this row does not fit the template at {self._document.where(location)}: {error}. "
                    "Correct one or the other."
                ) from None

        return fill
