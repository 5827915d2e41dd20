"""Checks runs against their floors: `gates.min_score`, and `gates.min_scores` by name.

A name can be that of a group, of a class (for its recall), of a named score, or `macro_f1`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchsite.analysis.breakdown import group_scores
from benchsite.analysis.gate_messages import about_slice, make_failure, slice_title
from benchsite.analysis.kinds import headline_score
from benchsite.analysis.pairing import FLOAT_TOLERANCE, scores_by_item
from benchsite.errors import suggest
from benchsite.records.privacy import with_hidden_classes
from benchsite.records.run import Gates, Run, StoredRun
from benchsite.records.waiver import Failure


@dataclass(frozen=True)
class _Figure:
    """This is a score of a run that `min_scores` can give a floor."""

    kind: str
    name: str
    title: str
    score: float
    items: int


def floor_failures(stored: StoredRun, gates: Gates) -> list[Failure]:
    """Return a failure for each of the run's scores that is below its floor."""
    score = headline_score(stored.run)
    if score is None:
        return []
    failures = []
    if gates.min_score is not None and score < gates.min_score - FLOAT_TOLERANCE:
        problem = f"its score of {score:.1%} is below min_score, {gates.min_score:.1%}"
        failures.append(make_failure(stored, "min_score", problem))
    if not gates.min_scores:
        return failures

    for figure in _figures(stored):
        floor = _floor_of(figure, stored.run, gates)
        if figure.score < floor - FLOAT_TOLERANCE:
            problem = (
                f"{figure.title} is {figure.score:.1%}, below its floor in min_scores, {floor:.1%}"
            )
            failure = make_failure(stored, "min_score", problem)
            failure = about_slice(failure, figure.kind, figure.name, figure.score, figure.items)
            failures.append(failure)
    return failures


def _floor_of(figure: _Figure, run: Run, gates: Gates) -> float:
    """Return a figure's floor, or 0 if it has none. A private run's classes have hidden names."""
    hidden_floors = with_hidden_classes(gates, run).min_scores
    return hidden_floors.get(figure.name) or gates.min_scores.get(figure.name, 0)


def unknown_floor_failures(runs: Sequence[tuple[StoredRun, Gates]]) -> list[Failure]:
    """Return a failure for each name in `min_scores` that none of the runs it applies to has.

    Otherwise a misspelt name, or a score that was renamed, would switch its floor off unnoticed.
    """
    runs_by_floor: dict[str, list[StoredRun]] = {}
    names_by_run: dict[StoredRun, set[str]] = {}
    for stored, gates in runs:
        if gates.min_scores and headline_score(stored.run) is not None:
            names_by_run[stored] = {figure.name for figure in _figures(stored)}
            for name in with_hidden_classes(gates, stored.run).min_scores:
                runs_by_floor.setdefault(name, []).append(stored)

    failures = []
    for name, gated_runs in runs_by_floor.items():
        known_names: set[str] = set()
        for stored in gated_runs:
            known_names |= names_by_run[stored]
        if name not in known_names:
            message = (
                f'gates.min_scores has a floor for "{name}", but no run has a group, a class or a '
                f"score of that name. {suggest(name, known_names)}"
            )
            failure = make_failure(gated_runs[0], "min_score", problem="")
            failures.append(replace(failure, slice=f"unknown:{name}", message=message))
    return failures


def _figures(stored: StoredRun) -> Iterator[_Figure]:
    """Yield the score of each of a run's groups, classes and named scores, and its macro F1."""
    for name, (score, item_count) in group_scores(scores_by_item(stored)).items():
        yield _Figure("group", name, slice_title("group", name), score, item_count)

    summary = stored.run.summary
    for name, totals in summary.classes.items():
        if totals.items:
            yield _Figure("class", name, slice_title("class", name), totals.recall, totals.items)
    for name, named in summary.scores.items():
        yield _Figure("score", name, slice_title("score", name), named.score, named.items)
    if summary.macro_f1 is not None:
        yield _Figure("score", "macro_f1", "its macro F1", summary.macro_f1, summary.scored_items)
