"""Verdicts as plain sentences."""

from collections import Counter

from benchsite.analysis.comparison import VERDICTS, Comparison, Verdict
from benchsite.analysis.diff import Diff
from benchsite.analysis.gate import why_incomplete, why_not_comparable
from benchsite.render import figures as f
from benchsite.render.blocks import Badge, Inline, Tone, with_code

VERDICT_TONES: dict[Verdict, Tone] = {
    "regressed": "bad",
    "incomplete": "warn",
    "not_comparable": "warn",
    "improved": "good",
    "no_clear_change": "plain",
    "new": "plain",
    "unchanged": "plain",
}
_PREDICATES: dict[Verdict, tuple[str, str]] = {
    "regressed": ("regressed", "regressed"),
    "incomplete": ("is incomplete", "are incomplete"),
    "not_comparable": ("is not comparable", "are not comparable"),
    "improved": ("improved", "improved"),
    "no_clear_change": ("shows no clear change", "show no clear change"),
    "new": ("is new", "are new"),
    "unchanged": ("is unchanged", "are unchanged"),
}


def verdict_badge(verdict: Verdict, *, opening: bool = False) -> Badge:
    return Badge(
        f.words(verdict).capitalize() if opening else f.words(verdict), VERDICT_TONES[verdict]
    )


def comparison_name(comparison: Comparison) -> str:
    name = f"{comparison.suite} on {comparison.model}"
    base = comparison.base.run if comparison.base else None
    if base is None or base.key == comparison.head.run.key:
        return name
    return f"{name}, against {base.model if base.suite == comparison.suite else f'{base.suite} on {base.model}'},"


def verdict_sentence(comparison: Comparison) -> Inline:
    """Says what happened, without the verdict's own word."""
    name, paired = comparison_name(comparison), comparison.paired
    if comparison.head.run.findings and comparison.verdict != "incomplete":
        return _of_a_probe(comparison)
    match comparison.verdict:
        case "new":
            return f"{name} scores {f.percent(comparison.head.run.summary.score)}, with no earlier run to compare."
        case "incomplete":
            return name, with_code(f" cannot be judged, since {why_incomplete(comparison)}.")
        case "not_comparable":
            return name, with_code(f" cannot be judged, since {why_not_comparable(comparison)}.")
        case "unchanged":
            return f"{name} stays at {f.percent(paired.head_score)}: none of {f.count(paired.pairs, 'item')} moved."
    verb = {"regressed": "fell", "improved": "rose"}.get(comparison.verdict, "went")
    test = "adjusted " * (comparison.family > 1) + f.p_statement(comparison.p_adjusted)
    if comparison.verdict != "no_clear_change":
        meaning = f"That is more than chance would explain ({test})."
    elif comparison.significant:
        meaning = f"That is real ({test}), but less than min_drop, {comparison.gates.min_drop * 100:g} points."
    else:
        meaning = f"Chance could explain that ({test})."
    return (
        f"{name} {verb} from {f.percent(paired.base_score)} to {f.percent(paired.head_score)}, with "
        f"{len(paired.broken):,} broken and {len(paired.fixed):,} fixed of {f.count(paired.pairs, 'item')}. {meaning}"
    )


def _of_a_probe(comparison: Comparison) -> str:
    if comparison.base is None:
        supported = sum(
            finding.status == "supported" for finding in comparison.head.run.findings.values()
        )
        return f"{comparison.model} was probed for the first time, and supports {supported} of the capabilities."
    lost, gained = (
        [s.capability for s in comparison.shifts if getattr(s, way)] for way in ("lost", "gained")
    )
    parts = [
        f"{verb} {', '.join(names)}"
        for verb, names in (("lost", lost), ("gained", gained))
        if names
    ]
    return f"{comparison.model} {', and '.join(parts) or 'has gained and lost no capability'}."


def caveats(comparison: Comparison) -> list[str]:
    notes = []
    base, head = comparison.base, comparison.head
    if base and base.run.key == head.run.key and head.run.id < base.run.id:
        notes.append("The head's run was made before the base's, as happens when branches merge.")
    if comparison.verdict == "no_clear_change":
        drop = comparison.sensitivity
        notes.append(
            f"This suite would catch a drop of {drop * 100:.1f} points four times in five; a smaller one may hide."
            if drop
            else "This suite is too small to catch any drop by statistics. Add items, or mark some must_pass."
        )
    if (
        comparison.verdict in ("regressed", "improved", "no_clear_change")
        and comparison.interval_disagrees
    ):
        notes.append(
            "The interval includes 0, but it is cautious. The test decides."
            if comparison.significant
            else "The interval leaves out 0, but it is approximate and not corrected for other comparisons. "
            "The test decides."
        )
    return notes


def headline(diff: Diff) -> Inline:
    if not diff.comparisons:
        return Badge(
            "Nothing to compare"
        ), f": {diff.head} has no run that differs from those of {diff.base}."
    badge = verdict_badge(diff.verdict, opening=True)
    if len(diff.comparisons) == 1:
        return badge, ": ", verdict_sentence(diff.comparisons[0])
    counts = Counter(comparison.verdict for comparison in diff.comparisons)
    parts = [f"{counts[v]} {_PREDICATES[v][counts[v] > 1]}" for v in VERDICTS if counts[v]]
    listed = f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else f"all {parts[0]}"
    return badge, f": of {len(diff.comparisons)} comparisons, {listed}."


subject = comparison_name  # RENAMED
sentence = verdict_sentence  # RENAMED
TONES = VERDICT_TONES  # RENAMED
