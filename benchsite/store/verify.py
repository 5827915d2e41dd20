"""Checks that a stored run is intact, and that its totals agree with its items.

A stored run, or *bundle*, is a folder. Its run.json has the totals, the settings and hashes of both
(the *fingerprints*). Its other files list the items' results, prompts and answers.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from benchsite.errors import Problems
from benchsite.records.codec import to_data
from benchsite.records.result import ItemResult, items_fingerprint
from benchsite.records.run import Run, StoredRun, settings_fingerprint
from benchsite.records.summary import summarise
from benchsite.store.bundle import INPUTS_FILE, OUTPUTS_FILE, RUN_FILE, Bundle, DamagedBundle

# Python versions add floats in slightly different ways, and a cost is rounded to nine decimals.
_RELATIVE_TOLERANCE = 1e-9
_ABSOLUTE_TOLERANCE = 2e-9


def verify(bundle: Bundle) -> list[str]:
    """Return a message for each problem with the bundle. The list is empty if it is intact."""
    problems = Problems()
    with problems.gathering():
        items = bundle.items()
        for mismatch in _mismatches_with_items(bundle.run, items):
            problems.add(str(DamagedBundle(f"{bundle.path}/{RUN_FILE}", mismatch)))
        with problems.gathering():
            _check_inputs(bundle, items)
        _check_outputs(bundle, items)
    return problems.messages


class RunChecker:
    """This checks that the runs behind a verdict say what their items and settings bear out.

    It reads no prompts or answers, on which no verdict rests, and it checks each run only once.
    """

    def __init__(self, share_items: Callable[[StoredRun, list[ItemResult]], None]) -> None:
        """`share_items` is given each sound run's items, so that nothing need read them again."""
        self._share_items = share_items
        self._checked_by_id: dict[str, Run] = {}

    def check(self, stored: StoredRun) -> None:
        """Raise DamagedBundle if a run.json is wrong, or differs from another copy of that run."""
        run = stored.run
        run_file = f"{stored.path}/{RUN_FILE}"
        checked = self._checked_by_id.get(run.id)
        if checked is not None:
            if run.under_key(checked.key) != checked:
                raise DamagedBundle(run_file, "it has been edited since it was committed")
            return
        items = stored.items()
        mismatch = next(_mismatches_with_items(run, items), None)
        if mismatch:
            raise DamagedBundle(run_file, mismatch)
        self._checked_by_id[run.id] = run
        self._share_items(stored, items)

    def is_sound(self, stored: StoredRun) -> bool:
        """Return whether a run passes the check."""
        try:
            self.check(stored)
        except DamagedBundle:
            return False
        return True

    def check_all(self, runs: Iterable[StoredRun]) -> None:
        """Check each of these runs."""
        for stored in runs:
            self.check(stored)


def check_totals(stored: StoredRun, item_scores: Sequence[float | None]) -> None:
    """Raise DamagedBundle if a run's score or its number of items disagrees with `item_scores`.

    This is the part of `verify` that costs almost nothing once the items have been read.
    """
    if stored.run.totals_only:
        return
    scores = [score for score in item_scores if score is not None]
    mean_score = fmean(scores) if scores else None
    summary = stored.run.summary
    if len(item_scores) != summary.items or not _nearly_equal(summary.score, mean_score):
        raise DamagedBundle(f"{stored.path}/{RUN_FILE}", "its score does not match its items")


def _check_inputs(bundle: Bundle, items: list[ItemResult]) -> None:
    """Raise DamagedBundle if the stored prompts, unless pruned, are not those of `items`."""
    stored_fingerprints = {item.id: item.fingerprint for item in bundle.inputs().values()}
    expected_fingerprints = {item.id: item.fingerprint for item in items}
    if stored_fingerprints and stored_fingerprints != expected_fingerprints:
        raise DamagedBundle(f"{bundle.path}/{INPUTS_FILE}", "it does not list the run's items")


def _check_outputs(bundle: Bundle, items: list[ItemResult]) -> None:
    """Raise DamagedBundle if the stored answers, unless pruned, are not one for each attempt."""
    stored_counts = {item_id: len(outputs) for item_id, outputs in bundle.outputs().items()}
    expected_counts = {item.id: len(item.attempts) for item in items}
    if stored_counts and stored_counts != expected_counts:
        raise DamagedBundle(f"{bundle.path}/{OUTPUTS_FILE}", "it does not list the run's attempts")


def _mismatches_with_items(run: Run, items: list[ItemResult]) -> Iterator[str]:
    """Recompute what run.json states, and yield a description of each difference."""
    # A run that was imported as a bare total has no items to recompute it from.
    is_bare_total = run.totals_only and not items
    summary = run.summary if is_bare_total else summarise(items)
    computed_totals = to_data(summary)
    stated_totals = to_data(run.summary)
    if run.summary.score_variance is None:
        del stated_totals["score_variance"]  # Version 0.1.0 did not store it.
    for name, stated_value in stated_totals.items():
        if not _nearly_equal(stated_value, computed_totals[name]):
            yield f"its {name} is {stated_value}, but its items give {computed_totals[name]}"

    if run.complete != summary.meets_coverage(run.settings.gates.min_coverage):
        yield 'its value for "complete" does not match its coverage'
    if run.settings.selection and not run.partial:
        yield "it ran a subset of the items, but is not marked as partial"

    computed_fingerprints = {"items": items_fingerprint(items)}
    # A private run's other two fingerprints are those of settings that it does not hold.
    if not run.private:
        computed_fingerprints["setup"] = settings_fingerprint(run.settings.setup)
        computed_fingerprints["model"] = settings_fingerprint(run.settings.model)
    for name, computed in computed_fingerprints.items():
        if getattr(run.fingerprints, name) != computed:
            yield f"its {name} fingerprint does not match its content"


def _nearly_equal(left: Any, right: Any) -> bool:
    """Return True if two JSON values are equal, apart from rounding errors in floats."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    if isinstance(left, dict) and isinstance(right, dict):
        if left.keys() != right.keys():
            return False
        return all(_nearly_equal(left[key], right[key]) for key in left)
    return bool(left == right)
