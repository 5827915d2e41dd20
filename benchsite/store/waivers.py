"""Reads and writes waivers.

A *waiver* records that the team has accepted some failures of the gate, the check that fails a pull
request whose results got worse. Each is a small JSON file in the results folder.
"""

from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import decode, display_path, read_bytes
from benchsite.records.codec import from_json, to_document
from benchsite.records.names import new_run_id
from benchsite.records.waiver import Waiver
from benchsite.store.results import Results

# This cannot clash with a suite's folder, because those never start with an underscore.
_WAIVERS_FOLDER = "_accepted"


def write_waiver(results: Results, waiver: Waiver) -> Path:
    """Write the waiver to a new file, and return the file's path."""
    # A name in the form of a run id is unique, and sorts by time.
    name = new_run_id(waiver.accepted, existing=())
    path = results.folder / _WAIVERS_FOLDER / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_document(waiver))
    return path


def read_waivers(results: Results, commit: str | None = None) -> list[Waiver]:
    """Return the waivers in the work tree, and any others that `commit` has, oldest first."""
    folder = results.folder / _WAIVERS_FOLDER
    content_by_name = _read_files_in_commit(results, commit) if commit else {}
    for path in folder.glob("*.json"):
        content_by_name[path.name] = read_bytes(path)

    waivers = []
    for name, content in sorted(content_by_name.items()):
        if name.endswith(".json"):
            waivers.append(_parse_waiver(content, display_path(folder / name)))
    return waivers


def _read_files_in_commit(results: Results, commit: str) -> dict[str, bytes]:
    """Return the content of each file that a commit has in the waivers' folder, by file name."""
    repo = results.repo
    if repo is None or results.git_folder is None:
        return {}
    content_by_name = {}
    for path, blob_id in repo.blob_ids(commit, f"{results.git_folder}/{_WAIVERS_FOLDER}").items():
        content_by_name[Path(path).name] = repo.read_object(blob_id) or b""
    return content_by_name


def _parse_waiver(content: bytes, path: str) -> Waiver:
    """Parse a waiver's file. Raise UserError, naming `path`, if it is not valid."""
    try:
        # Decoding first copes with an editor that saved the file with a byte order mark.
        return from_json(Waiver, decode(content, path).encode())
    except ValueError as error:
        raise UserError(
            f"{path}: {error}. Delete the file, and run `benchsite accept` again."
        ) from None
