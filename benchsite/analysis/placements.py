"""Works out where the new models of a diff would stand, and how they differ from the others.

A model is *new* on a suite if the base, which is the earlier side of the diff, has runs of that
suite but none of them is the model's.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from statistics import multimode
from typing import Any

from benchsite.analysis.changes import model_values, setup_values, with_prefix
from benchsite.analysis.leaderboard import Board, Row
from benchsite.analysis.ranking import Placed
from benchsite.analysis.row_facts import RowFacts, row_facts
from benchsite.analysis.standings import Standings
from benchsite.records.fingerprint import fingerprint
from benchsite.records.run import Run, RunKey


@dataclass(frozen=True, kw_only=True)
class Position:
    """This is a new model's row on one leaderboard, with the ranked rows on either side of it."""

    suite: str | None
    """This is None for the overall standing."""
    row: Placed
    ranked_count: int
    above: Placed | None = None
    below: Placed | None = None
    unranked: str | None = None
    """This says why the row has no rank, if it has none."""


@dataclass(frozen=True)
class UnusualSetting:
    """This is a setting in which a new model's runs differ from the usual ones. None is unset."""

    setting: str
    usual: Any
    value: Any
    suites: list[str] = field(default_factory=list, compare=False)


@dataclass(frozen=True, kw_only=True)
class Placement:
    """This is all that a reviewer needs to know about one new model."""

    model: str
    facts: RowFacts
    positions: list[Position]
    """The overall standing is first, if it is of more than one suite."""
    unusual_settings: list[UnusualSetting]


def place_new_models(standings: Standings, new_keys: Collection[RunKey]) -> list[Placement]:
    """Return a placement for each new model. `new_keys` pairs it with each suite it is new on."""
    placements = []
    for model in sorted({model for _suite, model in new_keys}):
        boards = []
        for board in standings.boards:
            if (board.suite, model) in new_keys and model in board.row_by_model:
                boards.append(board)
        if not boards:
            continue
        rows = [board.row_by_model[model] for board in boards]
        positions = _overall_positions(standings, model)
        unusual_settings: list[UnusualSetting] = []
        for board, row in zip(boards, rows, strict=True):
            positions.append(_position(board.suite, row, board.rows, row.unranked))
            _add_unusual_settings(unusual_settings, board, row)
        placement = Placement(
            model=model,
            facts=row_facts(model, rows, standings.settings),
            positions=positions,
            unusual_settings=unusual_settings,
        )
        placements.append(placement)
    return placements


def _overall_positions(standings: Standings, model: str) -> list[Position]:
    """Return the model's position in the overall standing, unless that repeats one suite's."""
    overall = standings.overall
    if len(overall.shares) < 2:
        return []
    row = next(row for row in overall.rows if row.model == model)
    unranked = f"it has no rank on {', '.join(row.lacking)}" if row.lacking else None
    return [_position(None, row, overall.rows, unranked)]


def _position(
    suite: str | None, row: Placed, rows: Sequence[Placed], unranked: str | None
) -> Position:
    """Return a row's position among the rows of its leaderboard, which are best first."""
    ranked_count = sum(other.place is not None for other in rows)
    has_estimate = suite is None and row.score is not None
    if row.place is None and not has_estimate:
        return Position(suite=suite, row=row, ranked_count=ranked_count, unranked=unranked)
    index = rows.index(row)
    ranked_above = [other for other in rows[:index] if other.place]
    ranked_below = [other for other in rows[index + 1 :] if other.place]
    return Position(
        suite=suite,
        row=row,
        ranked_count=ranked_count,
        above=ranked_above[-1] if ranked_above else None,
        below=ranked_below[0] if ranked_below else None,
        unranked=unranked,
    )


def _add_unusual_settings(found: list[UnusualSetting], board: Board, row: Row) -> None:
    """Add to `found` each setting in which a row differs from the board's other ranked rows."""
    own = _StatedSettings.of(row.stored.run)
    others = [_StatedSettings.of(other.stored.run) for other in board.ranked if other is not row]
    names = dict.fromkeys(own.values)
    for other in others:
        names.update(dict.fromkeys(other.values))

    for name in filter(own.states, names):
        value = own.values.get(name)
        usual_values = _most_common(
            [other.values.get(name) for other in others if other.states(name)]
        )
        # Where the others are evenly split, no value is the usual one.
        if len(usual_values) != 1 or fingerprint(usual_values[0]) == fingerprint(value):
            continue
        unusual = UnusualSetting(name, usual_values[0], value)
        if unusual not in found:
            found.append(unusual)
        found[found.index(unusual)].suites.append(board.suite)


def _most_common(values: Sequence[Any]) -> list[Any]:
    """Return the value that occurs most often, or several if they tie. They may be lists."""
    digests = [fingerprint(value) for value in values]
    value_by_digest = dict(zip(digests, values, strict=True))
    return [value_by_digest[digest] for digest in multimode(digests)]


@dataclass(frozen=True)
class _StatedSettings:
    """These are the settings of a run that can affect its score, apart from which model it is."""

    values: dict[str, Any]
    is_imported: bool

    @classmethod
    def of(cls, run: Run) -> "_StatedSettings":
        """Return what a run states."""
        is_imported = run.provenance.origin == "imported"
        values = setup_values(run.settings.setup) | {"repeats": run.settings.repeats}
        if is_imported:
            return cls(values, is_imported)
        for name, value in model_values(run.settings.model).items():
            # A model's own `params` are part of the run's, and would be listed twice.
            if name != "model" and not name.startswith("model.params."):
                values[name] = value
        values["timeout"] = run.settings.timeout
        values["gates.min_coverage"] = run.settings.gates.min_coverage
        return cls(values | with_prefix("check_revisions", run.check_revisions), is_imported)

    def states(self, name: str) -> bool:
        """Return whether a setting is known. Another tool's report may be silent about it."""
        return not self.is_imported or self.values.get(name) is not None
