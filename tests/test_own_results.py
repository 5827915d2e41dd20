"""This repository's own suites and results, and the demo that replays them."""

import operator
import re
import shutil
from collections import Counter

import pytest

from benchsite.project.project import Project
from tests.support.needs import ROOT, need
from tests.support.workspace import Workspace

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "times": operator.mul,
    "divided by": operator.truediv,
}


def test_the_stored_results_are_sound_and_current(server):
    root = Workspace(ROOT, server)
    assert root.json("verify")["checked"] >= 16
    root("status", "--check")


def test_the_arithmetic_suite_has_the_right_answers():
    items = [
        case.item
        for case in Project.open(ROOT / "benchsite.yaml").suite_files["arithmetic"].load().cases
    ]
    sums = [item for item in items if item.group != "word-problems"]
    assert len(sums) == 64
    for item in sums:
        left, sign, right = re.fullmatch(
            r"What is (\d+) (.+) (\d+)\?", item.messages[-1]["content"]
        ).groups()
        assert OPERATORS[sign](int(left), int(right)) == int(item.checks[0]["value"])


@pytest.mark.slow
def test_the_demo_gives_the_real_runs_figures_and_says_that_it_replays(empty, server):
    need(shutil.which("git"), "git is not installed")
    result = empty("demo", "here")
    assert "replayed" in result.err
    assert "replayed" in result.out
    assert "+ Give only the final answer." in result.out
    demo = Workspace(empty.path / "here", server)
    assert demo.git("rev-list", "--count", "HEAD") == "7"
    assert demo.git("status", "--porcelain") == ""
    assert "replayed" in demo.read("site/index.html")

    def figures(runs):
        # The stored runs were judged by a `number` check that read "202 - 80" as a wrong 80.
        # Today's finds no answer there, so the two reasons are counted together.
        texts = []
        for run in runs:
            reasons = Counter(run["reasons"])
            reasons["wrong_answer"] += reasons.pop("no_answer", 0)
            run_figures = [run["fingerprints"], run["score"], run["output_tokens"]]
            texts.append(str([*run_figures, sorted(reasons.items())]))
        return sorted(texts)

    replayed = demo.json("list", "--runs")["runs"]
    real = Workspace(ROOT, server).json("list", "--runs")["runs"]
    assert len(replayed) == 18
    probes = [run for run in replayed if run["suite"] == "probe"]
    replayed = [run for run in replayed if run["suite"] != "probe"]

    def findings(runs):
        return {
            (
                run["model"],
                str([(f["status"], f["evidence"]) for f in run["capabilities"].values()]),
            )
            for run in runs
        }

    assert findings(probes) <= findings(run for run in real if run["suite"] == "probe")
    assert re.search(r"streaming +supported +supported", result.out)
    assert set(figures(replayed)) <= set(figures(real))
    assert {(run["provenance"]["origin"], run["latency_ms"]["p50"]) for run in replayed} == {
        ("replayed", None)
    }
    assert "not empty" in empty("demo", "here", code=2).err

    four_broke = "4 items broke. Each passed 9 of 9 times before, and 0 of 9 now."
    assert four_broke in result.out
    assert "Those on this branch are staged" in result.out
    assert four_broke in demo.read("site/diffs/main--staged-regression.html")
    assert "are staged" in demo.read("site/index.html")
    staged = demo.json("diff", "main", "staged-regression", "--gate", code=1)
    assert [failure["kind"] for failure in staged["gate"]["failures"]] == ["broken"]
