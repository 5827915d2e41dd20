"""Tells a run's new measurements from the answers that it only reused.

A reused answer counts towards a run's score like any other. But it says nothing new about how the
model behaves today, so it is left out of drift, flakiness and the gates on time.

The *base* is the earlier of two runs, and the *head* is the one being judged. An answer that the
head reused is still new to the base if it was first given after the base's answer to that item.
That happens when a run is resumed, or when a pull request gets a second run.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from functools import partial

from benchsite.analysis.pairing import ScoresByItem, scores_by_item, summarize_items
from benchsite.records.item import is_same_item
from benchsite.records.result import Attempt, ItemResult
from benchsite.records.run import Run, StoredRun
from benchsite.records.summary import summarise

# The slowest of fewer answers than this is a matter of chance.
MIN_NEW_TIMED_ANSWERS = 20


def new_scores(head: StoredRun, base: StoredRun) -> ScoresByItem:
    """Return the head's items with only the attempts that are new to the base, if they have any."""
    if not head.run.has_reused_answers:
        return scores_by_item(head)
    return summarize_items(_new_to(base, head.items()))


def fresh_scores(stored: StoredRun) -> ScoresByItem:
    """Return a run's items with only the attempts that it asked for itself, if they have any."""
    if not stored.run.has_reused_answers:
        return scores_by_item(stored)
    return summarize_items(_with_only(stored.items(), lambda attempt: not attempt.reused_from))


def items_with_same_answers(base: StoredRun, head: StoredRun, ids: Collection[str]) -> set[str]:
    """Return those of these items for which both runs hold the very same answers."""
    base_payers = {item.id: payers(item, base.run) for item in base.items(ids)}
    same_ids = set()
    for item in head.items(ids):
        if item.id in ids and payers(item, head.run) == base_payers.get(item.id):
            same_ids.add(item.id)
    return same_ids


def with_comparable_timings(base: StoredRun, head: StoredRun) -> tuple[Run, Run] | None:
    """Return both runs with the timings that a gate may compare, or None if there are too few.

    If either run reused answers, the timings are those of the head's new answers, and of the base's
    answers to the same items, as far as both were timed at the head's concurrency.
    """
    if not base.run.has_reused_answers and not head.run.has_reused_answers:
        return base.run, head.run

    def was_timed_alike(attempt: Attempt) -> bool:
        origin = attempt.reused_from
        return origin is None or origin.concurrency == head.run.settings.concurrency

    base_items = _with_only(base.items(), was_timed_alike)
    head_items = _new_to(base, _with_only(head.items(), was_timed_alike))
    base_items = _also_in(base_items, head_items)
    head_items = _also_in(head_items, base_items)

    timed_count = sum(len(item.attempts) for item in head_items)
    attempt_count = sum(head.run.summary.counts.values())
    if timed_count < min(MIN_NEW_TIMED_ANSWERS, attempt_count):
        return None
    return _with_timings_of(base.run, base_items), _with_timings_of(head.run, head_items)


def _new_to(base: StoredRun, head_items: list[ItemResult]) -> list[ItemResult]:
    """Return the head's items with only the answers that are fresh, or later than the base's."""
    base_finished = base.run.provenance.finished
    answer_times = {}
    for item in base.items():
        times = []
        for attempt in item.attempts:
            times.append(attempt.reused_from.asked if attempt.reused_from else base_finished)
        answer_times[item.id] = max(times)

    new_items = []
    for item in head_items:
        is_new = partial(_is_fresh_or_later_than, answer_times.get(item.id, base_finished))
        new_items += _with_only([item], is_new)
    return new_items


def _is_fresh_or_later_than(moment: datetime, attempt: Attempt) -> bool:
    return attempt.reused_from is None or attempt.reused_from.asked > moment


def payers(item: ItemResult, run: Run) -> list[tuple[datetime, str | None]]:
    """Return a value that identifies the item's answers: the run that paid for each."""
    return [_payer(attempt, run) for attempt in item.attempts]


def _payer(attempt: Attempt, run: Run) -> tuple[datetime, str | None]:
    """Return the start and the id of the run that paid for an attempt's answer."""
    origin = attempt.reused_from
    return (origin.asked, origin.run) if origin else (run.provenance.started, run.id)


def _with_only(items: list[ItemResult], is_wanted: Callable[[Attempt], bool]) -> list[ItemResult]:
    """Return the items with only the wanted attempts, leaving out any item that has none."""
    kept_items = []
    for item in items:
        attempts = [attempt for attempt in item.attempts if is_wanted(attempt)]
        if attempts:
            kept_items.append(replace(item, attempts=attempts))
    return kept_items


def _also_in(items: list[ItemResult], others: list[ItemResult]) -> list[ItemResult]:
    """Return those of `items` that are among `others` too, unedited."""
    other_by_id = {other.id: other for other in others}
    shared_items = [item for item in items if item.id in other_by_id]
    return [item for item in shared_items if is_same_item(item, other_by_id[item.id])]


def _with_timings_of(run: Run, items: list[ItemResult]) -> Run:
    """Return the run with the latency and the throughput of some of its attempts."""
    timed = summarise(items)
    summary = replace(
        run.summary, latency_ms=timed.latency_ms, tokens_per_second=timed.tokens_per_second
    )
    return replace(run, summary=summary)
