"""How each kind of run is compared, gated and ranked, including pairs of different kinds."""

from dataclasses import replace

import pytest

from benchsite.analysis.comparison import Match, compare
from benchsite.analysis.gate import apply_gate
from benchsite.analysis.kinds import headline_score, settings_conflict
from benchsite.analysis.leaderboard import runs_by_leaderboard
from benchsite.records.capability import Finding
from benchsite.records.run import Gates, Setup
from benchsite.records.run_set import RunSet
from tests.support.runs import InMemoryRun

SCORES = [1, 1, 1, 0]


def standard(model="m"):
    return InMemoryRun(SCORES, model)


def harness():
    return standard().with_fields(kind="harness")


def probe(status):
    findings = {"vision": Finding(status=status, evidence="")}
    return standard().with_fields(kind="probe", findings=findings)


def arm(model, **held_settings):
    stored = standard(model)
    settings = replace(stored.run.settings, setup=Setup(held=held_settings))
    return stored.with_fields(kind="arms", settings=settings)


@pytest.mark.parametrize(
    ("base", "head", "verdict", "failures"),
    [
        (None, probe("supported"), "new", []),
        (probe("supported"), probe("supported"), "unchanged", []),
        (probe("unsupported"), probe("supported"), "improved", []),
        (probe("supported"), probe("ignored"), "regressed", ["capability_lost"]),
        (probe("supported"), probe("unknown"), "incomplete", ["incomplete"]),
        (arm("a", limit="1"), arm("b", limit="1"), "unchanged", []),
        (arm("a", limit="1"), arm("b", limit="2"), "not_comparable", ["not_comparable"]),
        (standard(), harness(), "unchanged", []),
        (standard("a"), arm("b", limit="1"), "not_comparable", ["not_comparable"]),
        (arm("a", limit="1"), standard("b"), "not_comparable", ["not_comparable"]),
        (arm("a", limit="1"), probe("supported"), "unchanged", []),
    ],
)
def test_verdict_and_gate(base, head, verdict, failures):
    comparisons = compare([Match(base, head, Gates())])
    assert comparisons[0].verdict == verdict
    assert [failure.kind for failure in apply_gate(comparisons).failures] == failures


def test_the_heads_kind_decides_whether_items_or_findings_are_compared():
    by_items, by_findings = compare(
        [
            Match(probe("supported"), standard(), Gates()),
            Match(standard(), probe("supported"), Gates()),
        ]
    )
    assert (by_items.paired.pairs, len(by_items.shifts)) == (4, 0)
    assert (by_findings.paired.pairs, len(by_findings.shifts)) == (0, 1)


@pytest.mark.parametrize(
    ("first", "second", "conflict"),
    [
        (standard("a"), standard("b"), None),
        (arm("a", limit="1"), arm("a", limit="2"), None),
        (arm("a", limit="1"), arm("b", limit="2"), "held settings differ: limit"),
        (arm("a", limit=None), arm("b", limit=None), "held settings are not stated: limit"),
        (standard("a"), arm("b", limit="1"), "held settings are not stated: limit"),
    ],
)
def test_settings_conflict(first, second, conflict):
    assert settings_conflict(first.run, second.run) == conflict
    assert settings_conflict(second.run, first.run) == conflict


@pytest.mark.parametrize(
    ("stored", "has_score"),
    [(standard(), True), (harness(), True), (arm("a", limit="1"), True), (probe("ignored"), False)],
)
def test_only_a_run_with_a_score_is_ranked_and_checked_against_min_score(stored, has_score):
    assert headline_score(stored.run) == (0.75 if has_score else None)
    leaderboards = runs_by_leaderboard(RunSet(label="runs", runs=[stored]), lambda key: False)
    assert bool(leaderboards) == has_score
    gate = apply_gate([], uncompared=[(stored, Gates(min_score=0.9))])
    assert gate.passed != has_score
