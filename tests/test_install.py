"""benchsite as a user gets it: installed into a new environment, away from the checkout."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT, need


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    offline = done.returncode != 0 and "NewConnectionError" in done.stderr
    need(not offline, "pip cannot reach a package index")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_and_init_work_once_installed(tmp_path, source):
    need(shutil.which("git"), "git is not installed")
    copy = tmp_path / "source"
    home = tmp_path / "home"
    shutil.copytree(
        ROOT / "benchsite", copy / "benchsite", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=copy)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    else:
        for command in (["init"], ["add", "-A"], ["commit", "-m", "All"]):
            call("git", *command, cwd=copy)
        requirement = f"git+{copy.as_uri()}"
    # Giving the new environment a pip of its own would take several seconds.
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
    call(*pip, "install", "--no-compile", requirement, cwd=tmp_path)
    shutil.rmtree(copy)
    home.mkdir()
    benchsite = tmp_path / "venv/bin/benchsite"

    assert "benchsite diff HEAD~2 HEAD" in call(benchsite, "demo", cwd=home)
    assert (home / "benchsite-demo/site/index.html").is_file()
    call(benchsite, "init", cwd=home)
    assert json.loads(call(benchsite, "run", "--dry-run", "--json", cwd=home))["requests"] == 5
