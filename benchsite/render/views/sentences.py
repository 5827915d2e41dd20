"""Sentences that say how a run compares with an earlier one.

The earlier run is the *base*, and the one being judged is the *head*. An item is *broken* if its
score fell between them, and *fixed* if it rose. These sentences are shown after a badge that names
the verdict, so they do not repeat it.
"""

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.verdict_reasons import why_incomplete, why_not_comparable
from benchsite.render import figures
from benchsite.render.blocks import Inline, with_code_spans

_VERB_BY_VERDICT = {"regressed": "fell", "improved": "rose", "no_clear_change": "went"}


def comparison_title(comparison: Comparison) -> str:
    """Return "SUITE on MODEL", with ", against ..." if the base has another model or suite."""
    title = f"{comparison.suite} on {comparison.model}"
    if not _has_different_base(comparison):
        return title
    assert comparison.base is not None
    base = comparison.base.run
    if base.suite == comparison.suite:
        return f"{title}, against {base.model}"
    return f"{title}, against {base.suite} on {base.model}"


def comparison_name(comparison: Comparison) -> str:
    """Return the comparison's title as a sentence's subject: a comma closes any "against" part."""
    title = comparison_title(comparison)
    return f"{title}," if _has_different_base(comparison) else title


def _has_different_base(comparison: Comparison) -> bool:
    """Return whether the base is a run of another model or another suite than the head."""
    return comparison.base is not None and comparison.base.run.key != comparison.head.run.key


def describe_scores(comparison: Comparison) -> Inline:
    """Return what happened to the score, or why that cannot be judged."""
    name = comparison_name(comparison)
    match comparison.verdict:
        case "new" if comparison.head.run.summary.is_unscored_by_design:
            return f"{name} has no checks to score it, and no earlier run to compare."
        case "new":
            score = figures.percent(comparison.head.run.summary.score)
            return f"{name} scores {score}, with no earlier run to compare."
        case "incomplete":
            return _cannot_be_judged(name, why_incomplete(comparison))
        case "not_comparable":
            return _cannot_be_judged(name, why_not_comparable(comparison))
        case "unchanged":
            score = figures.percent(comparison.paired.head_score)
            items = figures.count(comparison.paired.pairs, "item")
            sentence = f"{name} stays at {score}, with no change in {items}."
        case _:
            sentence = f"{name} {_describe_score_change(comparison)}. {_describe_test(comparison)}"
    if comparison.unpaired.added:
        sentence += f" {describe_added_items(comparison)}"
    return sentence


def describe_added_items(comparison: Comparison) -> str:
    """Return a sentence such as "5 items added, 2 of them fail." No test covers such items."""
    added_count = len(comparison.unpaired.added)
    failing_count = len(comparison.added_failing)
    if added_count == 1:
        result = "and it fails" if failing_count else "and it does not fail"
    elif failing_count == 1:
        result = "1 of them fails"
    else:
        result = f"{failing_count or 'none'} of them fail"
    return f"{figures.count(added_count, 'item')} added, {result}."


def _cannot_be_judged(name: str, reason: str) -> Inline:
    """Return the sentence for a comparison that has no result. The reason may quote commands."""
    return name, with_code_spans(f" cannot be judged, because {reason}.")


def _describe_score_change(comparison: Comparison) -> str:
    """Return a phrase such as "fell from 90.0% to 70.0%, with 5 broken and 1 fixed of 20 items"."""
    paired = comparison.paired
    verb = _VERB_BY_VERDICT[comparison.verdict]
    base_score = figures.percent(paired.base_score)
    head_score = figures.percent(paired.head_score)
    items = figures.count(paired.pairs, "item")
    return f"{verb} from {base_score} to {head_score}, with {count_flips(comparison)} of {items}"


def count_flips(comparison: Comparison, last_separator: str = " and ") -> str:
    """Return a phrase such as "2 broken, 3 cleared as noise and 1 fixed"."""
    # Once items have been asked again, only those that are confirmed are called broken.
    broken_count = len(comparison.uncleared)
    unsettled_count = 0
    if comparison.trials:
        confirmed_ids = set(comparison.items_found("confirmed"))
        unsettled_count = len(set(comparison.uncleared) - confirmed_ids)
        broken_count -= unsettled_count
    falls = f"{broken_count:,} broken"
    if unsettled_count:
        falls += f", {unsettled_count:,} unconfirmed"
    cleared_count = len(comparison.items_found("cleared"))
    if cleared_count:
        falls += f", {cleared_count:,} cleared as noise"
    return f"{falls}{last_separator}{len(comparison.paired.fixed):,} fixed"


def _describe_test(comparison: Comparison) -> str:
    """Return a sentence that says whether a change in score is statistically significant."""
    p = figures.p_statement(comparison.p_adjusted)
    # `family_size` counts the comparisons whose p-values were corrected together.
    if comparison.family_size > 1:
        p = f"adjusted {p}"

    if comparison.verdict != "no_clear_change":
        return f"That is more than chance would explain ({p})."
    if comparison.significant:
        min_drop = f"{comparison.gates.min_drop * 100:g} points"
        return f"That is statistically significant ({p}), but less than min_drop ({min_drop})."
    return f"Chance could explain that ({p})."


def describe_capabilities(comparison: Comparison) -> str:
    """Return which capabilities a model lost and gained between two probes of its endpoint."""
    model = comparison.model
    if comparison.base is None:
        findings = comparison.head.run.findings.values()
        supported = sum(finding.status == "supported" for finding in findings)
        return (
            f"{model} was probed for the first time, and supports {supported} of the capabilities."
        )

    lost = ", ".join(shift.capability for shift in comparison.shifts if shift.lost)
    gained = ", ".join(shift.capability for shift in comparison.shifts if shift.gained)
    if lost and gained:
        return f"{model} lost {lost}, and gained {gained}."
    if lost:
        return f"{model} lost {lost}."
    if gained:
        return f"{model} gained {gained}."
    return f"{model} has neither gained nor lost a capability."
