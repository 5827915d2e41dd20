"""Says what `benchsite confirm` found: which items really broke, and which fell by chance.

A *trial* asks an item that fell again and again, as it was before the change (the *base*) and as it
is after it (the *head*). The counts shown here include the attempts of the two runs themselves.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchsite.analysis.comparison import Comparison
from benchsite.records.trial import Trial, TrialResult, TrialSide
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Inline,
    Link,
    Muted,
    Paragraph,
    join_inline,
    with_code_spans,
)
from benchsite.render.detail import Detail
from benchsite.render.views.sentences import comparison_title

_MAX_ITEMS_NAMED = 20


def trials_with(result: TrialResult, comparisons: Sequence[Comparison]) -> list[Trial]:
    """Return the trials of all these comparisons that have this result."""
    trials = []
    for comparison in comparisons:
        trials += [comparison.trials[item_id] for item_id in comparison.items_found(result)]
    return trials


def broken_items_sentence(trials: Sequence[Trial]) -> str:
    """Return words such as "4 items broke. Each passed 9 of 9 times before, and 0 of 9 now."."""
    opening = f"{figures.count(len(trials), 'item')} broke."
    if any(_is_graded(trial) for trial in trials):
        before = _mean_score([trial.base for trial in trials])
        now = _mean_score([trial.head for trial in trials])
        subject = "it" if len(trials) == 1 else "they"
        return f"{opening} Asked many times, {subject} scored {before} before, and {now} now."

    if _have_the_same_record(trials):
        subject = "It" if len(trials) == 1 else "Each"
        counted = trials[:1]
    else:
        subject = "Together they"
        counted = trials[:]
    before = _count_passes([trial.base for trial in counted])
    now = _count_passes([trial.head for trial in counted])
    return f"{opening} {subject} passed {before} times before, and {now} now."


def trial_record(trial: Trial) -> str:
    """Return how an item did on each side, as in "9 of 9 before, 0 of 9 now"."""
    if _is_graded(trial):
        before = _mean_score([trial.base])
        now = _mean_score([trial.head])
    else:
        before = _count_passes([trial.base])
        now = _count_passes([trial.head])
    return f"{before} before, {now} now"


def trial_badge(trial: Trial) -> Inline:
    """Return a trial's result, and the attempts that it rests on if any were made."""
    badges = {
        "confirmed": Badge("confirmed", "bad"),
        "cleared": Badge("noise"),
        "unconfirmed": Badge("unconfirmed", "warn"),
    }
    if not trial.attempts_made:
        return badges[trial.result]
    return badges[trial.result], " ", Muted(trial_record(trial))


def _all_scores(side: TrialSide) -> list[float]:
    return side.earlier_scores + side.scores


def _is_graded(trial: Trial) -> bool:
    """Return whether any attempt got a grade between 0 and 1."""
    scores = _all_scores(trial.base) + _all_scores(trial.head)
    return any(score not in (0, 1) for score in scores)


def _have_the_same_record(trials: Sequence[Trial]) -> bool:
    return len({trial_record(trial) for trial in trials}) == 1


def _mean_score(sides: Sequence[TrialSide]) -> str:
    """Return the mean of some items' scores on one side, as a percentage."""
    item_scores = [fmean(_all_scores(side)) for side in sides]
    return figures.percent(fmean(item_scores))


def _count_passes(sides: Sequence[TrialSide]) -> str:
    """Return a phrase such as "8 of 9", for attempts that passed or failed outright."""
    scores = []
    for side in sides:
        scores += _all_scores(side)
    return f"{scores.count(1):,} of {len(scores):,}"


def broken_items_view(comparisons: Sequence[Comparison], detail: Detail) -> Iterator[Block]:
    """Yield a list that names the items that broke, with a line for each comparison."""
    show_records = not _have_the_same_record(trials_with("confirmed", comparisons))
    lines: list[Inline] = []
    for comparison in comparisons:
        item_ids = comparison.items_found("confirmed")
        if item_ids:
            names = _name_items(comparison, item_ids, detail, show_records=show_records)
            lines.append((f"{comparison_title(comparison)}: ", names, _why_allowed(comparison)))
    if lines:
        yield Bullets(lines)


def _why_allowed(comparison: Comparison) -> str:
    """Return a remark on why a comparison's broken items do not fail the gate, or else ""."""
    if comparison.has_too_many_broken:
        return ""
    if comparison.verdict == "improved":
        return ". That passes, because its score improved."
    return f". That passes, because max_broken is {comparison.gates.max_broken}."


def unsettled_items_view(comparisons: Sequence[Comparison], detail: Detail) -> Iterator[Block]:
    """Yield which items could not be settled or were close calls, and how many were cleared."""
    for comparison in comparisons:
        ids_by_reason: dict[str, list[str]] = {}
        for item_id in comparison.items_found("unconfirmed"):
            reason = comparison.trials[item_id].why_unconfirmed
            ids_by_reason.setdefault(reason, []).append(item_id)
        for reason, item_ids in ids_by_reason.items():
            names = _name_items(comparison, item_ids, detail, show_records=False)
            explanation = with_code_spans(f" fell, but could not be settled, because {reason}.")
            title = f": {comparison_title(comparison)}: "
            yield Paragraph((Badge("Unconfirmed", "warn"), title, names, explanation))

        close_ids = [item_id for item_id, trial in comparison.trials.items() if trial.is_close_call]
        if close_ids:
            names = _name_items(comparison, close_ids, detail, show_records=True)
            title = f": {comparison_title(comparison)}: "
            remark = " did worse, but chance could still explain it."
            yield Paragraph((Badge("Close call", "warn"), title, names, remark))

    cleared_count = len(trials_with("cleared", comparisons))
    if cleared_count:
        items = figures.count(cleared_count, "item")
        yield Paragraph(Muted(f"Cleared as noise, after asking again: {items}."))


def _name_items(
    comparison: Comparison, item_ids: Sequence[str], detail: Detail, *, show_records: bool
) -> Inline:
    """Return the first few ids with their links, and how many more there are."""
    max_ids = None if detail.max_answers is None else _MAX_ITEMS_NAMED
    names: list[Inline] = []
    for item_id in item_ids[:max_ids]:
        link = Link(Code(item_id), detail.links.item(comparison.head, item_id))
        record = f" ({trial_record(comparison.trials[item_id])})" if show_records else ""
        names.append((link, record))
    if len(names) < len(item_ids):
        names.append(f"and {len(item_ids) - len(names):,} more")
    return join_inline(names)
