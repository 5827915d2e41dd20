"""The rules for which runs count.

A run is written as a label such as "full1", "incomplete2" or "partial3". The word says what sort of
run it is, and the digit is its id, so a higher digit is newer. A trailing "*" gives the run other
fingerprints. All runs are of one suite and model unless a test says otherwise.
"""

from dataclasses import replace
from functools import cache

import pytest

from benchsite.records import selection
from benchsite.records.run import Fingerprints
from benchsite.records.run_set import RunSet
from benchsite.records.selection import comparing, results_branch
from tests.support.runs import InMemoryRun


@cache
def run(label, model="m"):
    stored = InMemoryRun([1], model).with_fields(
        id=label.removesuffix("*")[-1],
        complete=not label.startswith("incomplete"),
        partial=label.startswith("partial"),
        fingerprints=Fingerprints("items", "other" if label.endswith("*") else "setup", model),
    )
    stored.label = label
    return stored


def runs(text):
    return [run(label) for label in text.split()]


def side(text):
    """Return the runs as a side of a diff. A leading "=" makes it one run that the user named."""
    return RunSet(label=text, runs=runs(text.removeprefix("=")), is_single_run=text.startswith("="))


def label_of(stored):
    return stored.label if stored else None


def labels_of(stored_runs):
    return " ".join(stored.label for stored in stored_runs)


def pair_labels(pairs):
    return [(label_of(base), label_of(head)) for base, head in pairs]


def run_from(**provenance):
    record = InMemoryRun([1]).run
    return replace(record, provenance=replace(record.provenance, **provenance))


def nothing_is_retired(key):
    return False


def everything_is_retired(key):
    return True


@pytest.mark.parametrize(
    ("history", "baseline", "status", "base_model", "compared_model"),
    [
        ("full1 full2", "full2", "full2", "full2", "full2"),
        ("full1 partial2", "full1", "full1", "full1", "full1"),
        ("full1 incomplete2 partial3", "full1", "full1", "full1", "incomplete2"),
        ("incomplete1 incomplete2 partial3", None, "incomplete2", "incomplete2", "incomplete2"),
        ("partial1 partial2", None, None, "partial2", "partial2"),
    ],
)
def test_the_run_that_each_command_uses(history, baseline, status, base_model, compared_model):
    assert label_of(selection.baseline_run(runs(history))) == baseline
    assert label_of(selection.status_run(runs(history))) == status
    assert label_of(comparing.base_model_run(runs(history))) == base_model
    assert label_of(comparing.compared_model_run(runs(history))) == compared_model


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ("", "full1", [(None, "full1")]),
        ("full1", "full1", []),
        ("full1", "", []),
        ("full1", "full1 full2 full3", [("full1", "full3")]),
        # An outage is judged, rather than passed over.
        ("full1", "full1 full2 incomplete3", [("full1", "incomplete3")]),
        # A partial run is judged only if there is no other new run.
        ("full1", "full1 partial2", [("full1", "partial2")]),
        ("full1", "full1 incomplete2 partial3", [("full1", "incomplete2")]),
        # A run that was merged from a branch is judged even if it is older than the base's.
        ("full2", "full1 full2", [("full2", "full1")]),
        ("full1 incomplete2 partial3", "full4", [("full1", "full4")]),
        ("incomplete1", "incomplete1", []),
        # Deleting the newest run brings back the one before it.
        ("full1 full2", "full1", [("full2", "full1")]),
        ("=partial1", "=partial2", [("partial1", "partial2")]),
        ("=full1", "=full1", []),
        ("=full2", "full1 full2 incomplete3", [("full2", "incomplete3")]),
        ("=full2", "full1 full2", []),
        ("full1 partial2", "=partial2", [("full1", "partial2")]),
    ],
)
def test_the_pairs_of_a_diff(base, head, expected):
    assert pair_labels(comparing.diff_pairs(side(base), side(head))) == expected


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ("full1", "", "full1"),
        ("full1 partial2", "partial2", "full1"),
        ("full1", "partial2", ""),
        ("full1 full2", "full1", ""),
        ("partial1", "", ""),
    ],
)
def test_dropped_runs(base, head, expected):
    assert labels_of(comparing.dropped_runs(side(base), side(head), nothing_is_retired)) == expected
    assert comparing.dropped_runs(side(base), side(head), everything_is_retired) == []


def test_the_gate_checks_baselines_that_are_neither_compared_nor_retired():
    compared = run("full1", "a")
    retired = run("full2", "b")
    untouched = run("full3", "c")
    head = RunSet(label="head", runs=[compared, retired, untouched, run("partial4", "c")])

    def is_retired(key):
        return key == retired.run.key

    assert comparing.gated_runs(head, is_retired) == [compared, untouched]
    assert comparing.uncompared_runs(head, [(None, compared)], is_retired) == [untouched]
    pairs = [(None, compared), (None, retired)]
    assert comparing.without_retired(pairs, is_retired) == [(None, compared)]


@pytest.mark.parametrize(("judged", "expected"), [("", "full1"), ("incomplete2", "incomplete2")])
def test_the_anchor_is_compared_with_the_judged_run_or_else_the_baseline(judged, expected):
    candidates = comparing.anchor_candidates(side("full1 incomplete2"), runs(judged))
    assert labels_of(candidates.values()) == expected


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("full1", [(None, "full1")]),
        ("full1 full2 full3", [("full1", "full3")]),
        ("full1* incomplete2 full3 incomplete4 partial5", [("full3", "incomplete4")]),
        ("full1 full2*", [(None, "full2*")]),
        ("partial1", []),
    ],
)
def test_the_pairs_of_a_drift_check(history, expected):
    assert pair_labels(comparing.drift_pairs(side(history))) == expected


@pytest.mark.parametrize(
    ("history", "shown", "carried_forward"),
    [
        ("full1 full2", "full2", "full2"),
        ("full1 incomplete2 partial3", "full1 partial3", "full1 partial3"),
        ("partial1 full2", "full2", "partial1 full2"),
        ("partial1 incomplete2", "incomplete2", "incomplete2"),
    ],
)
def test_the_runs_that_leaderboards_and_history_keep(history, shown, carried_forward):
    assert labels_of(selection.leaderboard_runs(side(history), lambda _: True)["s"]) == shown
    assert selection.leaderboard_runs(side(history), lambda _: False) == {}
    assert set(selection.runs_carried_forward(runs(history))) == set(runs(carried_forward))


@pytest.mark.parametrize(
    ("history", "keep", "is_retired", "expected"),
    [
        ("full1 full2 full3", 2, nothing_is_retired, "full1"),
        ("full1 full2 full3", 5, nothing_is_retired, ""),
        ("full1 full2 partial3 partial4", 1, nothing_is_retired, "full1 partial3"),
        ("full1 full2", 0, nothing_is_retired, "full1"),
        ("full1 full2", 0, everything_is_retired, "full1 full2"),
    ],
)
def test_prunable_runs(history, keep, is_retired, expected):
    prunable = selection.prunable_runs(runs(history), keep, runs(history), is_retired)
    assert labels_of(prunable) == expected


@pytest.mark.parametrize(
    ("stored", "on_branch", "settled", "expected"),
    [
        ("full1 full2*", "full1", True, "full2*"),
        ("full1 full2", "full1", False, ""),
        ("full1 incomplete2*", "full1", False, ""),
        ("full1* full2", "full1* full2", False, "full1*"),
        ("full1* full2", "full1* full2", True, ""),
        # Of two runs with equal fingerprints, the branch's own is preferred to a newer one.
        ("full1* full2 full3*", "full1* full2", False, "full1*"),
    ],
)
def test_borrowable_runs(stored, on_branch, settled, expected):
    borrowable = results_branch.borrowable_runs(runs(stored), runs(on_branch), lambda _: settled)
    assert labels_of(borrowable) == expected


@pytest.mark.parametrize(
    ("borrowed", "settled", "expected"),
    [
        ("", "", "full1* full2"),
        ("full3*", "", "full3*"),
        ("full3*", "full2", "full2 full3*"),
        ("full1*", "full1* full2", "full2 full1*"),
    ],
)
def test_a_borrowed_run_comes_last_and_hides_unsettled_runs(borrowed, settled, expected):
    result = results_branch.with_borrowed_runs(
        runs("full1* full2"), runs(borrowed), lambda stored: stored in runs(settled)
    )
    assert labels_of(result) == expected


def test_a_local_run_comes_last_only_if_it_is_newer_than_all_the_ancestors_runs():
    merged = results_branch.merge_local_runs(runs("full3 full1"), runs("full2 full4"))
    assert labels_of(merged) == "full2 full3 full1 full4"


@pytest.mark.parametrize(
    ("provenance", "is_dirty", "is_shallow", "expected"),
    [
        ({"commit": None}, False, False, True),
        ({"commit": "other"}, True, False, False),
        ({"commit": "other"}, False, True, True),
        ({"commit": "other", "pull_request": 7}, False, True, False),
        ({"commit": "head"}, True, False, True),
        ({"commit": "head"}, False, False, False),
    ],
)
def test_which_untied_runs_belong_to_the_checkout(provenance, is_dirty, is_shallow, expected):
    belongs = results_branch.may_belong_to_checkout(
        run_from(**provenance), "head", is_dirty=is_dirty, is_shallow=is_shallow
    )
    assert belongs == expected


@pytest.mark.parametrize(
    ("commit", "dirty", "overrides", "expected"),
    [
        ("head", False, {}, True),
        ("head", True, {}, False),
        ("head", True, {"temperature": 1}, True),
        ("other", False, {}, False),
    ],
)
def test_which_runs_were_measured_on_the_checkout(commit, dirty, overrides, expected):
    record = run_from(commit=commit, dirty=dirty)
    record = replace(record, settings=replace(record.settings, overrides=overrides))
    assert results_branch.was_measured_on_checkout(record, "head") == expected
