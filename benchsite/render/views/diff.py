"""A diff: the verdict, what changed in the setup, the items that moved, and the gate."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.comparison import VERDICTS, Comparison
from benchsite.analysis.diff import Diff
from benchsite.records.names import safe_name
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Heading,
    Inline,
    Link,
    Paragraph,
    Range,
    Table,
    Value,
    numeric,
    with_code,
)
from benchsite.render.detail import Detail
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import breakdown, key_figures, scale_for
from benchsite.render.views.flips import flips_view
from benchsite.render.views.verdicts import TONES, headline, sentence, subject, verdict_badge


def section_anchor(suite: str, model: str) -> str:
    return f"{safe_name(suite)}--{safe_name(model)}"


def diff_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    yield from verdict_view(diff, detail)
    yield from details_view(diff, detail)
    yield from gate_view(diff)


def sorted_by_verdict(diff: Diff) -> list[Comparison]:
    return sorted(diff.comparisons, key=lambda comparison: VERDICTS.index(comparison.verdict))


def verdict_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    comparisons = sorted_by_verdict(diff)
    yield Paragraph(headline(diff), TONES[diff.verdict])
    if len(comparisons) > 1:
        yield overview_table(comparisons, detail)
    elif comparisons:
        yield from key_figures(comparisons[0], detail)
    yield from (Paragraph(with_code(note), "warn") for note in diff.notes)


def details_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    yield from changes_view(diff.comparisons, diff.loosened)
    several = len(diff.comparisons) > 1
    for comparison in sorted_by_verdict(diff)[: detail.comparisons]:
        if several and comparison.verdict == "new":
            continue
        if several:
            anchor = section_anchor(comparison.suite, comparison.model) if detail.page else None
            yield Heading(2, subject(comparison).rstrip(","), anchor)
            yield Paragraph(
                (verdict_badge(comparison.verdict, opening=True), ": ", sentence(comparison))
            )
            yield from key_figures(comparison, detail)
        yield from breakdown(comparison, detail)
        yield from flips_view(comparison, detail, 3 if several else 2)


def overview_table(comparisons: Sequence[Comparison], detail: Detail) -> Table:
    scale = scale_for([comparison.paired for comparison in comparisons])
    rows: list[list[Inline]] = []
    for comparison in comparisons:
        paired, run = comparison.paired, comparison.head.run
        figures: list[Inline] = [
            f.UNKNOWN,
            f.percent(None if run.findings else run.summary.score),
            *[f.UNKNOWN] * 4,
        ]
        if paired.pairs:
            drawn = Range(paired.delta, paired.interval, scale, TONES[comparison.verdict])
            figures = [
                Value(f.percent(paired.base_score), paired.base_score),
                Value(f.percent(paired.head_score), paired.head_score),
                Value((f.points(paired.delta), drawn), paired.delta),
                Value(f.p_value(comparison.p_adjusted), comparison.p_adjusted),
                *(Value(str(len(ids)), len(ids)) for ids in (paired.broken, paired.fixed)),
            ]
        section = (
            f"#{section_anchor(*run.key)}"
            if detail.page and comparison.base
            else detail.links.run(run)
        )
        rows.append(
            [verdict_badge(comparison.verdict), run.suite, Link(run.model, section), *figures]
        )
    figures_columns = numeric("Base", "Head", "Change", "Adj. p", "Broken", "Fixed")
    columns = [Column("Verdict"), Column("Suite"), Column("Model"), *figures_columns]
    return Table(columns, rows, sortable=True).without_empty_columns(f.UNKNOWN)


def gate_view(diff: Diff, *, verdict: bool = True) -> Iterator[Block]:
    """Without `verdict`, only what lies behind it."""
    gate = diff.gate
    if held := [
        c for c in diff.anchored if c.verdict not in ("regressed", "not_comparable", "incomplete")
    ]:
        yield Bullets([(f"Since the anchor, {c.gates.anchor}: ", sentence(c)) for c in held])
    if gate.warnings:
        yield Bullets([(Badge("Warning", "warn"), f": {warning}") for warning in gate.warnings])
    if verdict and gate.passed:
        yield Paragraph(
            (Badge("Gate passed", "good"), "." if gate.compared else ", but it compared nothing.")
        )
    elif verdict:
        yield Paragraph(Badge("Gate failed", "bad"))
    if gate.failures:
        yield Bullets([with_code(failure.message) for failure in gate.failures])
    for reason in dict.fromkeys(waiver.reason for _, waiver in gate.accepted):
        yield Paragraph((Badge("Accepted", "warn"), f": {reason}"))
        yield Bullets(
            [
                with_code(failure.message)
                for failure, waiver in gate.accepted
                if waiver.reason == reason
            ]
        )


in_order = sorted_by_verdict  # RENAMED
