"""The verdict on a task that was done by a command."""

from pydantic import Field

from benchsite.checks.base import Check, Services
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict
from benchsite.records.task_categories import CATEGORIES


class Solved(Check):
    """Its category is `solved`. The task has run the verifier, which is named here for the fingerprint."""

    verify: list[str] = Field(default_factory=list)
    patterns: dict[str, str] = Field(default_factory=dict)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        category = outcome.data["task"]["category"]
        if (status := CATEGORIES[category]) == "pass":
            return Verdict("pass")
        return Verdict(
            "fail" if status == "fail" else "error",
            outcome.answer.rpartition("\n")[2][:300],
            category,
        )
