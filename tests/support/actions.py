"""Plays a workflow's job as a GitHub runner would, with real git and the job's own shell steps.

Other people's actions are imitated. So is pip, because tests/test_install.py covers installing.
The step that installs the sandbox is skipped.

The `benchsite` on a step's path runs each command in a forked process, to save time. The composite
action calls the installed program by its full path, so each of its commands starts from nothing.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import yaml

from tests.support import forking
from tests.support.github import WRITER
from tests.support.workspace import Workspace

# This matches a quoted string, or else captures a name such as github.event.number.
_STRING_OR_CONTEXT_NAME = re.compile(r"'[^']*'|(\b[a-z]+\.[\w.-]+)")
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")


@dataclass
class Job:
    """This is the record of a job that was played."""

    id: int
    workspace: Workspace
    temp: Path
    steps: dict = field(default_factory=dict)
    """This maps the name of each step that ran to its exit code."""
    log: str = ""
    cancel: threading.Event = field(default_factory=threading.Event)
    """Setting this cancels the job."""

    @property
    def failed(self):
        """Return the names of the steps that failed."""
        return [name for name, code in self.steps.items() if code]


def evaluate(expression, context):
    """Return the value of a GitHub Actions expression, by translating it into Python."""

    def look_up(dotted_name):
        value = context
        for key in dotted_name.split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value

    def translate(match):
        return f"get({match[1]!r})" if match[1] else match[0]

    python = expression.replace("&&", " and ").replace("||", " or ")
    python = python.replace("!cancelled()", str(not context.get("cancelled")))
    python = python.replace("always()", "True")
    python = _STRING_OR_CONTEXT_NAME.sub(translate, python)
    return eval(f"({python})", {"get": look_up, "startsWith": str.startswith})


def fill(text, context):
    """Return the text with each ${{ expression }} replaced by its value."""

    def replacement(match):
        value = evaluate(match[1], context)
        return json.dumps(value) if isinstance(value, bool) else str(value)

    return _EXPRESSION.sub(replacement, str(text))


def fill_values(mapping, context):
    """Return a copy of the mapping with the expressions in its values filled in."""
    return {name: fill(value, context) for name, value in mapping.items()}


class Runner:
    """This plays jobs against a bare repository, a model server and the GitHub stand-in."""

    def __init__(self, folder, remote, server, github, fork_address):
        self._folder = folder
        self._programs = folder / "programs"
        _write_forking_benchsite(self._programs, fork_address)
        self._remote = remote
        self._server = server
        self._github = github
        self._job_numbers = count(100)
        self.artifacts = {}
        self.caches = {}
        """This maps each saved cache's key to the folder that holds its files, oldest first."""
        self.pages = None

    def play(
        self,
        job,
        event,
        *,
        ref=None,
        token=WRITER,
        secrets=None,
        inputs=None,
        repository_variables=None,
        depth=None,
        job_id=None,
        attempt=1,
        cancel=None,
    ):
        """Play the parsed YAML of a job or a composite action, and return what happened.

        `depth` overrides the checkout's fetch-depth. Setting the event `cancel` cancels the job.
        """
        number = next(self._job_numbers)
        folder = self._folder / f"job-{number}"
        played = Job(job_id or number, Workspace(folder / "work", self._server), folder / "temp")
        played.cancel = cancel or played.cancel
        played.temp.mkdir()
        event_path = folder / "event.json"
        event_path.write_text(json.dumps(event))
        context = {
            "github": {
                "event": event,
                "event_name": next(iter(event), "push"),
                "repository": "team/app",
                "run_id": played.id,
                "run_attempt": attempt,
                "token": token,
            },
            "runner": {"temp": played.temp},
            "secrets": secrets or {},
            "vars": repository_variables or {},
            "steps": {"python": {"outputs": {"python-path": sys.executable}}},
        }
        context["inputs"] = fill_values(inputs or {}, context)
        context["env"] = fill_values(job.get("env", {}), context)
        path = [str(self._programs), str(Path(sys.executable).parent), os.environ["PATH"]]
        variables = os.environ | {
            "PATH": os.pathsep.join(path),
            "RUNNER_TEMP": str(played.temp),
            "GITHUB_API_URL": self._github.url,
            "GITHUB_EVENT_PATH": str(event_path),
            "GITHUB_REPOSITORY": "team/app",
            "GITHUB_RUN_ID": str(played.id),
            "GITHUB_STEP_SUMMARY": str(played.temp / "summary.md"),
        }
        if not evaluate(job.get("if", "True").strip("${} "), context):
            return played

        for step in job["steps"]:
            context["cancelled"] = played.cancel.is_set()
            if not _should_run(step, played, context):
                continue
            exit_code = 0
            outputs = {}
            if "uses" in step:
                options = fill_values(step.get("with", {}), context)
                outputs = self._imitate_action(step["uses"], options, played, ref, depth)
            elif step.get("id") == "install":
                (played.temp / "benchsite-env").symlink_to(Path(sys.executable).parents[1])
            elif step.get("id") != "sandbox":
                step_variables = fill_values(step.get("env", {}), context)
                exit_code = _run_script(step["run"], played, variables | step_variables)
            played.steps[step.get("name") or step["uses"]] = exit_code
            if step.get("id") not in (None, "python"):
                context["steps"][step["id"]] = {
                    "outcome": "failure" if exit_code else "success",
                    "outputs": outputs,
                }
        return played

    def _imitate_action(self, uses, options, played, ref, depth):
        """Do what one of GitHub's actions would do, and return its outputs."""
        name = uses.partition("@")[0].removeprefix("actions/")
        if name == "checkout":
            if depth is None:
                depth = int(options.get("fetch-depth", 1))
            self._check_out(played.workspace, ref, depth)
        elif name == "upload-artifact":
            self.artifacts[str(played.id), options["name"]] = Path(options["path"])
        elif name == "download-artifact":
            Path(options["path"]).mkdir()
            shutil.copy(self.artifacts[options["run-id"], options["name"]], options["path"])
        elif name == "upload-pages-artifact":
            self.pages = Path(options["path"])
        elif name == "cache/save":
            self._save_cache(options, played)
        elif name == "cache/restore":
            return {"cache-matched-key": self._restore_cache(options, played)}
        return {}

    def _save_cache(self, options, played):
        """Copy the folders that match the step's patterns out of the job's workspace."""
        work = played.workspace.path
        saved = played.temp / "cache"
        for pattern in options["path"].splitlines():
            for folder in work.glob(pattern):
                shutil.copytree(folder, saved / folder.relative_to(work))
        if saved.exists():
            self.caches[options["key"]] = saved

    def _restore_cache(self, options, played):
        """Copy the newest cache whose key starts as the step says, and return that key."""
        keys = [key for key in self.caches if key.startswith(options["restore-keys"])]
        if not keys:
            return ""
        shutil.copytree(self.caches[keys[-1]], played.workspace.path, dirs_exist_ok=True)
        return keys[-1]

    def _check_out(self, workspace, ref, depth):
        """Check out `ref` as actions/checkout does. A depth of 0 fetches everything."""
        workspace.git("init")
        workspace.git("remote", "add", "origin", self._remote.as_uri())
        refspec = f"+{ref}:refs/checked-out"
        if depth:
            workspace.git("fetch", f"--depth={depth}", "origin", refspec)
        else:
            workspace.git("fetch", "--tags", "origin", refspec)
            workspace.git("fetch", "origin")
        if ref.startswith("refs/heads/"):
            workspace.git("checkout", "-B", ref.removeprefix("refs/heads/"), "refs/checked-out")
        else:
            workspace.git("checkout", "--detach", "refs/checked-out")


def _write_forking_benchsite(folder, fork_address):
    """Write a `benchsite` program that has its commands run by a forked process."""
    # Python starts sooner with -S, which leaves out the installed packages.
    command = shlex.join([sys.executable, "-P", "-S", forking.__file__, "call", fork_address])
    folder.mkdir()
    program = folder / "benchsite"
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)


def _should_run(step, played, context):
    """Return True if the step's condition holds. After a failure it must ask for that."""
    condition = step.get("if", "true")
    runs_regardless = "cancelled()" in condition or "always()" in condition
    if (played.failed or played.cancel.is_set()) and not runs_regardless:
        return False
    return fill(condition, context) == "true"


def _run_script(script, played, variables):
    """Run a shell step, add its output to the job's log, and return its exit code."""
    was_cancelled = played.cancel.is_set()
    process = subprocess.Popen(
        ["bash", "-e", "-c", script],
        cwd=played.workspace.path,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    while True:
        try:
            output, _ = process.communicate(timeout=0.05)
        except subprocess.TimeoutExpired:
            # A runner interrupts the step that is in progress, but not those that follow.
            if played.cancel.is_set() and not was_cancelled:
                was_cancelled = True
                process.send_signal(signal.SIGINT)
        else:
            played.log += output
            return process.returncode


def jobs_of(workspace, workflow):
    """Return the parsed jobs of one of the generated workflows, such as "review"."""
    document = yaml.safe_load(workspace.read(f".github/workflows/benchsite-{workflow}.yml"))
    return list(document["jobs"].values())
