"""The top of a diff's report: what broke, which slices moved, the overall change, and the cost.

A *diff* holds one *comparison* for each suite and model. A *slice* is a part of one: a group of
items, a class, or a named score. The *head* is the side of the diff that is being judged.
"""

from collections.abc import Iterator, Sequence

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.comparison_result import UNJUDGED_VERDICTS, Slice
from benchsite.analysis.diff import Diff
from benchsite.analysis.gate_messages import slice_title
from benchsite.analysis.overall import Overall
from benchsite.analysis.pairing import Paired
from benchsite.records.run import total_calls
from benchsite.records.summary import sum_if_all_known
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Inline,
    Muted,
    Paragraph,
    Table,
    numeric_columns,
)
from benchsite.render.detail import Detail
from benchsite.render.views.comparison import (
    BASE_AND_HEAD,
    base_and_head_titles,
    describe_interval,
    side_names,
)
from benchsite.render.views.sentences import comparison_name, comparison_title, describe_added_items
from benchsite.render.views.trials import (
    broken_items_sentence,
    broken_items_view,
    trials_with,
    unsettled_items_view,
)
from benchsite.render.views.verdicts import scores_headline, verdict_badge, verdict_sentence

_MAX_SLICES_SHOWN = 12
_MAX_SCORES_NAMED = 3


def headline(diff: Diff, detail: Detail) -> Inline:
    """Return the first line of a diff's report: the verdict that most needs attention, and why."""
    finding = _leading_finding(diff, detail)
    if finding is not None:
        return verdict_badge("regressed", opening=True), f": {finding}"
    new_items_fail = any(comparison.added_failing for comparison in diff.comparisons)
    if diff.verdict == "unchanged" and new_items_fail:
        return _added_items_headline(diff.comparisons)
    return scores_headline(diff)


def _added_items_headline(comparisons: Sequence[Comparison]) -> Inline:
    """Return the headline of a diff in which no score changed, but some new items fail."""
    badge = Badge("New items fail", "warn")
    if len(comparisons) == 1:
        return badge, ": ", verdict_sentence(comparisons[0])
    return badge, ": the items that were there before have the same scores."


def _leading_finding(diff: Diff, detail: Detail) -> str | None:
    """Return the regression to lead with, or None if the comparisons' own verdicts say it best."""
    comparisons = diff.comparisons
    if _leads_with_broken_items(diff):
        return broken_items_sentence(trials_with("confirmed", comparisons))
    if any(comparison.verdict == "regressed" for comparison in comparisons):
        return None
    for comparison in comparisons:
        if comparison.regressed_among_the_rest:
            items = figures.count(comparison.paired.pairs, "item")
            subject = f"the {items} that can be compared"
            return _fall_sentence(comparison, subject, comparison.paired)
    for comparison, part in _moved_slices(comparisons):
        if part.verdict == "regressed":
            return _fall_sentence(comparison, slice_title(part.kind, part.name), part.paired)
    if diff.overall and diff.overall.verdict == "regressed":
        return _overall_sentence(diff.overall, detail)
    return None


def _fall_sentence(comparison: Comparison, subject: str, paired: Paired) -> str:
    """Return how far some of a comparison's items fell, in words meant to follow a badge."""
    before = figures.percent(paired.base_score)
    after = figures.percent(paired.head_score)
    name = comparison_name(comparison).removesuffix(",")
    return f"in {name}, {subject} fell from {before} to {after}."


def _leads_with_broken_items(diff: Diff) -> bool:
    """Return whether the headline is about items that broke."""
    return any(comparison.has_too_many_broken for comparison in diff.comparisons)


def findings_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    """Yield what follows the headline: the items that broke, and the slices that moved."""
    comparisons = diff.comparisons
    confirmed = trials_with("confirmed", comparisons)
    if confirmed and not _leads_with_broken_items(diff):
        yield Paragraph(broken_items_sentence(confirmed), "warn")
    yield from broken_items_view(comparisons, detail)
    yield from _moved_slices_table(comparisons, detail)
    yield from _scores_that_held(comparisons)
    yield from unsettled_items_view(comparisons, detail)

    leading_finding = _leading_finding(diff, detail)
    overall = diff.overall
    if overall and overall.verdict in ("regressed", "improved"):
        sentence = _overall_sentence(overall, detail)
        if sentence != leading_finding:
            yield Paragraph((verdict_badge(overall.verdict, opening=True), f": {sentence}"))
    if len(comparisons) == 1 and leading_finding:
        yield Paragraph(whole_score_sentence(comparisons[0]))
    if len(comparisons) > 1:
        yield from _failing_added_items(comparisons)


def _failing_added_items(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    """Yield a line for each comparison whose head has new items that fail."""
    lines: list[Inline] = []
    for comparison in comparisons:
        if comparison.added_failing:
            lines.append(f"{comparison_title(comparison)}: {describe_added_items(comparison)}")
    if lines:
        yield Bullets(lines)


def whole_score_sentence(comparison: Comparison) -> Inline:
    """Return what became of a comparison's score, in words that can follow another finding."""
    if comparison.verdict in UNJUDGED_VERDICTS:
        return "As a whole, ", verdict_sentence(comparison)
    return "Judged by its whole score alone, ", verdict_sentence(comparison)


def _overall_sentence(overall: Overall, detail: Detail) -> str:
    """Return the change over all the comparisons, in words meant to follow a verdict's badge."""
    change = f"{figures.points(overall.delta)} points"
    evidence = f"{describe_interval(overall.interval, detail)}, {figures.p_statement(overall.p)}"
    count = len(overall.comparisons)
    return f"over all {count} comparisons, the score changed by {change} ({evidence})."


def _moved_slices(comparisons: Sequence[Comparison]) -> list[tuple[Comparison, Slice]]:
    """Return the slices that regressed or improved, with the largest drop first."""
    moved = []
    for comparison in comparisons:
        moved += [(comparison, part) for part in comparison.moved_slices]
    return sorted(moved, key=lambda pair: pair[1].paired.delta)


def _moved_slices_table(comparisons: Sequence[Comparison], detail: Detail) -> Iterator[Block]:
    """Yield a table of the slices that moved, if any did."""
    moved = _moved_slices(comparisons)
    if not moved:
        return
    has_several = len(comparisons) > 1
    rows = []
    for comparison, part in moved[:_MAX_SLICES_SHOWN]:
        paired = part.paired
        row: list[Inline] = [verdict_badge(part.verdict), (part.name, " ", Muted(f"({part.kind})"))]
        if has_several:
            row += [comparison.suite, comparison.model]
        row += [
            figures.number(paired.pairs),
            figures.percent(paired.base_score),
            figures.percent(paired.head_score),
            figures.points(paired.delta),
        ]
        if not detail.plain_words:
            row.append(figures.p_value(paired.one_sided_p))
        rows.append(row)

    columns = [Column("Verdict"), Column("Part" if detail.plain_words else "Slice")]
    if has_several:
        columns += [Column("Suite"), Column("Model")]
    columns += numeric_columns("Items", *base_and_head_titles(detail))
    if detail.plain_words:
        columns += numeric_columns("Change in points")
        yield Table(columns, rows, "Groups and scores that moved by more than chance")
    else:
        columns += numeric_columns("Change", "p")
        yield Table(columns, rows, "Slices that moved")
    if len(moved) > len(rows):
        yield Paragraph(Muted(f"{len(moved) - len(rows):,} more moved."))


def _scores_that_held(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    """Yield the named scores that did not fall in a regression, as they show where not to look."""
    sentences = []
    for comparison in comparisons:
        if comparison.summary_verdict != "regressed":
            continue
        held = []
        for part in comparison.slices:
            if part.kind == "score" and part.paired.delta >= 0 and part.verdict != "improved":
                held.append(f"{part.name} held at {figures.percent(part.paired.head_score)}")
        if held:
            clauses = ", and ".join(held[:_MAX_SCORES_NAMED])
            sentences.append(f"In {comparison_title(comparison)}, {clauses}.")
    if sentences:
        yield Paragraph(" ".join(sentences[:_MAX_SLICES_SHOWN]))


def finding_badges(comparison: Comparison, detail: Detail) -> Inline:
    """Return a badge, and a space, for each regression that the comparison's verdict misses."""
    badges: list[Inline] = []
    if comparison.regressed_among_the_rest:
        badges += [Badge("the rest regressed", "bad"), " "]
    elif comparison.verdict != "regressed":
        if comparison.has_too_many_broken:
            items = figures.count(len(comparison.items_found("confirmed")), "item")
            badges += [Badge(f"{items} broke", "bad"), " "]
        if comparison.regressed_slices:
            noun = "part" if detail.plain_words else "slice"
            slices = figures.count(len(comparison.regressed_slices), noun)
            badges += [Badge(f"{slices} regressed", "bad"), " "]
    return tuple(badges)


def spending_view(diff: Diff) -> Iterator[Block]:
    """Yield what the head's runs spent, and what asking items again did, as far as it is known."""
    runs = []
    trials = []
    for comparison in diff.comparisons:
        is_a_change = side_names(comparison) == BASE_AND_HEAD
        if is_a_change and comparison.head.run.calls is not None:
            runs.append(comparison.head.run)
        trials += [trial for trial in comparison.trials.values() if trial.calls]

    sentences = []
    if runs:
        calls = total_calls(run.calls for run in runs if run.calls)
        subject = "The run" if len(runs) == 1 else f"The {len(runs)} runs"
        cost = _for_cost([run.spent for run in runs])
        reused = f", and reused {calls.reused:,}" if calls.reused else ""
        sentences.append(f"{subject} made {figures.count(calls.made, 'call')}{cost}{reused}.")
    if trials:
        call_count = figures.count(sum(trial.calls for trial in trials), "call")
        cost = _for_cost([trial.spent for trial in trials])
        sentences.append(f"Asking again took {call_count}{cost}.")
    if sentences:
        yield Paragraph(Muted(" ".join(sentences)))


def _for_cost(costs: list[float | None]) -> str:
    """Return a phrase such as " for $0.12", or "" if the total is unknown or nothing."""
    total = sum_if_all_known(costs)
    return f" for {figures.money(total)}" if total else ""
