"""Combines the responses to several requests, such as those of one conversation, into one."""

from dataclasses import replace

from benchsite.models.reasoning import with_content
from benchsite.records.outcome import Outcome, Turn, Usage
from benchsite.records.summary import sum_if_all_known, sum_of_known


def merge_responses(responses: list[Outcome]) -> Outcome:
    """Return one outcome with the combined time, usage and metrics of a conversation's responses.

    The times are the model's alone, without the time that tools took. Whatever cannot be added up,
    such as the time to the first token, comes from the first reply.
    """
    if not responses:
        return Outcome()
    answered = [response for response in responses if response.turns]

    latency_ms = sum_if_all_known([response.latency_ms for response in answered])
    if latency_ms is not None:
        latency_ms = round(latency_ms, 2)

    metrics = {}
    for name in responses[0].metrics:
        metrics[name] = sum(response.metrics.get(name, 0) for response in responses)

    exchanges = []
    warnings = []
    for response in responses:
        exchanges.extend(response.exchanges)
        for warning in response.warnings:
            if warning not in warnings:
                warnings.append(warning)

    return replace(
        answered[0] if answered else Outcome(),
        http_status=responses[-1].http_status,
        latency_ms=latency_ms,
        first_call_ms=_time_to_first_call_ms(answered),
        metrics=metrics,
        usage=total_usage([response.usage for response in answered]),
        extra_charge=sum(response.extra_charge for response in responses),
        exchanges=exchanges,
        warnings=warnings,
    )


def _time_to_first_call_ms(responses: list[Outcome]) -> float | None:
    """Return the model's time up to its first tool call, or None if that was not measured."""
    earlier_replies_ms = 0.0
    for response in responses:
        if response.calls:
            if not response.first_call_ms:
                return response.first_call_ms
            return round(earlier_replies_ms + response.first_call_ms, 2)
        earlier_replies_ms += response.latency_ms or 0
    return None


def total_usage(usages: list[Usage]) -> Usage:
    """Return the total tokens and cost. A total is unknown if any of its parts is."""
    return Usage(
        input_tokens=sum_if_all_known([usage.input_tokens for usage in usages]),
        cached_input_tokens=sum_of_known([usage.cached_input_tokens for usage in usages]),
        cache_write_tokens=sum_of_known([usage.cache_write_tokens for usage in usages]),
        output_tokens=sum_if_all_known([usage.output_tokens for usage in usages]),
        reasoning_tokens=sum_if_all_known([usage.reasoning_tokens for usage in usages]),
        cost=sum_if_all_known([usage.cost for usage in usages]),
    )


def join_paused_reply(start: Outcome, rest: Outcome) -> Outcome:
    """Return one response for a reply that the server paused, and for the request for its rest."""
    turns = [_join_turns(start.turns[0], rest.turns[0])] if rest.turns else start.turns
    return replace(merge_responses([start, rest]), turns=turns, fault=rest.fault)


def _join_turns(start: Turn, rest: Turn) -> Turn:
    """Return the two halves of a paused reply as one turn."""
    echo = rest.echo
    if start.echo and echo:
        is_signed = start.echo.is_signed or echo.is_signed
        echo = replace(echo, content=start.echo.content + echo.content, is_signed=is_signed)
    turn = replace(
        rest, reasoning=start.reasoning + rest.reasoning, calls=start.calls + rest.calls, echo=echo
    )
    return with_content(turn, (start.raw or start.text) + (rest.raw or rest.text))
