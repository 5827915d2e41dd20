"""The check that gives the verdict on a command task.

In a command task, one command does the work and a second, the verifier, may judge it. By the time
this check runs, both have finished and the result has a category, such as `solved` or `timeout`.
The loader of command suites adds this check; suites cannot name it.
"""

from pydantic import Field

from benchsite.checks.base import Check, Services
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict
from benchsite.records.task_categories import STATUS_BY_CATEGORY

_MAX_DETAIL_CHARACTERS = 300


class Solved(Check):
    """Passes if the task's category is `solved`. Any other category is the verdict's reason code.

    `verify` is the verifier's command, and `patterns` assigns categories by a command's output. The
    check uses neither. They are here so that changing them changes the item's fingerprint.
    """

    verify: list[str] = Field(default_factory=list)
    patterns: dict[str, str] = Field(default_factory=dict)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        category = outcome.data["task"]["category"]
        status = STATUS_BY_CATEGORY[category]
        if status == "pass":
            return Verdict("pass")
        last_line = outcome.answer.rpartition("\n")[2]
        detail = last_line[:_MAX_DETAIL_CHARACTERS]
        return Verdict("fail" if status == "fail" else "error", detail, reason=category)
