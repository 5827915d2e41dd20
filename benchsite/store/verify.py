"""Checks that a bundle is whole, and that its figures follow from its items."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from benchsite.errors import Problems
from benchsite.records.codec import to_data
from benchsite.records.result import ItemResult, items_fingerprint
from benchsite.records.run import StoredRun, settings_fingerprint
from benchsite.records.summary import summarise
from benchsite.store.bundle import INPUTS, OUTPUTS, RUN, Bundle, DamagedBundle


def verify(bundle: Bundle) -> list[str]:
    """The problems found."""
    problems = Problems()
    with problems.gathering():
        items = bundle.items()
        for mismatch in _mismatches(bundle, items):
            problems.found += DamagedBundle(f"{bundle.path}/{RUN}", mismatch).problems
        attempts = {item.id: len(item.attempts) for item in items}
        with problems.gathering():
            inputs = {item.id: item.fingerprint for item in bundle.inputs().values()}
            if inputs and inputs != {item.id: item.fingerprint for item in items}:
                raise DamagedBundle(f"{bundle.path}/{INPUTS}", "it does not list the run's items")
        outputs = {item_id: len(found) for item_id, found in bundle.outputs().items()}
        if outputs and outputs != attempts:
            raise DamagedBundle(f"{bundle.path}/{OUTPUTS}", "it does not list the run's attempts")
    return problems.found


def check_totals(stored: StoredRun, item_scores: Sequence[float | None]) -> None:
    """The part of `verify` that costs nothing once the items have been read."""
    scores, summary = [score for score in item_scores if score is not None], stored.run.summary
    if stored.run.totals_only:
        return
    if len(item_scores) != summary.items or not _alike(
        summary.score, fmean(scores) if scores else None
    ):
        raise DamagedBundle(f"{stored.path}/{RUN}", "its score does not follow from its items")


def _mismatches(bundle: Bundle, items: list[ItemResult]) -> Iterator[str]:
    run = bundle.run
    summary = run.summary if run.totals_only and not items else summarise(items)
    stated, computed = to_data(run.summary), to_data(summary)
    for name in stated:
        if not _alike(stated[name], computed[name]):
            yield f"its {name} is {stated[name]}, but its items give {computed[name]}"
    if run.complete != summary.covers(run.settings.gates.min_coverage):
        yield '"complete" does not follow from its coverage'
    if run.partial < bool(run.settings.selection):
        yield "it was narrowed, but is not marked partial"
    for name, expected in (
        ("items", items_fingerprint(items)),
        ("setup", settings_fingerprint(run.settings.setup)),
        ("model", settings_fingerprint(run.settings.model)),
    ):
        if getattr(run.fingerprints, name) != expected:
            yield f"its {name} fingerprint does not match its content"


def _alike(left: Any, right: Any) -> bool:
    """Python versions add floats in slightly different ways."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9, abs_tol=2e-9)
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_alike(left[key], right[key]) for key in left)
    return bool(left == right)
