"""Shows where each new model of a diff would stand, and in which settings it is unusual."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchsite.analysis.placements import Placement, Position, UnusualSetting
from benchsite.analysis.ranking import Placed
from benchsite.render import figures
from benchsite.render.blocks import (
    Block,
    Bullets,
    Code,
    Column,
    Heading,
    Inline,
    Muted,
    Paragraph,
    Strong,
    Table,
    join_inline,
)
from benchsite.render.text import one_line, shorten
from benchsite.render.views.board_marks import marks_key, rank_label, row_marks
from benchsite.render.views.leaderboard import NOT_RANKED

_MAX_VALUE_CHARACTERS = 200


def placement_view(placement: Placement, heading_level: int = 2) -> Iterator[Block]:
    """Yield the section about one new model."""
    yield Heading(heading_level, f"New on the leaderboard: {placement.model}")
    about = [f"{figures.humanize(key)}: {value}" for key, value in placement.facts.about.items()]
    if about:
        yield Paragraph(Muted(" · ".join(about)))
    yield _positions_table(placement)

    reasons: list[Inline] = []
    for position in placement.positions:
        if position.unranked:
            reasons.append((f"{_title(position)}: ", NOT_RANKED, f", {position.unranked}."))
    if reasons:
        yield Bullets(reasons)
    yield from marks_key([(position.row, placement.facts) for position in placement.positions])
    yield from _unusual_settings(placement)


def _title(position: Position) -> str:
    return position.suite or "Overall"


def _positions_table(placement: Placement) -> Table:
    """Return a table with the model's place and its neighbours on each leaderboard."""
    columns = [Column("Leaderboard"), Column("Would rank"), Column("Score", numeric=True)]
    columns += [Column("Just above"), Column("Just below"), Column("Notes")]
    rows = []
    for position in placement.positions:
        row = position.row
        rank: Inline = "no rank"
        score = figures.percent(row.score)
        if row.place:
            rank = (rank_label(row), f" of {position.ranked_count}")
        elif position.suite is None and row.score is not None:
            score += " (estimate)"
        cells: list[Inline] = [
            Strong(_title(position)) if position.suite is None else _title(position),
            rank,
            score,
            _neighbour(position.above),
            _neighbour(position.below),
            join_inline(row_marks(row, placement.facts)),
        ]
        rows.append(cells)
    return Table(columns, rows).without_empty_columns(figures.UNKNOWN)


def _neighbour(row: Placed | None) -> Inline:
    """Return a neighbouring model with its score, or a dash if there is none."""
    if row is None:
        return figures.UNKNOWN
    return row.model, Muted(f" ({figures.percent(row.score)})")


def _unusual_settings(placement: Placement) -> Iterator[Block]:
    """Yield each setting in which the model's runs differ from the usual ones, or say none does."""
    if placement.facts.is_imported:
        yield Paragraph(
            "Of imported results, only the settings that their report states are known."
        )
    elif not placement.unusual_settings:
        yield Paragraph("Its settings are the usual ones of the models that are ranked.")
    if not placement.unusual_settings:
        return
    suites = [position.suite for position in placement.positions if position.suite]
    yield Paragraph("Its settings differ from the usual ones of the models that are ranked:")
    yield Bullets([_describe(setting, suites) for setting in placement.unusual_settings])


def _describe(setting: UnusualSetting, all_suites: Sequence[str]) -> Inline:
    """Return a setting with its two values, and its suites unless those are all of them."""
    scope = "" if setting.suites == all_suites else f" (on {', '.join(setting.suites)})"
    name = Code(setting.setting)
    return name, " is ", _value(setting.value), ", and usually ", _value(setting.usual), scope


def _value(value: Any) -> Inline:
    if value is None:
        return "not set"
    return Code(one_line(shorten(figures.setting_value(value), _MAX_VALUE_CHARACTERS)))
