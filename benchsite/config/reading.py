"""How to read a score and its items out of any JSON."""

from typing import Literal, Self

from pydantic import Field, model_validator

from benchsite.files.schema import Name, Spec


class PointedMetric(Spec):
    path: str
    unit: str | None = None
    better: Literal["higher", "lower"] | None = None


class Reading(Spec):
    score: str | None = None
    better: Literal["higher", "lower"] = "higher"
    scale: float = Field(1, gt=0)
    items: str | None = None
    item_id: str = "id"
    item_score: str = "score"
    item_scale: float | None = Field(None, gt=0)
    item_content: str | None = None
    item_group: str | None = None
    item_output: str | None = None
    item_error: str | None = "error"
    metrics: dict[Name, PointedMetric] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if not self.score and not self.items:
            raise ValueError('has neither a "score" nor "items". Give the path of one.')
        return self
