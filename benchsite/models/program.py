"""What the models that are programs share, whether they are commands or functions.

A program may give its answer as it is, or in a *wrapper*: a JSON object that holds the answer along
with such things as token counts, tool calls, retrieved passages or an error.
"""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchsite.config.models import ProgramSettings
from benchsite.files.values import as_text
from benchsite.models.base import ChatRequest, RouteRequest
from benchsite.models.context import read_context
from benchsite.models.json_text import parse_json, repair_surrogates
from benchsite.models.pricing import with_cost
from benchsite.models.providers.finish_reasons import OUTAGE_REASONS
from benchsite.models.providers.openai_chat.completions import (
    is_completion,
    read_completion,
    read_flat_completion,
    stated_finish_reason,
)
from benchsite.models.transport.pacing import Pacer
from benchsite.records.outcome import Fault, FaultKind, Outcome
from benchsite.records.redact import Redactor
from benchsite.retrying import Retries, backoff

MAX_OUTPUT_MEGABYTES = 16

_MAX_MESSAGE_CHARACTERS = 2000
_MAX_KEY_CHARACTERS = 40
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
    "context",
    "error",
    "role",
    "id",
}


@dataclass(frozen=True)
class ProgramOutput:
    """This is what a program gave."""

    text: str
    """This is the answer, unless there is a wrapper."""
    wrapper: dict[str, Any] | None = None
    stray_key: str | None = None
    """If the output would be a wrapper but for some of its keys, this is the first of them."""

    @property
    def error(self) -> str | None:
        """Return the outage that the program reported, if it reported one."""
        if self.wrapper and _reports_error(self.wrapper):
            return as_text(self.wrapper["error"]) or "it reported an error with no message"
        reason = stated_finish_reason(self.wrapper or {})
        if reason in OUTAGE_REASONS:
            return f'its reply ended with finish_reason "{reason}"'
        return None


class ProgramModel(ABC):
    """A program that answers chat requests. It implements the `Model` protocol."""

    def __init__(self, settings: ProgramSettings, pacer: Pacer) -> None:
        self._settings = settings
        self._pacer = pacer
        self._closed = threading.Event()
        # The program inherits the whole environment, so its answer could hold any secret in it.
        self.secrets: Sequence[str] = Redactor.secrets_in(os.environ)
        self._redactor = Redactor(self.secrets)

    def chat(self, request: ChatRequest) -> Outcome:
        """Return the program's answer. It is asked again if it reports an outage."""
        params = self._settings.extra_body | request.params
        fields = {
            "id": request.item,
            "messages": request.messages,
            "params": {name: value for name, value in params.items() if value is not None},
            "tools": list(request.tools),
            **request.data,
        }
        seconds = request.timeout or self._settings.timeout
        retries = Retries(limit=self._settings.retries, cancelled=self._closed)
        while True:
            self._pacer.wait_for_turn(self._closed)
            outcome = self._ask_once(request, fields, seconds)
            is_outage = outcome.fault is not None and outcome.fault.kind is FaultKind.SERVER
            if not is_outage or not retries.wait_for_next(backoff(retries.used)):
                return outcome

    def post(self, request: RouteRequest) -> Outcome:
        """Return an `unsupported` fault, since a program has no routes."""
        message = f"a {self._settings.kind} can only be asked to chat"
        return Outcome(fault=Fault(FaultKind.UNSUPPORTED, message))

    def advice(self, fault: Fault) -> str:
        """Return a sentence that tells the user how to fix a fault that stopped the run."""
        if fault.kind is FaultKind.NO_COMMAND:
            return ""  # The fault's own message has the fix.
        if fault.kind is FaultKind.CRASHED:
            return f"Fix the {self._settings.kind}, and run it again."
        return f"Check the services that the {self._settings.kind} depends on."

    def close(self) -> None:
        """End any waiting. The processes themselves end when the shared launcher is closed."""
        self._closed.set()

    @abstractmethod
    def _ask_once(self, request: ChatRequest, fields: dict[str, Any], seconds: float) -> Outcome:
        """Give the program a request's `fields` once, and return its answer or its fault."""

    def _read_output(self, text: str) -> ProgramOutput:
        """Return a program's output, with the wrapper that it holds, if it holds one."""
        if self._settings.reply == "text":
            return ProgramOutput(text)
        data = _parse_object(text)
        if not _could_be_wrapper(data):
            return ProgramOutput(text)
        stray_keys = _stray_keys(data, accepts_context=self._accepts_context(data))
        if stray_keys and self._settings.reply == "auto":
            return ProgramOutput(text, stray_key=stray_keys[0])
        return ProgramOutput(text, data)

    def _accepts_context(self, data: dict[str, Any]) -> bool:
        """Return whether an object's `context` is what was retrieved, and no part of the answer."""
        return isinstance(data.get("context"), list | None)

    def _answer(self, output: ProgramOutput, seconds: float) -> Outcome:
        """Return the outcome of a program that succeeded."""
        if output.wrapper is None and self._settings.reply == "json":
            problem = 'it gave no JSON object with an "output", though it has `reply: json`'
            return self._failure(FaultKind.BAD_REPLY, problem)
        wrapper = output.wrapper or {"output": output.text}
        if is_completion(wrapper):
            turn, usage = read_completion(wrapper)
        else:
            turn, usage = read_flat_completion(wrapper, _answer_text(wrapper))
        return Outcome(
            turns=[replace(turn, context=read_context(wrapper.get("context")))],
            usage=with_cost(usage, self._settings.price),
            latency_ms=round(seconds * 1000, 2),
            metrics=_read_metrics(wrapper.get("metrics")),
            warnings=[self._stray_key_warning(output.stray_key)] if output.stray_key else [],
        )

    def _stray_key_warning(self, key: str) -> str:
        """Return the warning for output that looks like a wrapper, but for this key."""
        shown_key = self._redactor.redact_error(repair_surrogates(key))[:_MAX_KEY_CHARACTERS]
        problem = (
            "is not a list beside an `output`" if key == "context" else "a reply does not have"
        )
        return (
            f'The {self._settings.kind} gave JSON with the key "{shown_key}", which {problem}, so '
            "the whole JSON was scored as the answer. To have it read as a reply, remove that key "
            "or give the model `reply: json`. If it is the answer, give the model `reply: text`."
        )

    def _failure(self, kind: FaultKind, message: str) -> Outcome:
        """Return an outcome with a fault whose message is safe to store."""
        redacted = self._redactor.redact_error(repair_surrogates(message))
        return Outcome(fault=Fault(kind, redacted[:_MAX_MESSAGE_CHARACTERS]))


def _parse_object(output: str) -> dict[str, Any]:
    """Return the JSON object in a program's output, or else an empty one."""
    try:
        data = parse_json(output)
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _has_answer(data: dict[str, Any]) -> bool:
    return "tool_calls" in data or any(key in data for key in _ANSWER_KEYS)


def _reports_error(data: dict[str, Any]) -> bool:
    """Return whether an object has an error. Many exceptions turn into empty text."""
    if data.get("error") == "" and data.keys() <= _WRAPPER_KEYS:
        return not _answer_text(data) and not data.get("tool_calls")
    return bool(data.get("error"))


def _could_be_wrapper(data: dict[str, Any]) -> bool:
    """Return whether an object is a chat completion, or has an answer or an error."""
    return is_completion(data) or _has_answer(data) or _reports_error(data)


def _stray_keys(data: dict[str, Any], *, accepts_context: bool) -> list[str]:
    """Return the keys beside an answer that no wrapper has. The object may then be the answer."""
    if is_completion(data) or not _has_answer(data):
        return []
    stray_keys = [key for key in data if key not in _WRAPPER_KEYS]
    if "context" in data and not accepts_context:
        stray_keys.append("context")
    return stray_keys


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
