"""Reads the small JSON files that the results folder holds beside the runs, such as waivers."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchsite.errors import UserError
from benchsite.files.text import decode, read_bytes
from benchsite.records.codec import from_json
from benchsite.store.git import Repo
from benchsite.store.lfs import read_committed_file
from benchsite.store.results import Results

Record = TypeVar("Record")

RecordReader = Callable[[], bytes]
"""This returns the content of one file."""


def find_record_files(
    results: Results, folder_name: str, commits: Sequence[str]
) -> dict[str, RecordReader]:
    """Return a reader for each JSON file in a folder of the results, by name and in that order.

    The files are those in the work tree and in `commits`. Where both have a name, the work tree's
    file is used.
    """
    readers: dict[str, RecordReader] = {}
    if results.repo and results.git_folder:
        for commit in commits:
            blob_ids = results.repo.blob_ids(commit, f"{results.git_folder}/{folder_name}")
            for git_path, blob_id in blob_ids.items():
                if git_path.endswith(".json"):
                    readers[Path(git_path).name] = partial(
                        _read_blob, results.repo, blob_id, git_path
                    )
    for path in (results.folder / folder_name).glob("*.json"):
        readers[path.name] = partial(read_bytes, path)
    return dict(sorted(readers.items()))


def _read_blob(repo: Repo, blob_id: str, git_path: str) -> bytes:
    """Return the content of a file that git stores."""
    return read_committed_file(repo, blob_id, git_path) or b""


def parse_record(record_type: type[Record], content: bytes, path: str, advice: str) -> Record:
    """Parse a file. If it is not valid, raise a UserError that names `path` and gives `advice`."""
    try:
        # Decoding first copes with an editor that saved the file with a byte order mark.
        return from_json(record_type, decode(content, path).encode())
    except ValueError as error:
        raise UserError(f"{path}: {error}. {advice}") from None
