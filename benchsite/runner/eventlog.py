"""Writes a run's events to a JSON Lines file as they happen, for `run --events`.

The file may be shared, so it holds only what a stored run would: no keys and no addresses, and
none of a private suite's text.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any

from benchsite.records.codec import to_data
from benchsite.records.privacy import HIDDEN_WARNING, private_attempt
from benchsite.records.result import ItemResult
from benchsite.runner.events import (
    AttemptFinished,
    Event,
    ItemFinished,
    ItemStarted,
    RunFinished,
    RunStarted,
    RunStopped,
    RunWarning,
)

_Line = tuple[str, dict[str, Any]]
"""A line of the log is the name of its event, and its other fields."""


class EventLog:
    """This is a subscriber that writes each event to a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __call__(self, event: Event) -> None:
        """Write the event's lines and flush them, so that another program can follow the file."""
        common_fields = {
            "time": datetime.now(UTC).isoformat(),
            "suite": event.plan.suite.id,
            "model": event.plan.model.name,
        }
        for name, fields in _lines_for(event):
            line = json.dumps({"event": name, **common_fields, **fields})
            self._file.write(line.encode() + b"\n")
        self._file.flush()


def _lines_for(event: Event) -> Iterator[_Line]:
    """Yield the lines that describe an event."""
    match event:
        case RunStarted():
            yield "run_started", _run_started_fields(event)
        case ItemStarted():
            yield "item_started", {"item": event.item.id, "mode": event.item.mode}
        case AttemptFinished() if event.plan.suite.metadata.private:
            yield from _private_attempt_lines(event)
        case AttemptFinished():
            yield from _attempt_lines(event)
        case ItemFinished():
            yield "item_finished", _item_finished_fields(event)
        case RunWarning():
            is_private = event.plan.suite.metadata.private
            yield "warning", {"message": HIDDEN_WARNING if is_private else event.message}
        case RunFinished():
            yield "run_finished", _run_finished_fields(event)
        case RunStopped():
            # The message is left out, because it may contain the server's address.
            yield "run_stopped", {"reason": event.reason, "exit": event.exit_code}


def _attempt_lines(event: AttemptFinished) -> Iterator[_Line]:
    """Yield a line for each HTTP exchange that an attempt made, and then one for its result."""
    output = event.output
    attempt_key = {"item": output.id, "repeat": output.repeat}
    if event.attempt.reused_from is None:
        for exchange in output.outcome.exchanges:
            yield "exchange", attempt_key | to_data(exchange)

    fields = attempt_key | to_data(event.attempt)
    fields["output"] = output.outcome.answer
    fields["checks"] = [to_data(verdict) for verdict in output.verdicts]
    yield "attempt_finished", fields


def _private_attempt_lines(event: AttemptFinished) -> Iterator[_Line]:
    """Yield the same lines as `_attempt_lines`, with null in each field that could hold text."""
    output = event.output
    attempt_key = {"item": output.id, "repeat": output.repeat}
    if event.attempt.reused_from is None:
        for exchange in output.outcome.exchanges:
            # An HTTP application's route may be filled in from the item's variables.
            hidden_fields = dict.fromkeys(["route", "request", "response"])
            yield "exchange", attempt_key | to_data(exchange) | hidden_fields

    fields = attempt_key | to_data(private_attempt(event.attempt))
    yield "attempt_finished", fields | {"output": None, "checks": None}


def _run_started_fields(event: RunStarted) -> dict[str, Any]:
    return {
        "items": len(event.plan.cases),
        "attempts": event.plan.attempt_count,
        "resumed": event.resumed_attempts,
        "reused": event.reused_attempts,
        "fingerprints": to_data(event.plan.fingerprints),
    }


def _item_finished_fields(event: ItemFinished) -> dict[str, Any]:
    item = event.item
    result = ItemResult(id=item.id, fingerprint=item.fingerprint, attempts=event.attempts)
    return {"item": item.id, "status": result.status, "score": result.score}


def _run_finished_fields(event: RunFinished) -> dict[str, Any]:
    run = event.bundle.run
    return {
        "id": run.id,
        "path": event.bundle.path,
        "complete": run.complete,
        "score": run.summary.score,
        "counts": run.summary.counts,
        "calls": to_data(run.calls) if run.calls else None,
        "spent": run.spent,
        "fingerprints": to_data(run.fingerprints),
    }
