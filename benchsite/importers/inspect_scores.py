"""Reading the scores of an Inspect log's samples.

A sample has a result from each "scorer". Its value is a number, a word such as `C` for correct, or
a dictionary of those.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any, NamedTuple

Sample = dict[str, Any]

_SCORE_BY_WORD = {
    "c": 1.0,  # correct
    "p": 0.5,  # partly correct
    "i": 0.0,  # incorrect
    "n": 0.0,  # no answer
    "yes": 1.0,
    "true": 1.0,
    "no": 0.0,
    "false": 0.0,
}


class ScoreOrigin(NamedTuple):
    """This says where in a sample a score is found."""

    scorer: str
    key: str | None
    """This is the key in the scorer's dictionary, or None if the scorer gives one value."""


def main_score(sample: Sample, scorer: str | None, score_name: str | None) -> float | None:
    """Return the sample's score from `scorer`, or else from its first scorer, as a number."""
    scores = sample.get("scores") or {}
    score: dict[str, Any] = scores.get(scorer) or next(iter(scores.values()), {})
    value = score.get("value")
    if isinstance(value, dict):
        first_value = next(iter(value.values()), None)
        value = value.get(score_name, first_value)
    return None if value is None else _as_number(value)


def choose_score_names(samples: Sequence[Sample]) -> dict[ScoreOrigin, str]:
    """Return a name for each of a log's scores, or nothing if its only score is the main one.

    The name is the scorer's, or the key in its dictionary. If that is taken, it is `SCORER/KEY`.
    """
    short_names = {}
    for sample in samples:
        for origin, _value in _values_in(sample):
            short_names[origin] = origin.scorer if origin.key is None else origin.key
    if len(short_names) == 1:
        return {}

    name_counts = Counter(short_names.values())
    names = {}
    for origin, name in short_names.items():
        needs_scorer = origin.key is not None and name_counts[name] > 1
        names[origin] = f"{origin.scorer}/{name}" if needs_scorer else name
    return names


def named_scores(sample: Sample, names: dict[ScoreOrigin, str]) -> dict[str, float | None]:
    """Return a sample's scores under these names, with None for any that is not a number."""
    scores: dict[str, float | None] = {}
    for origin, value in _values_in(sample):
        # Inspect writes NaN or null for a score that does not apply to the sample.
        is_missing = value is None or (isinstance(value, float) and isnan(value))
        if is_missing or origin not in names:
            continue
        try:
            scores[names[origin]] = _as_number(value)
        except (TypeError, ValueError, OverflowError):
            scores[names[origin]] = None
    return scores


def _values_in(sample: Sample) -> Iterator[tuple[ScoreOrigin, Any]]:
    """Yield every value that a scorer gave to the sample, after its origin."""
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value") if isinstance(score, dict) else None
        if isinstance(value, dict):
            for key, inner_value in value.items():
                yield ScoreOrigin(scorer, key), inner_value
        elif value is not None:
            yield ScoreOrigin(scorer, None), value


def _as_number(value: Any) -> float:
    """Return a score as a number. Raise `TypeError` or `ValueError` if it stands for none."""
    if isinstance(value, str) and value.lower() in _SCORE_BY_WORD:
        return _SCORE_BY_WORD[value.lower()]
    return float(value)
