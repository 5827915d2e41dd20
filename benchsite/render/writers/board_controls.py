"""Works out the controls above a leaderboard in HTML, and the data that the script needs."""

import json
from typing import NamedTuple

from markupsafe import Markup

from benchsite.render.blocks import BoardTable

COST_FIELD = "cost_of_1000_attempts"
BEST_VALUE_FIELD = "best_value"
"""The script narrows the rows by these two fields of their records."""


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
    has_best_values: bool
    data: Markup


def board_controls(board: BoardTable) -> BoardControls:
    """Return the controls that would make a difference to what a board shows."""
    records = board.records
    menus = []
    for field, title in board.menus:
        values = {record[field] for record in records}
        if len(values) > 1:
            choices = [str(value) for value in values if value]
            menus.append(Menu(field, title, sorted(choices, key=_alphabetical)))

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
        has_best_values=any(record[BEST_VALUE_FIELD] for record in records),
        data=Markup(data_text),
    )


def _alphabetical(text: str) -> tuple[str, str]:
    return text.casefold(), text
