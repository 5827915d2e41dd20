"""Keeps a change in how answers are judged from being blamed on the change under test.

A built-in check gets a new *revision* when it is mended. That leaves the items' fingerprints as
they are, so two runs can have the same item and still have judged it by different rules. Such an
item is *rejudged* if its score differs too, because nobody can tell which change caused that.

`benchsite rescore --diff` judges both runs by today's checks. It stores a base's result as a
*stand-in*: a copy of the run that comparisons use in its place, and that nothing else looks at.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace

from benchsite.analysis.comparison_result import Comparison, Match
from benchsite.analysis.pairing import ScoresByItem, pair, scores_by_item
from benchsite.records import selection
from benchsite.records.item import is_same_item
from benchsite.records.run import Run, StoredRun


def rejudged_changes(base: ScoresByItem, head: ScoresByItem) -> dict[str, float]:
    """Return the change in score of each rejudged item."""
    differently_judged = _differently_judged(base, head)
    if not differently_judged:
        return {}
    return pair(base, head, differently_judged).score_changes


def _differently_judged(base: ScoresByItem, head: ScoresByItem) -> set[str]:
    """Return the ids of the items that are the same in both runs, but for a check's revision."""
    item_ids = set()
    for item_id, head_item in head.items():
        base_item = base.get(item_id)
        if base_item is None or base_item.revisions == head_item.revisions:
            continue
        if is_same_item(base_item, head_item):
            item_ids.add(item_id)
    return item_ids


def revised_check_types(base: StoredRun, head: StoredRun) -> list[str]:
    """Return the types of the checks whose revisions differ between two runs, on the same item."""
    if not base.run.check_revisions and not head.run.check_revisions:
        return []
    base_items = scores_by_item(base)
    head_items = scores_by_item(head)
    check_types: set[str] = set()
    for item_id in _differently_judged(base_items, head_items):
        base_revisions = base_items[item_id].revisions or {}
        head_revisions = head_items[item_id].revisions or {}
        for check_type in base_revisions | head_revisions:
            if base_revisions.get(check_type) != head_revisions.get(check_type):
                check_types.add(check_type)
    return sorted(check_types)


def behind_on_revisions(run: Run, others: Iterable[Run]) -> list[str]:
    """Return the types of check for which this run used an older revision than another did."""
    check_types = set()
    for other in others:
        for check_type, revision in other.check_revisions.items():
            if run.check_revisions.get(check_type, 1) < revision:
                check_types.add(check_type)
    return sorted(check_types)


def with_stand_ins(
    match: Match,
    known_runs: Sequence[StoredRun],
    current_items: Callable[[Run], Container[str]] = lambda run: (),
) -> Match:
    """Return the match with the copies of its runs that were judged alike on the most items.

    The runs themselves are kept unless a stand-in does better. `current_items` gives the
    fingerprints of the items that a run's suite has today, if those are known.
    """
    if match.base is None:
        return match
    base_copies = [match.base, *selection.stand_ins_for(match.base.run, known_runs)]
    head_copies = [match.head, *stand_ins_for_head(match.head, known_runs, current_items)]
    if len(base_copies) == len(head_copies) == 1:
        return match

    pairs = [(base, head) for head in head_copies for base in base_copies]
    best_base, best_head = max(pairs, key=lambda runs: _count_judged_alike(*runs))
    return replace(match, base=best_base, head=best_head, recorded_base=match.base)


def stand_ins_for_head(
    head: StoredRun, known_runs: Sequence[StoredRun], current_items: Callable[[Run], Container[str]]
) -> list[StoredRun]:
    """Return the stand-ins that may take the place of a run that is being judged, newest first."""
    stand_ins = selection.stand_ins_for(head.run, known_runs)
    return [
        stored for stored in stand_ins if not _has_discarded_checks(stored, head, current_items)
    ]


def _has_discarded_checks(
    stand_in: StoredRun, original: StoredRun, current_items: Callable[[Run], Container[str]]
) -> bool:
    """Return whether a stand-in used checks that neither its original nor today's suite has.

    Checks that someone tried out and then discarded must not decide a verdict.
    """
    changed_fingerprints = _fingerprints(stand_in) - _fingerprints(original)
    if not changed_fingerprints:
        return False
    current_fingerprints = current_items(stand_in.run)
    return any(fingerprint not in current_fingerprints for fingerprint in changed_fingerprints)


def _fingerprints(stored: StoredRun) -> set[str]:
    return {item.fingerprint for item in scores_by_item(stored).values()}


def _count_judged_alike(base: StoredRun, head: StoredRun) -> int:
    """Return how many items both runs scored, with the same checks at the same revisions."""
    base_items = scores_by_item(base)
    head_items = scores_by_item(head)
    alike_ids = head_items.keys() - _differently_judged(base_items, head_items)
    return pair(base_items, head_items, alike_ids).pairs


def judging_notes(comparisons: Sequence[Comparison]) -> list[str]:
    """Return sentences about the comparisons that used stand-ins, or different revisions."""
    notes = []
    rescored = [comparison for comparison in comparisons if _uses_stand_in(comparison)]
    if rescored:
        notes.append(
            f"{_names(rescored)}: the earlier answers were judged again, so that both sides have "
            "the same checks. What a change of check does to the score is not shown."
        )

    by_command: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        if comparison.revised_checks:
            by_command.setdefault(comparison.rescore_command, []).append(comparison)
    for command, affected in by_command.items():
        notes.append(_revision_note(affected, command))
    return notes


def _uses_stand_in(comparison: Comparison) -> bool:
    """Return whether a stand-in takes the place of either run."""
    base = comparison.base
    return comparison.head.run.stand_in or (base is not None and base.run.stand_in)


def _revision_note(comparisons: Sequence[Comparison], command: str) -> str:
    """Return the note about some comparisons whose two sides used different revisions."""
    check_types = set()
    rejudged_count = 0
    for comparison in comparisons:
        check_types.update(comparison.revised_checks)
        rejudged_count += len(comparison.unpaired.rejudged)
    check_names = ", ".join(f"`{check_type}`" for check_type in sorted(check_types))
    noun = "check" if len(check_types) == 1 else "checks"

    sentences = [
        f"{_names(comparisons)}: the two sides were judged by different revisions of benchsite's "
        f"{check_names} {noun}."
    ]
    if rejudged_count == 1:
        sentences.append("1 item whose score differs is not counted.")
    elif rejudged_count:
        sentences.append(f"{rejudged_count:,} items whose scores differ are not counted.")
    sentences.append(f"To judge both alike, with no calls to the model, run `{command}`.")
    return " ".join(sentences)


def _names(comparisons: Sequence[Comparison]) -> str:
    """Return the suites and models of some comparisons, as in "sums on small, sums on large"."""
    names = [f"{comparison.suite} on {comparison.model}" for comparison in comparisons]
    return ", ".join(dict.fromkeys(names))
