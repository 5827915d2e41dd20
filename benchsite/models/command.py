"""A model that is a command, which is started once for each request.

The command reads the request as one line of JSON on standard input, and prints its answer.
"""

import json
from pathlib import Path
from typing import Any

from benchsite.config.models import CommandSettings
from benchsite.models.base import ChatRequest
from benchsite.models.json_text import BYTE_ORDER_MARK
from benchsite.models.program import MAX_OUTPUT_MEGABYTES, ProgramModel
from benchsite.models.transport.pacing import Pacer
from benchsite.processes.commands import why_cannot_start
from benchsite.processes.launcher import Launcher, Limits
from benchsite.records.outcome import Fault, FaultKind, Outcome

TEMPORARY_FAILURE_EXIT_STATUS = 75
"""A program exits with this (EX_TEMPFAIL) to say that something it depends on is down."""

# The cause of a crash is often above a stack trace, so this much of the end of the output is kept.
_CRASH_OUTPUT_LINES = 15
_CRASH_OUTPUT_CHARACTERS = 1500


class CommandModel(ProgramModel):
    """A command that answers chat requests."""

    def __init__(
        self, settings: CommandSettings, pacer: Pacer, launcher: Launcher, root: Path
    ) -> None:
        super().__init__(settings, pacer)
        self._command = settings.command
        self._launcher = launcher
        self._folder = root / settings.folder
        self._why_it_cannot_start = why_cannot_start(settings.command, self._folder)

    def _accepts_context(self, data: dict[str, Any]) -> bool:
        """Accept it only beside `output`. Version 0.1.0 took {answer, context} for the answer."""
        return "output" in data and super()._accepts_context(data)

    def _ask_once(self, request: ChatRequest, fields: dict[str, Any], seconds: float) -> Outcome:
        if self._why_it_cannot_start:
            return Outcome(fault=Fault(FaultKind.NO_COMMAND, self._why_it_cannot_start))
        stdin = json.dumps(fields).encode() + b"\n"
        limits = Limits(
            seconds=seconds, output_bytes=MAX_OUTPUT_MEGABYTES * 2**20, stop_at_output=True
        )
        try:
            process = self._launcher.run(self._command, limits, stdin=stdin, folder=self._folder)
        except OSError as error:
            return self._failure(FaultKind.NO_COMMAND, f"{error}. Check `command:`")

        if process.limit == "stopped":
            return self._failure(FaultKind.NETWORK, "the run was stopped")
        if process.limit == "time":
            return self._failure(FaultKind.RUNAWAY, f"still running after {seconds:g} s")
        if process.limit:
            return self._failure(FaultKind.RUNAWAY, f"it printed over {MAX_OUTPUT_MEGABYTES} MB")

        text = process.stdout.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").rstrip("\n")
        output = self._read_output(text)
        if output.error:
            return self._failure(FaultKind.SERVER, output.error)
        if process.exit_code:
            is_outage = process.exit_code == TEMPORARY_FAILURE_EXIT_STATUS
            kind = FaultKind.SERVER if is_outage else FaultKind.CRASHED
            last_lines = process.output_tail(1 if is_outage else _CRASH_OUTPUT_LINES)
            detail = last_lines[-_CRASH_OUTPUT_CHARACTERS:] or "it printed nothing"
            return self._failure(kind, f"exit status {process.exit_code}: {detail}")
        return self._answer(output, process.seconds)
