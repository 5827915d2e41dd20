"""Importing tau-bench's trajectories: a JSON list with one conversation per trial of each task.

The list says nothing of the run as a whole, so the model comes from the file's name.
The results of tau2-bench have the same format name, and are read by `tau2_bench.py`.
"""

import re
from collections.abc import Iterator
from typing import Any

from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    Importer,
    ReportFile,
    number_or_none,
)
from benchsite.importers.tau2_bench import is_tau2_results, read_tau2_results
from benchsite.importers.tau_failures import diagnose_trial
from benchsite.records.item import message_text
from benchsite.records.outcome import Call, Turn

_DOMAINS = ("airline", "retail")
_REWARD_PARTS = ("r_actions", "r_outputs")

# tau-bench names a file like tool-calling-gpt-4o-0.0_range_0--1_user-gpt-4o-llm_0612101500.json.
_GENERATED_NAME = re.compile(
    r"(?P<agent>tool-calling|act|react|few-shot)-(?P<model>.+)-(?P<temperature>\d+\.\d+)"
    r"_range_\d+--?\d+_user-(?P<user>.+)_\d+"
)
# The agent's system prompt starts with a heading such as "# Airline Agent Policy".
_POLICY_HEADING = re.compile(r"\s*# (?P<domain>\w+) agent policy", re.IGNORECASE)


def _is_results(file: ReportFile) -> bool:
    return _is_trajectory_list(file) or is_tau2_results(file)


def _is_trajectory_list(file: ReportFile) -> bool:
    """Return whether the file is a JSON list whose first entry has the keys of a trial."""
    if not isinstance(file.json, list) or not file.json:
        return False
    first_trial = file.json[0]
    return isinstance(first_trial, dict) and {"task_id", "reward", "traj"} <= first_trial.keys()


def _read_results(file: ReportFile) -> Iterator[ImportedRun]:
    """Yield one run, in which each task is an item and its trials are repeats."""
    if isinstance(file.json, dict):
        yield read_tau2_results(file)
    else:
        yield _read_trajectories(file)


def _read_trajectories(file: ReportFile) -> ImportedRun:
    """Return the run in a list of trials."""
    trials = sorted(file.json, key=lambda trial: (trial["task_id"], trial.get("trial", 0)))
    model = file.path.stem
    domain = _domain_in_policy(trials)
    params = {}

    generated_name = _GENERATED_NAME.match(file.path.stem)
    start_of_name, _, last_word = file.path.stem.rpartition("-")
    if generated_name:
        model = generated_name["model"]
        params = {
            "agent": generated_name["agent"],
            "temperature": float(generated_name["temperature"]),
            "user": generated_name["user"],
        }
    elif last_word in _DOMAINS:  # The published trajectories are named like gpt-4o-airline.json.
        model = start_of_name
        domain = domain or last_word

    return ImportedRun(
        suite=f"tau-bench-{domain}" if domain else "tau-bench",
        model=model,
        rows=[_read_trial(trial) for trial in trials],
        params=params,
    )


def _domain_in_policy(trials: list[dict[str, Any]]) -> str | None:
    """Return the domain that the agent's system prompt names, or None if no trial has one."""
    for trial in trials:
        if not trial["traj"]:  # A trial that crashed has no messages.
            continue
        heading = _POLICY_HEADING.match(message_text(trial["traj"][0]))
        if heading:
            return heading["domain"].lower()
    return None


def _read_trial(trial: dict[str, Any]) -> ImportedAttempt:
    """Return one trial as an attempt. A trial that crashed has no score."""
    info = trial.get("info") or {}
    score = None if "error" in info else float(trial["reward"])
    turns = [_read_turn(message) for message in trial["traj"] if message["role"] != "system"]
    return ImportedAttempt(
        id=str(trial["task_id"]),
        score=score,
        detail=str(info.get("error", "")),
        diagnosis=diagnose_trial(info, turns) if score == 0 else None,
        content=info.get("task"),
        turns=turns,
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


TAU_BENCH = Importer(detect=_is_results, read=_read_results)
