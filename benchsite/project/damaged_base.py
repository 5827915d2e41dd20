"""Sets aside the damaged runs of a diff's base, which is its earlier side.

Nobody can mend a file in an earlier commit, so a damaged run there must not block every change. It
matters only if it is the run that the head would have been compared with.
"""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from benchsite.errors import UserError
from benchsite.records.names import safe_name
from benchsite.records.run import RunKey
from benchsite.records.run_set import RunSet
from benchsite.records.selection import baseline_runs
from benchsite.store.bundle import DamagedBundle
from benchsite.store.results import Renames, UnreadableBundles


def paths_of_damaged(errors: Sequence[UserError]) -> list[str]:
    """Return the damaged bundles' paths. Raise if one is unreadable for any other reason."""
    paths = []
    other_problems = []
    for error in errors:
        if isinstance(error, DamagedBundle):
            paths.append(error.bundle)
        else:
            other_problems.append(str(error))
    if other_problems:
        raise UnreadableBundles(*other_problems)
    return paths


def run_id_in(bundle_path: str) -> str:
    """Return the id of the run whose folder this is."""
    return PurePosixPath(bundle_path).name


def unsuperseded_runs(
    base: RunSet, damaged_paths: Iterable[str], renames: Renames
) -> dict[RunKey, str]:
    """Return the id of the newest damaged run of each key, unless a sound run is newer still."""
    # A damaged run is known only by its path, in which the names may be simplified.
    key_by_folder_names: dict[tuple[str, ...], RunKey] = {}
    for stored in base.runs:
        key = stored.run.key
        key_by_folder_names[PurePosixPath(stored.path).parts[-3:-1]] = key
        key_by_folder_names[tuple(map(safe_name, key))] = key

    baselines = baseline_runs(base)
    run_id_by_key = {}
    for path in sorted(damaged_paths, key=run_id_in):
        suite, model, run_id = PurePosixPath(path).parts[-3:]
        key = key_by_folder_names.get((suite, model)) or renames.current_key((suite, model))
        if key not in baselines or baselines[key].run.id < run_id:
            run_id_by_key[key] = run_id
    return run_id_by_key
