"""One compiled template, which is filled in from JSON data."""

from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateSyntaxError, meta, nodes

from benchsite.files.table_source import column_name
from benchsite.templating import syntax
from benchsite.templating.environment import ENVIRONMENT
from benchsite.templating.values import for_template


class BadTemplate(Exception):
    """A template is malformed. The message says how, and has no full stop."""


@dataclass(frozen=True, slots=True)
class Filled:
    """This is what a template gave."""

    text: str
    value: Any
    """If the template keeps its value, this is that JSON data. Otherwise it is the text."""


class Template:
    """A template whose variables are the cells of a row, which are keyed by column name."""

    def __init__(self, text: str, *, keep_lone_value: bool = False, is_url: bool = False) -> None:
        """Compile `text`, or raise BadTemplate.

        With `keep_lone_value`, a template that is one expression also gives that expression's data.
        With `is_url`, each value is escaped as a part of an address.
        """
        try:
            self._tree = ENVIRONMENT.parse(text)
            syntax.rewrite(self._tree)
            if is_url:
                syntax.escape_for_url(self._tree)
            self.keeps_value = keep_lone_value and syntax.keep_lone_value(self._tree)
            variables = meta.find_undeclared_variables(self._tree)
            self._template = ENVIRONMENT.from_string(self._tree)
        except TemplateSyntaxError as error:
            raise BadTemplate(str(error.message).rstrip(".")) from None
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

    def fields_read_from(self, variable: str) -> list[str]:
        """Return the fields that the template reads from a variable, as `b` is read in `a.b`."""
        fields = []
        for lookup in self._tree.find_all(nodes.Getitem):
            is_in_variable = isinstance(lookup.node, nodes.Name) and lookup.node.name == variable
            if is_in_variable and isinstance(lookup.arg, nodes.Const):
                fields.append(str(lookup.arg.value))
        return fields

    def uses_whole(self, variable: str) -> bool:
        """Return whether the template uses a variable in any way but to read a named field."""
        use_count = sum(name.name == variable for name in self._tree.find_all(nodes.Name))
        return use_count > len(self.fields_read_from(variable))

    def fill(self, cells: dict[str, Any]) -> Filled:
        """Fill in the template. Raise ValueError if the row does not suit it."""
        try:
            variables = for_template(self.variables(cells))
            variables[syntax.ROW_VARIABLE] = cells
            if self.keeps_value:
                module = self._template.make_module(variables)
                return Filled(str(module), getattr(module, syntax.VALUE_VARIABLE))
            text = self._template.render(variables)
        except Exception as error:  # An expression in a template can raise anything.
            raise ValueError(str(error)) from None
        return Filled(text, text)
