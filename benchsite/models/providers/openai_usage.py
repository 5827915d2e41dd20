"""Reads the `usage` of OpenAI's protocols, with the habits of the hosts that imitate them."""

from benchsite.models.providers.loose_json import JsonObject, count_in, object_in
from benchsite.records.outcome import Usage

# A larger cost than this is nonsense.
_MAX_COST_DOLLARS = 1e9
# xAI counts its charge in these units.
_TICKS_PER_DOLLAR = 1e10


def read_usage(usage: JsonObject, *, has_output: bool) -> Usage:
    """Return the token counts and the cost. `has_output` says whether the model wrote anything."""
    input_tokens = _input_tokens(usage)
    stated_output = count_in(usage, "completion_tokens", "output_tokens")
    output_details = _details(usage, "completion_tokens_details", "output_tokens_details")
    reasoning_tokens = count_in(usage | output_details, "reasoning_tokens")

    # Gemini's chat route and xAI leave reasoning out of the output, and count it only in the total.
    output_tokens = stated_output
    total_tokens = count_in(usage, "total_tokens")
    if input_tokens and total_tokens and total_tokens - input_tokens > (stated_output or 0):
        output_tokens = total_tokens - input_tokens
        if stated_output is not None:
            reasoning_tokens = reasoning_tokens or output_tokens - stated_output

    # A server that does not count tokens may report 0. That cannot be true of a prompt, or of a
    # reply that has output.
    if output_tokens == 0 and (has_output or not input_tokens):
        output_tokens = None

    cache_counts = usage | _details(usage, "prompt_tokens_details", "input_tokens_details")
    return Usage(
        input_tokens=input_tokens or None,
        cached_input_tokens=_first_above_zero(
            cache_counts,
            "cached_tokens",
            "cached_input_tokens",
            "prompt_cache_hit_tokens",
            "cache_read_input_tokens",
        ),
        cache_write_tokens=_first_above_zero(
            cache_counts, "cache_write_tokens", "cache_creation_input_tokens"
        ),
        output_tokens=output_tokens,
        reasoning_tokens=reasoning_tokens,
        cost=_cost(usage),
    )


def _input_tokens(usage: JsonObject) -> int | None:
    """Return the size of the whole prompt."""
    prompt_tokens = count_in(usage, "prompt_tokens")
    if prompt_tokens is not None:
        return prompt_tokens

    # A program may pass on Anthropic's counts, in which `input_tokens` leaves out the cache.
    input_tokens = count_in(usage, "input_tokens")
    if input_tokens is not None:
        read_tokens = count_in(usage, "cache_read_input_tokens") or 0
        written_tokens = count_in(usage, "cache_creation_input_tokens") or 0
        return input_tokens + read_tokens + written_tokens

    # DeepSeek counts the prompt in two parts.
    missed_tokens = count_in(usage, "prompt_cache_miss_tokens")
    if missed_tokens is not None:
        return missed_tokens + (count_in(usage, "prompt_cache_hit_tokens") or 0)
    return None


def _details(usage: JsonObject, chat_name: str, responses_name: str) -> JsonObject:
    """Return the counts that break the input or the output down, without any that is null."""
    details = object_in(usage, chat_name) or object_in(usage, responses_name)
    return {name: count for name, count in details.items() if count is not None}


def _first_above_zero(counts: JsonObject, *names: str) -> int | None:
    """Return the first of these counts that is above 0, or None."""
    for name in names:
        count = count_in(counts, name)
        if count:
            return count
    return None


def _cost(usage: JsonObject) -> float | None:
    """Return the dollars that the server says the request cost, or None if it does not say."""
    ticks = count_in(usage, "cost_in_usd_ticks")
    if ticks is not None:
        return ticks / _TICKS_PER_DOLLAR
    cost = _dollars_in(usage, "cost")
    if cost is None or usage.get("is_byok") is not True:
        return cost
    # With the user's own key for the vendor behind it, OpenRouter's `cost` is only its fee.
    vendors_cost = _dollars_in(object_in(usage, "cost_details"), "upstream_inference_cost")
    return None if vendors_cost is None else cost + vendors_cost


def _dollars_in(parent: JsonObject, key: str) -> float | None:
    """Return the value under `key`, or None if it cannot be a cost."""
    value = parent.get(key)
    if isinstance(value, int | float) and 0 <= value < _MAX_COST_DOLLARS:
        return float(value)
    return None
