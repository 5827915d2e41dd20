"""The journal: each finished attempt, on disk before its worker asks anything else."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

from filelock import FileLock, Timeout

from benchsite.errors import UserError
from benchsite.records.codec import from_json, prepare, to_line
from benchsite.records.fingerprint import fingerprint
from benchsite.records.names import safe_name
from benchsite.records.outcome import Output
from benchsite.records.result import Attempt
from benchsite.records.run import Fingerprints, Provenance
from benchsite.runner.plan import Plan

Slot = tuple[str, int]
"""An item's id, and which repeat."""


@dataclass(frozen=True, slots=True)
class Header:
    fingerprints: Fingerprints
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class _Entry:
    attempt: Attempt
    output: Output


def journal_path(state: Path, plan: Plan) -> Path:
    """A narrowed run has a journal of its own, so that a quick trial leaves a long run's alone."""
    narrowed = f"only-{fingerprint(plan.settings.selection)[:8]}" if plan.partial else "all"
    return (
        state
        / "journals"
        / safe_name(plan.suite.id)
        / safe_name(plan.subject.name)
        / f"{narrowed}.jsonl"
    )


class Journal:
    """Answers stay on disk, so that memory does not grow with their length. Not thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: Header | None = None
        self.attempts: dict[Slot, Attempt] = {}
        self.warnings: dict[str, None] = {}
        self.latency_inflated = False
        self.served_models: dict[str, None] = {}
        self.backends: dict[str, None] = {}
        self._offsets: dict[Slot, int] = {}
        self._end = 0
        self._file: FileIO | None = None
        self._lock = FileLock(path.with_suffix(".lock"), thread_local=False)

    def lock(self, name: str) -> None:
        prepare(Output, _Entry)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UserError(
                f"{name}: another benchsite is running this here. Wait for it, or stop it."
            ) from None

    def load(self) -> None:
        """A line that was torn or damaged is passed over, so its attempt is asked again."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n"):
                    break
                try:
                    if self._end == 0:
                        self.header = from_json(Header, line)
                    else:
                        self._note(from_json(_Entry, line))
                except ValueError:
                    pass
                self._end += len(line)

    def set_aside(self) -> Path:
        kept = self.path.with_suffix(f".{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.jsonl")
        self.path.rename(kept)
        return kept

    def begin(self, header: Header) -> None:
        line = to_line(header)
        self.path.write_bytes(line)
        self.header, self._end = header, len(line)
        for held in (
            self.attempts,
            self._offsets,
            self.warnings,
            self.served_models,
            self.backends,
        ):
            held.clear()

    def append(self, attempt: Attempt, output: Output) -> None:
        if self._file is None:
            self._file = self.path.open("r+b", buffering=0)
            self._file.truncate(self._end)
            self._file.seek(self._end)
        entry = _Entry(attempt, output)
        line = to_line(entry)
        written = 0
        while written < len(line):
            written += self._file.write(line[written:])
        self._note(entry)
        self._end += len(line)

    def outputs(self, slots: list[Slot]) -> Iterator[Output]:
        with self.path.open("rb") as file:
            for slot in slots:
                file.seek(self._offsets[slot])
                yield from_json(_Entry, file.readline()).output

    def close(self, *, remove: bool = False) -> None:
        if self._file:
            self._file.close()
            self._file = None
        if remove:
            self.path.unlink(missing_ok=True)
        self._lock.release()

    def _note(self, entry: _Entry) -> None:
        slot, outcome = (entry.output.id, entry.output.repeat), entry.output.outcome
        self.attempts[slot], self._offsets[slot] = entry.attempt, self._end
        self.warnings.update(dict.fromkeys(outcome.warnings))
        if outcome.served_model:
            self.served_models[outcome.served_model] = None
        if outcome.backend:
            self.backends[outcome.backend] = None
