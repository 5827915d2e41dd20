"""Holds converted projects to what promptfoo itself did on the same mock.

`scripts/compare_with_promptfoo.py --record` makes the recording. Run it after changing a project.
"""

import json

import pytest

from benchsite.conversion.promptfoo.assertion_types import CONVERTERS
from tests.support import promptfoo
from tests.support.needs import public_data

RECORDED = json.loads(promptfoo.RECORDING.read_text(encoding="utf-8"))["projects"]
OWN_NAMES = sorted(path.name for path in promptfoo.OWN_PROJECTS.iterdir())
PUBLIC_VERDICT_COUNTS = {
    "external-provider-config": 0,
    "gpt-4o-temperature-comparison": 8,
    "http-provider": 0,
    "json-output": 1,
    "multishot": 0,
    "named-metrics": 12,
    "prompt-labels": 0,
    "python-assert-external": 6,
    "python-provider": 9,
    "rag-eval": 3,
    "separate-test-configs": 0,
    "simple-test": 14,
}


def compared_verdicts(project, workspace, monkeypatch):
    """Convert and run a project, and return how many verdicts were compared. None may differ."""
    for name, value in promptfoo.copy_project(project, workspace.path, workspace.server).items():
        monkeypatch.setenv(name, value)
    observed, report = promptfoo.observe_benchsite(workspace)
    differences, verdict_count = promptfoo.compare(RECORDED[project.name], observed, report)
    assert differences == []
    return verdict_count


@pytest.mark.slow
@pytest.mark.parametrize("name", OWN_NAMES)
def test_every_request_and_verdict_is_promptfoos(name, empty, monkeypatch):
    verdict_count = compared_verdicts(promptfoo.OWN_PROJECTS / name, empty, monkeypatch)
    assert verdict_count == sum(len(line.split()[2:]) for line in RECORDED[name]["results"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "verdict_count"), PUBLIC_VERDICT_COUNTS.items())
def test_a_public_project_behaves_as_in_promptfoo(name, verdict_count, empty, monkeypatch):
    assert compared_verdicts(public_data("promptfoo") / name, empty, monkeypatch) == verdict_count


def test_the_recording_has_a_pass_and_a_failure_of_each_assertion():
    verdicts = {word for line in RECORDED["assertions"]["results"] for word in line.split()[2:]}
    # These two are other names for `similar` and `factuality`.
    for type_name in CONVERTERS.keys() - {"similar:cosine", "model-graded-factuality"}:
        family = promptfoo.family(type_name)
        assert {f"{family}:pass", f"{family}:fail"} <= verdicts
