"""Finds the evaluation tools, runs one exact-match task of sums with them, and reads the results.

The tools are benchsite and its peers: lm-eval, Inspect and promptfoo.
"""

import json
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import BENCHSITE, REPOSITORY, Cost, measure
from benchmarks.mock_process import Mock

# The same task, as each tool defines it.
_BENCHSITE_SUITE = {
    "dataset": "sums.jsonl",
    "prompt": "{{ input }}",
    "checks": [{"type": "equals", "value": "{{ target }}"}],
}
LM_EVAL = {
    "task": "sums",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "sums.jsonl"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "{{input}}",
    "doc_to_target": "{{target}}",
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}
INSPECT = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate

@task
def sums():
    dataset = json_dataset("sums.jsonl")
    return Task(dataset=dataset, solver=generate(), scorer=match(location="exact"))
"""

PEER_OUTPUT_FOLDER = "out"
_PROGRAM_BY_PEER = {"lm-eval": "lm_eval", "inspect": "inspect", "promptfoo": "promptfoo"}
# An edited item asks about a number that is larger by this much, so no other item has its question.
_EDIT_OFFSET = 1_000_000


@dataclass(frozen=True)
class Tool:
    """An evaluation tool, and how to start it."""

    name: str
    program: list[str]
    is_peer: bool
    """A peer is a tool other than benchsite."""
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TaskRun:
    """What a tool took to run the task, and the median latency that it reported, if any."""

    cost: Cost
    reported_p50_ms: float | None


def benchsite_tool(name: str = "benchsite", checkout: Path = REPOSITORY) -> Tool:
    """Return the benchsite that is in `checkout`, run with this Python and its packages."""
    variables = {"PYTHONPATH": str(checkout)}
    return Tool(name, BENCHSITE, is_peer=False, variables=variables)


def peer_tool(name: str) -> Tool:
    """Return the peer with this name. Exit if its program is not on the PATH."""
    program_name = _PROGRAM_BY_PEER[name]
    program = shutil.which(program_name)
    if program is None:
        raise SystemExit(
            f"{program_name} is not on the PATH. "
            "Install it as benchmarks/peers.txt describes, or pass --alone."
        )
    return Tool(name, [program], is_peer=True, variables={"PYTHONPATH": ""})


def _benchsite_arguments(base_url: str, concurrency: int) -> str:
    return f"run sums.yaml --model mock --base-url {base_url} --concurrency {concurrency}"


def _lm_eval_arguments(base_url: str, concurrency: int) -> str:
    model_arguments = (
        f"model=mock,base_url={base_url}/chat/completions,num_concurrent={concurrency},"
        "tokenized_requests=False,tokenizer_backend=None"
    )
    return (
        "run --model local-chat-completions --apply_chat_template "
        f"--include_path tasks --tasks sums --model_args {model_arguments} "
        f"--log_samples --output_path {PEER_OUTPUT_FOLDER}"
    )


def _inspect_arguments(base_url: str, concurrency: int) -> str:
    # Inspect takes the address from the variable MOCK_BASE_URL.
    return (
        f"eval task.py --model openai-api/mock/mock --max-connections {concurrency} "
        f"--display none --log-dir {PEER_OUTPUT_FOLDER}"
    )


# Each peer that `run_task` can run maps to the function that returns its arguments.
PEERS = {"lm-eval": _lm_eval_arguments, "inspect": _inspect_arguments}


def run_help(tool: Tool) -> Cost:
    """Return the cost of printing the tool's --help."""
    with tempfile.TemporaryDirectory() as temporary:
        return measure([*tool.program, "--help"], Path(temporary), tool.variables)


def run_task(tool: Tool, mock: Mock, *, items: int, concurrency: int) -> TaskRun:
    """Run the task in a new folder. Exit unless the stored results show that every item passed."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_task(folder, items)
        variables = tool.variables | {
            "MOCK_BASE_URL": mock.base_url,
            "MOCK_API_KEY": "none",
            # Keep the peers off the network, and keep their caches from one run out of the next.
            "HF_HUB_OFFLINE": "1",
            "HF_DATASETS_OFFLINE": "1",
            "HF_HOME": temporary,
            "XDG_DATA_HOME": temporary,
        }
        if mock.ca_file:
            variables["SSL_CERT_FILE"] = str(mock.ca_file)
            variables["REQUESTS_CA_BUNDLE"] = str(mock.ca_file)
        task_arguments = PEERS[tool.name] if tool.is_peer else _benchsite_arguments
        arguments = task_arguments(mock.base_url, concurrency).split()
        cost = measure([*tool.program, *arguments], folder, variables)
        (summary,) = newest_summaries(tool, folder)

    passed = summary["counts"]["pass"]
    if passed != items:
        raise SystemExit(f"{tool.name} passed only {passed} of {items} items")
    return TaskRun(cost, summary["latency_ms"]["p50"])


def newest_summaries(tool: Tool, folder: Path) -> list[dict[str, Any]]:
    """Return the totals of each model's newest run, from what the tool stored in `folder`."""
    if not tool.is_peer:
        return _newest_benchsite_summaries(folder)
    # benchsite converts the peer's results, so that all are read alike.
    with tempfile.TemporaryDirectory() as temporary:
        measure([*BENCHSITE, "import", str(folder / PEER_OUTPUT_FOLDER)], Path(temporary))
        return _newest_benchsite_summaries(Path(temporary))


def _newest_benchsite_summaries(folder: Path) -> list[dict[str, Any]]:
    summaries = []
    for model_folder in folder.glob("results/*/*/"):
        # A run's id starts with its time, so the last one in order is the newest.
        run_file = max(model_folder.glob("*/run.json"))
        run = json.loads(run_file.read_bytes())
        summaries.append(run["summary"])
    return summaries


def write_items(folder: Path, items: int, *, edited: int = 0) -> None:
    """Write the data set. The first `edited` items keep their ids, but ask a different sum."""
    lines = []
    for index in range(items):
        number = index
        if index < edited:
            number += _EDIT_OFFSET
        row = {"id": f"q{index}", "input": f"What is {number} + 1?", "target": str(number + 1)}
        lines.append(json.dumps(row))
    (folder / "sums.jsonl").write_text("\n".join(lines))


def write_task(folder: Path, items: int) -> None:
    """Write the data set, and the definitions of the task for benchsite, Inspect and lm-eval."""
    write_items(folder, items)
    (folder / "sums.yaml").write_text(yaml.safe_dump(_BENCHSITE_SUITE))
    (folder / "task.py").write_text(INSPECT)
    (folder / "tasks").mkdir()
    (folder / "tasks" / "sums.yaml").write_text(yaml.safe_dump(LM_EVAL))
