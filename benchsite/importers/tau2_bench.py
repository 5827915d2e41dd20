"""Importing the results of tau2-bench.

They are one JSON object, with the run's settings as `info`, its `tasks`, and a "simulation" for
each trial of each task. The simulations may instead be files in a folder beside it.
"""

import json
from typing import Any

from benchsite.errors import UserError
from benchsite.importers.base import (
    ImportedAttempt,
    ImportedRun,
    ReportFile,
    number_or_none,
    parse_time,
    sampling_params,
)
from benchsite.importers.tau_failures import diagnose_simulation
from benchsite.records.outcome import Call, Turn, Usage

_Simulation = dict[str, Any]

_SIMULATIONS_FOLDER = "simulations"
# Only a conversation that ends for one of these reasons is judged. Any other gets a reward of 0.
_NORMAL_ENDINGS = ("user_stop", "agent_stop")
# These endings are no fault of the agent. The "user" is another model, which plays the customer.
_OUTAGE_ENDINGS = ("infrastructure_error", "unexpected_error", "user_error")
# These parts of a task decide what is asked and what is right. The rest is notes for people.
_TASK_CONTENT_KEYS = ("user_scenario", "ticket", "initial_state", "evaluation_criteria")


def is_tau2_results(file: ReportFile) -> bool:
    """Return whether the file has the settings and the tasks of a tau2-bench run."""
    if not file.has_keys("info", "tasks"):
        return False
    info = file.json["info"]
    return isinstance(info, dict) and "agent_info" in info


def read_tau2_results(file: ReportFile) -> ImportedRun:
    """Return the file's one run, in which each task is an item and its trials are repeats."""
    info = file.json["info"]
    agent = info["agent_info"]
    user = info["user_info"]
    environment = info["environment_info"]
    params = sampling_params(agent.get("llm_args") or {})
    params["agent"] = agent["implementation"]
    params["user"] = user.get("llm") or user["implementation"]
    params["max_steps"] = info.get("max_steps")

    simulations_by_task: dict[str, list[_Simulation]] = {}
    for simulation in sorted(_simulations(file), key=lambda entry: entry.get("trial") or 0):
        simulations_by_task.setdefault(simulation["task_id"], []).append(simulation)
    rows = []
    for task in file.json["tasks"]:
        for simulation in simulations_by_task.pop(task["id"], []):
            rows.append(_read_simulation(simulation, task))
    if simulations_by_task:
        raise ValueError(f'the task "{min(simulations_by_task)}" is simulated, but not listed')

    return ImportedRun(
        suite=f"tau2-bench-{environment['domain_name']}",
        model=agent.get("llm") or agent["implementation"],
        rows=rows,
        size=len(file.json["tasks"]),
        time=parse_time(file.json.get("timestamp")),
        system=environment.get("policy"),
        params=params,
    )


def _simulations(file: ReportFile) -> list[_Simulation]:
    """Return the simulations that are in the file, or else in the folder beside it."""
    if "simulations" in file.json:
        return list(file.json["simulations"])

    folder = file.path.with_name(_SIMULATIONS_FOLDER)
    simulations = []
    for path in sorted(folder.glob("*.json")):
        simulation_file = ReportFile(path)
        if not simulation_file.has_keys("task_id", "termination_reason"):
            raise UserError(
                f"{simulation_file.name}: this is not a complete simulation. Copy it again."
            )
        # A voice run's `ticks` are very large, and are not imported.
        simulations.append(simulation_file.json | {"ticks": None})

    listed_count = len(file.json.get("simulation_index") or [])
    if not simulations or len(simulations) < listed_count:
        raise UserError(
            f'{file.name}: simulations are missing from the folder "{_SIMULATIONS_FOLDER}" beside '
            "it. Copy the whole folder of the run."
        )
    return simulations


def _read_simulation(simulation: _Simulation, task: dict[str, Any]) -> ImportedAttempt:
    """Return one simulation as an attempt. It has no score if something but the agent failed."""
    ending = simulation["termination_reason"]
    reward_info = simulation.get("reward_info")
    score = None
    if reward_info and ending not in _OUTAGE_ENDINGS:
        score = float(reward_info["reward"])

    reason = None
    detail = ""
    diagnosis = None
    if ending not in _NORMAL_ENDINGS:
        reason = ending
        diagnostics = simulation.get("info") or {}
        detail = str(diagnostics.get("error") or f"the conversation ended with {ending}")
    elif score is None:
        detail = "the conversation was not judged"
    elif score == 0:
        diagnosis = diagnose_simulation(simulation["reward_info"])

    messages = _messages(simulation)
    content = {key: task.get(key) for key in _TASK_CONTENT_KEYS}
    return ImportedAttempt(
        id=str(task["id"]),
        score=score,
        reason=reason,
        detail=detail,
        diagnosis=diagnosis,
        content=_without_nulls(content),
        turns=[_read_turn(message) for message in messages if message["role"] != "system"],
        usage=_agent_usage(messages, simulation.get("agent_cost")),
        scores=_reward_parts(simulation, task),
    )


def _without_nulls(value: Any) -> Any:
    """Return JSON without its null fields, so that a field which tau2 adds edits no item."""
    if isinstance(value, list):
        return [_without_nulls(element) for element in value]
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return value


def _reward_parts(simulation: _Simulation, task: dict[str, Any]) -> dict[str, float | None]:
    """Return the parts that the reward is the product of, such as `DB` and `COMMUNICATE`."""
    if simulation["termination_reason"] not in _NORMAL_ENDINGS:
        # The conversation was never judged. Leaving it out would flatter the model.
        criteria = task.get("evaluation_criteria") or {}
        return dict.fromkeys(criteria.get("reward_basis") or [], 0.0)
    reward_info = simulation.get("reward_info") or {}
    parts = reward_info.get("reward_breakdown") or {}
    return {name: number_or_none(value) for name, value in parts.items()}


def _messages(simulation: _Simulation) -> list[dict[str, Any]]:
    """Return a simulation's messages. One that holds several tools' results becomes several."""
    messages: list[dict[str, Any]] = []
    for message in simulation.get("messages") or []:
        messages.extend(message.get("tool_messages") or [message])
    return messages


def _read_turn(message: dict[str, Any]) -> Turn:
    """Return a message as a turn."""
    calls = []
    for call in message.get("tool_calls") or []:
        arguments = json.dumps(call["arguments"], ensure_ascii=False)
        calls.append(Call(call.get("id", ""), call["name"], arguments))
    return Turn(
        role=message["role"],
        text=message.get("content") or "",
        calls=calls,
        call_id=message.get("id") if message["role"] == "tool" else None,
    )


def _agent_usage(messages: list[dict[str, Any]], cost: float | None) -> Usage:
    """Return what the agent used, without the simulated user. A total of zero is unknown."""
    input_tokens = 0
    output_tokens = 0
    for message in messages:
        if message["role"] == "assistant" and message.get("usage"):
            input_tokens += message["usage"].get("prompt_tokens") or 0
            output_tokens += message["usage"].get("completion_tokens") or 0
    return Usage(
        input_tokens=input_tokens or None, output_tokens=output_tokens or None, cost=cost or None
    )
