"""Compiling a suite's sandboxed Jinja templates, whose variables are the columns of a data set."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchsite.errors import UserError
from benchsite.files.document import Location, Locator
from benchsite.files.values import NumberText, TemplateText, is_number, is_template
from benchsite.suites.former_templates import FormerTemplate
from benchsite.suites.placeholders import Placeholder, find_placeholders
from benchsite.templating.template import BadTemplate, Filled, Template

Filler = Callable[[dict[str, Any]], Any]
"""This fills in a template from a row's cells, or raises `ValueError` if they do not suit it."""


def is_in_check(location: Location) -> bool:
    """Return whether a location in a suite's file is inside its `checks:`."""
    return "checks" in location[:1]


def with_literal_advice(message: str, location: Location) -> str:
    """Return a message about a template, and for a system prompt, how to say that it is none."""
    if location and location[0] == "system":
        return f"{message} If it is to be sent as it is, add `literal_system: true`."
    return message


class TemplateCompiler:
    """Compiles the templates of one file, and collects these facts about them.

    - `columns`: each column that they use, with the location in the file of its first use.
    - `sent_columns`: the columns that are used outside the checks.
    - `sends_a_column`: whether a row can change anything outside the checks.
    - `placeholders`: the text that looks like a column but is not filled in, with its location.
    - `corrected_a_request`: whether version 0.1.0 sent other text for any row filled in so far.
    """

    def __init__(self, where: Locator) -> None:
        self._where = where
        self.columns: dict[str, Location] = {}
        self._columns_by_template: dict[tuple[str | int, ...], set[str]] = {}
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

    def columns_within(self, parent: tuple[str | int, ...]) -> set[str]:
        """Return the columns that the templates at a location, or inside it, use."""
        columns = set()
        for location, used_columns in self._columns_by_template.items():
            if location[: len(parent)] == parent:
                columns.update(used_columns)
        return columns

    def _compile_text(self, text: str, location: Location) -> Filler:
        """Return the function that renders one template. Raise `UserError` if it is malformed."""
        where = self._where(location)
        try:
            template = Template(text, keep_lone_value=is_in_check(location))
        except BadTemplate as error:
            message = (
                f"{where}: bad template: {error}. "
                "Write a column as {{ column_name }}, with _ for a space."
            )
            raise UserError(with_literal_advice(message, location)) from None
        used_columns = set(template.column_by_variable.values())
        self._columns_by_template[tuple(location)] = used_columns
        for column in sorted(used_columns):
            self.columns.setdefault(column, location)
        # A check's filled-in text is in its item's fingerprint, so a correction shows there.
        if is_in_check(location):
            return partial(_fill_in_check, template, where)

        self.sent_columns.update(used_columns)
        self.sends_a_column |= template.reads_row
        former_template = FormerTemplate(text)

        def fill(cells: dict[str, Any]) -> str:
            filled_text = _fill(template, where, cells).text
            if former_template.sent_other_text(template.variables(cells), filled_text):
                self.corrected_a_request = True
            return filled_text

        return fill


def _fill(template: Template, where: str, cells: dict[str, Any]) -> Filled:
    """Fill in the template that is at `where`. Raise `ValueError` if the row does not suit it."""
    try:
        return template.fill(cells)
    except ValueError as error:
        raise ValueError(
            f"this row cannot fill in the template at {where}: {error}. "
            "Correct the row or the template."
        ) from None


def _fill_in_check(template: Template, where: str, cells: dict[str, Any]) -> TemplateText:
    """Return the text for a check. A lone expression's is marked with what kind of value it had."""
    filled = _fill(template, where, cells)
    if not template.keeps_value:
        return TemplateText(filled.text)
    if isinstance(filled.value, list):
        return TemplateText(filled.text, entries=filled.value)
    # A number that has only passed through a filter such as `trim` is still that number.
    used_cells = template.variables(cells).values()
    is_cell_number = any(is_number(cell) and str(cell) == filled.value for cell in used_cells)
    if is_number(filled.value) or is_cell_number:
        return NumberText(filled.text)
    return TemplateText(filled.text)
