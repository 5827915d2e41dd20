"""Lays out a diff as the sections of a pull-request comment.

A *diff* compares two sets of runs, the *base* and the *head*. It has one *comparison* for each
suite and model, and the result of the *gate*: the check that fails if results got worse. A comment
has a size limit, so it is made of *sections* that can each be left out whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.diff import Diff
from benchsite.records.names import short_commit
from benchsite.records.redact import without_paths
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Fold,
    Inline,
    Paragraph,
    Quote,
    Strong,
    with_code_spans,
)
from benchsite.render.detail import Detail
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import key_figures, moved_parts_view
from benchsite.render.views.diff import (
    gate_view,
    overview_table,
    replacements_view,
    sorted_by_verdict,
)
from benchsite.render.views.findings import findings_view, headline, spending_view
from benchsite.render.views.flips import flips_view
from benchsite.render.views.placements import placement_view
from benchsite.render.views.sentences import comparison_title, count_flips
from benchsite.render.views.verdicts import verdict_sentence
from benchsite.render.writers.markdown import write_markdown

# Of the items that got worse, and of those that got better, a comment shows the answers to 5, cut
# to 400 characters, and lists the ids of 100 more.
_COMMENT_DETAIL = Detail(max_answers=5, max_chars=400, max_item_ids=100, plain_words=True)
_ITEMS_HEADING_LEVEL = 3

_READING_GUIDE = (
    "How to read this: a suite is a set of test items, which a model answers before and after the "
    "change. An item is broken if it scores less than before. Some break by chance, so a score has "
    '"regressed" only if p, how often chance alone would move it that far, is small. The gate is '
    "the check that fails this pull request. To let a drop through on purpose, run "
    "`benchsite accept --reason TEXT`, and commit the file that it writes."
)

_BYTES_RESERVED_FOR_NOTICE = 1000
_MAX_NAMES_IN_NOTICE = 3
_MAX_NAME_CHARS = 40


@dataclass(frozen=True)
class Section:
    """This is a part of a comment that is either shown in full or left out."""

    name: str
    """This is shown only in the notice that lists the sections that were left out."""
    blocks: Sequence[Block]


def diff_sections(diff: Diff, head: str | None) -> list[Section]:
    """Return the sections for a diff, most important first. `head` is the commit under review."""
    comparisons = sorted_by_verdict(diff)
    setup_changes = list(changes_view(diff.comparisons, diff.loosened))
    what_was_compared = _describe_sides(diff, head)
    if not setup_changes and _has_nothing_to_report(diff):
        return [_one_line_section(diff, what_was_compared)]

    gate_result = " The gate passes." if diff.gate.passed else " The gate fails."
    sections = [Section("the verdict", [Paragraph((headline(diff, _COMMENT_DETAIL), gate_result))])]
    sections.append(Section("what broke", list(findings_view(diff, _COMMENT_DETAIL))))
    if not _has_nothing_to_report(diff):
        sections.append(Section("what it cost", list(spending_view(diff))))
    if comparisons:
        sections.append(Section("the table", [overview_table(comparisons, _COMMENT_DETAIL)]))
    sections.append(Section("what was replaced", list(replacements_view(diff))))
    sections.append(Section("the capabilities", _capability_changes(comparisons)))
    gate_blocks = list(gate_view(diff, verdict=not diff.gate.compared))
    sections.append(Section("the gate's reasons", gate_blocks))

    notes = [with_code_spans(note) for note in diff.notes]
    notes.append(what_was_compared)
    sections.append(Section("the notes", [Bullets(notes)]))
    for placement in diff.placements:
        blocks = list(placement_view(placement, _ITEMS_HEADING_LEVEL))
        sections.append(Section(f"the place of {placement.model}", blocks))
    sections.append(Section("what changed in the setup", setup_changes))

    for comparison in comparisons:
        name = f"what else moved in {comparison_title(comparison)}"
        sections.append(Section(name, _moved_parts(comparison)))
    for comparison in comparisons:
        if _has_items_to_show(comparison):
            name = f"the items of {comparison_title(comparison)}"
            sections.append(Section(name, [_folded_items(comparison)]))
    if diff.gate.compared:
        guide = Paragraph(with_code_spans(_READING_GUIDE))
        sections.append(Section("how to read this", [guide]))
    return [section for section in sections if section.blocks]


def failure_sections(problem: str) -> list[Section]:
    """Return the sections of a comment which says that the diff could not be made, and why."""
    verdict = (Badge("No verdict", "bad"), ": the diff could not be made, so the gate fails.")
    return [
        Section("the verdict", [Paragraph(verdict)]),
        Section("the reason", [Quote("Why", without_paths(problem))]),
    ]


def _describe_sides(diff: Diff, head: str | None) -> Inline:
    """Return a sentence that names the two sides, and says what "head" and "base" mean."""
    head_name = Code(short_commit(head)) if head else "the current files"
    return (
        "This compares ",
        head_name,
        " (the head, after the change) with ",
        Code(diff.base),
        " (the base, before it).",
    )


def _has_nothing_to_report(diff: Diff) -> bool:
    """Return True if no item's result changed, and the gate has no failures or warnings."""
    gate = diff.gate
    if diff.verdict != "unchanged" or gate.failures or gate.accepted or gate.warnings:
        return False
    # These compare the head with the anchor, a fixed revision that is older than the base.
    if any(comparison.paired.score_changes for comparison in diff.anchored):
        return False
    if any(comparison.moved_slices or comparison.trials for comparison in diff.comparisons):
        return False
    for comparison in diff.comparisons:
        if _has_items_to_show(comparison) or _moved_parts(comparison):
            return False
    return True


def _moved_parts(comparison: Comparison) -> list[Block]:
    """Return a title, and tables of the comparison's groups and metrics that moved, if any did."""
    tables = list(moved_parts_view(comparison, _COMMENT_DETAIL))
    if not tables:
        return []
    return [Paragraph(Strong(f"What else moved in {comparison_title(comparison)}")), *tables]


def _has_items_to_show(comparison: Comparison) -> bool:
    """Return True if any item's score changed, or any was added, removed, edited or unmeasured."""
    if comparison.paired.score_changes:
        return True
    unpaired_id_lists = vars(comparison.unpaired).values()
    return any(unpaired_id_lists)


def _one_line_section(diff: Diff, what_was_compared: Inline) -> Section:
    """Return the whole comment for a diff in which nothing changed."""
    parts = [headline(diff, _COMMENT_DETAIL)]
    if not diff.gate.compared:
        parts.append(" The gate compared nothing.")
    for note in diff.notes:
        parts.append((" ", with_code_spans(note)))
    parts += [" ", what_was_compared]
    return Section("the verdict", [Paragraph(tuple(parts))])


def _capability_changes(comparisons: Sequence[Comparison]) -> list[Block]:
    """Return a sentence for each probe that found an endpoint to have gained or lost a feature."""
    if len(comparisons) == 1:
        return []  # The headline of a single comparison already says this.
    paragraphs: list[Block] = []
    for comparison in comparisons:
        if comparison.shifts:
            paragraphs.append(Paragraph(verdict_sentence(comparison)))
    return paragraphs


def _folded_items(comparison: Comparison) -> Fold:
    """Return a collapsed block with a comparison's figures and the items that changed."""
    summary = f"{comparison_title(comparison)}: {count_flips(comparison, last_separator=', ')}"
    content: list[Block] = [Paragraph(verdict_sentence(comparison))]
    content.extend(key_figures(comparison, _COMMENT_DETAIL))
    content.extend(flips_view(comparison, _COMMENT_DETAIL, _ITEMS_HEADING_LEVEL))
    return Fold(summary, content)


def render_within_limit(
    sections: Sequence[Section], max_bytes: int, where_to_see_more: str
) -> tuple[str, bool]:
    """Return the sections as Markdown of less than `max_bytes`, and whether they all fit.

    Any that do not fit are left out, and are named in a notice that ends with `where_to_see_more`.
    """
    parts = []
    omitted_names = []
    available_bytes = max_bytes - _BYTES_RESERVED_FOR_NOTICE
    for section in sections:
        markdown = write_markdown(section.blocks)
        size = len(markdown.encode()) + 1  # A newline separates it from the next.
        if size <= available_bytes:
            parts.append(markdown)
            available_bytes -= size
        else:
            omitted_names.append(section.name[:_MAX_NAME_CHARS])
    if omitted_names:
        parts.append(write_markdown([_omission_notice(omitted_names, where_to_see_more)]))
    return "\n".join(parts), not omitted_names


def _omission_notice(omitted_names: Sequence[str], where_to_see_more: str) -> Paragraph:
    """Return a warning that names the first few of the sections that were left out."""
    names = "; ".join(omitted_names[:_MAX_NAMES_IN_NOTICE])
    unnamed_count = len(omitted_names) - _MAX_NAMES_IN_NOTICE
    if unnamed_count > 0:
        names += f", and {figures.count(unnamed_count, 'more section')}"
    return Paragraph((f"Left out to fit: {names}. ", with_code_spans(where_to_see_more)), "warn")
