"""Making one item from each row of a data set, by filling in the suite's templates.

The rows come from the table that the suite's `dataset:` names, or from its `reader:`, which is the
code that reads one public benchmark. The result is a "draft" of each item, for `SuiteBuilder`.
"""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import Any

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, Location, fixed_locator
from benchsite.files.schema import validate
from benchsite.files.table import read_table
from benchsite.files.text import suggest_file
from benchsite.files.values import as_text
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message
from benchsite.suites.builder import SHORT_HASH_LENGTH, SuiteBuilder
from benchsite.suites.draft import Draft, RawCheck, with_system_prompt
from benchsite.suites.entry import Entry
from benchsite.suites.native_spec import ItemSpec
from benchsite.suites.templates import TemplateCompiler, is_template

TEMPLATED_OPTIONS = ("follow_ups", "images", "audio", "input", "voice")
"""These options of a suite are filled in from each row. Its others are the same for all rows."""

# These columns set the item's keys of the same names, and are not part of its content.
_LABEL_COLUMNS = ("id", "group", "must_pass")


def dataset_drafts(builder: SuiteBuilder, document: Document) -> Iterator[Draft]:
    """Yield a draft for each row of the suite's data set. Bad rows go to `builder.problems`."""
    spec = builder.spec
    has_input = bool(spec.conversation or spec.audio or spec.input)
    if not spec.reader and not (has_input and spec.checks):
        raise UserError(
            f"{builder.where(['dataset'])}: a data set needs a prompt and checks. Add "
            '`prompt: "{{ question }}"` and `checks: [{type: equals, value: "{{ answer }}"}]`.'
        )

    template = _ItemTemplate(builder, document)
    if spec.reader:
        rows = _rows_from_reader(builder, spec.reader)
    else:
        rows = _rows_from_table(builder, template.columns.keys())
    _require_columns(builder, template.columns, rows)

    for row in rows:
        with builder.problems.gathering():
            yield template.fill(row)

    # Few-shot examples are part of the suite's setup, so changing them edits no item.
    example_sets = template.example_sets()
    if example_sets:
        shots = len(example_sets[0]) // 2  # Each is a question and its answer.
        examples_hash = fingerprint(example_sets)[:SHORT_HASH_LENGTH]
        builder.setup_options["examples"] = f"{shots} shots, {examples_hash}"


class _ItemTemplate:
    """All the templates of one suite, compiled and ready to be filled in from a row."""

    def __init__(self, builder: SuiteBuilder, document: Document) -> None:
        spec = builder.spec
        prompt_key = "prompt" if spec.prompt else "messages"
        options = {key: value for key, value in spec.options().items() if key in TEMPLATED_OPTIONS}
        compiler = TemplateCompiler(document)
        self._builder = builder
        self._fill_system = compiler.compile(spec.system, ["system"])
        self._fill_messages = compiler.compile(spec.conversation, [prompt_key])
        self._fill_example_reply = compiler.compile(spec.example_reply, ["example_reply"])
        self._fill_checks = compiler.compile(spec.checks, ["checks"])
        self._fill_options = compiler.compile(options, [])
        # Many rows share one list of examples, so its messages are cached by the list's identity.
        self._messages_by_examples: dict[int, list[Message]] = {}
        self.columns = compiler.columns

    def fill(self, row: Entry) -> Draft:
        """Return the draft for one row. Raise `UserError` if the row does not suit a template."""
        try:
            examples = self._example_messages(row.examples)
            messages = examples + row.leading_messages + self._fill_messages(row.cells)
            messages = with_system_prompt(self._fill_system(row.cells), messages)
            filled_checks = self._fill_checks(row.cells)
            options = self._fill_options(row.cells)
        except ValueError as error:
            raise UserError(f"{row.where}: {error}") from None

        where = fixed_locator(row.where)
        checks: list[RawCheck] = [(check, where) for check in row.checks]
        for index, check in enumerate(filled_checks):
            checks.append((check, partial(self._where_in_check, row.where, index)))
        item = validate(ItemSpec, _labels(row) | options | row.item_keys, where)
        return Draft(item, _content(row), messages, checks, row.where)

    def example_sets(self) -> list[list[Message]]:
        """Return the messages of each list of few-shot examples that the rows have used."""
        return [messages for messages in self._messages_by_examples.values() if messages]

    def _example_messages(self, examples: Sequence[dict[str, Any]]) -> list[Message]:
        """Return the question and the answer of each few-shot example, as a conversation."""
        if id(examples) not in self._messages_by_examples:
            messages = []
            for cells in examples:
                messages += self._fill_messages(cells)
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


def _rows_from_reader(builder: SuiteBuilder, name: str) -> list[Entry]:
    """Return the rows of the public benchmark whose reader has this name."""
    from benchsite.suites.readers import READERS  # A suite with its own table does not need these.

    if name not in READERS:
        raise UserError(
            f'{builder.where(["reader"])}: there is no reader "{name}". {suggest(name, READERS)}'
        )
    return list(READERS[name](builder))


def _rows_from_table(builder: SuiteBuilder, columns: Set[str]) -> list[Entry]:
    """Return the rows of the suite's `dataset:` file, which should have `columns`."""
    path = builder.folder / str(builder.spec.dataset)
    if not path.exists():
        raise UserError(
            f'{builder.where(["dataset"])}: there is no file "{path.name}" beside the suite. '
            f"{suggest_file(path)}"
        )
    table = read_table(path, columns)
    builder.files.append(path)
    return [Entry(f"{table.name}:{row.line}", row.cells) for row in table.rows]


def _require_columns(
    builder: SuiteBuilder, used_columns: dict[str, Location], rows: list[Entry]
) -> None:
    """Raise `UserError` if a template uses a column that no row has."""
    available_columns: set[str] = set()
    for row in rows:
        available_columns.update(row.cells)
    source = builder.spec.dataset or builder.spec.reader
    for column, location in used_columns.items():
        if column not in available_columns:
            builder.problems.add(
                f'{builder.where(location)}: {source} has no column "{column}". '
                f"{suggest(column, available_columns)}"
            )
    builder.problems.raise_any()


def _labels(row: Entry) -> dict[str, str]:
    """Return the row's `id`, `group` and `must_pass`, leaving out any that is empty."""
    labels = {}
    for column in _LABEL_COLUMNS:
        text = as_text(row.cells.get(column)).strip()
        if text:
            labels[column] = text
    return labels


def _content(row: Entry) -> Any:
    """Return what identifies a row in its item's fingerprint.

    That is the row's data rather than the filled-in prompt, so items can still be compared after a
    template changes.
    """
    cells = {}
    for column, cell in row.cells.items():
        text = as_text(cell)
        if text and column not in _LABEL_COLUMNS:
            cells[column] = text
    if row.leading_messages or row.item_keys:
        return [cells, row.leading_messages, row.item_keys]
    return cells
