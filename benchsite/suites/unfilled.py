"""Reporting the places where a suite seems to ask for a column, and would not get it."""

import re
from collections.abc import Set

from benchsite.files.document import Location
from benchsite.files.table_source import column_name
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.entry import LABEL_COLUMNS
from benchsite.suites.placeholders import Placeholder
from benchsite.suites.templates import TemplateCompiler, is_in_check, with_literal_advice

# These keys of a check hold source code, in which braces have meanings of their own.
_CODE_KEYS = ("prelude", "test")
_KEYS_THAT_ARE_NOT_TEMPLATES = ("params", "tools", "tool_results", "fixtures", "size", "format")
_COLUMN_IN_TEMPLATE = re.compile(r"\{\{ *(\w+) *\}\}")


def report_unfilled_columns(
    builder: SuiteBuilder, compiler: TemplateCompiler, columns: Set[str]
) -> None:
    """Add problems and warnings for the suite of a table that has `columns`."""
    for placeholder, location in dict.fromkeys(compiler.placeholders):
        if placeholder.column in columns and location[-1] not in _CODE_KEYS:
            _report_placeholder(builder, compiler, placeholder, location)

    leaves_prompt_to_models = builder.may_lack_prompt and not builder.spec.conversation
    if not compiler.sends_a_column and not leaves_prompt_to_models:
        builder.warnings.append(
            f"{builder.where(['prompt' if builder.spec.prompt else 'messages'])}: no column "
            "reaches the prompt, so every row sends the same one. "
            "Write a column as {{ column_name }}."
        )
    _warn_of_templates_in_other_keys(builder, columns)


def _report_placeholder(
    builder: SuiteBuilder, compiler: TemplateCompiler, placeholder: Placeholder, location: Location
) -> None:
    """Refuse a placeholder that names a column, or only warn if it may be meant as it is."""
    where = builder.where(location)
    as_template = "{{ " + placeholder.column + " }}"
    if not compiler.sends_a_column and not is_in_check(location):
        builder.problems.add(
            f"{where}: no column reaches the prompt, so every row would send "
            f"{placeholder.text} as it is. Write it as {as_template}."
        )
        return
    # An address such as /orders/{id} has nothing to do with the column that names the item.
    if not placeholder.is_clear or placeholder.column in LABEL_COLUMNS:
        return

    message = (
        f"{where}: {placeholder.text} is not filled in from the column. If it is meant as it is, "
        "put it between {% raw %} and {% endraw %}. "
        f"If it should be filled in, write it as {as_template}."
    )
    message = with_literal_advice(message, location)
    # A prompt may well say 'Reply with "Answer: {answer}"', while a check uses that column.
    if placeholder.column in compiler.columns and not placeholder.is_whole_text:
        builder.warnings.append(message)
    else:
        builder.problems.add(message)


def _warn_of_templates_in_other_keys(builder: SuiteBuilder, columns: Set[str]) -> None:
    """Warn of each key that names a column in double braces, though it is not a template."""
    for key in _KEYS_THAT_ARE_NOT_TEMPLATES:
        for match in _COLUMN_IN_TEMPLATE.finditer(str(getattr(builder.spec, key))):
            if column_name(match[1]) in columns:
                builder.warnings.append(
                    f'{builder.where([key])}: "{key}" is the same for every row, so {match[0]} in '
                    "it is not filled in. To vary it, list the items under `items:`."
                )
                break
