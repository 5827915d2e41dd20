"""SWE-bench's run reports, and tau-bench's trajectories."""

from collections.abc import Iterator
from typing import Any

from benchsite.importers.base import File, Imported, Importer, Row
from benchsite.records.item import message_text
from benchsite.records.outcome import Call, Turn

# An instance that errored counts against the model, as in the official score: a patch that will not apply lands there.
_UNRESOLVED = {"error_ids": "evaluation_error", "empty_patch_ids": "empty_patch"}


def _swebench(file: File) -> Iterator[Imported]:
    report = file.json
    resolved, submitted = set(report["resolved_ids"]), sorted(report["submitted_ids"])
    reasons = {name: reason for key, reason in _UNRESOLVED.items() for name in report.get(key, [])}
    rows = [
        Row(
            id=name,
            score=float(name in resolved),
            reason=reasons.get(name, "unresolved"),
            group=name.rpartition("-")[0] or None,
        )
        for name in submitted
    ]
    total = report.get("total_instances", 0)
    yield Imported(
        suite="swe-bench",
        model=file.path.stem.rpartition(".")[0] or file.path.stem,
        rows=rows,
        headline=report["resolved_instances"] / report["submitted_instances"]
        if submitted
        else None,
        warnings=[f"The score is over the {len(rows)} instances submitted, of {total}."]
        * (total > len(rows)),
    )


def _turn(message: dict[str, Any]) -> Turn:
    calls = [
        Call(str(c.get("id")), c["function"]["name"], c["function"]["arguments"])
        for c in message.get("tool_calls") or []
    ]
    text = message_text({"content": message.get("content")})
    return Turn(role=message["role"], text=text, calls=calls, call_id=message.get("tool_call_id"))


def _tau(file: File) -> Iterator[Imported]:
    rows = []
    for trial in sorted(file.json, key=lambda trial: (trial["task_id"], trial.get("trial", 0))):
        info, said = (
            trial.get("info") or {},
            [message for message in trial["traj"] if message["role"] != "system"],
        )
        rows.append(
            Row(
                id=str(trial["task_id"]),
                score=None if "error" in info else float(trial["reward"]),
                detail=str(info.get("error", "")),
                content=info.get("task"),
                turns=[*map(_turn, said)],
            )
        )
    model, _, domain = file.path.stem.rpartition("-")
    known = domain in ("airline", "retail")
    yield Imported(
        suite=f"tau-bench-{domain}" if known else "tau-bench",
        model=model if known else file.path.stem,
        rows=rows,
    )


def _is_tau(file: File) -> bool:
    first = file.json[0] if isinstance(file.json, list) and file.json else None
    return isinstance(first, dict) and {"task_id", "reward", "traj"} <= first.keys()


SWEBENCH = Importer(lambda file: file.has("resolved_ids", "submitted_ids"), _swebench)
TAU_BENCH = Importer(_is_tau, _tau)
