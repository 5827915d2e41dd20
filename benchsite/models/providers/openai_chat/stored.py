"""Reads stored chat completions again, since an earlier release may have misread them.

Version 0.1.0 ignored `total_tokens` and cached tokens, and blamed the model for some faults that
were the server's or the user's. A run that reuses an answer must get what a fresh reading would.
"""

from dataclasses import replace
from http import HTTPStatus

from benchsite.models.base import CHAT_ROUTE
from benchsite.models.merging import total_usage
from benchsite.models.providers.errors import cap_cannot_fit
from benchsite.models.providers.finish_reasons import CHAT_ENDINGS, Ending, ending_of
from benchsite.models.providers.loose_json import count_in, object_in
from benchsite.models.providers.openai_usage import read_usage
from benchsite.records.outcome import FaultKind, Outcome


def is_outage_by_todays_rules(outcome: Outcome) -> bool:
    """Return whether an outcome that was stored as the model's doing would now be an error."""
    if not outcome.exchanges:
        return False
    last_exchange = outcome.exchanges[-1]
    if outcome.fault and outcome.fault.kind is FaultKind.CONTEXT_OVERFLOW:
        cap = count_in(last_exchange.request, "max_tokens", "max_completion_tokens")
        token_cap = None if cap is None else ("max_tokens", cap)
        is_too_large = outcome.http_status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        return is_too_large or cap_cannot_fit(outcome.fault.message, token_cap)
    if outcome.fault or last_exchange.route != CHAT_ROUTE:
        return False

    was_streamed = "streamed" in last_exchange.response
    for reply in outcome.replies:
        if reply.finish_reason is None:
            if was_streamed and not reply.text.strip() and not reply.calls:
                return True
        elif ending_of(reply.finish_reason, CHAT_ENDINGS) is Ending.FAILED:
            return True
    return False


def with_tokens_recounted(outcome: Outcome) -> Outcome:
    """Return the outcome with the counts that follow from the `usage` that its server sent."""
    answered = [exchange for exchange in outcome.exchanges if "error" not in exchange.response]
    is_chat = all(exchange.route == CHAT_ROUTE for exchange in answered)
    if not answered or not is_chat or len(answered) != len(outcome.replies):
        return outcome
    usages = []
    for exchange, reply in zip(answered, outcome.replies, strict=True):
        if "usage" not in exchange.response:
            return outcome
        has_output = bool(reply.text or reply.reasoning or reply.calls)
        usages.append(read_usage(object_in(exchange.response, "usage"), has_output=has_output))
    return replace(outcome, usage=total_usage(usages))
