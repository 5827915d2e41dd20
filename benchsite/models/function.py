"""A model that is a Python function, which gets a request and returns text or a mapping."""

import json
import threading
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.config.models import FunctionSettings
from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest
from benchsite.models.function_hosts import FunctionHost
from benchsite.models.json_text import parse_json
from benchsite.models.program import MAX_OUTPUT_MEGABYTES, ProgramModel, ProgramOutput
from benchsite.models.transport.pacing import Pacer
from benchsite.processes.worker import Cause, WorkerFailed, WorkerNotReady
from benchsite.records.outcome import FaultKind, Outcome

_FAULT_BY_CAUSE: dict[Cause, FaultKind] = {
    "time": FaultKind.RUNAWAY,
    "exit": FaultKind.CRASHED,
    "stopped": FaultKind.NETWORK,
}
_MAX_FILES_NAMED = 5


class FunctionModel(ProgramModel):
    """A function that answers chat requests."""

    def __init__(
        self,
        settings: FunctionSettings,
        pacer: Pacer,
        host: FunctionHost,
        root: Path,
        covered_files: Collection[Path] | None,
    ) -> None:
        """If `covered_files` is given, reading any other file of the project causes a warning."""
        super().__init__(settings, pacer)
        self._name = settings.function
        self._host = host
        self._root = root.resolve()
        self._covered_files = None
        if covered_files is not None:
            self._covered_files = {path.resolve() for path in covered_files}
        self._checked_file_count = 0
        self._warning: str | None = None
        self._warning_lock = threading.Lock()

    def _ask_once(self, request: ChatRequest, fields: dict[str, Any], seconds: float) -> Outcome:
        request_json = json.dumps(fields | {"prompt": request.prompt, "vars": request.variables})
        try:
            result = self._host.call(request_json, seconds)
        except WorkerNotReady as problem:
            return self._failure(FaultKind.NO_COMMAND, f"{self._name}: {problem}")
        except WorkerFailed as failure:
            return self._failure(_FAULT_BY_CAUSE[failure.cause], f"{self._name} {failure}")

        return self._noting_unwatched_files(self._outcome_of(result))

    def _outcome_of(self, result: dict[str, Any]) -> Outcome:
        """Return the answer or the fault of a call that ended."""
        if "outage" in result:
            return self._failure(FaultKind.SERVER, result["outage"])
        if "crash" in result:
            return self._failure(FaultKind.CRASHED, result["crash"])
        if len(result["json"]) > MAX_OUTPUT_MEGABYTES * 2**20:
            return self._failure(FaultKind.RUNAWAY, f"it returned over {MAX_OUTPUT_MEGABYTES} MB")

        value = parse_json(result["json"])
        # Text is the answer even if it looks like a wrapper, since a model may have written it.
        output = ProgramOutput(as_text(value))
        if isinstance(value, dict):
            output = self._read_output(output.text)
        if output.error:
            return self._failure(FaultKind.SERVER, output.error)
        return self._answer(output, result["seconds"])

    def _noting_unwatched_files(self, outcome: Outcome) -> Outcome:
        """Return the outcome with a warning if the function reads files that no fingerprint has.

        Unless the user has said what to watch, the function then counts as unwatched.
        """
        with self._warning_lock:
            new_files = self._host.files_read[self._checked_file_count :]
            self._checked_file_count += len(new_files)
            if self._warning is None and self._covered_files is not None:
                self._warning = self._warning_about(set(new_files) - self._covered_files)
        if self._warning is None:
            return outcome
        return replace(
            outcome,
            warnings=[*outcome.warnings, self._warning],
            read_unwatched_files="watch" not in self._settings.model_fields_set,
        )

    def _warning_about(self, unwatched_files: set[Path]) -> str | None:
        """Return the warning that names some unwatched files, or None if there are none."""
        if not unwatched_files:
            return None
        names = sorted(path.relative_to(self._root).as_posix() for path in unwatched_files)
        listed = ", ".join(names[:_MAX_FILES_NAMED])
        if len(names) > _MAX_FILES_NAMED:
            listed += f" and {len(names) - _MAX_FILES_NAMED} more"
        return (
            "The function read files that are not watched, so a change to them would go "
            f"unmeasured: {listed}. List them, or their folder, under the model's `watch:`."
        )
