"""Reading the figures of an lm-evaluation-harness task: which is its score, and the others.

A total's key is `METRIC,FILTER`. Its name in a run is the same, or `METRIC` if it has no filter.
"""

from dataclasses import dataclass, field
from math import isclose
from statistics import fmean
from typing import Any

from benchsite.importers.base import NUMBER_LIMIT, number_or_none

Sample = dict[str, Any]

_NO_FILTER = "none"


@dataclass
class OtherFigures:
    """These are a task's other figures. `scores` and `metrics` are keyed by a sample's `doc_id`."""

    scores: dict[Any, dict[str, float | None]] = field(default_factory=dict)
    metrics: dict[Any, dict[str, float]] = field(default_factory=dict)
    """These are better when lower, so they cannot be named scores."""
    totals: dict[str, float] = field(default_factory=dict)
    """These are known only for the task as a whole, as BLEU is."""


def numeric_totals(report: dict[str, Any], task: str) -> dict[str, float]:
    """Return a task's totals by their keys, without their standard errors."""
    totals = {}
    for key, value in report["results"][task].items():
        metric, comma, _filter = key.partition(",")
        if comma and not metric.endswith("_stderr") and isinstance(value, int | float):
            totals[key] = value
    return totals


def choose_score_key(report: dict[str, Any], task: str) -> str | None:
    """Return the key of a task's first total that is from 0 to 1, and is better when higher."""
    for key, total in numeric_totals(report, task).items():
        if 0 <= total <= 1 and not _is_better_when_lower(report, task, key):
            return key
    return None


def _is_better_when_lower(report: dict[str, Any], task: str, key: str) -> bool:
    """Return whether the report says that a lower value of this total is better."""
    metric, _, _filter = key.partition(",")
    return report.get("higher_is_better", {}).get(task, {}).get(metric) is False


def samples_for(key: str, samples: list[Sample]) -> list[Sample]:
    """Return the samples behind one total. Each filter repeats every sample."""
    _metric, _, filter_name = key.partition(",")
    return [sample for sample in samples if sample.get("filter", filter_name) == filter_name]


def read_other_figures(
    report: dict[str, Any], task: str, score_key: str, samples: list[Sample]
) -> OtherFigures:
    """Return every figure of a task, apart from the one with `score_key`."""
    figures = OtherFigures()
    for key, total in numeric_totals(report, task).items():
        if key == score_key or abs(total) >= NUMBER_LIMIT:
            continue
        name = key.removesuffix(f",{_NO_FILTER}")
        values = _values_by_doc_id(key, samples)
        if not values or not _is_their_mean(total, values, _aggregation(report, task, key)):
            figures.totals[name] = total
        elif _is_better_when_lower(report, task, key):
            for doc_id, value in values.items():
                figures.metrics.setdefault(doc_id, {})[name] = value
        else:
            for doc_id, value in values.items():
                figures.scores.setdefault(doc_id, {})[name] = value
    return figures


def _values_by_doc_id(key: str, samples: list[Sample]) -> dict[Any, float]:
    """Return the value behind a total of each sample that has a number for it."""
    metric, _, _filter = key.partition(",")
    values = {}
    for sample in samples_for(key, samples):
        value = number_or_none(sample.get(metric))
        if value is not None:
            values[sample["doc_id"]] = value
    return values


def _aggregation(report: dict[str, Any], task: str, key: str) -> Any:
    """Return how the task turns its samples into this total, or None if it does not say."""
    metric, _, _filter = key.partition(",")
    for definition in report["configs"][task].get("metric_list") or []:
        if definition.get("metric") == metric:
            return definition.get("aggregation")
    return None


def _is_their_mean(total: float, values: dict[Any, float], aggregation: Any) -> bool:
    """Return whether a total is the mean of the samples' values, so that they can stand for it.

    A sample's `perplexity`, for example, is really a log-likelihood. The figures alone cannot
    decide, because the file may hold only some of the samples.
    """
    return aggregation == "mean" or isclose(fmean(values.values()), total, abs_tol=1e-6)
