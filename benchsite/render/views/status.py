"""Which results still match the files."""

from collections.abc import Iterator, Sequence

from benchsite.analysis.freshness import Freshness, State
from benchsite.render import figures as f
from benchsite.render.blocks import Badge, Block, Column, Inline, Paragraph, Table, Tone, with_code

_TONES: dict[State, Tone] = {
    "current": "good",
    "stale": "bad",
    "incomplete": "warn",
    "missing": "warn",
}


def status_table(entries: Sequence[Freshness]) -> Table:
    rows: list[list[Inline]] = [
        [
            *entry.expected.key,
            Badge(entry.state, _TONES[entry.state]),
            f.day(entry.run.run.provenance.finished) if entry.run else f.UNKNOWN,
            "; ".join(
                [*entry.reasons, *([] if entry.expected.configured else ["not a configured model"])]
            ),
        ]
        for entry in entries
    ]
    return Table(
        [Column(title) for title in ("Suite", "Model", "State", "Last run", "Why")], rows
    ).without_empty_columns("")


def status_view(entries: Sequence[Freshness]) -> Iterator[Block]:
    if not entries:
        yield Paragraph(
            with_code("There is no suite and model to check. Start with `benchsite init`.")
        )
        return
    yield status_table(entries)
    if behind := sum(entry.state != "current" and entry.expected.configured for entry in entries):
        yield Paragraph(
            with_code(f"`benchsite run --stale` makes the {f.count(behind, 'run')} needed.")
        )
    elif all(entry.state == "current" for entry in entries):
        yield Paragraph("All results match the files.")
