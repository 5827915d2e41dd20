"""A program as the model: the request goes to its standard input, and its standard output is the answer."""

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
from benchsite.models.pacing import Pacer, backoff
from benchsite.models.recorder import priced
from benchsite.models.reply import Reply, parse_json, whole_characters
from benchsite.processes.commands import missing
from benchsite.processes.launcher import Finished, Launcher, Limits
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.redact import Redactor

TRY_AGAIN = 75
"""EX_TEMPFAIL: the exit status with which a program says that what it depends on is down."""

_MOST_BYTES = 16 * 2**20
_ANSWER_KEYS = ("output", "content", "text", "answer", "response")
_ENVELOPE = {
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
    def __init__(
        self, settings: CommandSettings, pacer: Pacer, launcher: Launcher, root: Path
    ) -> None:
        self._settings, self._pacer, self._launcher = settings, pacer, launcher
        self._folder = root / settings.folder
        self._missing = missing(settings.command, self._folder)
        self._closed = threading.Event()
        self.secrets: Sequence[str] = Redactor.secrets_in(os.environ)
        self._redactor = Redactor(self.secrets)

    def chat(self, request: ChatRequest) -> Outcome:
        if self._missing:
            return Outcome(fault=Fault(FaultKind.NO_COMMAND, self._missing))
        params = {
            k: v for k, v in (self._settings.extra_body | request.params).items() if v is not None
        }
        given = {
            "id": request.item,
            "messages": request.messages,
            "params": params,
            "tools": list(request.tools),
        }
        stdin = json.dumps(given | dict(request.data)).encode() + b"\n"
        seconds = request.timeout or self._settings.timeout
        for retries in range(self._settings.retries + 1):
            self._pacer.wait(self._closed)
            outcome = self._once(
                stdin, Limits(seconds=seconds, output_bytes=_MOST_BYTES, stop_at_output=True)
            )
            passing = (
                outcome.fault
                and outcome.fault.kind is FaultKind.SERVER
                and retries < self._settings.retries
            )
            if not passing or self._closed.wait(backoff(retries)):
                break
        return outcome

    def post(self, request: RouteRequest) -> Outcome:
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, "a command can only be asked to chat"))

    def advice(self, fault: Fault) -> str:
        return "" if fault.kind is FaultKind.NO_COMMAND else "Check what the command depends on."

    def close(self) -> None:
        self._closed.set()

    def _once(self, stdin: bytes, limits: Limits) -> Outcome:
        try:
            done = self._launcher.run(
                self._settings.command, limits, stdin=stdin, folder=self._folder
            )
        except OSError as error:
            return self._failed(FaultKind.NO_COMMAND, f"{error}. Check `command:`")
        if done.limit == "stopped":
            return self._failed(FaultKind.NETWORK, "the run was stopped")
        if done.limit:
            what = (
                f"still running after {limits.seconds:g} s"
                if done.limit == "time"
                else "it printed over 16 MB"
            )
            return self._failed(FaultKind.RUNAWAY, what)
        data = _envelope(done.out) if self._settings.reply == "auto" else None
        if data and data.get("error"):
            return self._failed(FaultKind.SERVER, as_text(data["error"]))
        if done.code:
            kind = FaultKind.SERVER if done.code == TRY_AGAIN else FaultKind.CRASHED
            return self._failed(
                kind, f"exit status {done.code}: {done.last_words() or 'it said nothing'}"
            )
        outcome = _answer(done, data)
        return replace(outcome, usage=priced(outcome.usage, self._settings.price))

    def _failed(self, kind: FaultKind, message: str) -> Outcome:
        return Outcome(
            fault=Fault(kind, self._redactor.diagnostic(whole_characters(message))[:600])
        )


def _envelope(out: str) -> dict[str, Any] | None:
    """Any other JSON is itself the answer."""
    try:
        data = parse_json(out)
    except ValueError:
        return None
    if not isinstance(data, dict):
        return None
    answers = data.keys() & {*_ANSWER_KEYS, "tool_calls"}
    wraps = data.keys() <= _ENVELOPE if answers else bool(data.get("error"))
    choices = data.get("choices")
    completion = (
        choices
        and isinstance(choices, list)
        and isinstance(choices[0], dict)
        and "message" in choices[0]
    )
    return data if wraps or completion else None


def _answer(done: Finished, data: dict[str, Any] | None) -> Outcome:
    data = data or {"output": done.out.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")}
    if "choices" not in data:
        text = next((as_text(data[key]) for key in _ANSWER_KEYS if data.get(key) is not None), "")
        usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
        choice = {"message": data | {"content": text}, "finish_reason": data.get("finish_reason")}
        data = data | {"choices": [choice], "usage": {"cost": data.get("cost")} | usage}
    reply = Reply()
    reply.add_body(json.dumps(data))
    named = data["metrics"] if isinstance(data.get("metrics"), dict) else {}
    return Outcome(
        turns=[reply.turn()],
        usage=reply.usage(),
        latency_ms=round(done.seconds * 1000, 2),
        metrics={
            whole_characters(k): float(v)
            for k, v in named.items()
            if isinstance(v, int | float) and abs(v) < 1e300
        },
    )
