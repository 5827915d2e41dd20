"""A suite's templates, filled from each row of its data set."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, Location
from benchsite.files.schema import validate
from benchsite.files.table import read_table
from benchsite.files.text import nearest_file
from benchsite.files.values import as_text
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Message
from benchsite.suites.builder import Builder, Draft, Where, with_system
from benchsite.suites.native_spec import ItemSpec
from benchsite.suites.templates import Templates

_LABEL_COLUMNS = ("id", "group", "must_pass")
TEMPLATED = ("follow_ups", "images", "audio", "input", "voice")


@dataclass(frozen=True, slots=True)
class Entry:
    """A row. A reader may add what a template, which gives only text, cannot."""

    where: str
    cells: dict[str, Any]
    examples: Sequence[dict[str, Any]] = ()
    """Rows to show, answered, before it."""
    opening: list[Message] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    """Keys of an item."""
    checks: Sequence[dict[str, Any]] = ()


def dataset_drafts(builder: Builder, document: Document) -> Iterator[Draft]:
    spec, where = builder.spec, builder.where
    if not spec.reader and (not (spec.conversation or spec.audio or spec.input) or not spec.checks):
        raise UserError(
            f"{where(['dataset'])}: a data set needs a prompt and checks. Add "
            '`prompt: "{{ question }}"` and `checks: [{type: equals, value: "{{ answer }}"}]`.'
        )
    templates = Templates(document)
    fill_system = templates.compile(spec.system, ["system"])
    fill_messages = templates.compile(spec.conversation, ["prompt" if spec.prompt else "messages"])
    fill_reply = templates.compile(spec.example_reply, ["example_reply"])
    fill_checks = templates.compile(spec.checks, ["checks"])
    fill_options = templates.compile(
        {k: v for k, v in spec.options().items() if k in TEMPLATED}, []
    )
    rows = _read(builder, templates.columns.keys())
    columns = {column for row in rows for column in row.cells}
    for column, location in templates.columns.items():
        if column not in columns:
            name = spec.dataset or spec.reader
            builder.problems.add(
                f'{where(location)}: {name} has no column "{column}". {suggest(column, columns)}'
            )
    builder.problems.raise_any()
    shots: dict[int, list[Message]] = {}
    for row in rows:
        with builder.problems.gathering():
            try:
                if id(row.examples) not in shots:
                    pairs = (
                        [*fill_messages(c), {"role": "assistant", "content": fill_reply(c)}]
                        for c in row.examples
                    )
                    shots[id(row.examples)] = [message for pair in pairs for message in pair]
                asked = shots[id(row.examples)] + row.opening + fill_messages(row.cells)
                messages = with_system(fill_system(row.cells), asked)
                checks, options = fill_checks(row.cells), fill_options(row.cells)
            except ValueError as error:
                raise UserError(f"{row.where}: {error}") from None
            placed: list[tuple[Any, Where]] = [
                (check, partial(_row_itself, row.where)) for check in row.checks
            ]
            placed += [
                (check, partial(_in_row, builder, row.where, at)) for at, check in enumerate(checks)
            ]
            item = validate(
                ItemSpec, _labels(row) | options | row.fields, partial(_row_itself, row.where)
            )
            content = (
                [_content(row), row.opening, row.fields]
                if row.opening or row.fields
                else _content(row)
            )
            yield Draft(item, content, messages, placed, row.where)
    if examples := [messages for messages in shots.values() if messages]:
        builder.setup_options["examples"] = (
            f"{len(examples[0]) // 2} shots, {fingerprint(examples)[:12]}"
        )


def _read(builder: Builder, columns: Set[str]) -> list[Entry]:
    spec = builder.spec
    if spec.reader:
        from benchsite.suites.readers import READERS

        if spec.reader not in READERS:
            raise UserError(
                f'{builder.where(["reader"])}: no reader "{spec.reader}". {suggest(spec.reader, READERS)}'
            )
        return list(READERS[spec.reader](builder))
    if not (path := builder.folder / str(spec.dataset)).exists():
        raise UserError(
            f'{builder.where(["dataset"])}: no file "{path.name}" beside the suite. {nearest_file(path)}'
        )
    table = read_table(path, columns)
    builder.files.append(path)
    return [Entry(f"{table.name}:{row.line}", row.cells) for row in table.rows]


def _row_itself(place: str, location: Location) -> str:
    return place


def _in_row(builder: Builder, place: str, index: int, location: Location) -> str:
    """A mistake is the row's only if it is in an option that the row filled in."""
    check, here = builder.spec.checks[index], builder.where(("checks", index, *location))
    option = check.get(str(location[0])) if location else check
    filled = location != ("type",) and ("{{" in str(option) or "{%" in str(option))
    return f"{place}: for the check at {here}" if filled else here


def _labels(row: Entry) -> dict[str, str]:
    return {
        column: text
        for column in _LABEL_COLUMNS
        if (text := as_text(row.cells.get(column)).strip())
    }


def _content(row: Entry) -> dict[str, str]:
    cells = (
        (column, as_text(cell))
        for column, cell in row.cells.items()
        if column not in _LABEL_COLUMNS
    )
    return {column: text for column, text in cells if text}
