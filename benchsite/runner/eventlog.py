"""`--events`: a run's events as JSON Lines, written as they happen."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any

from benchsite.records.codec import to_data
from benchsite.records.result import ItemResult
from benchsite.runner import events as e


class EventLog:
    """What it writes has been sanitised as for a bundle."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __call__(self, event: e.Event) -> None:
        common = {
            "time": datetime.now(UTC).isoformat(),
            "suite": event.plan.key[0],
            "model": event.plan.key[1],
        }
        for name, fields in _lines(event):
            self._file.write(json.dumps({"event": name, **common, **fields}).encode() + b"\n")
        self._file.flush()


def _lines(event: e.Event) -> Iterator[tuple[str, dict[str, Any]]]:
    match event:
        case e.RunStarted(plan, resumed):
            counts = {"items": len(plan.cases), "attempts": plan.attempts, "resumed": resumed}
            yield "run_started", counts | {"fingerprints": to_data(plan.fingerprints)}
        case e.ItemStarted(_, item):
            yield "item_started", {"item": item.id, "mode": item.mode}
        case e.AttemptFinished(_, attempt, output):
            slot = {"item": output.id, "repeat": output.repeat}
            yield from (
                ("exchange", slot | to_data(exchange)) for exchange in output.outcome.exchanges
            )
            checks = [to_data(verdict) for verdict in output.verdicts]
            yield (
                "attempt_finished",
                slot | to_data(attempt) | {"output": output.outcome.answer, "checks": checks},
            )
        case e.ItemFinished(_, item, attempts):
            result = ItemResult(id=item.id, fingerprint=item.fingerprint, attempts=attempts)
            yield "item_finished", {"item": item.id, "status": result.status, "score": result.score}
        case e.Notice(_, message):
            yield "warning", {"message": message}
        case e.RunFinished(_, bundle):
            run = bundle.run
            about = {
                "id": run.id,
                "path": bundle.path,
                "complete": run.complete,
                "score": run.summary.score,
            }
            yield (
                "run_finished",
                about | {"counts": run.summary.counts, "fingerprints": to_data(run.fingerprints)},
            )
        case e.RunStopped(_, reason, _, code):  # its message may name an address
            yield "run_stopped", {"reason": reason, "exit": code}
