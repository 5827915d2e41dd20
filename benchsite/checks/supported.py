"""The check that turns a capability probe's finding into a verdict.

A probe tests whether a model's server has one capability, such as streaming or tool calls. Its
result is a "finding": a status, and a sentence of evidence. Suites cannot name this check.
"""

from benchsite.checks.base import Check, Services
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict


class Supported(Check):
    """Passes if the probe found the capability `supported`.

    An `unknown` finding is not measured. Any other status fails, with that status as the reason.
    """

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        finding = outcome.data["finding"]
        status = finding["status"]
        evidence = finding["evidence"]
        if status == "supported":
            return Verdict("pass", evidence)
        if status == "unknown":
            return Verdict("unmeasured", evidence, reason=status)
        return Verdict("fail", evidence, reason=status)
