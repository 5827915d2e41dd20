"""Puts verdicts into words: a badge, a sentence, any caveats, and the headline of a whole diff.

A *comparison* sets a run (the *head*) against an earlier one (the *base*), and has a *verdict*
such as "regressed". A *diff* holds one comparison for each suite and model.
"""

from collections import Counter

from benchsite.analysis.comparison import VERDICTS, Comparison, Verdict
from benchsite.analysis.diff import Diff
from benchsite.render import figures
from benchsite.render.blocks import Badge, Inline, Tone
from benchsite.render.views.kinds import view_for

VERDICT_TONES: dict[Verdict, Tone] = {
    "regressed": "bad",
    "incomplete": "warn",
    "not_comparable": "warn",
    "improved": "good",
    "no_clear_change": "plain",
    "new": "plain",
    "unchanged": "plain",
}

# These words follow a count of comparisons, in the singular and in the plural: "2 are new".
_PHRASES_BY_VERDICT: dict[Verdict, tuple[str, str]] = {
    "regressed": ("regressed", "regressed"),
    "incomplete": ("is incomplete", "are incomplete"),
    "not_comparable": ("is not comparable", "are not comparable"),
    "improved": ("improved", "improved"),
    "no_clear_change": ("shows no clear change", "show no clear change"),
    "new": ("is new", "are new"),
    "unchanged": ("is unchanged", "are unchanged"),
}

_VERDICTS_DECIDED_BY_TEST = ("regressed", "improved", "no_clear_change")


def verdict_badge(verdict: Verdict, *, opening: bool = False) -> Badge:
    """Return a coloured badge for a verdict. Set `opening` if it starts a sentence."""
    text = figures.humanize(verdict)
    if opening:
        text = text.capitalize()
    return Badge(text, VERDICT_TONES[verdict])


def verdict_sentence(comparison: Comparison) -> Inline:
    """Return what happened between the two runs, in words meant to follow the verdict's badge."""
    return view_for(comparison.head.run).verdict_sentence(comparison)


def caveats(comparison: Comparison) -> list[str]:
    """Return sentences that keep a reader from drawing the wrong conclusion from the verdict."""
    notes = []
    if _head_is_older_than_base(comparison):
        notes.append("The head run is older than the base run, which can happen after a merge.")
    if comparison.verdict == "no_clear_change":
        notes.append(_describe_sensitivity(comparison))
    if comparison.verdict in _VERDICTS_DECIDED_BY_TEST and comparison.interval_disagrees:
        notes.append(_explain_disagreeing_interval(comparison))
    return notes


def _head_is_older_than_base(comparison: Comparison) -> bool:
    """Return whether the runs have the same suite and model, and the head was measured first."""
    if comparison.base is None:
        return False
    base = comparison.base.run
    head = comparison.head.run
    # A run's id starts with its time, so ids sort from oldest to newest.
    return base.key == head.key and head.original_id < base.original_id


def _describe_sensitivity(comparison: Comparison) -> str:
    """Return how large a drop has to be for this suite to be likely to detect it."""
    drop = comparison.sensitivity
    if not drop:
        return (
            "This suite is too small for the test to detect any drop. "
            "Add items, or mark the important ones as must_pass."
        )
    return (
        f"This suite has an 80% chance of detecting a drop of {drop * 100:.1f} points. "
        "Smaller drops may be missed."
    )


def _explain_disagreeing_interval(comparison: Comparison) -> str:
    """Return why the confidence interval seems to contradict the significance test."""
    if comparison.significant:
        explanation = "The confidence interval includes 0, but it is conservative."
    else:
        explanation = (
            "The confidence interval excludes 0, but it is approximate "
            "and not corrected for multiple comparisons."
        )
    return f"{explanation} The verdict follows the p-value."


def scores_headline(diff: Diff) -> Inline:
    """Return the verdict that most needs attention, and what became of the comparisons' scores."""
    if not diff.comparisons:
        return Badge(
            "Nothing to compare"
        ), f": {diff.head} has no new runs relative to {diff.base}."
    badge = verdict_badge(diff.verdict, opening=True)
    if len(diff.comparisons) == 1:
        return badge, ": ", verdict_sentence(diff.comparisons[0])
    return badge, f": of {len(diff.comparisons)} comparisons, {_count_verdicts(diff)}."


def _count_verdicts(diff: Diff) -> str:
    """Return a phrase such as "2 regressed, 1 improved and 5 are unchanged", or "all 8 are new"."""
    counts = Counter(comparison.verdict for comparison in diff.comparisons)
    phrases = []
    for verdict in VERDICTS:
        singular, plural = _PHRASES_BY_VERDICT[verdict]
        if counts[verdict] == 1:
            phrases.append(f"1 {singular}")
        elif counts[verdict] > 1:
            phrases.append(f"{counts[verdict]} {plural}")
    if len(phrases) == 1 and len(diff.comparisons) == 2:
        return phrases[0].replace("2", "both", 1)
    if len(phrases) == 1:
        return f"all {phrases[0]}"
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"
