"""A suite's templates, filled from each row of its data set."""

from collections.abc import Iterator
from functools import partial

from benchsite.errors import UserError, suggest
from benchsite.files.document import Document, Location
from benchsite.files.schema import validate
from benchsite.files.table import Row, read_table
from benchsite.files.text import nearest_file
from benchsite.files.values import as_text
from benchsite.suites.builder import Builder, Draft, with_system
from benchsite.suites.native_spec import ItemSpec
from benchsite.suites.templates import Templates

_LABEL_COLUMNS = ("id", "group", "must_pass")
TEMPLATED = ("follow_ups", "images", "audio", "input", "voice")


def dataset_drafts(builder: Builder, document: Document, name: str) -> Iterator[Draft]:
    spec, where, path = builder.spec, builder.where, builder.folder / name
    if not path.exists():
        raise UserError(f'{where(["dataset"])}: no file "{name}" beside the suite. {nearest_file(path)}')
    if not (spec.conversation or spec.audio or spec.input) or not spec.checks:
        raise UserError(
            f"{where(['dataset'])}: a data set needs a prompt and checks. Add "
            '`prompt: "{{ question }}"` and `checks: [{type: equals, value: "{{ answer }}"}]`.'
        )
    templates = Templates(document)
    fill_system = templates.compile(spec.system, ["system"])
    fill_messages = templates.compile(spec.conversation, ["prompt" if spec.prompt else "messages"])
    fill_checks = templates.compile(spec.checks, ["checks"])
    fill_options = templates.compile({k: v for k, v in spec.options().items() if k in TEMPLATED}, [])
    table = read_table(path, templates.columns.keys())
    builder.files.append(path)
    for column, location in templates.columns.items():
        if column not in table.columns:
            builder.problems.add(
                f'{where(location)}: {name} has no column "{column}". {suggest(column, table.columns)}'
            )
    builder.problems.raise_any()
    for row in table.rows:
        place = f"{table.name}:{row.line}"
        with builder.problems.gathering():
            try:
                messages = with_system(fill_system(row.cells), fill_messages(row.cells))
                checks, options = fill_checks(row.cells), fill_options(row.cells)
            except ValueError as error:
                raise UserError(f"{place}: {error}") from None
            placed = [(check, partial(_in_row, builder, place, at)) for at, check in enumerate(checks)]
            item = validate(ItemSpec, _labels(row) | options, partial(_row_itself, place))
            yield Draft(item, _content(row), messages, placed, place)


def _row_itself(place: str, location: Location) -> str:
    return place


def _in_row(builder: Builder, place: str, index: int, location: Location) -> str:
    """A mistake is the row's only if it is in an option that the row filled in."""
    check, here = builder.spec.checks[index], builder.where(("checks", index, *location))
    option = check.get(str(location[0])) if location else check
    filled = location != ("type",) and ("{{" in str(option) or "{%" in str(option))
    return f"{place}: for the check at {here}" if filled else here


def _labels(row: Row) -> dict[str, str]:
    return {column: text for column in _LABEL_COLUMNS if (text := as_text(row.cells.get(column)).strip())}


def _content(row: Row) -> dict[str, str]:
    cells = ((column, as_text(cell)) for column, cell in row.cells.items() if column not in _LABEL_COLUMNS)
    return {column: text for column, text in cells if text}
