"""Choosing which of an Inspect log's scores is the score of its run.

A log's results have a "total" for each score, with metrics such as its accuracy. The task may
declare one of those as its "headline". Otherwise the first total is the headline.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchsite.importers.inspect_scores import Sample, ScoreOrigin, score_at

_Total = dict[str, Any]

# Each key of a declared headline must equal this key of the total that it refers to.
_TOTAL_KEY_BY_HEADLINE_KEY = {"scorer": "scorer", "score": "name", "reducer": "reducer"}


@dataclass(frozen=True)
class MainScore:
    """This is the score that decides whether a sample passes."""

    origin: ScoreOrigin | None
    """This is None if no sample has the score."""
    stated_mean: float | None
    name: str | None = None
    """This is set unless it is the log's first score. Runs that differ in it must not be paired."""
    warnings: list[str] = field(default_factory=list)


def choose_main_score(
    log: dict[str, Any], samples: Sequence[Sample], origins: Sequence[ScoreOrigin]
) -> MainScore:
    """Return the log's headline score, or its first if the headline is not from 0 to 1."""
    totals = _totals(log)
    first_total = totals[0]
    headline_total = _headline_total(log, totals)
    first = _read_total(first_total, origins)
    if len(totals) == len(origins) == 1:
        # There is no other score to mistake for it, even if the two name it differently.
        return replace(first, origin=origins[0])

    headline = _read_total(headline_total, origins)
    name = _name_of(headline_total)
    if name == _name_of(first_total):
        return headline
    if _is_from_zero_to_one(headline, samples):
        return replace(headline, name=name)
    warning = (
        f'The headline score, "{name}", is not a number from 0 to 1, so the first score, '
        f'"{_name_of(first_total)}", was used.'
    )
    return replace(first, warnings=[warning])


def _totals(log: dict[str, Any]) -> list[_Total]:
    """Return the log's totals. There is always at least one, but it may be empty."""
    results = log.get("results") or {}
    if results.get("scores"):
        return list(results["scores"])

    # A run that was cut short has no results, but its task still declares what it would score.
    totals = [{"scorer": scorer["name"]} for scorer in log["eval"].get("scorers") or []]
    return totals or [{}]


def _headline_total(log: dict[str, Any], totals: list[_Total]) -> _Total:
    """Return the first total that fits the declared headline, or else the first of all."""
    results = log.get("results") or {}
    headline = results.get("headline") or log["eval"].get("headline_metric") or {}
    if not results.get("scores") and headline.get("scorer"):
        return {"scorer": headline["scorer"], "name": headline.get("score")}
    for total in totals:
        if _fits(total, headline):
            return total
    return totals[0]


def _fits(total: _Total, headline: dict[str, Any]) -> bool:
    """Return whether a total agrees with all that a declared headline says."""
    for headline_key, total_key in _TOTAL_KEY_BY_HEADLINE_KEY.items():
        if headline.get(headline_key) not in (None, total.get(total_key)):
            return False
    metric = headline.get("metric")
    return metric is None or metric in total.get("metrics", {})


def _name_of(total: _Total) -> str:
    """Return `SCORER`, or `SCORER/KEY` if the total is for an entry of the scorer's dictionary."""
    scorer = str(total.get("scorer"))
    key = total.get("name")
    return ScoreOrigin(scorer, None if key == scorer else key).name


def _read_total(total: _Total, origins: Sequence[ScoreOrigin]) -> MainScore:
    """Return the score that a total sums up."""
    metrics = total.get("metrics", {})
    mean = metrics.get("accuracy") or metrics.get("mean") or {}
    return MainScore(_origin_of(total, origins), mean.get("value"))


def _origin_of(total: _Total, origins: Sequence[ScoreOrigin]) -> ScoreOrigin | None:
    """Return where the samples have the score that a total sums up, or None if none has it."""
    scorer = total.get("scorer")
    candidates = [origin for origin in origins if scorer in (None, origin.scorer)]
    for origin in candidates:
        if origin.key == total.get("name"):
            return origin
    # The total names no entry of the scorer's dictionary, or else the scorer gives one value.
    return candidates[0] if candidates else None


def _is_from_zero_to_one(score: MainScore, samples: Sequence[Sample]) -> bool:
    """Return whether every value of a score is a number from 0 to 1."""
    try:
        values = [score_at(sample, score.origin) for sample in samples]
    except (TypeError, ValueError, OverflowError):
        return False
    values.append(score.stated_mean)
    return all(0 <= value <= 1 for value in values if value is not None)
