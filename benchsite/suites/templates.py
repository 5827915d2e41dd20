"""Compiling a suite's sandboxed Jinja templates, whose variables are the columns of a data set."""

from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import TemplateSyntaxError, meta

from benchsite.errors import UserError
from benchsite.files.document import Document, Location
from benchsite.files.table_source import column_name
from benchsite.files.values import NumberText, TemplateText, is_number, is_template
from benchsite.suites.templating import syntax
from benchsite.suites.templating.environment import ENVIRONMENT
from benchsite.suites.templating.former import FormerTemplate
from benchsite.suites.templating.placeholders import Placeholder, find_placeholders
from benchsite.suites.templating.values import for_template

Filler = Callable[[dict[str, Any]], Any]
"""This fills in a template from a row's cells, or raises `ValueError` if they do not suit it."""


def is_in_check(location: Location) -> bool:
    """Return whether a location in a suite's file is inside its `checks:`."""
    return "checks" in location[:1]


class TemplateCompiler:
    """Compiles the templates of one file, and collects these facts about them.

    - `columns`: each column that they use, with the location in the file of its first use.
    - `sent_columns`: those that are used outside the checks.
    - `sends_a_column`: whether a row can change anything outside the checks.
    - `placeholders`: the text that looks like a column but is not filled in, with its location.
    - `corrected_a_request`: whether version 0.1.0 sent other text for any row filled in so far.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self.columns: dict[str, Location] = {}
        self.sent_columns: set[str] = set()
        self.sends_a_column = False
        self.placeholders: list[tuple[Placeholder, Location]] = []
        self.corrected_a_request = False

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
        if not isinstance(value, str):
            return lambda cells: value

        fill = self._compile_text(value, location) if is_template(value) else lambda cells: value
        # This comes second, because a malformed template has to be reported before it is searched.
        for placeholder in find_placeholders(value):
            self.placeholders.append((placeholder, location))
        return fill

    def _compile_text(self, text: str, location: Location) -> Filler:
        """Return the function that renders one template. Raise `UserError` if it is malformed."""
        template = _Template(text, self._document.where(location), is_in_check(location))
        for column in sorted(template.column_by_variable.values()):
            self.columns.setdefault(column, location)
        # A check's filled-in text is in its item's fingerprint, so a correction shows there.
        if is_in_check(location):
            return template.fill

        self.sent_columns.update(template.column_by_variable.values())
        self.sends_a_column |= template.reads_row
        former_template = FormerTemplate(text)

        def fill(cells: dict[str, Any]) -> str:
            filled = template.fill(cells)
            if former_template.sent_other_text(template.variables(cells), filled):
                self.corrected_a_request = True
            return filled

        return fill


class _Template:
    """One compiled template."""

    def __init__(self, text: str, where: str, in_check: bool) -> None:
        """`where` is its `file:line`. Raise `UserError` if it is malformed."""
        self._where = where
        self._in_check = in_check
        try:
            tree = ENVIRONMENT.parse(text)
            syntax.rewrite(tree)
            self._keeps_value = in_check and syntax.keep_lone_value(tree)
            variables = meta.find_undeclared_variables(tree)
            self._template = ENVIRONMENT.from_string(tree)
        except TemplateSyntaxError as error:
            raise UserError(
                f"{where}: bad template: {str(error.message).rstrip('.')}. "
                "Write a column as {{ column_name }}, with _ for a space."
            ) from None
        # The globals are a chain of maps, which Jinja would otherwise flatten again for each row.
        self._template.globals = dict(self._template.globals)
        self.reads_row = bool(variables)
        variables.discard(syntax.ROW_VARIABLE)
        self.column_by_variable = {variable: column_name(variable) for variable in variables}

    def variables(self, cells: dict[str, Any]) -> dict[str, Any]:
        """Return the value of each of the template's variables that the row has."""
        variables = {}
        for variable, column in self.column_by_variable.items():
            if column in cells:
                variables[variable] = cells[column]
        return variables

    def fill(self, cells: dict[str, Any]) -> str:
        """Return the text for a row. Raise `ValueError` if the row does not suit the template."""
        try:
            variables = for_template(self.variables(cells))
            variables[syntax.ROW_VARIABLE] = cells
            if self._keeps_value:
                module = self._template.make_module(variables)
                value = getattr(module, syntax.VALUE_VARIABLE)
                return _text_of_value(str(module), value, variables.values())
            text = self._template.render(variables)
        except Exception as error:  # An expression in a template can raise anything.
            raise ValueError(
                f"this row cannot fill in the template at {self._where}: {error}. "
                "Correct the row or the template."
            ) from None
        return TemplateText(text) if self._in_check else text


def _text_of_value(text: str, value: Any, used_cells: Iterable[Any]) -> TemplateText:
    """Return the text that a lone expression printed, marked with what kind of value it had."""
    if isinstance(value, list):
        return TemplateText(text, entries=value)
    # A number that has only passed through a filter such as `trim` is still that number.
    is_cell_number = any(is_number(cell) and str(cell) == value for cell in used_cells)
    if is_number(value) or is_cell_number:
        return NumberText(text)
    return TemplateText(text)
