"""Gives each tool the settings that suit it best for a job, and runs it.

A *job* is the task of sums on one or more models, each of which has a mock server of its own. No
tool's retry settings are changed.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.measure import Cost, measure
from benchmarks.mock_process import Mock
from benchmarks.tools import PEER_OUTPUT_FOLDER, Tool

# When some attempts end in an error, benchsite exits with 3 and promptfoo with 100. They have still
# stored their results, and the benchmark counts the errors from those.
_EXIT_CODES_WITH_RESULTS = {"benchsite": (0, 3), "promptfoo": (0, 100), "inspect": (0,)}


@dataclass(frozen=True)
class Job:
    """This says what a tool is asked to do, in terms that apply to every tool."""

    mocks: Sequence[Mock]
    concurrency: int
    """This many requests may be in flight at each mock."""
    rate_limited: bool = False
    """If this is True, a tool that can adapt its concurrency to a rate limit is allowed to."""
    keep_answers: bool = False
    """If this is True, the tool keeps its answers for later runs, and uses any that it has kept."""
    cache_in_project: bool = False
    """If this is True, a peer's cache is in the project's folder, where it can be committed."""

    @property
    def base_urls(self) -> dict[str, str]:
        """Return each model's base URL, by the model's name."""
        return {f"mock-{index}": mock.base_url for index, mock in enumerate(self.mocks)}


def run_job(
    tool: Tool, job: Job, project: Path, home: Path, time_limit_seconds: float | None = None
) -> Cost:
    """Run the task that is in `project`, as a user whose home folder is `home`."""
    if tool.name == "promptfoo":
        arguments = _set_up_promptfoo(job, project)
    elif tool.name == "inspect":
        arguments = _set_up_inspect(job)
    else:
        arguments = _set_up_benchsite(job, project)

    home.mkdir(exist_ok=True)
    return measure(
        [*tool.program, *arguments],
        project,
        tool.variables | _variables(job, project, home),
        exit_codes=_EXIT_CODES_WITH_RESULTS[tool.name],
        time_limit_seconds=time_limit_seconds,
    )


def _variables(job: Job, project: Path, home: Path) -> dict[str, str]:
    """Return environment variables that keep the tools away from the real user's files."""
    cache = home / ".cache"
    peer_caches = project / "cache" if job.cache_in_project else cache
    return {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(cache),
        "XDG_DATA_HOME": str(home / ".local" / "share"),
        "INSPECT_CACHE_DIR": str(peer_caches / "inspect"),
        "PROMPTFOO_CACHE_PATH": str(peer_caches / "promptfoo"),
        "PROMPTFOO_CONFIG_DIR": str(home / ".promptfoo"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "MOCK_API_KEY": "none",
    }


def _set_up_benchsite(job: Job, project: Path) -> list[str]:
    """Write benchsite.yaml, and return benchsite's arguments."""
    models = {}
    for name, base_url in job.base_urls.items():
        models[name] = {"base_url": base_url, "concurrency": job.concurrency}
    (project / "benchsite.yaml").write_text(yaml.safe_dump({"models": models}))

    arguments = ["run", "sums.yaml"]
    if job.keep_answers:
        arguments += ["--stale", "--commit"]
    return arguments


def _set_up_inspect(job: Job) -> list[str]:
    """Return Inspect's arguments. Its limit on connections applies to each model separately."""
    arguments = ["eval", "task.py", "--display", "none", "--log-dir", PEER_OUTPUT_FOLDER]
    for name, base_url in job.base_urls.items():
        model = {"model": f"openai-api/mock/{name}", "base_url": base_url}
        arguments += ["--model-spec", json.dumps(model)]
    arguments += ["--max-tasks", str(len(job.mocks))]
    if job.rate_limited:
        # --max-connections would switch off Inspect's own way of slowing down after a 429.
        arguments += ["--adaptive-connections", str(job.concurrency)]
    else:
        arguments += ["--max-connections", str(job.concurrency)]
    if job.keep_answers:
        arguments.append("--cache")
    return arguments


def _set_up_promptfoo(job: Job, project: Path) -> list[str]:
    """Write promptfooconfig.yaml, with a test for each item, and return promptfoo's arguments."""
    providers = []
    for name, base_url in job.base_urls.items():
        settings = {"apiBaseUrl": base_url, "apiKey": "none"}
        providers.append({"id": f"openai:chat:{name}", "config": settings})
    tests = []
    for line in (project / "sums.jsonl").read_text().splitlines():
        row = json.loads(line)
        check = {"type": "equals", "value": row["target"]}
        tests.append({"description": row["id"], "vars": {"input": row["input"]}, "assert": [check]})
    config = {"prompts": ["{{input}}"], "providers": providers, "tests": tests}
    (project / "promptfooconfig.yaml").write_text(yaml.safe_dump(config))

    arguments = ["eval", "--no-table", "--no-progress-bar", "--no-share"]
    arguments += ["--output", f"{PEER_OUTPUT_FOLDER}/results.json"]
    # promptfoo has one limit for all the models together, so it gets the sum of their limits.
    total_concurrency = job.concurrency * len(job.mocks)
    arguments += ["--max-concurrency", str(total_concurrency)]
    if not job.keep_answers:
        arguments.append("--no-cache")
    return arguments
