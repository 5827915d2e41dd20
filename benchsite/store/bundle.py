"""The bundle format: reading one from anywhere, and writing one whole or not at all."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from benchsite.errors import UserError
from benchsite.files.watch import content_hash
from benchsite.records.codec import from_json, to_document, to_line
from benchsite.records.item import Item
from benchsite.records.names import RUN_ID
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import FORMAT_VERSION, Run
from benchsite.records.upgrade import upgrade_run

RUN = "run.json"
ITEMS = "items.jsonl"
INPUTS = "inputs.jsonl"
OUTPUTS = "outputs.jsonl"

Reader = Callable[[str], bytes | None]
"""Gives one of a bundle's files, or None if it is absent."""

T = TypeVar("T")

_LEADING_ID = re.compile(rb'\{"id":"([^"\\]*)"')


class DamagedBundle(UserError):
    def __init__(self, where: str, what: str) -> None:
        super().__init__(f"{where}: {what}. Restore the bundle from git, or delete its folder.")
        self.bundle = where.rpartition("/")[0]


@dataclass(frozen=True, eq=False)
class Bundle:
    """A StoredRun, on disk or in a git tree."""

    run: Run
    path: str
    read: Reader
    blobs: dict[str, str] | None = None
    """The id of each of its files, if it is in a git tree."""

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        data = self._verified(ITEMS)
        if data is None:
            raise DamagedBundle(f"{self.path}/{ITEMS}", "the file is missing")
        return list(self._records(ItemResult, ITEMS, data, ids))

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        return {item.id: item for item in self._records(Item, INPUTS, self._verified(INPUTS), ids)}

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]:
        by_item: dict[str, list[Output]] = {}
        for output in self._records(Output, OUTPUTS, self._verified(OUTPUTS), ids):
            by_item.setdefault(output.id, []).append(output)
        return by_item

    def check_files(self) -> None:
        """Raises DamagedBundle if one has changed. It parses none."""
        present = {name for name in (ITEMS, INPUTS, OUTPUTS) if self._verified(name) is not None}
        if ITEMS not in present:
            self.items()

    def _verified(self, name: str) -> bytes | None:
        data = self.read(name)
        if data is not None and content_hash(data) != self.run.files.get(name):
            raise DamagedBundle(f"{self.path}/{name}", "it has changed since the run wrote it")
        return data

    def _records(
        self, kind: type[T], name: str, data: bytes | None, ids: Iterable[str] | None
    ) -> Iterator[T]:
        """With `ids`, lines that plainly belong to other items are passed over unparsed."""
        wanted = None if ids is None else {item_id.encode() for item_id in ids}
        for number, line in enumerate((data or b"").splitlines(), 1):
            if (
                wanted is not None
                and (leading := _LEADING_ID.match(line))
                and leading[1] not in wanted
            ):
                continue
            try:
                yield from_json(kind, line)
            except ValueError as error:
                raise DamagedBundle(f"{self.path}/{name}:{number}", str(error)) from None


def parse_run(data: bytes | None, path: str) -> Run:
    where = f"{path}/{RUN}"
    if data is None:
        raise DamagedBundle(where, "the file is missing")
    try:
        run = upgrade_run(from_json(Run, data))
    except ValueError as error:
        _refuse_newer(_stated_format(data), where)
        raise DamagedBundle(where, str(error)) from None
    _refuse_newer(run.format, where)
    if not RUN_ID.fullmatch(run.id):
        raise DamagedBundle(where, "its id is not a run id")
    return run


def _stated_format(data: bytes) -> int:
    try:
        return int(json.loads(data)["format"])
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return FORMAT_VERSION


def _refuse_newer(version: int, where: str) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{where}: format {version} is newer than this version reads ({FORMAT_VERSION}): upgrade benchsite."
        )


def folder_reader(folder: Path) -> Reader:
    def read(name: str) -> bytes | None:
        try:
            return (folder / name).read_bytes()
        except FileNotFoundError:
            return None

    return read


def write_bundle(
    folder: Path,
    staging: Path,
    run: Run,
    items: Iterable[ItemResult],
    inputs: Iterable[Item],
    outputs: Iterable[Output],
) -> Run:
    """Fills `staging`, which is on the same file system, and renames it to `folder`."""
    staging.mkdir(parents=True)
    try:
        parts: dict[str, Iterable[object]] = {ITEMS: items, INPUTS: inputs, OUTPUTS: outputs}
        run = replace(
            run,
            files={
                name: _write(staging / name, map(to_line, rows)) for name, rows in parts.items()
            },
        )
        _write(staging / RUN, [to_document(run)])
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return run


def _write(path: Path, lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for line in lines:
            file.write(line)
            digest.update(line)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()
