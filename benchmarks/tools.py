"""One exact-match task, set up for benchsite and for each peer."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from benchmarks.measure import BENCHSITE, Cost, measure

_SUITE = {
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
    return Task(dataset=json_dataset("sums.jsonl"), solver=generate(), scorer=match(location="exact"))
"""


@contextmanager
def endpoint(delay: float = 0, padding: int = 0) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.mock", str(delay), str(padding)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield f"http://127.0.0.1:{process.stdout.readline().strip()}"
        finally:
            process.kill()


def program(tool: str) -> list[str]:
    if tool == "benchsite":
        return BENCHSITE
    if (found := shutil.which(tool.replace("-", "_"))) is None:
        raise SystemExit(
            f"{tool} is not on the path. Install benchmarks/peers.txt in an environment of its own."
        )
    return [found]


def _arguments(tool: str, url: str, at_once: int) -> list[str]:
    model = f"model=mock,base_url={url}/chat/completions,num_concurrent={at_once}"
    return {
        "benchsite": f"run sums.yaml --model mock --base-url {url} --concurrency {at_once}",
        "inspect": f"eval task.py --model openai-api/mock/mock --max-connections {at_once} "
        "--display none --log-dir out",
        "lm-eval": "run --model local-chat-completions --apply_chat_template --include_path tasks --tasks sums "
        f"--model_args {model},tokenized_requests=False,tokenizer_backend=None --log_samples --output_path out",
    }[tool].split()


def run(tool: str, address: str, items: int, at_once: int) -> tuple[Cost, dict]:
    """With the summary of what it stored, which shows that it did all the work."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, url = Path(temporary), f"{address}/v1"
        rows = (
            {"id": f"q{n}", "input": f"What is {n} + 1?", "target": str(n + 1)}
            for n in range(items)
        )
        (folder / "tasks").mkdir()
        files = {
            "sums.yaml": yaml.safe_dump(_SUITE),
            "tasks/sums.yaml": yaml.safe_dump(LM_EVAL),
            "task.py": INSPECT,
        }
        for name, text in (files | {"sums.jsonl": "\n".join(map(json.dumps, rows))}).items():
            (folder / name).write_text(text)
        offline = {
            "HF_HUB_OFFLINE": "1",
            "HF_DATASETS_OFFLINE": "1",
            "HF_HOME": temporary,
            "XDG_DATA_HOME": temporary,
        }
        variables = offline | {"MOCK_BASE_URL": url, "MOCK_API_KEY": "none"}
        cost = measure([*program(tool), *_arguments(tool, url, at_once)], folder, variables)
        if tool != "benchsite":
            measure([*BENCHSITE, "import", "out"], folder)
        summary = json.loads(next(folder.glob("results/*/*/*/run.json")).read_bytes())["summary"]
    if summary["counts"]["pass"] != items:
        raise SystemExit(f"{tool} passed {summary['counts']['pass']} of {items} items")
    return cost, summary
