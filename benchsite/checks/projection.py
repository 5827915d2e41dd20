"""The check that scores the answer to a coordination case.

A coordination case gives the model a "fixture": a team of agents, and a log of their records. The
model answers with a "projection", a JSON object that says what each agent should be told and who
should handle each request. The coordination loader adds this check; suites cannot name it.
"""

from typing import ClassVar

from benchsite.checks.base import Check, Services
from benchsite.checks.reading.json_answers import parse_json_answer
from benchsite.coordination.fixture import Fixture, Projection
from benchsite.coordination.metrics import Expectations, measure_projection
from benchsite.errors import UserError
from benchsite.files.schema import validate
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class ProjectionCheck(Check):
    """Passes if the metric named by `primary` meets its entry in `thresholds`, or has none.

    The metrics are percentages that measure the projection against `expectations`. The primary one
    also gives the grade, and the others are only reported. For a metric in `lower_is_better`, the
    threshold is a maximum and the grade is inverted.
    """

    revision: ClassVar[int] = 2

    expectations: Expectations
    primary: str
    thresholds: dict[str, float]
    lower_is_better: list[str]

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        fixture = Fixture.model_validate(item.options["fixture"])
        try:
            data = parse_json_answer(outcome.answer)
            projection = validate(Projection, data, lambda _: "not a projection")
        except (ValueError, UserError) as error:
            # Measure it as an empty projection. With no metrics it would be left out of the run's
            # means, and unreadable answers would make a model look better.
            metrics = measure_projection(fixture, self.expectations, Projection(summary=[]))
            first_problem = str(error).partition("\n")[0]
            return Verdict("fail", first_problem, "bad_projection", metrics=metrics)

        metrics = measure_projection(fixture, self.expectations, projection)
        primary_value = metrics[self.primary]
        detail = self._describe_metrics(metrics)
        grade = self._grade(primary_value)
        if self._meets_threshold(primary_value):
            return Verdict("pass", detail, grade=grade, metrics=metrics)
        return Verdict("fail", detail, "missed_threshold", grade=grade, metrics=metrics)

    def _meets_threshold(self, primary_value: float) -> bool:
        """Return whether the primary metric is good enough to pass."""
        threshold = self.thresholds.get(self.primary)
        if threshold is None:
            return True
        if self.primary in self.lower_is_better:
            return primary_value <= threshold
        return primary_value >= threshold

    def _grade(self, primary_value: float) -> float:
        """Convert the primary metric to a grade from 0 to 1, where higher is always better."""
        percent = 100 - primary_value if self.primary in self.lower_is_better else primary_value
        return round(percent / 100, 4)

    def _describe_metrics(self, metrics: dict[str, float]) -> str:
        """Return the primary metric and each one with a threshold: "recall 50 (at least 100)"."""
        other_names = [name for name in self.thresholds if name != self.primary]
        descriptions = []
        for name in [self.primary, *other_names]:
            description = f"{name} {metrics[name]:g}"
            if name in self.thresholds:
                bound = "at most" if name in self.lower_is_better else "at least"
                description += f" ({bound} {self.thresholds[name]:g})"
            descriptions.append(description)
        return "; ".join(descriptions)
