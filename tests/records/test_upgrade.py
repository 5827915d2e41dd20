"""Runs that version 0.1.0 stored get the fields that it lacked."""

import json

import pytest

from benchsite.store.bundle import parse_run
from tests.support.needs import ROOT

OLD_WARNING = (
    "benchsite itself was the bottleneck, so latencies are inflated. "
    "Lower --concurrency to measure them."
)


def old_run(suite):
    """Return the content of run.json for one suite of the format-1 fixture."""
    path = min((ROOT / "tests" / "format-1" / "results" / suite).glob("*/*/run.json"))
    return json.loads(path.read_bytes())


def read(data):
    return parse_run(json.dumps(data).encode(), "bundle")


@pytest.mark.parametrize(
    ("suite", "kind"),
    [
        ("sums", "standard"),
        ("agent", "standard"),
        ("team", "standard"),
        ("t", "standard"),
        ("probe", "probe"),
        ("tasks", "arms"),
    ],
)
def test_the_kind_of_an_old_run_is_inferred(suite, kind):
    assert read(old_run(suite)).kind == kind


def test_a_report_that_was_read_from_a_live_run_is_a_harness():
    data = old_run("t")
    data["provenance"]["origin"] = "live"
    assert read(data).kind == "harness"


@pytest.mark.parametrize(
    ("warnings", "inflated"), [([], False), (["Something else."], False), ([OLD_WARNING], True)]
)
def test_the_old_bottleneck_warning_marks_latencies_as_inflated(warnings, inflated):
    data = old_run("sums")
    data["warnings"] = warnings
    assert read(data).latency_inflated is inflated
