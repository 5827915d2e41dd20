"""A project in a temporary folder, driven through the command line and real git."""

import io
import json
import subprocess
import sys
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import yaml

from benchsite.cli import invoke
from tests.support.server import adding


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def sums(count, must_pass=(), **keys):
    """Return a suite in which the item qN asks for N + 1."""
    items = [
        {
            "id": f"q{n}",
            "group": ("even", "odd")[n % 2],
            "prompt": f"What is {n} + 1?",
            "checks": [{"type": "number", "value": n + 1}],
            **({"must_pass": True} if n in must_pass else {}),
        }
        for n in range(count)
    ]
    return {"system": "Be brief.", "items": items, **keys}


def gate_failures(workspace, *sides):
    """Return the kinds of the gate's failures, after checking that the exit code agrees."""
    result = workspace("diff", *sides, "--gate", "--json", code=None)
    assert result.code in (0, 1), result.err
    gate = result.json["gate"]
    assert gate["passed"] == (result.code == 0)
    assert len(gate["reasons"]) == len(gate["failures"])
    return [failure["kind"] for failure in gate["failures"]]


class Workspace:
    def __init__(self, path, server):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.server = server

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        path.write_bytes(
            content
            if isinstance(content, bytes)
            else textwrap.dedent(content).lstrip("\n").encode()
        )
        return path

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def suite(self, count=20, name="sums", **keys):
        self.write(f"suites/{name}.yaml", sums(count, **keys))

    def configure(self, models=("m",), **keys):
        models = models if isinstance(models, dict) else {name: {} for name in models}
        base = {"base_url": self.server.url, "retries": 0}
        self.write(
            "benchsite.yaml", {"models": {name: base | own for name, own in models.items()}, **keys}
        )

    def __call__(self, *arguments, code=0):
        """Run benchsite in this folder, and check its exit code unless `code` is None."""
        out = io.StringIO()
        err = io.StringIO()
        with chdir(self.path), redirect_stdout(out), redirect_stderr(err):
            result = Result(
                invoke([str(argument) for argument in arguments]), out.getvalue(), err.getvalue()
            )
        assert code is None or result.code == code, (
            f"exit {result.code}\n{result.out}\n{result.err}"
        )
        return result

    def json(self, *arguments, code=0):
        return self(*arguments, "--json", code=code).json

    def spawn(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(
            [sys.executable, "-m", "benchsite", *arguments], cwd=self.path, **options
        )

    def measure(self, *arguments, wrong=(), errors=(), code=0):
        """Run the suites on a mock model that can add, and return the first run's JSON.

        The model answers the items numbered in `wrong` wrongly, and has an outage on `errors`.
        """
        self.server.script = adding(wrong, errors)
        return self.json("run", *arguments, code=code)["runs"][0]

    def attempt(self, item, script, *arguments, **suite):
        """Run a suite of one item against the mock's `script`, and return the first attempt."""
        self.write(
            "suites/sums.yaml", {"items": [{"id": "a", "prompt": "Do it.", **item}], **suite}
        )
        self.server.script = script
        result = self("run", *arguments, code=None)
        assert result.code in (0, 3), result.err
        return self.json("show", "latest")["items"][0]["attempts"][0]

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *map(str, arguments)], cwd=self.path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def clone(self, source, name, *options):
        copy = Workspace(self.path.parent / name, self.server)
        copy.git("clone", *options, source.as_uri(), ".")
        return copy

    def bundles(self):
        return sorted(path.parent for path in self.path.glob("results/*/*/*/run.json"))

    def journals(self):
        return sorted(self.path.glob(".benchsite/journals/*/*/*.jsonl"))

    def everything(self, *folders):
        """Return the text of every file in these folders, joined together."""
        files = (
            path for folder in folders for path in (self.path / folder).rglob("*") if path.is_file()
        )
        return "\n".join(path.read_text(encoding="utf-8") for path in files)
