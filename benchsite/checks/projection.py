"""Judges an arm's projection of a coordination case."""

from benchsite.checks.base import Check, Services
from benchsite.checks.structured import parse_answer
from benchsite.coordination.fixture import Fixture, Projection
from benchsite.coordination.metrics import Expectations, measure
from benchsite.errors import UserError
from benchsite.files.schema import validate
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class ProjectionCheck(Check):
    """The `primary` metric gives the grade, and its threshold decides the pass. The others are only reported."""

    expectations: Expectations
    primary: str
    thresholds: dict[str, float]
    lower_is_better: list[str]

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        fixture = Fixture.model_validate(item.options["fixture"])
        try:
            projection = validate(
                Projection, parse_answer(outcome.answer), lambda _: "not a projection"
            )
        except (ValueError, UserError) as error:
            nothing = measure(
                fixture, self.expectations, Projection(summary=[])
            )  # or the means would flatter it
            return Verdict("fail", str(error).partition("\n")[0], "bad_projection", metrics=nothing)
        metrics = measure(fixture, self.expectations, projection)
        value, threshold = metrics[self.primary], self.thresholds.get(self.primary)
        lower = self.primary in self.lower_is_better
        passed = threshold is None or (value <= threshold if lower else value >= threshold)
        return Verdict(
            "pass" if passed else "fail",
            "; ".join(
                self._against(name, metrics[name])
                for name in dict.fromkeys([self.primary, *self.thresholds])
            ),
            None if passed else "missed_threshold",
            grade=round((100 - value if lower else value) / 100, 4),
            metrics=metrics,
        )

    def _against(self, name: str, value: float) -> str:
        bound = "at most" if name in self.lower_is_better else "at least"
        return f"{name} {value:g}" + (
            f" ({bound} {self.thresholds[name]:g})" if name in self.thresholds else ""
        )


Projects = ProjectionCheck  # RENAMED
