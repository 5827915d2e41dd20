"""Compiling a suite's sandboxed Jinja templates, whose variables are the columns of a data set."""

from collections.abc import Callable
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from benchsite.errors import UserError
from benchsite.files.document import Document, Location
from benchsite.files.table import column_name
from benchsite.files.values import as_text

Filler = Callable[[dict[str, Any]], Any]
"""This fills in a template from a row's cells, or raises `ValueError` if they do not suit it."""


def _printable(value: Any) -> Any:
    """Return what a template prints for `value`: JSON's `true`, say, instead of Python's `True`."""
    if value is None or isinstance(value, bool | list | dict):
        return as_text(value)
    return value


_ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    finalize=_printable,
    # Jinja's usual {# would start a comment in LaTeX or Markdown such as {#id}.
    comment_start_string="{##",
    comment_end_string="##}",
)
# These would give a different prompt each time that the suite is loaded.
del _ENVIRONMENT.filters["random"]
del _ENVIRONMENT.globals["lipsum"]


def is_template(text: str) -> bool:
    """Return whether `text` has a Jinja expression or statement."""
    return "{{" in text or "{%" in text


class TemplateCompiler:
    """Compiles the templates of one file.

    `columns` collects each column that they use, with the location in the file of its first use.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self.columns: dict[str, Location] = {}

    def compile(self, value: Any, location: Location) -> Filler:
        """Return a function that copies `value`, filling in each template inside it from a row.

        `location` is the path of keys to `value` in the file. The text of a cell is inserted as it
        is, and is never treated as a template itself.
        """
        if isinstance(value, dict):
            by_key = {key: self.compile(child, (*location, key)) for key, child in value.items()}
            return lambda cells: {key: fill(cells) for key, fill in by_key.items()}
        if isinstance(value, list):
            fillers = [self.compile(child, (*location, index)) for index, child in enumerate(value)]
            return lambda cells: [fill(cells) for fill in fillers]
        if isinstance(value, str) and is_template(value):
            return self._compile_text(value, location)
        return lambda cells: value

    def _compile_text(self, text: str, location: Location) -> Filler:
        """Return the function that renders one template. Raise `UserError` if it is malformed."""
        where = self._document.where(location)
        try:
            syntax_tree = _ENVIRONMENT.parse(text)
            variables = meta.find_undeclared_variables(syntax_tree)
            template = _ENVIRONMENT.from_string(syntax_tree)
        except TemplateSyntaxError as error:
            raise UserError(
                f"{where}: bad template: {str(error.message).rstrip('.')}. "
                "Write a column as {{ column_name }}, with _ for a space."
            ) from None
        # The globals are a chain of maps, which Jinja would otherwise flatten again for each row.
        template.globals = dict(template.globals)

        column_by_variable = {variable: column_name(variable) for variable in variables}
        for column in sorted(column_by_variable.values()):
            self.columns.setdefault(column, location)

        def fill(cells: dict[str, Any]) -> str:
            values = {}
            for variable, column in column_by_variable.items():
                if column in cells:
                    values[variable] = cells[column]
            try:
                return template.render(values)
            except Exception as error:  # An expression in a template can raise anything.
                raise ValueError(
                    f"this row cannot fill in the template at {where}: {error}. "
                    "Correct the row or the template."
                ) from None

        return fill
