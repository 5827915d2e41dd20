"""The report of a diff: its verdict, what changed in the setup, the items, and the gate.

A *diff* sets the results after a change (the *head*) against those before it (the *base*). It holds
one *comparison* for each suite and model. The *gate* is the pass or fail that CI acts on.
"""

from collections.abc import Iterator, Sequence

from benchsite.analysis.comparison import VERDICTS, Comparison
from benchsite.analysis.diff import Diff
from benchsite.analysis.gate import Gate
from benchsite.analysis.kinds import headline_score
from benchsite.records.names import safe_name
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Column,
    Fold,
    Heading,
    Inline,
    Link,
    Muted,
    Paragraph,
    Range,
    Table,
    Value,
    numeric_columns,
    with_code_spans,
)
from benchsite.render.detail import Detail
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import (
    base_and_head_titles,
    breakdown_view,
    interval_scale,
    key_figures,
)
from benchsite.render.views.findings import (
    finding_badges,
    findings_view,
    headline,
    spending_view,
    whole_score_sentence,
)
from benchsite.render.views.flips import flips_view
from benchsite.render.views.placements import placement_view
from benchsite.render.views.sentences import comparison_title, count_flips
from benchsite.render.views.verdicts import (
    VERDICT_TONES,
    verdict_badge,
    verdict_sentence,
)

_VERDICTS_THAT_FAIL_THE_GATE = ("regressed", "not_comparable", "incomplete")
_MAX_UNFOLDED_SECTIONS = 4


def diff_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    """Yield the whole report of a diff."""
    yield from verdict_view(diff, detail)
    for placement in diff.placements:
        yield from placement_view(placement)
    yield from details_view(diff, detail)
    yield from gate_view(diff)


def sorted_by_verdict(diff: Diff) -> list[Comparison]:
    """Return the diff's comparisons, with those that most need attention first."""
    return sorted(
        diff.comparisons, key=lambda comparison: VERDICTS.index(comparison.summary_verdict)
    )


def section_anchor(suite: str, model: str) -> str:
    """Return the anchor of one comparison's section on a diff's page."""
    return f"{safe_name(suite)}--{safe_name(model)}"


def verdict_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    """Yield the top of the report: the headline, the findings, the main figures, and any notes."""
    yield Paragraph(headline(diff, detail), VERDICT_TONES[diff.verdict])
    yield from findings_view(diff, detail)
    yield from spending_view(diff)
    comparisons = sorted_by_verdict(diff)
    if len(comparisons) == 1:
        yield from key_figures(comparisons[0], detail)
    elif comparisons:
        yield overview_table(comparisons, detail)
    yield from replacements_view(diff)
    for note in diff.notes:
        yield Paragraph(with_code_spans(note), "warn")


def replacements_view(diff: Diff) -> Iterator[Block]:
    """Yield each new model or suite side by side with the retired one whose place it takes."""
    if not diff.replacements:
        return
    rows: list[list[Inline]] = []
    for comparison in diff.replacements:
        assert comparison.base is not None
        retired = comparison.base.run
        paired = comparison.paired
        rows.append(
            [
                f"{retired.suite} on {retired.model}",
                figures.percent(paired.base_score),
                f"{comparison.suite} on {comparison.model}",
                figures.percent(paired.head_score),
                figures.points(paired.delta),
                verdict_badge(comparison.summary_verdict),
            ]
        )
    columns = [Column("Retired"), Column("Score", numeric=True), Column("New")]
    columns += [*numeric_columns("Score", "Change in points"), Column("Verdict")]
    yield Table(columns, rows, "Retired and new, on the items that both have")
    advice = (
        "This does not count for the gate. To make it count, take the old name out of `retired:`, "
        "and give it as `was:` in the new one."
    )
    yield Paragraph(with_code_spans(advice), "warn")


def details_view(diff: Diff, detail: Detail) -> Iterator[Block]:
    """Yield what changed in the setup, and then each comparison's tables and changed items."""
    yield from changes_view(diff.comparisons, diff.loosened)
    for position, comparison in enumerate(sorted_by_verdict(diff)[: detail.max_comparisons]):
        if len(diff.comparisons) == 1:
            # The top of the report already has this comparison's verdict and figures.
            yield from breakdown_view(comparison, detail)
            yield from flips_view(comparison, detail, level=2)
        elif comparison.verdict != "new":  # a first run has nothing to add to its overview row
            is_folded = detail.is_site_page and position >= _MAX_UNFOLDED_SECTIONS
            yield from _comparison_section(comparison, detail, is_folded=is_folded)


def _comparison_section(
    comparison: Comparison, detail: Detail, *, is_folded: bool
) -> Iterator[Block]:
    """Yield the section about one comparison, for a diff that has several."""
    anchor = section_anchor(comparison.suite, comparison.model) if detail.is_site_page else None
    yield Heading(2, comparison_title(comparison), anchor)
    content = _section_content(comparison, detail)
    if not is_folded:
        yield from content
        return
    summary = figures.humanize(comparison.summary_verdict).capitalize()
    if comparison.paired.pairs:
        summary += f": {figures.points(comparison.paired.delta)} points, {count_flips(comparison)}"
    yield Fold(summary, list(content))


def _section_content(comparison: Comparison, detail: Detail) -> Iterator[Block]:
    """Yield a comparison's verdict, its figures and its items."""
    findings = finding_badges(comparison, detail)
    if findings:
        yield Paragraph(findings)
        yield Paragraph(whole_score_sentence(comparison))
    else:
        badge = verdict_badge(comparison.verdict, opening=True)
        yield Paragraph((badge, ": ", verdict_sentence(comparison)))
    yield from key_figures(comparison, detail)
    yield from breakdown_view(comparison, detail)
    yield from flips_view(comparison, detail, level=3)


def overview_table(comparisons: Sequence[Comparison], detail: Detail) -> Table:
    """Return a table with the verdict and main figures of each comparison."""
    columns = [
        Column("Verdict", wraps=detail.is_site_page),
        Column("Suite"),
        Column("Model"),
        *numeric_columns(*base_and_head_titles(detail)),
    ]
    if detail.plain_words:
        columns += numeric_columns("Change in points", "Items broken", "Noise", "Items fixed")
    else:
        columns += numeric_columns("Change", "Adj. p", "Broken", "Noise", "Fixed")
    # One scale for all rows lets a reader compare the drawn intervals by eye.
    scale = interval_scale([comparison.paired for comparison in comparisons])
    rows = []
    for comparison in comparisons:
        model = Link(comparison.model, _details_target(comparison, detail))
        verdict: Inline = verdict_badge(comparison.verdict)
        findings = finding_badges(comparison, detail)
        if findings:
            verdict = (findings, Muted(f"(score: {figures.humanize(comparison.verdict)})"))
        row: list[Inline] = [verdict, comparison.suite, model]
        rows.append(row + _figure_cells(comparison, scale, detail))
    return Table(columns, rows, sortable=True).without_empty_columns(figures.UNKNOWN)


def _details_target(comparison: Comparison, detail: Detail) -> str | None:
    """Return where a row of the overview links to: its section, or a first run's own page."""
    if detail.is_site_page and comparison.base:
        return f"#{section_anchor(comparison.suite, comparison.model)}"
    return detail.links.run(comparison.head.run)


def _figure_cells(
    comparison: Comparison, scale: tuple[float, float], detail: Detail
) -> list[Inline]:
    """Return the cells of the two scores, the change, the p-value and the counts of items."""
    paired = comparison.paired
    unknown = figures.UNKNOWN
    p_cells: list[Inline] = []
    if not detail.plain_words:
        p_value = Value(figures.p_value(comparison.p_adjusted), comparison.p_adjusted)
        p_cells = [p_value if paired.pairs else unknown]
    if not paired.pairs:
        # With no item scored in both runs, only the head's own score is known.
        head_score = figures.percent(headline_score(comparison.head.run))
        return [unknown, head_score, unknown, *p_cells, unknown, unknown, unknown]

    drawing = Range(paired.delta, paired.interval, scale, VERDICT_TONES[comparison.verdict])
    broken_count = len(comparison.uncleared)
    cleared_count = len(comparison.items_found("cleared"))
    fixed_count = len(paired.fixed)
    return [
        Value(figures.percent(paired.base_score), paired.base_score),
        Value(figures.percent(paired.head_score), paired.head_score),
        Value((figures.points(paired.delta), drawing), paired.delta),
        *p_cells,
        Value(str(broken_count), broken_count),
        Value(str(cleared_count), cleared_count) if comparison.trials else unknown,
        Value(str(fixed_count), fixed_count),
    ]


def gate_view(diff: Diff, *, verdict: bool = True) -> Iterator[Block]:
    """Yield whether the gate passed, with its warnings, failures and accepted failures.

    Pass `verdict=False` to leave out the line that says whether it passed.
    """
    gate = diff.gate
    anchor_notes = _anchor_notes(diff)
    if anchor_notes:
        yield Bullets(anchor_notes)
    if gate.warnings:
        yield Bullets([(Badge("Warning", "warn"), f": {warning}") for warning in gate.warnings])
    if verdict:
        yield Paragraph(_gate_verdict(gate))
    if gate.failures:
        yield Bullets([with_code_spans(failure.message) for failure in gate.failures])
    yield from _accepted_failures(gate)


def _anchor_notes(diff: Diff) -> list[Inline]:
    """Return a sentence for each comparison with an anchor that found no problem.

    An anchor is a fixed revision, such as a release, that the head is also compared with, to catch
    small drops that add up. A problem is reported among the gate's failures instead.
    """
    notes: list[Inline] = []
    for comparison in diff.anchored:
        if comparison.verdict not in _VERDICTS_THAT_FAIL_THE_GATE:
            opening = f"Since the anchor, {comparison.gates.anchor}: "
            notes.append((opening, verdict_sentence(comparison)))
    return notes


def _gate_verdict(gate: Gate) -> Inline:
    """Return whether the gate passed, and say so if it passed with nothing to compare."""
    if not gate.passed:
        return Badge("Gate failed", "bad")
    ending = "." if gate.compared else ", but it compared nothing."
    return Badge("Gate passed", "good"), ending


def _accepted_failures(gate: Gate) -> Iterator[Block]:
    """Yield the failures that `benchsite accept` waived, grouped under the reason it was given."""
    messages_by_reason: dict[str, list[Inline]] = {}
    for failure, waiver in gate.accepted:
        messages_by_reason.setdefault(waiver.reason, []).append(with_code_spans(failure.message))
    for reason, messages in messages_by_reason.items():
        yield Paragraph((Badge("Accepted", "warn"), f": {reason}"))
        yield Bullets(messages)
