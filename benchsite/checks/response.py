"""Checks on the HTTP response rather than on the answer in it: its status and its latency."""

from pydantic import Field

from benchsite.checks.base import Check, Services, pass_or_fail
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_HTTP_OK = 200


class Status(Check):
    """Passes if the HTTP status is `value`.

    If `value` is an error status, the server's error message becomes the answer that the item's
    other checks see.
    """

    value: int = Field(ge=100, le=599)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.http_status is None:
            # The model is not behind HTTP: it may be a command. Answering at all is its 200.
            if self.value == _HTTP_OK:
                return Verdict("pass")
            return Verdict("unmeasured", "there was no HTTP response")
        detail = f"expected {self.value}, got {outcome.http_status}"
        return pass_or_fail(outcome.http_status == self.value, detail, reason="wrong_status")


class Latency(Check):
    """Passes if the model took at most `max_ms` milliseconds to answer."""

    max_ms: float = Field(gt=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.latency_ms is None:
            return Verdict("unmeasured", "the response was not timed")
        detail = f"the response took {outcome.latency_ms:,.0f} ms"
        return pass_or_fail(outcome.latency_ms <= self.max_ms, detail, reason="too_slow")
