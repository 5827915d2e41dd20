"""Works out the controls above a leaderboard in HTML, and the data that the script needs."""

import json
import re
from typing import NamedTuple

from markupsafe import Markup

from benchsite.render.blocks import BoardTable

COST_FIELD = "cost_of_1000_attempts"
BEST_VALUE_FIELD = "best_value"
"""The script narrows the rows by these two fields of their records."""

_DATE_FIELD = "about.released"
_DATE = re.compile(r"\d{4}(-\d\d){0,2}")
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


class Menu(NamedTuple):
    """A menu that narrows the rows by one field, as board.html receives it."""

    field: str
    title: str
    choices: list[str]


class BoardControls(NamedTuple):
    """The variables of the template board.html, which describes them."""

    name: str
    key: str
    file_stem: str
    menus: list[Menu]
    optional_columns: list[tuple[str, str]]
    has_costs: bool
    has_dates: bool
    has_best_values: bool
    data: Markup


def board_controls(board: BoardTable) -> BoardControls:
    """Return the controls that would make a difference to what a board shows."""
    records = board.records
    release_dates = [str(record[_DATE_FIELD]) for record in records if record.get(_DATE_FIELD)]
    has_dates = bool(release_dates) and all(map(_DATE.fullmatch, release_dates))
    menus = []
    for field, title in board.menus:
        # Submitters spell one licence in several ways, such as "MIT" and "mit".
        choice_by_spelling: dict[str, str] = {}
        for record in records:
            value = str(record[field] or "")
            choice_by_spelling.setdefault(value.lower(), value)
        if len(choice_by_spelling) > 1 and not (field == _DATE_FIELD and has_dates):
            choices = [choice for choice in choice_by_spelling.values() if choice]
            menus.append(Menu(field, title, sorted(choices, key=_natural_order)))

    data = {"fields": list(records[0]), "rows": [list(record.values()) for record in records]}
    # With "<" escaped, no name can end the element that holds the data.
    data_text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return BoardControls(
        name=board.name,
        key=board.key,
        file_stem=board.file_stem,
        menus=menus,
        optional_columns=list(board.optional_columns),
        has_costs=any(record[COST_FIELD] is not None for record in records),
        has_dates=has_dates,
        has_best_values=any(record[BEST_VALUE_FIELD] for record in records),
        data=Markup(data_text),
    )


def _natural_order(text: str) -> list[str | float]:
    """Return a sort key by which "7b" comes before "13b"."""
    # The pieces take turns: text, which may be empty, and then a number.
    pieces = _NUMBER.split(text.lower())
    return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
