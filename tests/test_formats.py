"""The promises: the schemas, and bundles of format 1. Never edit what is in tests/format-1."""

import json
import re
import shutil

import pytest
import yaml

from benchsite.api import UserError, compare, load_runs
from tests.support.needs import ROOT
from tests.support.schemas import misfits
from tests.support.sites import broken_links

FIXTURE = ROOT / "tests" / "format-1"


def is_contained_in(old, new):
    """Return True if `new` holds everything that `old` does. It may have further fields."""
    if isinstance(old, dict):
        return all(key in new and is_contained_in(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_contained_in, old, new))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def has_grades_or_repeats(shown_run):
    """Return True unless each item of a run has one attempt, which passed or failed outright."""
    for item in shown_run["items"]:
        if len(item["attempts"]) > 1 or item["score"] not in (0, 1, None):
            return True
    return False


def test_format_1_still_opens_whole_and_its_files_still_have_their_fingerprints(empty):
    shutil.copytree(FIXTURE, empty.path, dirs_exist_ok=True)
    shown = [json.loads(line) for line in empty.read("shown.jsonl").splitlines()]
    assert empty.json("verify")["checked"] == len(shown) == 7
    runs_with_grades_or_repeats = {old["id"] for old in shown if has_grades_or_repeats(old)}
    assert len(runs_with_grades_or_repeats) == 2
    for old in shown:
        new = empty.json("show", old["id"])
        if old["id"] in runs_with_grades_or_repeats:
            # An interval is worked out when it is shown, and these no longer get Wilson's.
            assert new["interval"][0] < old["score"] < new["interval"][1]
            del old["interval"]
        assert is_contained_in(old, new), old["suite"]
    assert {entry["state"] for entry in empty.json("status")["results"]} == {"current"}
    empty("build")
    assert broken_links(empty.path / "site") == []


@pytest.mark.slow
def test_bundles_fit_their_schemas(plain):
    plain.measure("--repeats", 2, wrong=[1], errors=[2])
    folders = [*plain.bundles(), *FIXTURE.glob("results/*/*/*")]
    assert len(folders) == 8
    for folder in folders:
        assert misfits("run", json.loads((folder / "run.json").read_bytes())) == []
        for name in ("items", "inputs", "outputs"):
            lines = (folder / f"{name}.jsonl").read_bytes().splitlines()
            assert [problem for line in lines for problem in misfits(name, json.loads(line))] == []


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("suites/*.yaml"), *ROOT.glob("benchsite/suites/builtin/*.yaml")],
    ids=lambda path: path.name,
)
def test_every_suite_here_fits_the_schema(path):
    assert misfits("suite", yaml.safe_load(path.read_bytes())) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("suite", "item: []"),
        ("suite", "items: [{promt: p}]"),
        ("suite", "checks: [{type: contians, value: a}]"),
        ("suite", "checks: [{type: contains}]"),
        ("suite", "harness: {command: x}"),
        ("config", "models: {m: {base_url: x, concurrency: 0}}"),
        ("run", "id: x"),
    ],
)
def test_a_mistake_does_not_fit(name, text):
    assert misfits(name, yaml.safe_load(text))


def test_init_points_editors_at_the_schemas(empty):
    empty("init")
    for path, name in (("benchsite.yaml", "config"), ("suites/starter.yaml", "suite")):
        hint = re.match(r"# yaml-language-server: \$schema=(.*)", empty.read(path))[1]
        assert ((empty.path / path).parent / hint).read_text(encoding="utf-8") == empty(
            "schema", name
        ).out
        assert misfits(name, yaml.safe_load(empty.read(path))) == []


def test_the_python_api_agrees_with_the_command_line(repo):
    repo.measure("--commit")
    repo.measure(wrong=range(8))
    base, head = load_runs(repo.path)
    assert ([run.id for run in load_runs(repo.path, at="HEAD")], head.score) == ([base.id], 0.6)
    assert is_contained_in(repo.json("show", head.id), head.details())
    result, (expected,) = compare(base, head), repo.json("diff", "HEAD")["comparisons"]
    assert (result.verdict, result.p, result.broken) == (
        "regressed",
        expected["p"],
        expected["broken"],
    )
    with pytest.raises(UserError):
        load_runs(repo.path, at="no-such-revision")
