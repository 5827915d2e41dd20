"""Importing tau-bench's trajectories: a JSON list with one conversation per trial of each task."""

from collections.abc import Iterator
from typing import Any

from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    number_or_none,
)
from benchsite.records.item import message_text
from benchsite.records.outcome import Call, Turn

_DOMAINS = ("airline", "retail")
_REWARD_PARTS = ("r_actions", "r_outputs")


def _is_trajectory_list(file: ReportFile) -> bool:
    """Return whether the file is a JSON list whose first entry has the keys of a trial."""
    if not isinstance(file.json, list) or not file.json:
        return False
    first_trial = file.json[0]
    return isinstance(first_trial, dict) and {"task_id", "reward", "traj"} <= first_trial.keys()


def _read_trajectories(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run, in which each task is an item and its trials are repeats."""
    trials = sorted(file.json, key=lambda trial: (trial["task_id"], trial.get("trial", 0)))
    rows = [_read_trial(trial) for trial in trials]
    model, _, domain = file.path.stem.rpartition("-")  # A file is named like gpt-4o-airline.json.
    if domain in _DOMAINS:
        yield ImportedRun(suite=f"tau-bench-{domain}", model=model, rows=rows)
    else:
        yield ImportedRun(suite="tau-bench", model=file.path.stem, rows=rows)


def _read_trial(trial: dict[str, Any]) -> ImportedAttempt:
    """Return one trial as an attempt. A trial that crashed has no score."""
    info = trial.get("info") or {}
    return ImportedAttempt(
        id=str(trial["task_id"]),
        score=None if "error" in info else float(trial["reward"]),
        detail=str(info.get("error", "")),
        content=info.get("task"),
        turns=[_read_turn(message) for message in trial["traj"] if message["role"] != "system"],
        scores=_reward_parts(info),
    )


def _reward_parts(info: dict[str, Any]) -> dict[str, float | None]:
    """Return the part of the reward that a trial states.

    That is `r_outputs` if the task asks the agent to say something, and otherwise `r_actions`.
    """
    reward_info = info.get("reward_info")
    if reward_info:
        details = reward_info.get("info") or {}
        return {name: number_or_none(details[name]) for name in _REWARD_PARTS if name in details}

    # A trial that ran out of turns was never judged. Leaving it out would flatter the model.
    task = info.get("task")
    if "reward_info" in info and isinstance(task, dict):
        name = "r_outputs" if task.get("outputs") else "r_actions"
        return {name: 0.0}
    return {}


def _read_turn(message: dict[str, Any]) -> Turn:
    """Return a message in OpenAI's form as a turn."""
    calls = []
    for call in message.get("tool_calls") or []:
        function = call["function"]
        calls.append(Call(str(call.get("id")), function["name"], function["arguments"]))
    return Turn(
        role=message["role"],
        text=message_text({"content": message.get("content")}),
        calls=calls,
        call_id=message.get("tool_call_id"),
    )


TAU_BENCH = Importer(detect=_is_trajectory_list, read=_read_trajectories)
