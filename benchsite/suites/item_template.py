"""Filling in all the templates of a suite from one row, which gives the "draft" of an item."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from benchsite.errors import UserError
from benchsite.files.document import Document, Location, fixed_locator
from benchsite.files.schema import validate
from benchsite.files.values import is_template
from benchsite.records.item import Message
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.decimals import DecimalNotation
from benchsite.suites.draft import Draft, RawCheck, with_system_prompt
from benchsite.suites.entry import Entry
from benchsite.suites.native_spec import CONVERSATION_ROLE, ItemSpec
from benchsite.suites.row_data import CHECKS_COLUMN, checks_in, conversation_in, is_conversation
from benchsite.suites.templates import TemplateCompiler

TEMPLATED_OPTIONS = ("follow_ups", "images", "audio", "input", "voice")
"""These options of a suite are filled in from each row. Its others are the same for all rows."""

_LONE_COLUMN = re.compile(r"\s*\{\{\s*\w+\s*\}\}\s*")


class ItemTemplate:
    """All the templates of one suite, compiled and ready to be filled in from a row."""

    def __init__(self, builder: SuiteBuilder, document: Document) -> None:
        spec = builder.spec
        prompt_key = "prompt" if spec.prompt else "messages"
        options = {key: value for key, value in spec.options().items() if key in TEMPLATED_OPTIONS}
        compiler = TemplateCompiler(document)
        self._builder = builder
        self._fill_system = compiler.compile(spec.system, ("system",))
        self._fill_conversation = compiler.compile(spec.conversation, (prompt_key,))
        self._fill_example_reply = compiler.compile(spec.example_reply, ("example_reply",))
        self._fill_checks = compiler.compile(spec.checks, ("checks",))
        self._fill_options = compiler.compile(options, ())
        self._prompt_is_a_column = _LONE_COLUMN.fullmatch(spec.prompt or "") is not None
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

        item = validate(ItemSpec, row.labels() | options | row.item_keys, fixed_locator(row.where))
        return Draft(item, row.content(), messages, checks, row.where)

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
            own_checks += checks_in(row.cells[CHECKS_COLUMN])

        checks: list[RawCheck] = [(check, fixed_locator(row.where)) for check in own_checks]
        for index, check in enumerate(self._fill_checks(row.cells)):
            checks.append((check, partial(self._where_in_check, row.where, index)))
        return [(notation.rewrite(check, row.where), where) for check, where in checks]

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
