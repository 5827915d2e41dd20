"""Walks through a project's history, and keeps what later pages need from each step.

A *step* is a commit together with the runs that it added. A run's *key* is its suite and model,
and its *fingerprints* are hashes of its items, its prompt setup and its model settings.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from benchsite.analysis.comparison import Comparison, Verdict
from benchsite.analysis.evidence import fresh_scores
from benchsite.analysis.gate_messages import name_some, slice_title
from benchsite.analysis.kinds import headline_score
from benchsite.analysis.pairing import ItemScore, pair, scores_by_item
from benchsite.records import selection
from benchsite.records.run import RunKey, StoredRun
from benchsite.records.run_set import History, RunSet, Step

_SHORT_FINGERPRINT_CHARS = 12


def walk_history(history: History) -> Iterator[tuple[Step, RunSet, RunSet]]:
    """Yield each step, with the project's runs before it and after it.

    The sets leave out old runs that can no longer affect a diff or a leaderboard. That keeps the
    cost of a step the same however long the history is.
    """
    carried_runs: list[StoredRun] = []
    positions: dict[str, int] = {}
    before = RunSet(label="the start", runs=[])

    def order_of_arrival(stored: StoredRun) -> tuple[int, str]:
        return positions[stored.run.id], stored.run.id

    for position, step in enumerate(history.steps):
        positions |= selection.arrival_positions(step, position)
        runs = sorted({*carried_runs, *step.added}, key=order_of_arrival)
        after = RunSet(label=step.name or step.id, runs=runs)
        yield step, before, after
        carried_runs = selection.runs_carried_forward(runs)
        before = after


@dataclass(frozen=True, slots=True, kw_only=True)
class Movement:
    """A comparison's verdict and scores. It is small enough to keep for every step of a history."""

    suite: str
    model: str
    run: str
    """This is the id of the run that was judged."""
    base_run: str | None = None
    """This is the id of the run that it was compared with."""
    verdict: Verdict
    """This is "regressed" if any test found a regression."""
    finding: str | None = None
    """This names a regression that the score alone does not show, as in "4 items broke"."""
    base_score: float | None = None
    """This is the earlier run's score on the items that both runs scored, if there are any."""
    head_score: float | None = None
    """This is the judged run's score on those items. Without any, it is its overall score."""
    delta: float | None = None
    """This is `head_score` minus `base_score`."""


def summarize_comparison(comparison: Comparison) -> Movement:
    """Return the comparison's verdict and scores, without its items."""
    run = comparison.head.run
    paired = comparison.paired
    base_score = None
    head_score = headline_score(run)
    delta = None
    if paired.pairs:
        base_score = paired.base_score
        head_score = paired.head_score
        delta = paired.delta
    return Movement(
        suite=run.suite,
        model=run.model,
        run=run.id,
        base_run=comparison.base.run.id if comparison.base else None,
        verdict=comparison.summary_verdict,
        finding=_describe_finding(comparison),
        base_score=base_score,
        head_score=head_score,
        delta=delta,
    )


def _describe_finding(comparison: Comparison) -> str | None:
    """Return which items or slices regressed, unless the whole score did."""
    if comparison.verdict == "regressed":
        return None
    if comparison.regressed_among_the_rest:
        return "the items that can be compared fell"
    if comparison.has_too_many_broken:
        broken_count = len(comparison.items_found("confirmed"))
        return "1 item broke" if broken_count == 1 else f"{broken_count:,} items broke"
    titles = [slice_title(part.kind, part.name) for part in comparison.regressed_slices]
    return f"{name_some(titles)} fell" if titles else None


ItemVersion = tuple[str, str]
"""An item's id and the start of its fingerprint. Editing an item makes a new version of it."""

Flips = list[ItemVersion]
"""The items whose score changed between two runs with the same prompt setup and model."""


class Flakiness:
    """Tracks flaky items: those whose score has *flipped*, or changed, with no change in settings.

    Runs must be added in the order of the history.
    """

    def __init__(self) -> None:
        # The key is a run's key, its setup fingerprint and its model fingerprint.
        self._latest_runs: dict[tuple[RunKey, str, str], StoredRun] = {}
        self._first_flip_run_ids: dict[tuple[RunKey, ItemVersion], str] = {}

    def add(self, stored: StoredRun, known: Flips | None = None) -> Flips:
        """Record a run, and return the items that flipped in it for the first time.

        A caller that cached the result for this run can pass it as `known`, to skip the work.
        """
        run = stored.run
        if run.stand_in:
            return []
        settings_key = (run.key, run.fingerprints.setup, run.fingerprints.model)
        previous = self._latest_runs.get(settings_key)
        self._latest_runs[settings_key] = stored

        new_flips = known
        if new_flips is None:
            new_flips = self._find_new_flips(previous, stored)
        for version in new_flips:
            self._first_flip_run_ids[run.key, version] = run.id
        return new_flips

    def flipped_before(self, stored: StoredRun, item_id: str) -> bool:
        """Return whether this item of the run had already flipped in an earlier run."""
        version = _item_version(item_id, scores_by_item(stored)[item_id])
        first_flip_run_id = self._first_flip_run_ids.get((stored.run.key, version))
        return first_flip_run_id is not None and first_flip_run_id < stored.run.id

    def has_flipped(self, key: RunKey, item_id: str, fingerprint: str) -> bool:
        """Return whether a version of an item has flipped in any run of this suite and model."""
        version = (item_id, short_fingerprint(fingerprint))
        return (key, version) in self._first_flip_run_ids

    def _find_new_flips(self, previous: StoredRun | None, stored: StoredRun) -> Flips:
        """Return the items whose score differs between the two runs, and that never flipped yet.

        A reused answer shows nothing new, and a score that a revised check changed is no flip.
        """
        items = fresh_scores(stored)
        if previous is None:
            return []
        if previous.run.settings.addresses.differing(stored.run.settings.addresses):
            return []
        previous_items = scores_by_item(previous)
        new_flips = []
        for item_id in pair(previous_items, items).score_changes:
            if previous_items[item_id].revisions != items[item_id].revisions:
                continue
            version = _item_version(item_id, items[item_id])
            if (stored.run.key, version) not in self._first_flip_run_ids:
                new_flips.append(version)
        return new_flips


def _item_version(item_id: str, item: ItemScore) -> ItemVersion:
    return item_id, short_fingerprint(item.fingerprint)


def short_fingerprint(fingerprint: str) -> str:
    """Return as much of an item's fingerprint as is needed to tell its versions apart."""
    return fingerprint[:_SHORT_FINGERPRINT_CHARS]
