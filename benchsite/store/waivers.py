"""Accepted gate failures: a small file each, beside the bundles."""

from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.text import decode, display_path, read_bytes
from benchsite.records.codec import from_json, to_document
from benchsite.records.names import new_run_id
from benchsite.records.waiver import Waiver
from benchsite.store.results import Results

FOLDER = "_accepted"
"""No suite's folder starts with an underscore."""


def write_waiver(results: Results, waiver: Waiver) -> Path:
    path = results.folder / FOLDER / f"{new_run_id(waiver.accepted, ())}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_document(waiver))
    return path


def read_waivers(results: Results, commit: str | None = None) -> list[Waiver]:
    """Those in the work tree, and any others that `commit` holds."""
    files: dict[str, bytes] = {}
    if commit and results.repo and results.git_folder:
        blobs = results.repo.files(commit, f"{results.git_folder}/{FOLDER}")
        files = {Path(path).name: results.repo.blob(blob) or b"" for path, blob in blobs.items()}
    files |= {path.name: read_bytes(path) for path in (results.folder / FOLDER).glob("*.json")}
    waivers = []
    for name in sorted(name for name in files if name.endswith(".json")):
        where = display_path(results.folder / FOLDER / name)
        try:
            waivers.append(from_json(Waiver, decode(files[name], where).encode()))
        except ValueError as error:
            raise UserError(
                f"{where}: {error}. Delete it, and run `benchsite accept` again."
            ) from None
    return waivers
