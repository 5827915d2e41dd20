"""Compiling a suite's sandboxed Jinja templates, whose variables are the columns of a data set."""

from collections.abc import Callable
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from benchsite.errors import UserError
from benchsite.files.document import Document, Location
from benchsite.files.table import column_name
from benchsite.files.values import TemplateText, as_text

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


def _lone_expression(syntax_tree: nodes.Template) -> Template | None:
    """Return a template that sets `value`, if `syntax_tree` prints one expression and no more."""
    if len(syntax_tree.body) != 1 or not isinstance(syntax_tree.body[0], nodes.Output):
        return None
    parts = []
    for part in syntax_tree.body[0].nodes:
        if not isinstance(part, nodes.TemplateData) or part.data.strip():
            parts.append(part)
    if len(parts) != 1:
        return None
    assignment = nodes.Assign(nodes.Name("value", "store"), parts[0], lineno=1)
    return _ENVIRONMENT.from_string(nodes.Template([assignment], lineno=1))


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

        lone_expression = _lone_expression(syntax_tree)

        def fill(cells: dict[str, Any]) -> str:
            values = {}
            for variable, column in column_by_variable.items():
                if column in cells:
                    values[variable] = cells[column]
            try:
                filled = template.render(values)
                if "checks" not in location[:1]:
                    return filled
                if lone_expression is None or not filled.lstrip().startswith("["):
                    return TemplateText(filled)
                value = vars(lone_expression.make_module(values))["value"]
                return TemplateText(filled, value if isinstance(value, list) else None)
            except Exception as error:  # An expression in a template can raise anything.
                raise ValueError(
                    f"this row cannot fill in the template at {where}: {error}. "
                    "Correct the row or the template."
                ) from None

        return fill
