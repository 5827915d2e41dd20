"""A model that is a program, which is started once for each request.

The program reads the request as one line of JSON on standard input, and prints its answer. It may
print the answer as it is, or in a *wrapper*: a JSON object that holds the answer along with such
things as token counts, tool calls or an error.
"""

import json
import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchsite.config.models import CommandSettings
from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.json_text import BYTE_ORDER_MARK, parse_json, repair_surrogates
from benchsite.models.pricing import with_cost
from benchsite.models.providers.openai_chat.completions import (
    is_completion,
    read_completion,
    read_flat_completion,
)
from benchsite.models.transport.pacing import Pacer
from benchsite.processes.commands import why_cannot_start
from benchsite.processes.launcher import Launcher, Limits, ProcessResult
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.redact import Redactor
from benchsite.retrying import Retries, backoff

TEMPORARY_FAILURE_EXIT_STATUS = 75
"""A program exits with this (EX_TEMPFAIL) to say that something it depends on is down."""

_MAX_OUTPUT_MEGABYTES = 16
_MAX_MESSAGE_CHARACTERS = 2000
_MAX_KEY_CHARACTERS = 40
# The cause of a crash is often above a stack trace, so this much of the end of the output is kept.
_CRASH_OUTPUT_LINES = 15
_CRASH_OUTPUT_CHARACTERS = 1500
# Larger metrics than this could overflow when they are added up.
_MAX_METRIC_SIZE = 1e300

# A wrapper has its answer under one of these keys. The first that is present wins.
_ANSWER_KEYS = ("output", "content", "text", "answer", "response")
_WRAPPER_KEYS = {
    *_ANSWER_KEYS,
    "tool_calls",
    "reasoning",
    "finish_reason",
    "usage",
    "cost",
    "metrics",
    "error",
    "role",
    "id",
}


class CommandModel:
    """A program that answers chat requests. It implements the `Model` protocol."""

    def __init__(
        self, settings: CommandSettings, pacer: Pacer, launcher: Launcher, root: Path
    ) -> None:
        self._settings = settings
        self._pacer = pacer
        self._launcher = launcher
        self._folder = root / settings.folder
        self._why_it_cannot_start = why_cannot_start(settings.command, self._folder)
        self._closed = threading.Event()
        # The program inherits the whole environment, so it could print any secret in it.
        self.secrets: Sequence[str] = Redactor.secrets_in(os.environ)
        self._redactor = Redactor(self.secrets)

    def chat(self, request: ChatRequest) -> Outcome:
        """Run the program and return its answer. It is run again if it reports an outage."""
        if self._why_it_cannot_start:
            return Outcome(fault=Fault(FaultKind.NO_COMMAND, self._why_it_cannot_start))
        stdin = self._encode_request(request)
        limits = Limits(
            seconds=request.timeout or self._settings.timeout,
            output_bytes=_MAX_OUTPUT_MEGABYTES * 2**20,
            stop_at_output=True,
        )
        retries = Retries(limit=self._settings.retries, cancelled=self._closed)
        while True:
            self._pacer.wait_for_turn(self._closed)
            outcome = self._run_once(stdin, limits)
            is_outage = outcome.fault is not None and outcome.fault.kind is FaultKind.SERVER
            if not is_outage or not retries.wait_for_next(backoff(retries.used)):
                return outcome

    def post(self, request: RouteRequest) -> Outcome:
        """Return an `unsupported` fault, since a program has no routes."""
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, "a command can only be asked to chat"))

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        if fault.kind is FaultKind.NO_COMMAND:
            return ""  # The fault's own message has the fix.
        if fault.kind is FaultKind.CRASHED:
            return "Fix the command, and run it again."
        return "Check the services that the command depends on."

    def close(self) -> None:
        """End any waiting. The programs themselves end when the shared launcher is closed."""
        self._closed.set()

    def _encode_request(self, request: ChatRequest) -> bytes:
        """Return the line of JSON that the program reads."""
        params = self._settings.extra_body | request.params
        payload = {
            "id": request.item,
            "messages": request.messages,
            "params": {name: value for name, value in params.items() if value is not None},
            "tools": list(request.tools),
            **request.data,
        }
        return json.dumps(payload).encode() + b"\n"

    def _run_once(self, stdin: bytes, limits: Limits) -> Outcome:
        """Run the program once, and return its answer or its fault."""
        try:
            process = self._launcher.run(
                self._settings.command, limits, stdin=stdin, folder=self._folder
            )
        except OSError as error:
            return self._failure(FaultKind.NO_COMMAND, f"{error}. Check `command:`")

        if process.limit == "stopped":
            return self._failure(FaultKind.NETWORK, "the run was stopped")
        if process.limit == "time":
            return self._failure(FaultKind.RUNAWAY, f"still running after {limits.seconds:g} s")
        if process.limit:
            return self._failure(FaultKind.RUNAWAY, f"it printed over {_MAX_OUTPUT_MEGABYTES} MB")

        wrapper, stray_keys = self._find_wrapper(process.stdout)
        if wrapper and wrapper.get("error"):
            return self._failure(FaultKind.SERVER, as_text(wrapper["error"]))
        if process.exit_code:
            is_outage = process.exit_code == TEMPORARY_FAILURE_EXIT_STATUS
            kind = FaultKind.SERVER if is_outage else FaultKind.CRASHED
            last_lines = process.output_tail(1 if is_outage else _CRASH_OUTPUT_LINES)
            detail = last_lines[-_CRASH_OUTPUT_CHARACTERS:] or "it printed nothing"
            return self._failure(kind, f"exit status {process.exit_code}: {detail}")
        if wrapper is None and self._settings.reply == "json":
            problem = 'it printed no JSON object with an "output", though it has `reply: json`'
            return self._failure(FaultKind.BAD_REPLY, problem)
        outcome = self._answer(process, wrapper)
        if stray_keys:
            return replace(outcome, warnings=[self._stray_key_warning(stray_keys[0])])
        return outcome

    def _find_wrapper(self, output: str) -> tuple[dict[str, Any] | None, list[str]]:
        """Return the wrapper in the output or None, and any keys that kept it from being one."""
        if self._settings.reply == "text":
            return None, []
        printed_object = _parse_object(output)
        if not _could_be_wrapper(printed_object):
            return None, []
        stray_keys = _stray_keys(printed_object)
        if stray_keys and self._settings.reply == "auto":
            return None, stray_keys
        return printed_object, []

    def _stray_key_warning(self, key: str) -> str:
        """Return the warning for output that looks like a wrapper, but for this key."""
        shown_key = self._redactor.redact_error(repair_surrogates(key))[:_MAX_KEY_CHARACTERS]
        return (
            f'The command printed JSON with the key "{shown_key}", which a reply does not have, so '
            "the whole JSON was scored as the answer. To have it read as a reply, remove that key "
            "or give the model `reply: json`. If it is the answer, give the model `reply: text`."
        )

    def _answer(self, process: ProcessResult, wrapper: dict[str, Any] | None) -> Outcome:
        """Return the outcome of a program that succeeded."""
        if wrapper is None:
            text = process.stdout.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").rstrip("\n")
            wrapper = {"output": text}
        if is_completion(wrapper):
            turn, usage = read_completion(wrapper)
        else:
            turn, usage = read_flat_completion(wrapper, _answer_text(wrapper))
        return Outcome(
            turns=[turn],
            usage=with_cost(usage, self._settings.price),
            latency_ms=round(process.seconds * 1000, 2),
            metrics=_read_metrics(wrapper.get("metrics")),
        )

    def _failure(self, kind: FaultKind, message: str) -> Outcome:
        """Return an outcome with a fault whose message is safe to store."""
        redacted = self._redactor.redact_error(repair_surrogates(message))
        return Outcome(fault=Fault(kind, redacted[:_MAX_MESSAGE_CHARACTERS]))


def _parse_object(output: str) -> dict[str, Any]:
    """Return the JSON object that a program printed, or else an empty one."""
    try:
        data = parse_json(output)
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _has_answer(data: dict[str, Any]) -> bool:
    return "tool_calls" in data or any(key in data for key in _ANSWER_KEYS)


def _could_be_wrapper(data: dict[str, Any]) -> bool:
    """Return whether an object is a chat completion, or has an answer or an error."""
    return is_completion(data) or _has_answer(data) or bool(data.get("error"))


def _stray_keys(data: dict[str, Any]) -> list[str]:
    """Return the keys beside an answer that no wrapper has. The object may then be the answer."""
    if is_completion(data) or not _has_answer(data):
        return []
    return [key for key in data if key not in _WRAPPER_KEYS]


def _answer_text(wrapper: dict[str, Any]) -> str:
    """Return the wrapper's answer as text, or "" if it has none."""
    for key in _ANSWER_KEYS:
        if wrapper.get(key) is not None:
            return as_text(wrapper[key])
    return ""


def _read_metrics(reported: Any) -> dict[str, float]:
    """Return the usable numbers among the metrics that the program reported."""
    if not isinstance(reported, dict):
        return {}
    metrics = {}
    for name, value in reported.items():
        if isinstance(value, int | float) and abs(value) < _MAX_METRIC_SIZE:
            metrics[repair_surrogates(name)] = float(value)
    return metrics
