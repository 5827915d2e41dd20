"""Reads and writes bundles. A *bundle* is the folder of files in which one run is stored.

- run.json has the run's totals and settings, and the SHA-256 of each of the other files.
- items.jsonl has a line for each item, with the status and score of each attempt at it.
- inputs.jsonl has a line for each item, with its prompt and checks.
- outputs.jsonl has a line for each attempt, with the model's answer.

The last two may be absent: `benchsite prune` deletes them to save space, and a private run never
has them. A very large file is stored in parts.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from benchsite.errors import UserError
from benchsite.files.lfs import refuse_lfs_pointer
from benchsite.files.watch import content_hash
from benchsite.records.codec import from_json, to_document, to_line
from benchsite.records.item import Item
from benchsite.records.names import RUN_ID
from benchsite.records.outcome import Output
from benchsite.records.result import ItemResult
from benchsite.records.run import FORMAT_VERSION, PLAIN_FORMAT_VERSION, Run, RunKey
from benchsite.records.upgrade import upgrade_run
from benchsite.store.parts import FileReader, PartWriter, read_joined, write_to_disk

RUN_FILE = "run.json"
ITEMS_FILE = "items.jsonl"
INPUTS_FILE = "inputs.jsonl"
OUTPUTS_FILE = "outputs.jsonl"

T = TypeVar("T")

# This captures the item's id from the start of a line, unless the id has an escape sequence.
_ID_AT_LINE_START = re.compile(rb'\{"id":"([^"\\]*)"')

# This matches what an attempt took, in the order in which those fields are written. What must
# follow them cannot occur among named scores or metrics, which may have the same names.
_USAGE_FIELDS = re.compile(
    rb"""
    ,"latency_ms":[\d.e-]+
    (?: ,"(?:ttft_ms|[a-z_]+_tokens|cost|retries)":[\d.e-]+ )*
    (?: ,"request":"[0-9a-f]+" )?
    (?= \}\]\} | \},\{"status" | ,"\w+":[^\d-] )
    """,
    re.VERBOSE,
)
_MAX_SHARED_RESULTS = 50_000


class DamagedBundle(UserError):
    """A file of a bundle is missing, changed or invalid. `bundle` is the path of the bundle."""

    def __init__(self, file_path: str, problem: str) -> None:
        super().__init__(
            f"{file_path}: {problem}. Restore the run's folder from git, or delete it."
        )
        self.bundle, _, _file_name = file_path.rpartition("/")


@dataclass(frozen=True, eq=False)
class Bundle:
    """This is a stored run, on disk or in a commit. Its large files are read only on request.

    The methods that read them raise DamagedBundle if a file does not match its recorded hash. With
    `ids`, they skip the other items where that is cheap, so the result may still include some.
    """

    run: Run
    path: str
    """This is the bundle's folder, relative to the project's folder."""
    read_file: FileReader
    """This reads one of the files in that folder, which may be a part of a larger one."""
    stored_key: RunKey
    """This is the suite and the model as run.json names them, before any rename."""
    blobs: dict[str, str] | None = None
    """If the bundle is in a commit, this maps each file's name to git's id for its content."""

    def read(self, name: str) -> bytes | None:
        """Return all of a file such as outputs.jsonl, unchecked, or None if it is absent."""
        return read_joined(self.read_file, name)

    def items(self, ids: Iterable[str] | None = None) -> list[ItemResult]:
        """Return the result of each item."""
        return list(self._read_records(ItemResult, ITEMS_FILE, ids))

    def verdicts(self) -> list[ItemResult]:
        """Return the result of each item, which may lack its timings, tokens and costs.

        Without those, most lines are the same in run after run, and each is parsed only once.
        """
        content = _USAGE_FIELDS.sub(b"", self._read_verified(ITEMS_FILE))
        try:
            return list(map(_shared_result, content.splitlines()))
        except ValueError:
            return self.items()  # This says which line is at fault.

    def inputs(self, ids: Iterable[str] | None = None) -> dict[str, Item]:
        """Return the prompts and checks by item id. It is empty if they have been pruned."""
        return {item.id: item for item in self._read_records(Item, INPUTS_FILE, ids)}

    def outputs(self, ids: Iterable[str] | None = None) -> dict[str, list[Output]]:
        """Return each attempt's answer and verdicts by item id. It is empty if they were pruned."""
        outputs_by_item: dict[str, list[Output]] = {}
        for output in self._read_records(Output, OUTPUTS_FILE, ids):
            outputs_by_item.setdefault(output.id, []).append(output)
        return outputs_by_item

    def check_files(self) -> None:
        """Raise DamagedBundle if a file has changed or items.jsonl is missing. Parse nothing."""
        for name in (ITEMS_FILE, INPUTS_FILE, OUTPUTS_FILE):
            self._read_verified(name)

    def _read_verified(self, name: str) -> bytes:
        """Return a file's content after checking its hash. A pruned file reads as empty."""
        content = self.read(name)
        if content is None:
            if name == ITEMS_FILE:
                raise DamagedBundle(f"{self.path}/{name}", "the file is missing")
            return b""
        if content_hash(content) != self.run.files.get(name):
            raise DamagedBundle(f"{self.path}/{name}", "it has changed since the run wrote it")
        return content

    def _read_records(
        self, record_type: type[T], name: str, ids: Iterable[str] | None
    ) -> Iterator[T]:
        """Yield the record on each line of a file. Skip lines that are clearly not in `ids`."""
        content = self._read_verified(name)
        wanted_ids = None if ids is None else {item_id.encode() for item_id in ids}
        for line_number, line in enumerate(content.splitlines(), start=1):
            if wanted_ids is not None:
                # Looking at the start of a line is much faster than parsing all of it.
                id_match = _ID_AT_LINE_START.match(line)
                if id_match and id_match[1] not in wanted_ids:
                    continue
            try:
                yield from_json(record_type, line)
            except ValueError as error:
                raise DamagedBundle(f"{self.path}/{name}:{line_number}", str(error)) from None


@lru_cache(maxsize=_MAX_SHARED_RESULTS)
def _shared_result(line: bytes) -> ItemResult:
    return from_json(ItemResult, line)


def parse_run(data: bytes | None, path: str) -> Run:
    """Parse `data`, which is the run.json of the bundle at `path`, or None if that is missing.

    Raise DamagedBundle if it is not valid, and UserError if a newer benchsite wrote it.
    """
    file_path = f"{path}/{RUN_FILE}"
    if data is None:
        raise DamagedBundle(file_path, "the file is missing")
    try:
        run = upgrade_run(from_json(Run, data))
    except ValueError as error:
        # A file in a newer format may fail to parse without being damaged.
        _refuse_newer_format(_read_format_version(data), file_path)
        raise DamagedBundle(file_path, str(error)) from None
    _refuse_newer_format(run.format, file_path)
    if not RUN_ID.fullmatch(run.id):
        raise DamagedBundle(file_path, "its id is not a valid run id")
    return run


def _read_format_version(data: bytes) -> int:
    """Return the format that an invalid run.json states, or the current one if it states none."""
    try:
        return int(json.loads(data)["format"])
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return FORMAT_VERSION


def _refuse_newer_format(version: int, file_path: str) -> None:
    """Raise UserError if this benchsite is too old to read that version of the format."""
    if version > FORMAT_VERSION:
        raise UserError(
            f"{file_path}: this file has format {version}, but this version reads only up to "
            f"format {FORMAT_VERSION}. To read it, upgrade benchsite."
        )


def folder_reader(folder: Path, path: str) -> FileReader:
    """Return a function that reads the files of the bundle in `folder`, which is called `path`."""

    def read(name: str) -> bytes | None:
        try:
            content = (folder / name).read_bytes()
        except FileNotFoundError:
            return None
        refuse_lfs_pointer(content, f"{path}/{name}")
        return content

    return read


def write_bundle(
    folder: Path,
    staging: Path,
    run: Run,
    items: Iterable[ItemResult],
    inputs: Iterable[Item] | None = None,
    outputs: Iterable[Output] | None = None,
) -> Run:
    """Write a bundle to `folder`, and return the run with its files' hashes filled in.

    The files are written to the new folder `staging`, which is then renamed, so that a crash never
    leaves half a bundle. The two folders must be on the same file system.
    """
    records_by_file: dict[str, Iterable[object]] = {ITEMS_FILE: items}
    if inputs is not None:
        records_by_file[INPUTS_FILE] = inputs
    if outputs is not None:
        records_by_file[OUTPUTS_FILE] = outputs
    staging.mkdir(parents=True)
    try:
        hashes = {}
        for name, records in records_by_file.items():
            hashes[name] = _write_and_hash(staging / name, map(to_line, records))
        has_parts = any(not (staging / name).exists() for name in records_by_file)
        version = FORMAT_VERSION if has_parts else PLAIN_FORMAT_VERSION
        run = replace(run, format=version, files=hashes)
        with (staging / RUN_FILE).open("wb") as run_file:
            run_file.write(to_document(run))
            write_to_disk(run_file)
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return run


def _write_and_hash(path: Path, lines: Iterable[bytes]) -> str:
    """Write a file, in parts if it is large, and return the SHA-256 of its whole content."""
    digest = hashlib.sha256()
    with closing(PartWriter(path)) as writer:
        for line in lines:
            writer.write(line)
            digest.update(line)
    return digest.hexdigest()
