"""Reads stored chat completions again, since an earlier release may have misread them.

Version 0.1.0 ignored `total_tokens` and cached tokens, and blamed the model for some faults that
were the server's or the user's. A reused or rescored answer must count as a fresh one would.
"""

from dataclasses import replace
from http import HTTPStatus

from benchsite.config.price import Price
from benchsite.models.base import CHAT_ROUTE
from benchsite.models.merging import total_usage
from benchsite.models.pricing import with_cost
from benchsite.models.providers.errors import cap_cannot_fit
from benchsite.models.providers.finish_reasons import CHAT_ENDINGS, Ending, ending_of
from benchsite.models.providers.json_reply import seems_whole
from benchsite.models.providers.loose_json import count_in, object_in
from benchsite.models.providers.openai_usage import read_usage
from benchsite.records.item import TOKEN_CAP_NAMES
from benchsite.records.outcome import Fault, FaultKind, Outcome, Usage


def read_again(outcome: Outcome, price: Price | None) -> Outcome:
    """Return a stored outcome with the fault and the token counts that today's rules give it.

    If the counts turn out to be wrong, so was the cost. It is then worked out again at `price`.
    """
    usage = _recounted_usage(outcome) or outcome.usage
    stored_totals = (outcome.usage.input_tokens, outcome.usage.output_tokens)
    if (usage.input_tokens, usage.output_tokens) == stored_totals:
        usage = replace(usage, cost=outcome.usage.cost)
    else:
        usage = with_cost(usage, price)
    return replace(outcome, fault=overlooked_fault(outcome) or outcome.fault, usage=usage)


def overlooked_fault(outcome: Outcome) -> Fault | None:
    """Return the error that an outcome really is, if it was stored as the model's own doing."""
    if not outcome.exchanges:
        return None
    last_exchange = outcome.exchanges[-1]
    fault = outcome.fault
    if fault and fault.kind is FaultKind.CONTEXT_OVERFLOW:
        if outcome.http_status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return replace(fault, kind=FaultKind.TOO_LARGE)
        cap = count_in(last_exchange.request, *TOKEN_CAP_NAMES)
        if cap_cannot_fit(fault.message, None if cap is None else ("max_tokens", cap)):
            return replace(fault, kind=FaultKind.REJECTED)
    if fault or last_exchange.route != CHAT_ROUTE:
        return None

    for reply in outcome.replies:
        reason = reply.finish_reason
        if reason and ending_of(reason, CHAT_ENDINGS) is Ending.FAILED:
            return Fault(FaultKind.SERVER, f'the reply ended with finish_reason "{reason}"')
        if not reason and "streamed" in last_exchange.response and not seems_whole(reply):
            return Fault(FaultKind.SERVER, "the stream ended with no finish reason")
    return None


def _recounted_usage(outcome: Outcome) -> Usage | None:
    """Return the counts that follow from each `usage` that the server sent, if all are stored."""
    answered = [exchange for exchange in outcome.exchanges if "error" not in exchange.response]
    if not answered or len(answered) != len(outcome.replies):
        return None
    usages = []
    for exchange, reply in zip(answered, outcome.replies, strict=True):
        if exchange.route != CHAT_ROUTE or "usage" not in exchange.response:
            return None
        has_output = bool(reply.text or reply.reasoning or reply.calls)
        usages.append(read_usage(object_in(exchange.response, "usage"), has_output=has_output))
    return total_usage(usages)
