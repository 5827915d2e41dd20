"""The `read:` mapping of a harness suite, which says where the scores are in a JSON result file.

A harness is an outside program that runs a benchmark and writes a result file. A "path" here is a
series of keys and list indexes joined by dots, such as `results.0.accuracy`.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from benchsite.files.schema import Name, Spec


class MetricPath(Spec):
    """The path of an extra metric in the result file, and how to display that metric."""

    path: str
    unit: str | None = None
    better: Literal["higher", "lower"] | None = None


class ResultPaths(Spec):
    """The paths of the overall score and of the items in a JSON result file."""

    score: str | None = None
    """This is the path of the overall score."""
    better: Literal["higher", "lower"] = "higher"
    scale: float = Field(1, gt=0)
    """Scores are divided by this, so it is 100 for percentages."""
    items: str | None = None
    """This is the path of a list of items, or of a mapping from ids to items."""

    # These paths start at one item.
    item_id: str = "id"
    item_score: str = "score"
    item_scale: float | None = Field(None, gt=0)
    """This is the scale of the items' scores, if it differs from `scale`."""
    item_content: str | None = None
    """This is the path of the item's question, which is hashed to notice an edited item."""
    item_group: str | None = None
    item_output: str | None = None
    item_error: str | None = "error"

    metrics: dict[Name, MetricPath] = Field(default_factory=dict)
    """Each metric is looked for at the top of the file, and in each item."""

    @model_validator(mode="after")
    def _require_score_or_items(self) -> Self:
        if not self.score and not self.items:
            raise ValueError('has neither a "score" nor "items". Give the path of one.')
        return self
