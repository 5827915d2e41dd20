"""Importing the results of tau-bench and tau2-bench."""

import json

import pytest

from tests.importers.reports import import_files, import_runs, items_of, means, stored_setup

GENERATED_NAME = "tool-calling-big-4.1-mini-0.5_range_0--1_user-small-llm_0612101500.json"


def trajectories(system_prompt):
    crashed = {"task_id": 0, "reward": 0, "info": {"error": "no reply"}, "traj": []}
    messages = [{"role": "system", "content": system_prompt}]
    return [crashed, {"task_id": 1, "reward": 1, "traj": messages}]


@pytest.mark.parametrize(
    ("name", "system_prompt", "suite", "model"),
    [
        (GENERATED_NAME, "# Retail agent policy\n", "tau-bench-retail", "big-4.1-mini"),
        ("big-4.1.json", "# Airline Agent Policy\n", "tau-bench-airline", "big-4.1"),
        ("big-airline.json", "Be kind.", "tau-bench-airline", "big"),
        ("big.json", "Be kind.", "tau-bench", "big"),
    ],
)
def test_the_suite_and_the_model_are_found(empty, name, system_prompt, suite, model):
    (run,) = import_runs(empty, {name: trajectories(system_prompt)}, code=3)
    assert (run["suite"], run["model"]) == (suite, model)


def test_the_settings_in_a_files_name_are_recorded(empty):
    run = import_files(empty, {GENERATED_NAME: trajectories("")}, code=3)
    params = stored_setup(empty, run)["params"]
    assert params == {"agent": "tool-calling", "temperature": 0.5, "user": "small-llm"}


def simulation(task_id, reward, ending="user_stop", trial=0):
    tokens = {"prompt_tokens": 10, "completion_tokens": 2}
    call = {"id": "c1", "name": "refund", "arguments": {"order": 7}}
    messages = [
        {"role": "user", "content": "Refund order 7.", "usage": tokens},
        {"role": "assistant", "content": None, "tool_calls": [call], "usage": tokens},
        {"role": "tool", "tool_messages": [{"role": "tool", "id": "c1", "content": "Refunded."}]},
    ]
    breakdown = {"DB": reward} if ending == "user_stop" else None
    return {
        "task_id": task_id,
        "trial": trial,
        "termination_reason": ending,
        "reward_info": None
        if reward is None
        else {"reward": reward, "reward_breakdown": breakdown},
        "agent_cost": 0.25,
        "messages": messages,
    }


def tau2_results(*simulations, **task_keys):
    llm_args = {"temperature": 0, "api_base": "http://internal.example/v1"}
    info = {
        "agent_info": {"implementation": "llm_agent", "llm": "big", "llm_args": llm_args},
        "user_info": {"implementation": "user_simulator", "llm": "small"},
        "environment_info": {"domain_name": "telecom", "policy": "Be kind."},
    }
    task = {
        "user_scenario": {"instructions": "Ask."},
        "evaluation_criteria": {"reward_basis": ["DB"]},
    }
    tasks = [task | task_keys | {"id": task_id} for task_id in ("a", "b")]
    return {"info": info, "tasks": tasks, "simulations": list(simulations)}


def test_tau2_results_are_a_run_with_repeats(empty):
    results = tau2_results(
        simulation("b", 0, "max_steps", trial=1),
        simulation("a", 1),
        simulation("b", 1),
        simulation("a", 1, trial=1),
    )
    (run,) = import_runs(empty, {"results.json": results})
    assert (run["suite"], run["model"]) == ("tau2-bench-telecom", "big")
    assert (run["pass_hat_k"], means(run)) == ({"1": 0.75, "2": 0.5}, {"DB": (0.75, 2)})
    assert (run["input_tokens"], run["cost"], run["reasons"]) == (40, 1, {"max_steps": 1})
    assert "Refunded." in str(items_of(empty, run)["a"])
    params = stored_setup(empty, run)["params"]
    assert params == {"temperature": 0, "agent": "llm_agent", "user": "small"}


@pytest.mark.parametrize(
    ("ending", "reward", "status"),
    [
        ("infrastructure_error", None, "error"),
        ("user_error", 0, "error"),
        ("user_stop", None, "error"),
        ("agent_error", 0, "fail"),
        ("context_window_exceeded", 0, "fail"),
    ],
)
def test_only_the_agents_own_faults_fail(empty, ending, reward, status):
    results = tau2_results(simulation("a", 1), simulation("b", reward, ending))
    run = import_files(empty, {"results.json": results}, code=None)
    assert run["counts"][status] == 1


def test_a_tau2_run_that_was_interrupted_is_partial(empty):
    assert import_files(empty, {"results.json": tau2_results(simulation("a", 1))})["partial"]


def test_only_a_change_to_what_a_task_asks_edits_its_item(empty):
    def items_fingerprint(**task_keys):
        results = tau2_results(simulation("a", 1), **task_keys)
        return import_files(empty, {"results.json": results})["fingerprints"]["items"]

    original = items_fingerprint()
    same_scenario = {"instructions": "Ask.", "persona": None}
    assert items_fingerprint(description="Easy.", user_scenario=same_scenario) == original
    assert items_fingerprint(user_scenario={"instructions": "Insist."}) != original


def test_simulations_in_a_folder_are_read_unless_some_are_missing(empty):
    results = tau2_results() | {"simulation_index": [{"id": "1"}, {"id": "2"}]}
    del results["simulations"]
    empty.write("run/results.json", json.dumps(results))
    empty.write("run/simulations/1.json", json.dumps(simulation("a", 1)))
    assert "simulations are missing" in empty("import", "run", code=2).err
    empty.write("run/simulations/2.json", "{")
    assert "2.json: this is not a complete simulation" in empty("import", "run", code=2).err
    empty.write("run/simulations/2.json", json.dumps(simulation("b", 0)))
    (run,) = empty.json("import", "run")["runs"]
    assert (run["score"], run["item_count"]) == (0.5, 2)
