"""Reads and writes the evidence that `benchsite confirm` gathers.

A *confirmation* holds the trials of one comparison, in which items that fell were asked again. It
is a JSON file in the results folder, and a second file beside it holds the answers. Its name ends
in a hash of the head's settings, so a diff reads only the files that may concern it.

The answers to a private suite go to a folder that git ignores.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from benchsite import __version__
from benchsite.errors import UserError
from benchsite.files.text import display_path
from benchsite.records.codec import to_data, to_document, to_line
from benchsite.records.confirmation import Confirmation, TrialAnswer
from benchsite.records.fingerprint import fingerprint
from benchsite.records.names import new_run_id
from benchsite.records.run import FORMAT_VERSION, Run
from benchsite.records.trial import Trial
from benchsite.store.parts import PartWriter
from benchsite.store.record_files import RecordReader, find_record_files, parse_record
from benchsite.store.results import PRIVATE_FOLDER, Results

# This cannot clash with a suite's folder, because those never start with an underscore.
_FOLDER = "_confirmed"
_HASH_CHARS = 12
_ANSWERS_SUFFIX = ".answers.jsonl"
_ADVICE_ON_DAMAGE = "Restore the file from git, or delete it and run `benchsite confirm` again."


def confirmations_folder(results: Results) -> Path:
    """Return the folder of the work tree that confirmations are written to."""
    return results.folder / _FOLDER


def _name_ending(head: Run) -> str:
    """Return how the name of every confirmation of this run's settings ends."""
    settings_hash = fingerprint([head.fingerprints.setup, head.fingerprints.model])
    return f"{settings_hash[:_HASH_CHARS]}.json"


class StoredConfirmations:
    """These are the confirmations in the work tree, on the results branch, and in one commit."""

    def __init__(
        self,
        results: Results,
        commit: str | None = None,
        on_damage: Callable[[str], None] | None = None,
    ) -> None:
        """A damaged file raises UserError, unless `on_damage` is given to take the message."""
        self._results = results
        self._commit = commit
        self._on_damage = on_damage
        self._trials_by_name: dict[str, list[Trial]] = {}
        self._stamps_by_ending: dict[str, str] = {}

    def find_trials(self, head: Run) -> Iterator[Trial]:
        """Yield the trials whose head had this run's settings, oldest first."""
        for name in self._names_by_ending.get(_name_ending(head), []):
            if name not in self._trials_by_name:
                self._trials_by_name[name] = self._read_trials(name)
            yield from self._trials_by_name[name]

    def stamp(self, head: Run) -> str:
        """Return a cache key that changes whenever the trials of this run's settings do."""
        ending = _name_ending(head)
        if ending not in self._stamps_by_ending:
            trials = [to_data(trial) for trial in self.find_trials(head)]
            self._stamps_by_ending[ending] = fingerprint(trials)
        return self._stamps_by_ending[ending]

    def check_all(self) -> None:
        """Read every confirmation, so that each damaged one is reported."""
        for name in self._readers:
            self._read_trials(name)

    @cached_property
    def _readers(self) -> dict[str, RecordReader]:
        """Return a function that reads each confirmation, by the name of its file, oldest first."""
        commits = [self._commit] if self._commit else []
        if self._results.branch:
            commits.extend(self._results.branch.tips())
        return find_record_files(self._results, _FOLDER, commits)

    @cached_property
    def _names_by_ending(self) -> dict[str, list[str]]:
        """Return the files' names, oldest first, by their last part."""
        names_by_ending: dict[str, list[str]] = {}
        for name in self._readers:
            _id, _, ending = name.rpartition("-")
            names_by_ending.setdefault(ending, []).append(name)
        return names_by_ending

    def _read_trials(self, name: str) -> list[Trial]:
        """Return the trials in one file, under the current names of their suite and model."""
        path = display_path(confirmations_folder(self._results) / name)
        try:
            confirmation = _parse_confirmation(self._readers[name](), path)
        except UserError as error:
            if self._on_damage is None:
                raise
            self._on_damage(str(error))
            return []
        return [self._results.renames.apply_to_trial(trial) for trial in confirmation.trials]


def _parse_confirmation(content: bytes, path: str) -> Confirmation:
    """Parse a confirmation's file. Raise UserError, naming `path`, if it is not valid."""
    confirmation = parse_record(Confirmation, content, path, _ADVICE_ON_DAMAGE)
    if confirmation.format > FORMAT_VERSION:
        raise UserError(f"{path}: a newer version of benchsite wrote it. Upgrade benchsite.")
    return confirmation


class ConfirmationWriter:
    """This writes one new confirmation, again and again as its trials go on."""

    def __init__(self, results: Results, head: Run) -> None:
        # A name that starts with a run id is unique, and sorts by time.
        name = f"{new_run_id(datetime.now(UTC), existing=())}-{_name_ending(head)}"
        self._path = confirmations_folder(results) / name
        answers_folder = self._path.parent
        if head.private:
            answers_folder = results.state_folder / PRIVATE_FOLDER / "confirmed"
        self._answers_path = (answers_folder / name).with_suffix(_ANSWERS_SUFFIX)
        self._answers: PartWriter | None = None

    def save_trials(self, trials: list[Trial]) -> None:
        """Write the trials as they stand. The file is never left half written."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = self._path.with_suffix(".tmp")
        temporary_path.write_bytes(to_document(Confirmation(benchsite=__version__, trials=trials)))
        temporary_path.replace(self._path)

    def add_answer(self, answer: TrialAnswer) -> None:
        """Append an answer to the file of answers."""
        if self._answers is None:
            self._answers_path.parent.mkdir(parents=True, exist_ok=True)
            self._answers = PartWriter(self._answers_path)
        self._answers.write(to_line(answer))
        self._answers.flush()

    def close(self) -> None:
        """Close the file of answers, if there is one."""
        if self._answers:
            self._answers.close()


def uncommitted_confirmations(results: Results) -> list[Path]:
    """Return the files of evidence in the work tree that have not been committed yet."""
    folder = confirmations_folder(results)
    paths = sorted([*folder.glob("*.json"), *folder.glob("*.jsonl")])
    if not paths:
        return []
    committed_files = results.committed_files()
    return [path for path in paths if path.resolve() not in committed_files]
