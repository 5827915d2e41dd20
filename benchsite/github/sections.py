"""A diff as the sections of a comment, which has to stand alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchsite.analysis.comparison import Comparison
from benchsite.analysis.diff import Diff
from benchsite.records.redact import without_paths
from benchsite.render import figures as f
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Fold,
    Inline,
    Paragraph,
    Quote,
    with_code,
)
from benchsite.render.detail import Detail
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import key_figures
from benchsite.render.views.diff import gate_view, in_order, overview_table
from benchsite.render.views.flips import flips_view
from benchsite.render.views.verdicts import headline, sentence, subject
from benchsite.render.writers.markdown import write_markdown

_DETAIL = Detail(answers=5, longest=400, names=100)
_ROOM_TO_SAY_SO = 1000
_MOST_NAMED = 3


@dataclass(frozen=True)
class Section:
    name: str
    blocks: Sequence[Block]


def sections_of(diff: Diff, head: str | None) -> list[Section]:
    """What matters most comes first. `head` is the commit under review."""
    gate, comparisons = diff.gate, in_order(diff)
    where: Inline = (
        (Code(head[:7]), " against ", Code(diff.base)) if head else ("Against ", Code(diff.base))
    )
    changes = list(changes_view(diff.comparisons, diff.loosened))
    eventful = (
        changes
        or gate.failures
        or gate.accepted
        or gate.warnings
        or any(c.paired.moves for c in diff.anchored)
    )
    if diff.verdict == "unchanged" and not eventful and not any(_has_items(c) for c in comparisons):
        notes = [(" ", with_code(note)) for note in diff.notes]
        nothing = "" if gate.compared else " The gate compared nothing."
        return [
            Section("the verdict", [Paragraph((headline(diff), nothing, *notes, " (", where, ")"))])
        ]
    state = f" The gate {'passes' if gate.passed else 'fails'}."
    sections = [
        Section("the verdict", [Paragraph((headline(diff), state))]),
        Section("the table", [overview_table(comparisons, _DETAIL)] if comparisons else []),
        Section(
            "the capabilities",
            [Paragraph(sentence(c)) for c in comparisons if c.shifts and len(comparisons) > 1],
        ),
        Section("the gate's reasons", list(gate_view(diff, verdict=not gate.compared))),
        Section("the notes", [Bullets([*map(with_code, diff.notes), (where, ".")])]),
        Section("what changed in the setup", changes),
        *(
            Section(f"the items of {subject(c)}", list(_items(c)))
            for c in comparisons
            if _has_items(c)
        ),
    ]
    return [section for section in sections if section.blocks]


def failure_sections(problem: str) -> list[Section]:
    verdict = Paragraph(
        (Badge("No verdict", "bad"), ": the diff could not be made, so the gate fails.")
    )
    return [
        Section("the verdict", [verdict]),
        Section("the reason", [Quote("Why", without_paths(problem))]),
    ]


def _has_items(comparison: Comparison) -> bool:
    return bool(comparison.paired.moves) or any(vars(comparison.unpaired).values())


def _items(comparison: Comparison) -> Iterator[Block]:
    paired = comparison.paired
    summary = f"{subject(comparison)}: {len(paired.broken):,} broken, {len(paired.fixed):,} fixed"
    figures = [Paragraph(sentence(comparison)), *key_figures(comparison, _DETAIL)]
    yield Fold(summary, [*figures, *flips_view(comparison, _DETAIL, 3)])


def fit(sections: Sequence[Section], most: int, elsewhere: str) -> tuple[str, bool]:
    """Markdown of under `most` bytes, and whether that is all of it. `elsewhere` says where the rest is."""
    parts, dropped, room = [], [], most - _ROOM_TO_SAY_SO
    for section in sections:
        text = write_markdown(section.blocks)
        if (size := len(text.encode()) + 1) <= room:
            parts.append(text)
            room -= size
        else:
            dropped.append(section.name[:40])
    if dropped:
        rest = f", and {f.count(len(dropped) - _MOST_NAMED, 'more section')}" * (
            len(dropped) > _MOST_NAMED
        )
        names = "; ".join(dropped[:_MOST_NAMED])
        parts.append(
            write_markdown(
                [Paragraph((f"Left out to fit: {names}{rest}. ", with_code(elsewhere)), "warn")]
            )
        )
    return "\n".join(parts), not dropped
