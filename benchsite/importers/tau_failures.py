"""Explains why a conversation of tau-bench or tau2-bench earned no reward.

Both tools play the task's expected actions on a fresh database, and compare the result with the
database that the agent left. A task may also require the agent to tell the user certain things.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchsite.checks.base import quoted
from benchsite.checks.call_differences import call_differences, display_call, join_problems
from benchsite.checks.call_matching import CallMatcher, ExpectedCall
from benchsite.importers.base import Diagnosis
from benchsite.records.outcome import Call, FaultKind, Turn

_WRONG_DATABASE = "the database did not end in the expected state"

# tau-bench does not say which tools change the database. Those that do not are named like this.
_HARMLESS_TOOL_PREFIXES = (
    "get_",
    "find_",
    "list_",
    "search_",
    "calculate",
    "think",
    "respond",
    "transfer_to_human_agents",
)
_FLIGHT_FIELDS = {"flight_number", "date"}
_REFUSAL_PREFIX = "Error"
# The `act` and `react` agents write their calls as text, and get results that start like this.
_TEXT_RESULT_PREFIX = "API output:"


def diagnose_trial(info: dict[str, Any], turns: Sequence[Turn]) -> Diagnosis | None:
    """Return why a trial of tau-bench failed, or None if its `info` does not say."""
    if "reward_info" not in info:
        return None
    reward_info = info["reward_info"]
    if not reward_info:
        detail = "the agent ran out of turns, so the conversation was not judged"
        return Diagnosis(FaultKind.TURN_LIMIT.value, detail)

    parts = reward_info.get("info") or {}
    differences = _action_differences(info.get("task"), turns)
    outputs = parts.get("outputs") or {}
    unsaid = [output for output, was_said in outputs.items() if not was_said]
    if unsaid:
        # For a task with outputs, tau-bench does not record whether the database was right too.
        detail = _describe_unsaid(unsaid)
        if differences:
            detail += f", and its actions differ from the expected ones: {differences}"
        return Diagnosis("missing_output", detail)
    if parts.get("r_actions") == 0 or parts.get("r_outputs") == 1:
        detail = f"{_WRONG_DATABASE}: {differences}" if differences else _WRONG_DATABASE
        return Diagnosis("wrong_state", detail)
    return None


def _action_differences(task: Any, turns: Sequence[Turn]) -> str:
    """Return how the agent's changes differ from the task's, or "" if that cannot be told."""
    if not isinstance(task, dict) or "actions" not in task:
        return ""
    if any(turn.text.startswith(_TEXT_RESULT_PREFIX) for turn in turns):
        return ""

    expected_calls = []
    for action in task["actions"]:
        if not action["name"].startswith(_HARMLESS_TOOL_PREFIXES):
            expected_calls.append(ExpectedCall(name=action["name"], arguments=action["kwargs"]))

    accepted_calls = []
    refusals = {}
    for call, result in _calls_with_results(turns):
        if call.name.startswith(_HARMLESS_TOOL_PREFIXES):
            continue
        if result.startswith(_REFUSAL_PREFIX):
            refusals[call.name] = result
        else:
            accepted_calls.append(_without_ignored_fields(call))

    # If the tool refused every call, it would be untrue to say that the agent made none.
    expected_names = {call.name for call in expected_calls}
    accepted_names = {call.name for call in accepted_calls}
    refused_names = (refusals.keys() & expected_names) - accepted_names
    problems = []
    for name in sorted(refused_names):
        problems.append(f"every call of {name} was refused, the last with {quoted(refusals[name])}")
    other_calls = [call for call in expected_calls if call.name not in refused_names]
    problems += call_differences(CallMatcher({}), other_calls, accepted_calls)
    return join_problems(problems)


def _without_ignored_fields(call: Call) -> Call:
    """Return a call in which each flight has only the fields that the airline's tools read."""
    arguments = call.parsed or {}
    if not isinstance(arguments.get("flights"), list):
        return call
    for flight in arguments["flights"]:
        if isinstance(flight, dict):
            for key in flight.keys() - _FLIGHT_FIELDS:
                del flight[key]
    return replace(call, arguments=json.dumps(arguments))


def _calls_with_results(turns: Sequence[Turn]) -> list[tuple[Call, str]]:
    """Return each call that got a result, with that result.

    They are paired by their order, because a conversation may use one call id several times.
    """
    pairs = []
    waiting_calls: list[Call] = []
    for turn in turns:
        if turn.calls:
            waiting_calls = list(turn.calls)
        elif turn.role == "tool" and waiting_calls:
            pairs.append((waiting_calls.pop(0), turn.text))
    return pairs


def _describe_unsaid(outputs: Sequence[str]) -> str:
    """Return a phrase that lists what the agent had to tell the user, and did not."""
    return f"the agent never said {', '.join(quoted(str(output)) for output in outputs)}"


def diagnose_simulation(reward_info: dict[str, Any]) -> Diagnosis | None:
    """Return why a judged simulation of tau2-bench failed, or None if it does not say.

    tau2-bench also records checks that do not count towards the reward, which are left out. If
    several parts of the reward failed, all are described, and the first gives the reason.
    """
    breakdown = reward_info.get("reward_breakdown") or {}
    failed_parts = {name for name, reward in breakdown.items() if reward == 0}

    diagnoses = []
    if "DB" in failed_parts:
        detail = _WRONG_DATABASE
        unmade = _unmade_actions(reward_info, only_changes=True)
        if unmade and "ACTION" not in failed_parts:
            detail += f", and these expected actions were not made: {unmade}"
        diagnoses.append(Diagnosis("wrong_state", detail))
    if "ENV_ASSERTION" in failed_parts:
        assertions = []
        for assertion in _unmet(reward_info, "env_assertions", "env_assertion"):
            assertions.append(display_call(assertion["func_name"], assertion.get("arguments", {})))
        detail = _with_list("the environment failed its assertions", join_problems(assertions))
        diagnoses.append(Diagnosis("wrong_state", detail))
    if "ACTION" in failed_parts:
        unmade = _unmade_actions(reward_info, only_changes=False)
        detail = _with_list("expected actions were not made", unmade)
        diagnoses.append(Diagnosis("missing_action", detail))
    if "COMMUNICATE" in failed_parts:
        unsaid = _unmet(reward_info, "communicate_checks", "info")
        detail = _describe_unsaid(unsaid) if unsaid else "the agent did not say all that it had to"
        diagnoses.append(Diagnosis("missing_output", detail))
    if "NL_ASSERTION" in failed_parts:
        statements = _unmet(reward_info, "nl_assertions", "nl_assertion")
        detail = _with_list("the judge found statements untrue", join_problems(statements))
        diagnoses.append(Diagnosis("unmet_assertion", detail))

    if not diagnoses:
        return None
    return Diagnosis(diagnoses[0].reason, "; ".join(diagnosis.detail for diagnosis in diagnoses))


def _unmet(reward_info: dict[str, Any], list_name: str, key: str) -> list[Any]:
    """Return the value under `key` of each check in a list that was not met."""
    return [check[key] for check in reward_info.get(list_name) or [] if not check["met"]]


def _unmade_actions(reward_info: dict[str, Any], *, only_changes: bool) -> str:
    """Return the expected actions for which tau2-bench found no call with the same arguments."""
    actions = []
    for check in reward_info.get("action_checks") or []:
        if check["action_match"]:
            continue
        action = check["action"]
        # Older versions of tau2-bench do not record a tool's type.
        if check.get("tool_type"):
            is_change = check["tool_type"] == "write"
        else:
            is_change = not action["name"].startswith(_HARMLESS_TOOL_PREFIXES)
        if is_change or not only_changes:
            actions.append(display_call(action["name"], action.get("arguments", {})))
    return join_problems(actions)


def _with_list(phrase: str, entries: str) -> str:
    """Return the phrase, followed by a colon and the entries if there are any."""
    return f"{phrase}: {entries}" if entries else phrase
