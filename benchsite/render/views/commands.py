"""Builds the command line that would repeat a stored run, if typed at the run's commit.

A run stores no address, key or local path, so those appear as placeholders such as URL and PATH.
"""

import json
import shlex

from benchsite.hosts import DEFAULT_API
from benchsite.records.run import BUILTIN_PREFIX, Run, Settings


def import_command(run: Run) -> str:
    """Return the `benchsite import` command that stored another tool's results as this run."""
    return shlex.join(["benchsite", "import", "PATH", "--suite", run.suite, "--model", run.model])


def run_command(run: Run) -> str:
    """Return the `benchsite run` command that measures the same suite and model the same way."""
    settings = run.settings
    arguments = ["benchsite", "run", _suite_argument(run), "--model", run.model]
    for name, value in settings.overrides.items():
        arguments += ["--param", f"{name}={json.dumps(value, ensure_ascii=False)}"]
    arguments += _selection_arguments(settings)
    for name, value in settings.set.items():
        arguments += ["--set", f"{name}={value}"]
    if settings.profile:
        arguments += ["--profile", settings.profile]
    arguments += _other_arguments(settings)
    return shlex.join(arguments)


def _suite_argument(run: Run) -> str:
    """Return the suite's file, or its name if it is built in or its file is not recorded."""
    suite = (run.settings.source or run.suite).removeprefix(BUILTIN_PREFIX)
    if suite.startswith("-"):
        return f"./{suite}"  # so that it is not read as an option
    return suite


def _selection_arguments(settings: Settings) -> list[str]:
    """Return the options that narrowed the run to some of its items, such as `--group odd`."""
    arguments = []
    for option, value in settings.selection.items():
        values = value if isinstance(value, list) else [value]
        for single_value in values:
            arguments += [f"--{option}", str(single_value)]
    return arguments


def _other_arguments(settings: Settings) -> list[str]:
    """Return the remaining options that were typed, whose names `settings.given` records."""
    arguments_by_name = {
        "repeats": ["--repeats", str(settings.repeats)],
        "--data": ["--data", "PATH"],
        "api": ["--api", settings.model.api or DEFAULT_API],
        "base_url": ["--base-url", "URL"],
        "api_key_env": ["--api-key-env", "VARIABLE"],
        "concurrency": ["--concurrency", str(settings.concurrency)],
        "timeout": ["--timeout", str(settings.timeout)],
        "stream": ["--stream" if settings.stream else "--no-stream"],
    }
    arguments = []
    for name in settings.given:
        arguments += arguments_by_name.get(name, [])
    return arguments
