"""Filling in all the templates of a suite from one row, which gives the "draft" of an item."""

import re
from collections.abc import Container, Sequence
from functools import partial
from typing import Any

from benchsite.errors import UserError
from benchsite.files.document import Location, fixed_locator
from benchsite.files.schema import validate
from benchsite.files.table_source import column_name, require_unique_columns
from benchsite.files.values import TemplateText, as_text, is_template
from benchsite.records.item import Message
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.decimals import DecimalNotation
from benchsite.suites.draft import Draft, RawCheck, item_content, with_system_prompt
from benchsite.suites.entry import Entry
from benchsite.suites.native_spec import CONVERSATION_ROLE, ItemSpec
from benchsite.suites.optional_checks import is_blank, is_optional
from benchsite.suites.row_data import (
    CHECKS_COLUMN,
    CHECKS_EXAMPLE,
    checks_in,
    conversation_in,
    is_conversation,
)
from benchsite.suites.templates import Filler, TemplateCompiler
from benchsite.templating.values import looks_like_list

TEMPLATED_OPTIONS = ("follow_ups", "images", "audio", "input", "voice")
"""These options of a suite are filled in from each row. Its others are the same for all rows."""

_CHECKS_OF_TEXT = ("equals", "contains", "not_contains", "regex")
_LONE_COLUMN = re.compile(r"\s*\{\{\s*\w+\s*\}\}\s*")


class ItemTemplate:
    """All the templates of one suite, compiled and ready to be filled in from a row."""

    def __init__(self, builder: SuiteBuilder, templated_options: Container[str] = ()) -> None:
        """Compile the prompts, the checks, and those options that `templated_options` names."""
        builder.use_template_of_model()
        spec = builder.spec
        prompt_key = "prompt" if spec.prompt else "messages"
        options = {key: value for key, value in spec.options().items() if key in templated_options}
        compiler = TemplateCompiler(builder.where)
        self._builder = builder
        self._fill_system: Filler = lambda cells: spec.system
        if not spec.literal_system:
            self._fill_system = compiler.compile(spec.system, ("system",))
        elif is_template(spec.system or ""):
            builder.setup_options["literal_system"] = True  # The same text now sends another.
        self._fill_conversation = compiler.compile(spec.conversation, (prompt_key,))
        self._fill_example_reply = compiler.compile(spec.example_reply, ("example_reply",))
        self._fill_checks = []
        self._columns_by_optional_check: dict[int, set[str]] = {}
        for index, check in enumerate(spec.checks):
            self._fill_checks.append(compiler.compile(check, ("checks", index)))
            if is_optional(check):
                value_columns = compiler.columns_within(("checks", index, "value"))
                check_columns = compiler.columns_within(("checks", index))
                self._columns_by_optional_check[index] = value_columns or check_columns
        self._fill_options = compiler.compile(options, ())
        self._prompt_is_a_column = _LONE_COLUMN.fullmatch(spec.prompt or "") is not None
        self._lacks_prompt = not spec.conversation
        self._has_conversation_column = any(
            message["role"] == CONVERSATION_ROLE for message in spec.messages
        )
        # Many rows share one list of examples, so its messages are cached by the list's identity.
        self._messages_by_examples: dict[int, list[Message]] = {}
        self.compiler = compiler

    def fill(self, row: Entry, notation: DecimalNotation) -> Draft:
        """Return the draft for one row. Raise `UserError` if the row does not suit a template."""
        try:
            examples = self._example_messages(row.examples)
            messages = examples + row.leading_messages + self._messages(row.cells)
            messages = with_system_prompt(self._fill_system(row.cells), messages)
            checks = self._checks(row, notation)
            options = self._fill_options(row.cells)
        except ValueError as error:
            raise UserError(f"{row.where}: {error}") from None

        if self._has_conversation_column and messages and messages[-1]["role"] == "assistant":
            self._builder.warnings.append(
                f"{row.where}: the conversation ends with a reply, which is sent to the model. "
                "If that is the right answer, leave it out, as in `{{ chat[:-1] }}`."
            )
        item = validate(ItemSpec, row.labels() | options | row.item_keys, fixed_locator(row.where))
        return Draft(
            item,
            row.content(),
            messages,
            checks,
            row.where,
            variables=row.cells,
            has_left_out_checks=bool(self._checks_left_out(row.cells)),
            lacks_prompt=self._lacks_prompt,
        )

    def fill_from_vars(self, item: ItemSpec, own_checks: list[RawCheck], where: str) -> Draft:
        """Return the draft for an entry of `items:`, whose `vars` stand in for a row."""
        require_unique_columns([column_name(name) for name in item.vars], where)
        row = Entry(where, {column_name(name): value for name, value in item.vars.items()})
        try:
            messages = item.conversation or self._messages(row.cells)
            messages = with_system_prompt(self._fill_system(row.cells), messages)
            suite_checks = self._suite_checks(row) if item.scored else []
        except ValueError as error:
            raise UserError(f"{where}: {error}") from None
        return Draft(
            item,
            item_content(item, item.conversation),
            messages,
            own_checks + suite_checks,
            where,
            variables=item.vars,
            has_left_out_checks=bool(self._checks_left_out(row.cells)),
            lacks_prompt=not messages and self._lacks_prompt,
        )

    def example_sets(self) -> list[list[Message]]:
        """Return the messages of each list of few-shot examples that the rows have used."""
        return [messages for messages in self._messages_by_examples.values() if messages]

    def _messages(self, cells: dict[str, Any]) -> list[Message]:
        """Return the suite's `prompt` or `messages`, filled in from a row."""
        messages = []
        for message in self._fill_conversation(cells):
            if message["role"] == CONVERSATION_ROLE:
                messages += conversation_in(message["content"])
            else:
                messages.append(message)

        is_table = self._builder.spec.dataset is not None
        if is_table and self._prompt_is_a_column and is_conversation(messages[0]["content"]):
            raise ValueError(
                f'"prompt" at {self._builder.where(["prompt"])} would send a list of messages as '
                "the text of one. To send it as the conversation, change `prompt:` to `messages:`."
            )
        return messages

    def _checks(self, row: Entry, notation: DecimalNotation) -> list[RawCheck]:
        """Return the row's own checks, and then the suite's, filled in from the row."""
        own_checks = list(row.checks)
        # If a template uses the column, it is ordinary data.
        if CHECKS_COLUMN in row.cells and CHECKS_COLUMN not in self.compiler.columns:
            own_checks += self._checks_in_column(row)

        checks: list[RawCheck] = [(check, fixed_locator(row.where)) for check in own_checks]
        checks += self._suite_checks(row)
        return [(notation.rewrite(check, row.where), where) for check, where in checks]

    def _suite_checks(self, row: Entry) -> list[RawCheck]:
        """Return those of the suite's checks that apply to a row, filled in from it."""
        left_out = self._checks_left_out(row.cells)
        checks: list[RawCheck] = []
        for index, fill_check in enumerate(self._fill_checks):
            if index not in left_out:
                check = fill_check(row.cells)
                checks.append((check, partial(self._where_in_check, row.where, index)))
                self._warn_of_list_in_text(check, index, row)
        return checks

    def _checks_left_out(self, cells: dict[str, Any]) -> list[int]:
        """Return the indexes of the optional checks for which a row has only blank cells."""
        indexes = []
        for index, columns in self._columns_by_optional_check.items():
            if columns and all(is_blank(cells.get(column)) for column in columns):
                indexes.append(index)
        return indexes

    def _checks_in_column(self, row: Entry) -> list[dict[str, Any]]:
        """Return the checks in a row's `checks` cell, and warn if it has other data instead."""
        cell = row.cells[CHECKS_COLUMN]
        checks = checks_in(cell)
        if not checks and cell and as_text(cell).lstrip().startswith(("[", "{")):
            self._builder.warnings.append(
                f'{row.where}: "{CHECKS_COLUMN}" is taken for ordinary data. If it is meant to '
                f"hold checks, write them as {CHECKS_EXAMPLE}."
            )
        return checks

    def _warn_of_list_in_text(self, check: dict[str, Any], index: int, row: Entry) -> None:
        """Warn if a check that takes a list gets a cell in which the list is only text."""
        value = check.get("value")
        if check.get("type") not in _CHECKS_OF_TEXT or not isinstance(value, TemplateText):
            return
        template = self._builder.spec.checks[index]["value"]
        if value.entries is None and _LONE_COLUMN.fullmatch(template) and looks_like_list(value):
            self._builder.warnings.append(
                f"{row.where}: the check at {self._builder.where(('checks', index))} takes this "
                "row's list for one text. To make it a list, add `| fromjson` to the template. "
                "To keep it as text, add `| string`."
            )

    def _example_messages(self, examples: Sequence[dict[str, Any]]) -> list[Message]:
        """Return the question and the answer of each few-shot example, as a conversation."""
        if id(examples) not in self._messages_by_examples:
            messages = []
            for cells in examples:
                messages += self._messages(cells)
                messages.append({"role": "assistant", "content": self._fill_example_reply(cells)})
            self._messages_by_examples[id(examples)] = messages
        return self._messages_by_examples[id(examples)]

    def _where_in_check(self, row_where: str, check_index: int, location: Location) -> str:
        """Return the start of a message about `location` inside one of the suite's checks.

        The row is named only if it filled in the faulty value. Otherwise every row would report
        the same mistake.
        """
        check = self._builder.spec.checks[check_index]
        check_where = self._builder.where(("checks", check_index, *location))
        faulty_value = check.get(str(location[0])) if location else check
        if location != ("type",) and is_template(str(faulty_value)):
            return f"{row_where}: for the check at {check_where}"
        return check_where
