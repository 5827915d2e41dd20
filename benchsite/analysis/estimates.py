"""Estimates what a model would score on the suites that it lacks.

The scores that are known are fitted by least squares as *score = model + suite*. So a model that
has run only the easy suites gains nothing by it.
"""

from collections.abc import Mapping
from statistics import fmean

ScoreTable = Mapping[str, Mapping[str, float]]
"""This gives each model's score on each suite that it has one for."""

_MAX_ROUNDS = 10_000
_TOLERANCE = 1e-12


def fitted_scores(known_scores: ScoreTable) -> dict[str, dict[str, float]]:
    """Return each model's known scores, together with an estimate for each suite that it lacks.

    A suite is missing from the result if no chain of models and suites links the model with it.
    """
    model_effects, suite_effects = _fit(known_scores)
    linked_suites = _linked_suites(known_scores)
    table: dict[str, dict[str, float]] = {}
    for model, scores in known_scores.items():
        any_suite = next(iter(scores))
        table[model] = {}
        for suite in linked_suites[any_suite]:
            table[model][suite] = scores.get(suite, model_effects[model] + suite_effects[suite])
    return table


def _fit(known_scores: ScoreTable) -> tuple[dict[str, float], dict[str, float]]:
    """Return the effect of each model and of each suite, by fitting the two in turn."""
    scores_by_suite: dict[str, dict[str, float]] = {}
    for model, scores in known_scores.items():
        for suite, score in scores.items():
            scores_by_suite.setdefault(suite, {})[model] = score

    suite_effects = dict.fromkeys(scores_by_suite, 0.0)
    model_effects: dict[str, float] = {}
    for _ in range(_MAX_ROUNDS):
        model_effects = _best_effects(known_scores, suite_effects)
        previous_effects = suite_effects
        suite_effects = _best_effects(scores_by_suite, model_effects)
        changes = [abs(suite_effects[suite] - previous_effects[suite]) for suite in suite_effects]
        if max(changes) < _TOLERANCE:
            break
    return model_effects, suite_effects


def _best_effects(table: ScoreTable, column_effects: Mapping[str, float]) -> dict[str, float]:
    """Return the effect that best fits each row of a table, given the effects of its columns."""
    effects = {}
    for row, scores in table.items():
        effects[row] = fmean([score - column_effects[column] for column, score in scores.items()])
    return effects


def _linked_suites(known_scores: ScoreTable) -> dict[str, set[str]]:
    """Return, for each suite, the suites that a chain of models links it with, and itself."""
    linked: dict[str, set[str]] = {}
    for scores in known_scores.values():
        merged = set(scores)
        for suite in scores:
            merged |= linked.get(suite, set())
        linked.update(dict.fromkeys(merged, merged))
    return linked
