"""Plays a workflow's job as a runner would: real git and the workflow's own shell steps.

Other people's actions are stood in for. So is pip, since tests/test_install.py covers installing.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from pathlib import Path

import yaml

from tests.support.github import WRITER
from tests.support.workspace import Workspace


@dataclass
class Job:
    id: int
    workspace: Workspace
    temp: Path
    steps: dict = field(default_factory=dict)
    """Each step that ran: its exit code, by name."""
    log: str = ""

    @property
    def failed(self):
        return [name for name, code in self.steps.items() if code]


def evaluate(expression, context):
    def look_up(path):
        return reduce(
            lambda value, key: value.get(key, "") if isinstance(value, dict) else "",
            path.split("."),
            context,
        )

    python = expression.replace("&&", " and ").replace("||", " or ").replace("!cancelled()", "True")
    python = re.sub(
        r"'[^']*'|(\b[a-z]+\.[\w.-]+)", lambda m: f"get({m[1]!r})" if m[1] else m[0], python
    )
    return eval(f"({python})", {"get": look_up, "startsWith": str.startswith})


def fill(text, context):
    def written(match):
        value = evaluate(match[1], context)
        return json.dumps(value) if isinstance(value, bool) else str(value)

    return re.sub(r"\$\{\{(.*?)\}\}", written, str(text))


class Runner:
    def __init__(self, folder, remote, server, github):
        self._folder, self._remote, self._server, self._github = folder, remote, server, github
        self._ids = count(100)
        self.artifacts = {}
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
        depth=None,
        job_id=None,
    ):
        """`job` is a job's or a composite action's YAML. `depth` overrides the checkout's."""
        home = self._folder / f"job-{next(self._ids)}"
        played = Job(
            job_id or int(home.name[4:]), Workspace(home / "work", self._server), home / "temp"
        )
        played.temp.mkdir()
        (home / "event.json").write_text(json.dumps(event))
        context = {
            "github": {"event": event, "repository": "team/app", "token": token},
            "runner": {"temp": played.temp},
            "secrets": secrets or {},
            "steps": {"python": {"outputs": {"python-path": sys.executable}}},
        }
        context["inputs"] = {name: fill(value, context) for name, value in (inputs or {}).items()}
        context["env"] = {name: fill(value, context) for name, value in job.get("env", {}).items()}
        variables = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(played.temp),
            "GITHUB_API_URL": self._github.url,
            "GITHUB_EVENT_PATH": str(home / "event.json"),
            "GITHUB_REPOSITORY": "team/app",
            "GITHUB_RUN_ID": str(played.id),
            "GITHUB_STEP_SUMMARY": str(played.temp / "summary.md"),
        }
        for step in job["steps"] if evaluate(job.get("if", "True").strip("${} "), context) else []:
            condition = step.get("if", "true")
            if fill(condition, context) != "true" or (
                played.failed and "cancelled()" not in condition
            ):
                continue
            name, options = step.get("name") or step["uses"], step.get("with", {})
            played.steps[name] = 0
            if "uses" in step:
                self._action(
                    step["uses"],
                    {k: fill(v, context) for k, v in options.items()},
                    played,
                    ref,
                    depth,
                )
            elif step.get("id") == "install":
                (played.temp / "benchsite-env").symlink_to(Path(sys.executable).parents[1])
            else:
                own = {name: fill(value, context) for name, value in step.get("env", {}).items()}
                command = ["bash", "-e", "-c", step["run"]]
                done = subprocess.run(
                    command,
                    cwd=played.workspace.path,
                    env=variables | own,
                    capture_output=True,
                    text=True,
                )
                played.steps[name] = done.returncode
                played.log += done.stdout + done.stderr
            if step.get("id") not in (None, "python"):
                context["steps"][step["id"]] = {
                    "outcome": "failure" if played.steps[name] else "success"
                }
        return played

    def _action(self, uses, options, played, ref, depth):
        name, git = uses.partition("@")[0].removeprefix("actions/"), played.workspace.git
        if name == "checkout":
            depth = int(options.get("fetch-depth", 1)) if depth is None else depth
            git("init")
            git("remote", "add", "origin", self._remote.as_uri())
            git(
                "fetch",
                *([f"--depth={depth}"] if depth else ["--tags"]),
                "origin",
                f"+{ref}:refs/checked-out",
            )
            if not depth:
                git("fetch", "origin")
            git(
                "checkout",
                *(["-B", ref[11:]] if ref.startswith("refs/heads/") else ["--detach"]),
                "refs/checked-out",
            )
        elif name == "upload-artifact":
            self.artifacts[str(played.id), options["name"]] = Path(options["path"])
        elif name == "download-artifact":
            Path(options["path"]).mkdir()
            shutil.copy(self.artifacts[options["run-id"], options["name"]], options["path"])
        elif name == "upload-pages-artifact":
            self.pages = Path(options["path"])


def jobs_of(workspace, workflow):
    return list(
        yaml.safe_load(workspace.read(f".github/workflows/benchsite-{workflow}.yml"))[
            "jobs"
        ].values()
    )
