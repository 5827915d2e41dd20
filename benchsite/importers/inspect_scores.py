"""Reading the scores of an Inspect log's samples.

A sample has a result from each "scorer". Its value is a number, a word such as `C` for correct, or
a dictionary of those.
"""

from collections import Counter
from collections.abc import Sequence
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

    @property
    def name(self) -> str:
        """Return `SCORER`, or `SCORER/KEY` for an entry of a dictionary."""
        return self.scorer if self.key is None else f"{self.scorer}/{self.key}"


def score_origins(samples: Sequence[Sample]) -> list[ScoreOrigin]:
    """Return the origin of every score in some samples, in order of first appearance."""
    origins: list[ScoreOrigin] = []
    for sample in samples:
        origins.extend(_values_in(sample))
    return list(dict.fromkeys(origins))


def score_at(sample: Sample, origin: ScoreOrigin | None) -> float | None:
    """Return one of a sample's scores, or None if it lacks it. Raise if it is not a number."""
    value = _values_in(sample).get(origin) if origin else None
    return None if value is None else _as_number(value)


def choose_score_names(origins: Sequence[ScoreOrigin]) -> dict[ScoreOrigin, str]:
    """Return a name for each of a log's scores, or nothing if its only score is the main one.

    The name is the scorer's, or the key in its dictionary. If that is taken, it is `SCORER/KEY`.
    """
    short_names = {}
    for origin in origins:
        short_names[origin] = origin.scorer if origin.key is None else origin.key
    if len(short_names) == 1:
        return {}

    name_counts = Counter(short_names.values())
    names = {}
    for origin, name in short_names.items():
        names[origin] = origin.name if name_counts[name] > 1 else name
    return names


def named_scores(sample: Sample, names: dict[ScoreOrigin, str]) -> dict[str, float | None]:
    """Return a sample's scores under these names, with None for any that is not a number."""
    scores: dict[str, float | None] = {}
    for origin, value in _values_in(sample).items():
        if value is None or origin not in names:
            continue
        try:
            scores[names[origin]] = _as_number(value)
        except (TypeError, ValueError, OverflowError):
            scores[names[origin]] = None
    return scores


def _values_in(sample: Sample) -> dict[ScoreOrigin, Any]:
    """Return every value that a scorer gave to the sample. None means that it could give none."""
    values = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value") if isinstance(score, dict) else None
        if isinstance(value, dict):
            for key, inner_value in value.items():
                values[ScoreOrigin(scorer, key)] = inner_value
        elif value is not None:
            values[ScoreOrigin(scorer, None)] = value
    return values


def _as_number(value: Any) -> float:
    """Return a score as a number. Raise `TypeError` or `ValueError` if it stands for none."""
    if isinstance(value, str) and value.lower() in _SCORE_BY_WORD:
        return _SCORE_BY_WORD[value.lower()]
    return float(value)
