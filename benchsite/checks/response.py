"""Checks on the response rather than on the answer in it: its status, latency and cost."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_serializer

from benchsite.checks.base import Check, Services, pass_or_fail
from benchsite.files.values import TemplateText
from benchsite.records.item import Item
from benchsite.records.outcome import Outcome, Verdict

_HTTP_OK = 200

_StatusCode = Annotated[int, Field(ge=100, le=599)]


def _as_list(value: Any) -> Any:
    """Return the statuses in `value`, which is one status, a list, or a list from a data set."""
    if isinstance(value, TemplateText) and value.entries is not None:
        return value.entries
    return value if isinstance(value, list) else [value]


class Status(Check):
    """Passes if the HTTP status is `value`, or one of a list of them.

    If `value` is an error status, the server's error message becomes the answer that the item's
    other checks see.
    """

    value: Annotated[list[_StatusCode], BeforeValidator(_as_list), Field(min_length=1)]

    @field_serializer("value")
    def _store_single_code_as_number(self, codes: list[int]) -> int | list[int]:
        """Store one code as `404` and not as `[404]`, so that its item keeps its fingerprint."""
        return codes[0] if len(codes) == 1 else codes

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.http_status is None:
            # The model is not behind HTTP: it may be a command. Answering at all is its 200.
            if _HTTP_OK in self.value:
                return Verdict("pass")
            return Verdict("unmeasured", "there was no HTTP response")
        expected_text = " or ".join(str(code) for code in self.value)
        detail = f"expected {expected_text}, got {outcome.http_status}"
        return pass_or_fail(outcome.http_status in self.value, detail, reason="wrong_status")


class Latency(Check):
    """Passes if the model took at most `max_ms` milliseconds to answer."""

    max_ms: float = Field(gt=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        if outcome.latency_ms is None:
            return Verdict("unmeasured", "the response was not timed")
        detail = f"the response took {outcome.latency_ms:,.0f} ms"
        return pass_or_fail(outcome.latency_ms <= self.max_ms, detail, reason="too_slow")


class Cost(Check):
    """Passes if the answer cost at most `max_usd` US dollars. What judges cost does not count."""

    max_usd: float = Field(ge=0)

    def judge(self, item: Item, outcome: Outcome, services: Services) -> Verdict:
        cost = outcome.usage.cost
        if cost is None:
            return Verdict(
                "unmeasured",
                "the cost is unknown, for lack of a `price` or of token counts",
                "no_cost",
            )
        detail = f"the answer cost ${cost:.6f}"
        return pass_or_fail(cost <= self.max_usd, detail, reason="too_costly")
