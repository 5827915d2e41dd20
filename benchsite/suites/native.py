"""benchsite's own suite format: inline items, or templates over a data set."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchsite.checks import CHECKS
from benchsite.checks.base import Check
from benchsite.errors import Problems, UserError, suggest
from benchsite.files.document import Document, Location
from benchsite.files.schema import validate
from benchsite.files.table import Row, read_table
from benchsite.files.text import nearest_file
from benchsite.files.values import as_text
from benchsite.files.watch import watched_files
from benchsite.records.fingerprint import fingerprint
from benchsite.records.item import Item, Message, message_text
from benchsite.records.run import Setup
from benchsite.suites.native_spec import ItemSpec, SuiteSpec
from benchsite.suites.suite import Case, Heading, Suite, SuiteFile, item_fingerprint

Where = Callable[[Location], str]

_LABEL_COLUMNS = ("id", "group", "must_pass")


@dataclass(frozen=True)
class _Draft:
    """An item from either source, before its checks are read."""

    spec: ItemSpec
    data: Any
    """Its own content, for its fingerprint."""
    messages: list[Message]
    checks: Sequence[tuple[dict[str, Any], Where]]
    where: str


def open_native(path: Path, document: Document) -> SuiteFile:
    if not isinstance(document.data, dict):
        raise UserError(f"{document.where()}: a suite is a mapping. Start it with `items:` or `dataset:`.")
    spec = validate(SuiteSpec, document.data, document.where)
    heading = Heading(
        id=spec.id or path.stem,
        path=path,
        title=spec.title,
        description=spec.description,
        reference=spec.reference,
        was=spec.was,
        gates=spec.gates,
    )
    return SuiteFile(heading, lambda: _Loader(heading, spec, document).load())


class _Loader:
    def __init__(self, heading: Heading, spec: SuiteSpec, document: Document) -> None:
        self._heading = heading
        self._spec = spec
        self._document = document
        self._folder = heading.path.parent
        self._files = [heading.path]
        self._problems = Problems()
        self._warnings: list[str] = []

    def load(self) -> Suite:
        spec, where = self._spec, self._document.where
        if spec.items and spec.dataset:
            raise UserError(f'{where(["dataset"])}: there are both "items" and a "dataset". Keep one.')
        if not spec.items and not spec.dataset:
            raise UserError(f"{where(['items'])}: the suite has no items. Add `items:` or `dataset:`.")
        watched: dict[str, str] = {}
        with self._problems.gathering():
            watched = watched_files(spec.watch, self._folder, where(["watch"]))
        cases = self._cases(self._from_dataset(spec.dataset) if spec.dataset else self._inline())
        self._problems.raise_any()
        return Suite(
            heading=self._heading,
            cases=cases,
            setup=Setup(system=spec.system, template=spec.conversation, params=spec.params, watch=watched),
            repeats=spec.repeats,
            files=[*self._files, *(self._folder / name for name in watched)],
            warnings=self._warnings,
        )

    def _at(self, base: Location, label: str = "") -> Where:
        return lambda location: self._document.where((*base, *location)) + label

    def _inline(self) -> Iterator[_Draft]:
        spec = self._spec
        if spec.conversation:
            raise UserError(
                f"{self._document.where(['prompt' if spec.prompt else 'messages'])}: a suite's own prompt is "
                "a template for a `dataset:`. Give each item its prompt, or use `system:`."
            )
        shared = [(check, self._at(("checks", at))) for at, check in enumerate(spec.checks)]
        for index, raw in enumerate(spec.items):
            name = raw.get("id") if isinstance(raw, dict) else None
            label = f': item "{name}"' if name else f": item {index + 1}"
            where = self._at(("items", index), label)
            with self._problems.gathering():
                item = validate(ItemSpec, raw, where)
                own = [(c, self._at(("items", index, "checks", at), label)) for at, c in enumerate(item.checks)]
                messages = _with_system(spec.system, item.conversation)
                yield _Draft(item, item.conversation, messages, own + shared, where(()))

    def _from_dataset(self, name: str) -> Iterator[_Draft]:
        from benchsite.suites.templates import Templates

        spec, where = self._spec, self._document.where
        path = self._folder / name
        if not path.exists():
            raise UserError(f'{where(["dataset"])}: no file "{name}" beside the suite. {nearest_file(path)}')
        if not spec.conversation or not spec.checks:
            raise UserError(
                f"{where(['dataset'])}: a data set needs a prompt and checks. Add "
                '`prompt: "{{ question }}"` and `checks: [{type: equals, value: "{{ answer }}"}]`.'
            )
        templates = Templates(self._document)
        fill_system = templates.compile(spec.system, ["system"])
        fill_messages = templates.compile(spec.conversation, ["prompt" if spec.prompt else "messages"])
        fill_checks = templates.compile(spec.checks, ["checks"])
        table = read_table(path, templates.columns.keys())
        self._files.append(path)
        for column, location in templates.columns.items():
            if column not in table.columns:
                advice = suggest(column, table.columns)
                self._problems.add(f'{where(location)}: {name} has no column "{column}". {advice}')
        self._problems.raise_any()
        for row in table.rows:
            place = f"{table.name}:{row.line}"
            with self._problems.gathering():
                try:
                    messages = _with_system(fill_system(row.cells), fill_messages(row.cells))
                    checks = fill_checks(row.cells)
                except ValueError as error:
                    raise UserError(f"{place}: {error}") from None
                placed = [(check, partial(self._in_row, place, at)) for at, check in enumerate(checks)]
                yield _Draft(_labels(row, place), _content(row), messages, placed, place)

    def _in_row(self, place: str, index: int, location: Location) -> str:
        """A mistake is the row's only if it is in an option that the row filled in."""
        check, here = self._spec.checks[index], self._document.where(("checks", index, *location))
        option = check.get(str(location[0])) if location else check
        filled = location != ("type",) and ("{{" in str(option) or "{%" in str(option))
        return f"{place}: for the check at {here}" if filled else here

    def _cases(self, drafts: Iterator[_Draft]) -> list[Case]:
        cases = []
        first_seen: dict[str, str] = {}
        copies: Counter[str] = Counter()
        for draft in drafts:
            with self._problems.gathering():
                item_id = draft.spec.id or fingerprint(draft.data)[:12]
                if draft.spec.id is None:
                    copies[item_id] += 1
                    if copies[item_id] > 1:
                        self._warnings.append(f"{draft.where}: the same as {first_seen[item_id]}; it counts twice.")
                        item_id = f"{item_id}-{copies[item_id]}"
                if item_id in first_seen:
                    raise UserError(
                        f'{draft.where}: the id "{item_id}" is already used at {first_seen[item_id]}. '
                        f'Give each item its own, such as "{item_id}-2".'
                    )
                first_seen[item_id] = draft.where.partition(": item ")[0]
                cases.append(self._case(item_id, draft))
        return cases

    def _case(self, item_id: str, draft: _Draft) -> Case:
        spec, problems = draft.spec, Problems()
        if not any(message_text(m).strip() for m in draft.messages if m["role"] != "system"):
            problems.add(f"{draft.where}: the prompt is empty. Give it a `prompt:` or `messages:` with text.")
        if not draft.checks:
            problems.add(f"{draft.where}: it has no checks. Add one, as in `checks: [{{type: equals, value: 4}}]`.")
        checks, described = [], []
        for raw, where in draft.checks:
            with problems.gathering():
                checks.append(check := _read_check(raw, where))
                described.append(self._describe(check, where))
        problems.raise_any()
        mode = spec.mode or self._spec.mode
        item = Item(
            id=item_id,
            fingerprint=item_fingerprint(draft.data, mode, spec.params, checks, described),
            group=spec.group,
            must_pass=spec.must_pass,
            tags=spec.tags,
            mode=mode,
            messages=draft.messages,
            params=spec.params,
            checks=described,
        )
        return Case(item, checks)

    def _describe(self, check: Check, where: Where) -> dict[str, Any]:
        try:
            return check.describe(self._folder)
        except UserError as error:
            raise UserError(f"{where(('type',))}: {error}") from None


def _read_check(raw: dict[str, Any], where: Where) -> Check:
    kind = str(raw.get("type") or "")
    if not kind:
        raise UserError(f'{where(("type",))}: the check has no "type". {suggest("", CHECKS)}')
    if kind not in CHECKS:
        raise UserError(f'{where(("type",))}: unknown check type "{kind}". {suggest(kind, CHECKS)}')
    return validate(CHECKS[kind], raw, where)


def _with_system(system: str | None, messages: list[Message]) -> list[Message]:
    """An item's own system message takes the place of the suite's."""
    if not system or (messages and messages[0]["role"] == "system"):
        return messages
    return [{"role": "system", "content": system}, *messages]


def _labels(row: Row, place: str) -> ItemSpec:
    labels = {column: text for column in _LABEL_COLUMNS if (text := as_text(row.cells.get(column)).strip())}
    return validate(ItemSpec, labels, lambda _: place)


def _content(row: Row) -> dict[str, str]:
    cells = ((column, as_text(cell)) for column, cell in row.cells.items() if column not in _LABEL_COLUMNS)
    return {column: text for column, text in cells if text}
