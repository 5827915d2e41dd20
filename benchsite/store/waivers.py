"""Reads and writes waivers.

A *waiver* records that the team has accepted some failures of the gate, the check that fails a pull
request whose results got worse. Each is a small JSON file in the results folder.
"""

from pathlib import Path

from benchsite.files.text import display_path
from benchsite.records.codec import to_document
from benchsite.records.names import new_run_id
from benchsite.records.waiver import Waiver
from benchsite.store.record_files import find_record_files, parse_record
from benchsite.store.results import Results

# This cannot clash with a suite's folder, because those never start with an underscore.
_WAIVERS_FOLDER = "_accepted"
_ADVICE_ON_DAMAGE = "Delete the file, and run `benchsite accept` again."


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
    commits = [commit] if commit else []
    waivers = []
    for name, read in find_record_files(results, _WAIVERS_FOLDER, commits).items():
        path = display_path(results.folder / _WAIVERS_FOLDER / name)
        waivers.append(parse_record(Waiver, read(), path, _ADVICE_ON_DAMAGE))
    return waivers
